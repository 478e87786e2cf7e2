"""The `frame-1` and `frame-2` preprocessing: level the paper, find the digit, and frame it as MNIST does.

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
from numerant.preprocessing.levels import TINY, centre_weights, level, level_crop, minus, quantile, shrink, square
from numerant.preprocessing.rules import find_box, find_rules

SIDE = 28
DIGIT_SIZE = 20  # the longer side of a framed digit
WORKING_PIXELS = 128 * 128
FAINTEST = 5  # of 255: the least darkening that can be ink
PRINT_SHOWN = 0.35  # printed lines stay faintly visible, in case one was really a stroke


class Marks(NamedTuple):
    writing: Ink
    printed: Ink  # rules and boxes
    strokes: Array  # a mask of what is clear in the writing
    grain: int


def is_framed(ink: Ink) -> bool:
    """Whether a 28x28 array is already a clean digit of the usual size, near the middle."""
    left, top, width, height = cv2.boundingRect(ink)
    return 19 <= max(width, height) <= 21 and abs(2 * left + width - SIDE) + abs(2 * top + height - SIDE) <= 14


def frame_cell(picture: Picture) -> Ink | None:
    """`frame-2`: as `frame_digit`, but grain is no digit, black rules along the edges do not hide pencil, and a
    second digit is kept in the frame, so that the network can refuse the pair."""
    framed = frame_digit(picture, careful=True)
    if framed is None and not _is_close_crop(picture):
        return frame_digit(without_rim(picture), careful=True)
    return framed


def frame_digit(picture: Picture, *, careful: bool = False, may_zoom: bool = True) -> Ink | None:
    """The digit at 20 pixels with its centre of mass in the middle of 28x28, or None if there is none."""
    source = to_bytes(picture)
    grey, factor = shrink(source, WORKING_PIXELS)
    found = find_marks(grey)
    if found is None:
        return None
    writing, printed, marks, grain = found
    digit = _choose_digit(writing, marks, careful=careful)
    left, top, width, height = cv2.boundingRect(digit)
    size = max(width, height)
    if may_zoom and factor > 1 and size < 28:  # small in a large picture: look again, closer
        row, column, reach = (int(factor * n) for n in (top + height / 2, left + width / 2, size + 3))
        closer = source[max(0, row - reach) : row + reach, max(0, column - reach) : column + reach]
        return frame_digit(closer, careful=careful, may_zoom=False)
    if size < 4 and min(grey.shape) > 8:  # a speck
        return None
    if careful and not holds_a_stroke(writing, grain, close_crop=_is_close_crop(grey)):
        return None
    darkest = max(1, quantile(writing, 0.9, digit))
    shown = cv2.addWeighted(writing, 1, np.minimum(printed, darkest), PRINT_SHOWN, 0)
    moments = cv2.moments(cv2.bitwise_and(writing, digit))
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    # The centre of mass of a lopsided shape must not push part of it out of the frame.
    middle = np.array([left + (width - 1) / 2, top + (height - 1) / 2])
    centre = middle + (centre - middle).clip(-0.15 * size, 0.15 * size)
    return _frame(cv2.convertScaleAbs(shown, alpha=255 / darkest), centre, size)


def find_marks(grey: Picture) -> Marks | None:
    """None if nothing stands out."""
    tiny = _is_close_crop(grey)
    ink = level_crop(grey) if tiny else level(grey, max(7, int(sqrt(grey.size) / 3.5)))
    # On grainy paper the typical pixel lies a few deviations below the brightest.
    grain = quantile(ink, 0.3 if tiny else 0.5)
    ink = minus(ink, grain)
    printed = np.zeros_like(ink) if tiny or min(ink.shape) < 12 else find_rules(ink)
    writing = cv2.addWeighted(ink, 1, printed, -1.5, 0)
    floor = FAINTEST + min(grain, 48) + cv2.minMaxLoc(printed)[1] / 8 + cv2.mean(printed)[0] / 2
    # A rule flickers along its length, so a mark on one must be darker still.
    marks = _strokes(cv2.addWeighted(ink, 1, printed, -2, 0), floor)
    if marks is not None and (outline := find_box(marks)) is not None:
        box = cv2.bitwise_and(writing, outline)
        writing, printed = cv2.subtract(writing, box), cv2.max(printed, box)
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


def _choose_digit(writing: Ink, marks: Array, *, careful: bool) -> Array:
    """A mask of the weightiest mark and those that belong with it: its loose strokes, or a second digit."""
    if cv2.connectedComponents(marks)[0] == 2:  # the usual case, at a third of the cost of the statistics
        return marks
    count, labels, stats, _ = cv2.connectedComponentsWithStats(marks)
    inked = marks > 0
    pull = writing[inked] * centre_weights(marks.shape)[inked].astype(np.float32)
    mass = np.bincount(labels[inked], pull, count)
    starts, ends = stats[:, :2], stats[:, :2] + stats[:, 2:4]
    cut = (starts == 0).any(axis=1) | (ends == marks.shape[::-1]).any(axis=1)
    main = np.argmax(np.where(cut, 0.5, 1) * mass)
    share = mass / mass[main]
    # How far from the digit so far a mark may lie, in digit sizes. One cut by the edge is a neighbour's.
    reach = np.select([share < 0.02, cut & (share < 0.6), share < 0.1, share < 0.3], [-1, -0.05, 0.08, 0.25], 0.9)
    if careful:
        height = stats[main, 3]
        level_with = np.minimum(ends[:, 1], ends[main, 1]) - np.maximum(starts[:, 1], starts[main, 1]) > 0.6 * height
        reach[level_with & ~cut & (share > 0.12) & (stats[:, 3] < 1.6 * height)] = 3
    chosen = np.arange(count) == main
    for _ in range(4):
        start, end = starts[chosen].min(axis=0), ends[chosen].max(axis=0)
        gap = np.maximum(starts - end, start - ends).max(axis=1)
        joining = (gap <= reach * (end - start).max()) & (reach > -1) & ~chosen
        if not joining.any():
            break
        chosen |= joining
    mask: Array = (chosen.astype(np.uint8) * 255).take(labels)
    return mask


def _frame(shown: Ink, centre: Array, size: int) -> Ink:
    """Resample at a multiple of the frame's size and average down, so that thin strokes survive."""
    detail = min(4, -(-size // DIGIT_SIZE) + 1)
    zoom = detail * DIGIT_SIZE / size
    x, y = (SIDE / 2 + 0.5) * detail - 0.5 - zoom * centre
    large = cv2.warpAffine(shown, np.array([[zoom, 0, x], [0, zoom, y]]), (SIDE * detail, SIDE * detail))
    small = cv2.resize(large, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    if detail > 2 and np.count_nonzero(small > 170) < 12:  # a fine pen
        small = cv2.resize(cv2.dilate(large, square(detail - 1)), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    # The floor wipes the paper's grain.
    gain = 1.25 * 255 / max(cv2.minMaxLoc(small[4:-4, 4:-4])[1], 32)
    return cv2.addWeighted(small, gain, small, 0, -16)
