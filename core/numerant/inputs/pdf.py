"""PDF pages, rendered by PDFium in a process of its own.

PDFium is not thread-safe, and a crafted page can keep it busy for hours or take all memory. A child process can be
limited and killed. It is started on first use, and kept for the next page.
"""

import threading
from pathlib import Path
from typing import TypeVar

import numpy as np

from numerant import limits
from numerant.arrays import Picture
from numerant.errors import TooLarge
from numerant.inputs import pdf_child
from numerant.processes import Child, Crashed

Result = TypeVar("Result")

DOTS_PER_INCH = 200

_turn = threading.Lock()
_child = Child(pdf_child.set_up, limits.PDF_BYTES)


def count_pages(file: Path | bytes) -> int:
    return _ask(file, None, int)


def render(file: Path | bytes, number: int) -> Picture:
    """Pages count from 1. A page too large for the limit on pixels is rendered more coarsely."""
    width, pixels = _ask(file, number - 1, tuple[int, bytes])
    return np.frombuffer(pixels, np.uint8).reshape(-1, width)


def _ask(file: Path | bytes, index: int | None, returns: type[Result]) -> Result:
    source = file if isinstance(file, bytes) else str(file.absolute())
    try:
        with _turn:
            return _child.call(
                source, index, DOTS_PER_INCH / 72, limits.PAGE_PIXELS, returns=returns, seconds=limits.PDF_SECONDS
            )
    except Crashed:
        raise TooLarge(
            f"The PDF's page could not be rendered within {limits.PDF_SECONDS} seconds and "
            f"{limits.PDF_BYTES // limits.MEGABYTE:,} MB of memory."
        ) from None
