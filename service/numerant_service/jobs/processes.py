"""Child processes, and their priorities and groups where the system has them."""

import asyncio
import os
import signal
import sys
from contextlib import suppress
from typing import Any


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


async def start(module: str, **options: Any) -> asyncio.subprocess.Process:
    """Run a module in a session of its own, with pipes to and from it."""
    pipe = asyncio.subprocess.PIPE
    return await asyncio.create_subprocess_exec(
        sys.executable, "-m", module, stdin=pipe, stdout=pipe, start_new_session=True, **options
    )


def lower_priority(niceness: int) -> None:
    if sys.platform != "win32":
        os.nice(niceness)


def end_group(leader: int) -> None:
    """Kill a process that leads its own session, and whatever it started."""
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform != "win32":
            os.killpg(leader, signal.SIGKILL)
        elif leader == os.getpid():  # any other sees its pipe close, and its number may be in use again
            os._exit(1)
