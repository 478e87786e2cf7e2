"""Where each symbol of a reading lies in the original picture."""

from itertools import pairwise

import cv2
import numpy as np

from numerant.arrays import Array, Ink, Size
from numerant.preprocessing.line import Line

Box = tuple[int, int, int, int]  # left, top, right, bottom


def symbol_boxes(line: Line, centres: list[float], scale: Array, size: Size) -> list[list[int]]:
    """`centres` are shares of the strip's width. `scale` takes the picture's pixels to the original's."""
    corners = np.reshape(_in_strip(line.ink, centres), (-1, 4))[:, [[0, 1], [2, 1], [0, 3], [2, 3]]]
    corners = (corners @ line.to_picture[:, :2].T + line.to_picture[:, 2]) * scale
    start = np.floor(corners.min(axis=1)).clip(0, np.array(size) - 1)
    end = np.ceil(corners.max(axis=1)).clip(start + 1, size)
    boxes: list[list[int]] = np.hstack([start, end]).astype(int).tolist()
    return boxes


def _in_strip(ink: Ink, centres: list[float]) -> list[Box]:
    """Cut the strip where there is least ink between two symbols, and fit a box to each piece."""
    (height, width), strokes = ink.shape, (ink > 110).view(np.uint8)
    ink_down = ink.sum(axis=0, dtype=float).tolist()
    xs = [centre * width for centre in centres]
    cuts = [0, *(_quietest(ink_down, before, after) for before, after in pairwise(xs)), width]
    boxes = []
    for x, start, stop in zip(xs, cuts, cuts[1:], strict=False):
        start, stop = max(start, int(x - 0.6 * height)), min(max(stop, start + 1), int(x + 0.6 * height))
        left, top, wide, tall = cv2.boundingRect(np.ascontiguousarray(strokes[:, start:stop]))
        boxes.append((start + left, top, start + left + wide, top + tall) if wide else (start, 0, stop, height))
    return boxes


def _quietest(ink_down: list[float], before: float, after: float) -> int:
    middle, pull = (before + after) / 2, 2000 / max(after - before, 1) ** 2
    xs = range(int(before), min(int(after) + 1, len(ink_down)))
    return min(xs, key=lambda x: ink_down[x] + pull * (x - middle) ** 2, default=int(middle))
