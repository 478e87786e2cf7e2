"""Shadows read copies of requests with time that callers will not miss. Copies wait in memory, and are never stored."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from typing import Any

from numerant.registry.model import Model
from numerant.registry.outages import log_cause
from numerant_service.serving.trial_counts import Tally

ROOM_BYTES = 32 * 2**20  # of waiting pictures; while it is used up, copies are dropped
BYTES_BESIDE_A_PICTURE = 2048  # for the answer that it will be compared with
SECONDS_BETWEEN_LOOKS = 0.1  # to wake the thread from a request would slow that very request
TURN_SECONDS = 0.002
BUSY_SHARE = 0.02  # of the time, that shadows get while there are callers
QUIET_SECONDS = 0.5  # without callers, after which shadows catch up
IDLE_LOAD = 0.2  # of a core; above it, the process is at work on something

Pairs = Iterator[tuple[Any, Any]]  # a caller's answer and the shadow's, which is worked out when it is asked for


class Shadows:
    def __init__(self) -> None:
        self._waiting: deque[tuple[Model, Tally, Pairs, int]] = deque()
        self.room = ROOM_BYTES  # copies are taken while any is left
        self.callers = False  # to be set by every request that has a shadow, whether it leaves a copy or not
        self._lock, self._stopping = threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None

    def add(self, shadow: Model, tally: Tally, pairs: Pairs, size: int) -> None:
        """`pairs` holds `size` bytes until it is used up."""
        with self._lock:
            self.room -= size
            self._waiting.append((shadow, tally, pairs, size))
            if not self._thread:
                self._thread = threading.Thread(target=self._work, name="shadows", daemon=True)
                self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread:
            self._thread.join(timeout=2)  # native code that runs while the interpreter ends can crash it

    def _work(self) -> None:
        # The thread keeps its priority: a low one could be starved while it holds the interpreter lock.
        next_turn = last_busy = time.monotonic()
        while True:
            used = time.process_time()
            if self._stopping.wait(SECONDS_BETWEEN_LOOKS):
                return
            began = time.monotonic()
            if self.callers or time.process_time() - used > IDLE_LOAD * SECONDS_BETWEEN_LOOKS:
                self.callers, last_busy = False, began
            quiet = began - last_busy > QUIET_SECONDS
            if self._waiting and (quiet or began >= next_turn):
                end = began + (SECONDS_BETWEEN_LOOKS if quiet else TURN_SECONDS)
                while self._read_one() and time.monotonic() < end and not (quiet and self.callers):
                    pass
                next_turn = began + (time.monotonic() - began) / BUSY_SHARE

    def _read_one(self) -> bool:
        """Says whether there may be more."""
        shadow, tally, pairs, size = self._waiting[0]
        try:
            if not tally.over and (pair := next(pairs, None)):
                _compare(*pair, shadow, tally)
                return True
        except Exception as error:  # whatever a shadow does, only its own counts may show it
            log_cause(f"The shadow {shadow.card.title}", error)
            tally.add("shadow", "failed")
        with self._lock:
            self.room += size
            self._waiting.popleft()
        return bool(self._waiting)


def _compare(given: Any, own: Any, shadow: Model, tally: Tally) -> None:
    agreed = shadow.task.agrees(_text(given), _text(own))
    tally.add("shadow", own.status)
    tally.add("shadow", "agreed" if agreed else "disagreed")
    if not agreed and given.status == own.status == "ok":
        tally.add("shadow", "both_ok_but_differ")


def _text(answer: Any) -> str:
    return str(answer.digit if hasattr(answer, "digit") else answer.text)
