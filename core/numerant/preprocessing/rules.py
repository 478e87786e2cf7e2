"""Find what was printed on the paper: rules, grids and boxes."""

from functools import lru_cache

import cv2
import numpy as np

from numerant.arrays import Array, Ink
from numerant.preprocessing.levels import square

STRIPS = 20  # a rule is followed through this many strips of the picture
SPAN = 17  # and must darken this many in a row, starting from an edge
STEEPEST = 0.22  # rise over run
SMALLEST_BOX = 17  # pixels a side
FILLED = 0.94  # by a box, of its rectangle; an oval fills 0.79, and a squarish handwritten 0 about 0.88
BOLDEST_PRINT = 6  # pixels: a box's line, scanned at 600 dots to the inch
CLOSE_CROP = 0.75  # the least share of a picture's width that the box which it was cropped round takes
_STRIP_INDEX = np.arange(STRIPS)[:, None]


def find_rules(ink: Ink) -> Ink:
    """How dark the straight lines that cross the whole picture are, at each pixel."""
    ink = cv2.morphologyEx(ink, cv2.MORPH_TOPHAT, square(max(5, min(ink.shape) // 14 | 1)))  # rules are fine
    across = level_rules(ink)
    down = cv2.transpose(level_rules(cv2.transpose(ink)))
    profile = down[len(down) // 2]
    columns = np.flatnonzero(profile > max(profile.max() / 2, 2.2 * across.max()))
    # One upright line in the middle, far darker than any rule, is a closely cropped 1.
    if len(columns) and columns[0] > 0.15 * len(profile) and columns[-1] - columns[0] < 0.3 * len(ink):
        return across
    return cv2.max(across, down)


def level_rules(ink: Ink) -> Ink:
    """Rules that are nearly level: the darkest line through each pixel, as dark as its faintest strip."""
    height, width = ink.shape
    strips = cv2.resize(cv2.blur(ink, (max(1, width // STRIPS), 1)), (STRIPS, height))
    strips = cv2.transpose(cv2.dilate(strips, np.ones((3, 1), np.uint8)))
    rises = _rises(int(STEEPEST * width / 2))
    pad = int(rises.max()) + 1
    rim = pad // 8 + 2
    if not (strips[:: STRIPS - 1].any() or strips[:, :rim].any() or strips[:, -rim:].any()):
        return np.zeros_like(ink)  # nothing reaches an edge, as on most canvases and scans
    # A line that leaves by the top or the bottom is judged on the part that is inside.
    along = _windows(strips, pad, fill=255)[_STRIP_INDEX, pad + rises]  # (strips, slopes, height)
    lines = np.maximum(along[:SPAN].min(axis=0), along[-SPAN:].min(axis=0))
    through: Array = _windows(lines, pad, fill=0)[np.arange(len(lines)), pad - rises]
    return cv2.resize(cv2.transpose(np.asarray(through.max(axis=1))), (width, height))


def find_box(marks: Array) -> Array | None:
    """A mask of the outline of a printed box, if the largest shape among `marks` is one."""
    contours, _ = cv2.findContours(marks, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not contours:
        return None
    contour = max(contours, key=cv2.contourArea)
    if (area := cv2.contourArea(contour)) < FILLED * SMALLEST_BOX**2:
        return None
    rectangle = cv2.minAreaRect(contour)
    short, long = sorted(rectangle[1])
    if short < max(SMALLEST_BOX, 0.4 * long) or area < FILLED * short * long:
        return None
    inside = cv2.fillConvexPoly(np.zeros_like(marks), cv2.boxPoints(rectangle).round().astype(np.int32), 255)
    band = 2 * round(0.05 * short) + 5
    core = cv2.erode(inside, square(band), borderType=cv2.BORDER_CONSTANT, borderValue=(0,))
    return cv2.subtract(cv2.dilate(inside, square(3)), core) if cv2.mean(marks, core)[0] < 160 else None


def is_squared_zero(marks: Array) -> bool:
    """Whether what passes for a box is narrow, empty and far bolder than print."""
    _, _, width, height = cv2.boundingRect(marks)
    pen = cv2.countNonZero(marks) / (2 * (width + height))
    return width < 0.85 * height and pen > max(3, 0.04 * height) and _is_hollow(marks)


def is_drawn_zero(writing: Ink, marks: Array, reduction: int) -> bool:
    """Whether what passes for a box is empty, has room beside it, and was bolder than print before its `reduction`."""
    _, _, width, height = cv2.boundingRect(marks)
    pen = reduction * cv2.sumElems(writing)[0] / 255 / (2 * (width + height))
    return pen > BOLDEST_PRINT and width < CLOSE_CROP * marks.shape[1] and _is_hollow(marks)


def _is_hollow(marks: Array) -> bool:
    left, top, width, height = cv2.boundingRect(marks)
    return not marks[top + height // 4 : top + 3 * height // 4, left + width // 4 : left + 3 * width // 4].any()


@lru_cache(maxsize=64)
def _rises(most: int) -> Array:
    """(strips, slopes): the row offset of each strip, for lines that end 0, ±1 ... ±most rows off level."""
    positions = (np.arange(STRIPS) + 0.5) / STRIPS * 2 - 1
    return np.outer(positions, np.arange(-most, most + 1)).round().astype(np.intp)


def _windows(rows: Array, pad: int, fill: int) -> Array:
    """A view in which [i, pad + shift] is row i moved by `shift`."""
    padded = cv2.copyMakeBorder(rows, 0, 0, pad, pad, cv2.BORDER_CONSTANT, value=(fill,))
    return np.ndarray((len(rows), 2 * pad + 1, rows.shape[1]), np.uint8, padded, 0, (padded.strides[0], 1, 1))
