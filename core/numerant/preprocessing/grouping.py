"""Which marks make up the digit. There are seldom more than a few, so plain loops are faster here than arrays."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from numerant.arrays import Array, Ink
from numerant.preprocessing.levels import centre_weights

LEAST_SHARE = 0.02  # of the main mark's mass; anything less is a speck


class Mark(NamedTuple):
    label: int
    left: int
    top: int
    right: int
    bottom: int
    mass: float
    cut: bool  # by the picture's edge


def choose_digit(writing: Ink, strokes: Array, *, careful: bool) -> Array:
    """A mask of the weightiest mark and those that belong with it: its loose strokes, or a second digit."""
    if cv2.connectedComponents(strokes)[0] == 2:  # the usual case, at a third of the cost of the statistics
        return strokes
    count, labels, stats, _ = cv2.connectedComponentsWithStats(strokes)
    marks = list(_marks(writing, labels, stats))
    main = max(marks, key=lambda mark: mark.mass / 2 if mark.cut else mark.mass)
    reaches = {mark: _reach(mark, main, careful) for mark in marks if mark.mass / main.mass >= LEAST_SHARE}
    chosen = {main}
    for _ in range(4):
        _, lefts, tops, rights, bottoms, _, _ = zip(*chosen, strict=True)
        left, top, right, bottom = min(lefts), min(tops), max(rights), max(bottoms)
        size = max(right - left, bottom - top)
        near = {
            mark
            for mark, reach in reaches.items()
            if max(mark.left - right, mark.top - bottom, left - mark.right, top - mark.bottom) <= reach * size
        }
        if near <= chosen:
            break
        chosen |= near
    shades: Array = np.zeros(count, np.uint8)
    shades[[mark.label for mark in chosen]] = 255
    return shades.take(np.asarray(labels, np.int32))


def _marks(writing: Ink, labels: Array, stats: Array) -> Iterator[Mark]:
    inked, (rows, columns) = labels > 0, labels.shape
    pull = writing[inked] * centre_weights(labels.shape)[inked].astype(np.float32)
    masses = np.bincount(labels[inked], pull, len(stats)).tolist()
    for label, (left, top, width, height, _) in enumerate(stats.tolist()):
        right, bottom = left + width, top + height
        cut = left == 0 or top == 0 or right == columns or bottom == rows
        yield Mark(label, left, top, right, bottom, masses[label], cut)


def _reach(mark: Mark, main: Mark, careful: bool) -> float:
    """How far from the digit so far a mark may lie, in digit sizes. One cut by the edge is a neighbour's."""
    share, height = mark.mass / main.mass, main.bottom - main.top
    level_with = min(mark.bottom, main.bottom) - max(mark.top, main.top) > 0.6 * height
    if careful and level_with and not mark.cut and share > 0.12 and mark.bottom - mark.top < 1.6 * height:
        return 3
    if mark.cut and share < 0.6:
        return -0.05
    return 0.08 if share < 0.1 else 0.25 if share < 0.3 else 0.9
