"""Server-sent events that follow a job or a stack until it ends."""

import asyncio
from collections.abc import AsyncIterator, Callable
from typing import TypeVar

from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from numerant_service.jobs.job import Job
from numerant_service.stacks.views import Stack

SECONDS_BETWEEN_LOOKS = 0.25
Work = TypeVar("Work", Job, Stack)


def follow(first: Work, look_again: Callable[[Work], Work]) -> StreamingResponse:
    """Sends `first`, then each change. `look_again` is given the last state, and may block."""

    async def changes(work: Work) -> AsyncIterator[str]:
        yield f"data: {work.model_dump_json()}\n\n"
        while work.status in ("queued", "running"):
            await asyncio.sleep(SECONDS_BETWEEN_LOOKS)
            before, work = work, await run_in_threadpool(look_again, work)
            if work != before:
                yield f"data: {work.model_dump_json()}\n\n"

    return StreamingResponse(changes(first), media_type="text/event-stream", headers={"Cache-Control": "no-store"})
