"""Deadlines for many short waits. A timer for each, as `asyncio.timeout` sets, would cost a tenth of a prediction."""

import asyncio
from collections.abc import Awaitable
from time import perf_counter
from typing import Any, TypeVar

Result = TypeVar("Result")
SECONDS_BETWEEN_ROUNDS = 0.25


class Watchdog:
    def __init__(self) -> None:
        self._deadlines: dict[asyncio.Task[Any], float] = {}
        self._on_duty = False

    async def wait(self, awaitable: Awaitable[Result], deadline: float) -> Result:
        """Raise TimeoutError soon after `perf_counter` passes the deadline."""
        task: Any = asyncio.current_task()
        self._deadlines[task] = deadline
        if not self._on_duty:
            self._go_round()
        try:
            return await awaitable
        except asyncio.CancelledError:
            if task in self._deadlines or task.uncancel():  # someone else cancelled it
                raise
            raise TimeoutError from None
        finally:
            self._deadlines.pop(task, None)

    def _go_round(self) -> None:
        self._on_duty = True
        asyncio.get_running_loop().call_later(SECONDS_BETWEEN_ROUNDS, self._cancel_overdue)

    def _cancel_overdue(self) -> None:
        now, self._on_duty = perf_counter(), False
        for task in [task for task, deadline in self._deadlines.items() if deadline < now]:
            del self._deadlines[task]
            task.cancel()
        if self._deadlines:
            self._go_round()
