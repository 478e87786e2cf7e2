"""The worker's side of a stack. One job prepares a run and queues its parts, which any worker may take."""

import asyncio
import os
from collections import Counter
from contextlib import suppress
from typing import Any

import msgspec
from dbos import DBOS, SetEnqueueOptions, SetWorkflowID

from numerant import limits
from numerant_service.jobs import processes
from numerant_service.jobs.kinds import STACKS
from numerant_service.stacks.messages import Order, Report

JOBS_AT_ONCE = 2 * processes.cores()  # so that each core's next part is at hand
IDLE_SECONDS = 3  # after which a reading process ends, so that an idle worker has none
SECONDS_BETWEEN_PROBES = 2
TRIES = 2  # for a page, since a process may die through no fault of the page that it is on

Process = asyncio.subprocess.Process


@DBOS.workflow(name=STACKS.workflow)
async def stack_job(order: dict[str, Any]) -> dict[str, Any]:
    outcome = await _carry_out(order)
    for part in range(parts := outcome["parts"]):
        own = Order(order["stack"], order["run"], part)
        with SetWorkflowID(own.job_id), SetEnqueueOptions(priority=parts):  # a short stack overtakes a long one
            await DBOS.enqueue_workflow_async(STACKS.queue, stack_job, msgspec.to_builtins(own))
        DBOS.wake_queue(STACKS.queue)
    return outcome


@DBOS.step(name="read")
async def _carry_out(given: dict[str, Any]) -> dict[str, Any]:
    order, deaths = msgspec.convert(given, Order), Counter[int | None]()
    while (report := await _readers.ask(order, deaths)) is None or report.outage:
        if report:
            await asyncio.sleep(SECONDS_BETWEEN_PROBES)
        elif deaths[None] > TRIES or max(deaths.values()) > 2 * TRIES:
            report = Report(error="The reading process keeps dying. The worker's log has the cause.")
            break
        order.fatal_pages = [page for page, count in deaths.items() if page is not None and count >= TRIES]
    DBOS.wake_queue(STACKS.queue)
    return {"parts": report.parts, "error": report.error}


class _Readers:
    """At most one process for each core. Each is kept for the next order, which saves loading the model again."""

    def __init__(self) -> None:
        self._cores = asyncio.Semaphore(processes.cores())
        self._idle: dict[Process, asyncio.TimerHandle] = {}

    async def ask(self, order: Order, deaths: Counter[int | None]) -> Report | None:
        """None if the process dies or hangs. `deaths` then counts that against the page that it was on."""
        async with self._cores:
            reader, page = await self._take(), None
            assert reader.stdin and reader.stdout
            reader.stdin.write(msgspec.json.encode(order) + b"\n")
            with suppress(TimeoutError):
                while (line := await asyncio.wait_for(reader.stdout.readline(), limits.PAGE_SECONDS)).endswith(b"\n"):
                    report = msgspec.json.decode(line, type=Report)
                    if (page := report.page) is None:
                        self._idle[reader] = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._retire, reader)
                        return report
            processes.end_group(reader.pid)
            reader.stdin.close()
            deaths[page] += 1
            return None

    async def _take(self) -> Process:
        while self._idle:
            reader, retirement = self._idle.popitem()
            retirement.cancel()
            if reader.returncode is None:
                return reader
        return await processes.start("numerant_service.stacks.reader", env={"OPENBLAS_NUM_THREADS": "1", **os.environ})

    def _retire(self, reader: Process) -> None:
        del self._idle[reader]
        assert reader.stdin
        reader.stdin.close()


_readers = _Readers()
