"""What differs between operating systems."""

import ctypes
import os
import signal
import struct
import sys
from contextlib import suppress

# The environment for a process that trains. Otherwise glibc hands each step's large buffers back to the kernel, and a
# quarter of the time goes on page faults.
TRAINING_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_ARENA_MAX": "1", "MALLOC_TOP_PAD_": str(256 * 2**20)}


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def lower_priority(niceness: int) -> None:
    if sys.platform != "win32":
        os.nice(niceness)


def restrict(**most: int) -> None:
    """Set this process's resource limits for good, by their names after `RLIMIT_`. Not every system has each."""
    if sys.platform != "win32":
        import resource

        for name, value in most.items():
            with suppress(ValueError, OSError):
                resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (value, value))


def kill_group(leader: int) -> None:
    """Kill what is left of a process group. Windows has none, and does the same for `bind_descendants`."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


def bind_descendants() -> None:
    """Have Windows end whatever this process starts, when it ends: it alone holds a job that they all belong to."""
    if sys.platform == "win32":
        kill_on_job_close, extended_limits, this_process = 0x2000, 9, ctypes.c_void_p(-1)
        limits = struct.pack("16xI124x", kill_on_job_close)  # a JOBOBJECT_EXTENDED_LIMIT_INFORMATION
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        kernel.SetInformationJobObject(job, extended_limits, limits, len(limits))
        kernel.AssignProcessToJobObject(job, this_process)
