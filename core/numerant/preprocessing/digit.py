"""The `frame-1` to `frame-3` preprocessing: level the paper, find the digit, and frame it as MNIST does.

Clutter is only kept out of the way of finding the digit. What remains in the frame is the
network's to ignore, and it is trained on scenes that went through this same code.
"""

from math import sqrt
from typing import NamedTuple

import cv2
import numpy as np

from numerant.arrays import Array, Ink, Picture
from numerant.inputs.images import to_bytes
from numerant.preprocessing.bareness import holds_a_stroke, without_rim
from numerant.preprocessing.grouping import choose_digit
from numerant.preprocessing.levels import TINY, centre_weights, level, level_crop, minus, quantile, shrink, square
from numerant.preprocessing.rules import find_box, find_rules, is_drawn_zero, is_squared_zero

SIDE = 28
DIGIT_SIZE = 20  # the longer side of a framed digit
WORKING_PIXELS = 128 * 128
FAINTEST = 5  # of 255: the least darkening that can be ink
PRINT_SHOWN = 0.35  # printed lines stay faintly visible, in case one was really a stroke
FINEST_STEM = 2.2  # pixels of the frame: the network takes a plain 1 that is finer for what a rule left behind


class Marks(NamedTuple):
    writing: Ink
    printed: Ink | None  # rules and boxes, if any were looked for
    strokes: Array  # a mask of what is clear in the writing
    grain: int


def is_framed(ink: Ink) -> bool:
    """Whether a 28x28 array is already a clean digit of the usual size, near the middle."""
    left, top, width, height = cv2.boundingRect(ink)
    return 19 <= max(width, height) <= 21 and abs(2 * left + width - SIDE) + abs(2 * top + height - SIDE) <= 14


def frame_cell(picture: Picture, *, drawings: bool = False) -> Ink | None:
    """`frame-2`: as `frame_digit`, but grain is no digit, black rules along the edges do not hide pencil, and a
    second digit is kept in the frame, so that the network can refuse the pair.

    `frame-3` also knows `drawings`, on which there is no grain or print: a plain 1 is made bolder, and a rectangle
    drawn with a bold one is a 0.
    """
    framed = frame_digit(picture, careful=True, drawings=drawings)
    if framed is None and not _is_close_crop(picture):
        return frame_digit(without_rim(picture), careful=True, drawings=drawings)
    return framed


def frame_digit(
    picture: Picture, *, careful: bool = False, drawings: bool = False, may_zoom: bool = True
) -> Ink | None:
    """The digit at 20 pixels with its centre of mass in the middle of 28x28, or None if there is none."""
    source = to_bytes(picture)
    grey, factor = shrink(source, WORKING_PIXELS)
    found = find_marks(grey, careful=careful, drawn_at=factor if drawings else None)
    if found is None:
        return None
    writing, printed, marks, grain = found
    digit = choose_digit(writing, marks, careful=careful)
    left, top, width, height = cv2.boundingRect(digit)
    size = max(width, height)
    if may_zoom and factor > 1 and size < 28:  # small in a large picture: look again, closer
        row, column, reach = (int(factor * n) for n in (top + height / 2, left + width / 2, size + 3))
        closer = source[max(0, row - reach) : row + reach, max(0, column - reach) : column + reach]
        return frame_digit(closer, careful=careful, drawings=drawings, may_zoom=False)
    if size < 4 and min(grey.shape) > 8:  # a speck
        return None
    if careful and not holds_a_stroke(writing, grain, close_crop=_is_close_crop(grey)):
        return None
    darkest = max(1, quantile(writing, 0.9, digit))
    shown = writing if printed is None else cv2.addWeighted(writing, 1, np.minimum(printed, darkest), PRINT_SHOWN, 0)
    moments, most = cv2.moments(cv2.bitwise_and(writing, digit)), 0.15 * size

    def centre(middle: float, moment: str) -> float:
        """The centre of mass of a lopsided shape must not push part of it out of the frame."""
        return middle + min(max(moments[moment] / moments["m00"] - middle, -most), most)

    x, y = centre(left + (width - 1) / 2, "m10"), centre(top + (height - 1) / 2, "m01")
    drawn = drawings and not grain and printed is not None and printed.max() < darkest / 4
    stem = moments["m00"] / darkest / height * DIGIT_SIZE / size
    bolder = FINEST_STEM - stem if drawn and 4 * width < height else 0
    return _frame(cv2.convertScaleAbs(shown, alpha=255 / darkest), x, y, size, bolder)


def find_marks(grey: Picture, *, careful: bool, drawn_at: int | None = None) -> Marks | None:
    """None if nothing stands out. `drawn_at` is how many times larger the picture was, if it may be a drawing."""
    tiny = _is_close_crop(grey)
    ink = level_crop(grey) if tiny else level(grey, max(7, int(sqrt(grey.size) / 3.5)))
    # On grainy paper the typical pixel lies a few deviations below the brightest.
    grain = quantile(ink, 0.3 if tiny else 0.5)
    ink, floor = minus(ink, grain), float(FAINTEST + min(grain, 48))
    if tiny or min(ink.shape) < 12:
        writing, printed, marks = ink, None, _strokes(ink, floor)
    else:
        printed = find_rules(ink)
        writing = cv2.addWeighted(ink, 1, printed, -1.5, 0)
        floor = floor + cv2.minMaxLoc(printed)[1] / 8 + cv2.mean(printed)[0] / 2
        # A rule flickers along its length, so a mark on one must be darker still.
        marks = _strokes(cv2.addWeighted(ink, 1, printed, -2, 0), floor)
    if marks is not None and (outline := find_box(marks)) is not None:
        if (careful and is_squared_zero(marks)) or (drawn_at and not grain and is_drawn_zero(writing, marks, drawn_at)):
            return Marks(writing, printed, marks, grain)
        box = cv2.bitwise_and(writing, outline)
        writing, printed = cv2.subtract(writing, box), box if printed is None else cv2.max(printed, box)
        marks = _strokes(writing, floor + cv2.minMaxLoc(box)[1] / 16)
    return None if marks is None else Marks(writing, printed, marks, grain)


def _is_close_crop(grey: Picture) -> bool:
    height, width = map(int, grey.shape)
    return max(height, width) <= TINY or height > 2.6 * width  # or cropped close round a 1


def _strokes(writing: Ink, floor: float) -> Array | None:
    smooth = cv2.GaussianBlur(writing, (3, 3), 0.7)
    if cv2.minMaxLoc(smooth)[1] < floor:
        return None
    peak = cv2.minMaxLoc(cv2.multiply(smooth, centre_weights(smooth.shape), scale=1 / 255))[1]
    marks = cv2.threshold(writing, max(0.24 * peak, 0.6 * floor), 255, cv2.THRESH_BINARY)[1]
    return marks if cv2.countNonZero(marks) else None


def _frame(shown: Ink, x: float, y: float, size: int, bolder: float) -> Ink:
    """Resample at a multiple of the frame's size and average down, so that thin strokes survive."""
    detail = min(4, -(-size // DIGIT_SIZE) + 1)
    zoom = detail * DIGIT_SIZE / size
    middle = (SIDE / 2 + 0.5) * detail - 0.5
    move = np.array([[zoom, 0, middle - zoom * x], [0, zoom, middle - zoom * y]])
    large = cv2.warpAffine(shown, move, (SIDE * detail, SIDE * detail))
    if (spread := round(bolder * detail)) > 0:
        large = cv2.dilate(large, square(spread + 1))
    small = cv2.resize(large, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    if detail > 2 and np.count_nonzero(small > 170) < 12:  # a fine pen
        small = cv2.resize(cv2.dilate(large, square(detail - 1)), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    # The floor wipes the paper's grain.
    gain = 1.25 * 255 / max(cv2.minMaxLoc(small[4:-4, 4:-4])[1], 32)
    return cv2.addWeighted(small, gain, small, 0, -16)
