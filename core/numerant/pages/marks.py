"""What can be told about a cell from its ink alone, to spare the network and to check on it."""

import re
from typing import NamedTuple

import cv2
import numpy as np

from numerant.arrays import Array, Ink

FAINT = 7  # of 255
DASH = (9, 40)  # pixels: a shorter stroke is a speck, and a longer one what is left of a rule
LEGIBLE = 7  # pixels: the height of the smallest writing


class Writing(NamedTuple):
    bare: bool  # there is not even a faint mark
    plain: bool  # there is ink, well inside the cell, that is too much to be a speck
    lines: int  # of writing, one above another
    wordy: bool = False  # the finder takes it for words
    printed: bool = False  # and for print


BARE = Writing(True, False, 0)


def writing_mask(ink: Ink) -> Array:
    """0 for paper, 1 for what stands out from its grain, and 2 for what is surely a mark."""
    smooth = cv2.GaussianBlur(ink, (3, 3), 0.8)
    shares = np.cumsum(np.bincount(smooth[::2, ::2].ravel(), minlength=256))
    grain = int(np.searchsorted(shares, 0.5 * shares[-1]))
    faint = min(FAINT + 2 * grain, 40)
    return np.asarray((smooth >= faint).view(np.uint8) + (smooth >= 2 * faint + 12))


def measure(marks: Array) -> Writing:
    """`marks` is a `writing_mask` of one cell, without its rules."""
    height, width = marks.shape
    rim = min(round(0.14 * min(height, width)), 7)  # where neighbours and the edges of rules reach
    inner = marks[rim : height - rim, rim : width - rim]
    if np.count_nonzero(inner) < 5:
        return BARE
    strong = marks > 1
    rows, columns = np.asarray(strong.any(axis=1)), np.asarray(strong.any(axis=0))
    core = strong[2 * rim : height - 2 * rim, rim : width - rim]
    spread = min(np.count_nonzero(rows), np.count_nonzero(columns) * 4)
    plain = np.count_nonzero(core) >= 14 and spread >= max(LEGIBLE, min(0.25 * min(height, width), 14))
    wide, tall = np.count_nonzero(core.any(axis=0)), np.count_nonzero(core.any(axis=1))
    is_a_dash = DASH[0] <= wide <= DASH[1] and 2 <= tall <= wide / 2 and np.count_nonzero(core) > 0.7 * wide * tall
    return Writing(False, bool(plain or is_a_dash), _bands(rows))


def _bands(inked: Array) -> int:
    """How many runs are about as tall as the tallest."""
    runs = [run.span() for run in re.finditer(b"\1+", inked.tobytes())]
    least = max([LEGIBLE] + [0.6 * (end - start) for start, end in runs])
    return sum(end - start >= least for start, end in runs)
