"""The worker's side of a stack. One job queues a run's parts, which any worker may take."""

import asyncio
import os
from types import NoneType
from typing import Any

import msgspec
from dbos import DBOS, SetEnqueueOptions, SetWorkflowID

from numerant.errors import NumerantError, TrainingFailed
from numerant.pages.runner import TRIES
from numerant.processes import TRAINING_MEMORY, Child, Crashed, cores
from numerant.registry.outages import StorageOutage
from numerant.settings import Settings
from numerant_service.jobs.kinds import STACKS
from numerant_service.stacks.learner import Learner
from numerant_service.stacks.reader import Order, RunReader

JOBS_AT_ONCE = 2 * cores()  # so that each core's next part is at hand
IDLE_SECONDS = 3  # after which a reader's process ends, so that an idle worker has none
SECONDS_BETWEEN_PROBES = 2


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
    outcome: dict[str, Any] = {}
    while not outcome:
        try:
            outcome = {"parts": await _readers.carry_out(msgspec.convert(given, Order)), "error": None}
        except StorageOutage:
            await asyncio.sleep(SECONDS_BETWEEN_PROBES)
        except NumerantError as error:
            outcome = {"parts": 0, "error": str(error)}
    DBOS.wake_queue(STACKS.queue)
    return outcome


async def _learn(order: Order) -> None:
    child = Child(Learner, Settings(), order.stack, order.learning, environment=TRAINING_MEMORY | dict(os.environ))
    try:
        for _ in range(TRIES):
            try:
                return await asyncio.to_thread(child.call, returns=NoneType)
            except Crashed as crash:
                cause = crash
        raise TrainingFailed(f"Its process died {TRIES} times, the last with {cause}.")
    finally:
        child.close()


class _Readers:
    """At most one at work for each core."""

    def __init__(self) -> None:
        self._cores = asyncio.Semaphore(cores())
        self._idle: dict[RunReader, asyncio.TimerHandle] = {}

    async def carry_out(self, order: Order) -> int:
        """Gives the number of parts that are to be queued."""
        async with self._cores:
            if order.learning:
                await _learn(order)
                return 0
            reader = await self._take(order)
            try:
                if order.part is not None:
                    await asyncio.to_thread(reader.read, order.part)
            except BaseException:
                await asyncio.to_thread(reader.close)
                raise
            self._idle[reader] = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._retire, reader)
            return reader.stack.parts if order.part is None else 0

    async def _take(self, order: Order) -> RunReader:
        if own := next((each for each in self._idle if each.key == (order.stack, order.run)), None):
            self._idle.pop(own).cancel()
            return own
        if self._idle:  # its place is needed
            self._retire(next(iter(self._idle)))
        return await asyncio.to_thread(RunReader, Settings(), order)

    def _retire(self, reader: RunReader) -> None:
        self._idle.pop(reader).cancel()
        asyncio.get_running_loop().run_in_executor(None, reader.close)


_readers = _Readers()
