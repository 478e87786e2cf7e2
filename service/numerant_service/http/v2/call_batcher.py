"""grpcio hands over one waiting call at a time, some six turns of the event loop apart.

Left alone, each would be answered before the next appeared, and none would ever share an inference call.
"""

import asyncio

QUIET_TURNS = 12  # without a new call, after which none is waiting
MOST_TOGETHER = 32
UNHELD_CALLS = 15  # the most that pass between looks while those find nobody, so that a lone client seldom pays


class CallBatcher:
    """Holds calls back for as long as more keep coming, and lets them go on in one turn. Nothing waits on a timer."""

    def __init__(self) -> None:
        self._waiting: list[asyncio.Future[None]] = []
        self._unheld = self._vain = 0

    async def join(self) -> None:
        if self._unheld:
            self._unheld -= 1
            return
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._look, 1, QUIET_TURNS)
        self._waiting.append(start := loop.create_future())
        await start

    def _look(self, before: int, turns_left: int) -> None:
        now = len(self._waiting)
        turns_left = QUIET_TURNS if now > before else turns_left - 1
        if turns_left and now < MOST_TOGETHER:
            asyncio.get_running_loop().call_soon(self._look, now, turns_left)
            return
        self._vain = self._unheld = min(self._vain + 1, UNHELD_CALLS) if now == 1 else 0
        waiting, self._waiting = self._waiting, []
        for start in waiting:
            if not start.done():
                start.set_result(None)
