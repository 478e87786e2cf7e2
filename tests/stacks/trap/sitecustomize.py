"""Makes a reading process crash or wait when it opens a file that ends in CRASH or in WAIT."""

import os
import signal
import sys
import time
from pathlib import Path


def spring(event, arguments):
    if event != "open" or arguments[1] != "r" or "store-copies" not in str(arguments[0]):
        return
    descriptor = os.open(arguments[0], os.O_RDONLY)
    end = os.pread(descriptor, 5, max(0, os.fstat(descriptor).st_size - 5))
    os.close(descriptor)
    if end == b"CRASH":
        os.kill(os.getpid(), signal.SIGKILL)
    if end.endswith(b"WAIT"):
        gate = Path(os.environ["TRAP_GATE"])
        (gate / f"waiting-{os.getpid()}").touch()
        while not (gate / "open").exists():
            time.sleep(0.05)


if "numerant.pages.runner" in sys.orig_argv:
    sys.addaudithook(spring)
