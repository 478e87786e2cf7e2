"""Limits on what a connection may cost before it has made a request. Uvicorn has none with httptools."""

import asyncio
import heapq
import sys
import time
from contextlib import suppress
from functools import cache
from typing import Protocol

from numerant.settings import Settings, load_settings

HEAD_BYTES = 64 * 1024  # the request line and headers, or a chunked body's trailers
MOST_OPEN_FILES = 16_384
SECONDS_BETWEEN_ROUNDS = 1


class Connection(Protocol):
    transport: asyncio.Transport
    steps: int  # heads and pieces of body so far
    counted_steps: int
    silent_since: float
    idle_until: float  # when it was last seen to be idle

    @property
    def between_requests(self) -> bool: ...

    @property
    def idle(self) -> bool: ...

    @property
    def owes_a_reply(self) -> bool: ...


class Pool:
    """Closes connections that stay silent, and the longest silent ones early when descriptors run short."""

    def __init__(self, loop: asyncio.AbstractEventLoop, capacity: int, settings: Settings) -> None:
        self._loop, self._capacity, self._settings = loop, capacity, settings
        self.open: set[Connection] = set()
        self._go_round()

    def admit(self, newcomer: Connection) -> None:
        if len(self.open) >= self._capacity:
            self._note_progress()
            silent = (each for each in self.open if not each.owes_a_reply)
            # Several at once, so that a flood does not cost a search for each connection.
            for each in heapq.nsmallest(1 + self._capacity // 16, silent, key=lambda each: each.silent_since):
                self._close(each)
        if len(self.open) < self._capacity:
            self.open.add(newcomer)
        else:
            newcomer.transport.abort()

    def _go_round(self) -> None:
        self._note_progress()
        now = time.monotonic()
        for each in [each for each in self.open if self._overdue(each, now)]:
            self._close(each)
        self._loop.call_later(SECONDS_BETWEEN_ROUNDS, self._go_round)

    def _overdue(self, connection: Connection, now: float) -> bool:
        if connection.idle:  # a balancer that reuses a connection just as we close it answers 502
            return now - connection.silent_since > self._settings.keep_alive
        # The gateway times a stalled body itself, and answers it with 408.
        waited = now - max(connection.silent_since, connection.idle_until)
        return connection.between_requests and waited > self._settings.body_timeout

    def _note_progress(self) -> None:
        now = time.monotonic()
        for each in self.open:
            if each.steps != each.counted_steps or each.owes_a_reply:
                each.counted_steps, each.silent_since = each.steps, now
            if each.idle:
                each.idle_until = now

    def _close(self, connection: Connection) -> None:
        self.open.discard(connection)
        connection.transport.close()


@cache
def pool_of(loop: asyncio.AbstractEventLoop) -> Pool:
    files = allow_open_files()
    return Pool(loop, files - min(files // 2, 256), load_settings())  # the rest are for our own files


def allow_open_files() -> int:
    """Raise the limit on open files, which is often 1,024, as far as is allowed and of use. Returns it."""
    if sys.platform == "win32":
        return 512  # what select() can watch
    import resource

    soft, hard = (MOST_OPEN_FILES if n < 0 else n for n in resource.getrlimit(resource.RLIMIT_NOFILE))
    if soft < (wanted := min(hard, MOST_OPEN_FILES)):
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
            soft = wanted
    return min(soft, MOST_OPEN_FILES)
