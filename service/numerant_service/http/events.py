"""Server-sent events that follow a job or a stack until it ends."""

import asyncio
import signal
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, TypeVar

from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from numerant.answers import UNDER_WAY
from numerant_service.jobs.job import Job
from numerant_service.stacks.views import Stack

SECONDS_BETWEEN_LOOKS = 0.25
SECONDS_BETWEEN_HEARTBEATS = 10  # proxies drop a reply that is silent, mostly after 30 or 60 s
HEADERS = {"Cache-Control": "no-store, no-transform", "X-Accel-Buffering": "no"}  # the second is for nginx
Work = TypeVar("Work", Job, Stack)


class EventStreams:
    def __init__(self) -> None:
        self._stopping = False

    def follow(self, first: Work, look_again: Callable[[Work], Work]) -> StreamingResponse:
        """Sends `first`, then each change. `look_again` is given the last state, and may block."""

        async def changes(work: Work) -> AsyncIterator[str]:
            yield _event(work)
            last_sent = time.monotonic()
            while work.status in UNDER_WAY and not self._stopping:
                await asyncio.sleep(SECONDS_BETWEEN_LOOKS)
                before, work = work, await run_in_threadpool(look_again, work)
                if work != before or time.monotonic() - last_sent >= SECONDS_BETWEEN_HEARTBEATS:
                    yield _event(work) if work != before else ": heartbeat\n\n"
                    last_sent = time.monotonic()

        return StreamingResponse(changes(first), media_type="text/event-stream", headers=HEADERS)

    @contextmanager
    def ending_on_signals(self) -> Iterator[None]:
        """ASGI tells an app of a shutdown only once every reply has ended, so this listens for the signals."""

        def stop(servers_own: Callable[..., Any], *arguments: Any) -> None:
            self._stopping = True
            servers_own(*arguments)

        with ExitStack() as stack:
            for number in (signal.SIGINT, signal.SIGTERM):
                if threading.current_thread() is threading.main_thread() and callable(own := signal.getsignal(number)):
                    stack.callback(signal.signal, number, signal.signal(number, partial(stop, own)))
            yield


def _event(work: Job | Stack) -> str:
    return f"data: {work.model_dump_json()}\n\n"
