"""Priorities and process groups, where the system has them."""

import os
import signal
import sys
from contextlib import suppress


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
