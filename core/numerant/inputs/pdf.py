"""PDF pages, rendered by PDFium in a process of its own.

PDFium is not thread-safe, and a crafted page can keep it busy for hours or take all memory. A child process can be
limited and killed. It is started on first use, kept for the next page, and ends when its parent does.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from numerant import limits
from numerant.arrays import Picture
from numerant.errors import InvalidImage, TooLarge

DOTS_PER_INCH = 200

_lock = threading.Lock()
_children: dict[int, "subprocess.Popen[bytes]"] = {}  # by parent, so that a forked process starts its own


def count_pages(file: Path | bytes) -> int:
    return int(_ask(file, None))


def render(file: Path | bytes, number: int) -> Picture:
    """Pages count from 1. A page too large for the limit on pixels is rendered more coarsely."""
    shape, pixels = _ask(file, number - 1)
    return np.frombuffer(pixels, np.uint8).reshape(shape)


def _ask(file: Path | bytes, index: int | None) -> Any:
    source = file if isinstance(file, bytes) else str(file.absolute())
    with _lock:
        child = _child()
        assert child.stdin and child.stdout
        deadline = threading.Timer(limits.PDF_SECONDS, child.kill)
        deadline.start()
        try:
            pickle.dump((source, index, DOTS_PER_INCH / 72, limits.PAGE_PIXELS), child.stdin)
            child.stdin.flush()
            fault, answer = pickle.load(child.stdout)
        except BaseException as error:  # the conversation is out of step, whatever broke it off
            _stop()
            if not isinstance(error, OSError | EOFError | pickle.UnpicklingError):
                raise
            raise TooLarge(
                f"The PDF's page could not be rendered within {limits.PDF_SECONDS} seconds and "
                f"{limits.PDF_BYTES // limits.MEGABYTE:,} MB of memory."
            ) from None
        finally:
            deadline.cancel()
    if fault:
        raise InvalidImage(fault)
    return answer


def _child() -> "subprocess.Popen[bytes]":
    if (child := _children.get(os.getpid())) is None or child.poll() is not None:
        _stop()
        command = [sys.executable, "-P", str(Path(__file__).with_name("pdf_child.py")), str(limits.PDF_BYTES)]
        child = _children[os.getpid()] = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    return child


@atexit.register
def _stop() -> None:
    if child := _children.pop(os.getpid(), None):
        with suppress(OSError), child:
            child.kill()
