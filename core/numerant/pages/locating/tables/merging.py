"""Which of a grid's cells are merged."""

import cv2
import numpy as np

from numerant.arrays import Array

DRAWN = 0.3  # the share of an edge that must show, for it to part two cells


def spans_of(marks: Array, xs: Array, ys: Array, level: Array, upright: Array) -> list[tuple[int, int, int, int]]:
    """Each cell's first row and column, and the row and column after its last.

    A rule may be missing because it has worn away. So the parts of an open area stay cells of their own, unless
    it holds one piece of writing at most.
    """
    open_below, open_right = level[1:-1] < DRAWN, upright[:, 1:-1] < DRAWN
    areas = _joined(open_below, open_right)
    strong = (marks > 1).view(np.uint8)
    near = max(2, int(0.3 * min(np.median(np.diff(xs)), np.median(np.diff(ys)))))
    for row, column in np.argwhere(open_below):
        strip = strong[:, xs[column] : xs[column + 1]]
        both_full = all(strip[ys[at] : ys[at + 1]].any(axis=1).mean() > 0.6 for at in (row, row + 1))
        open_below[row, column] = _straddles(strip, ys[row + 1], 2) and not both_full
    for row, column in np.argwhere(open_right):
        open_right[row, column] = _straddles(strong[ys[row] : ys[row + 1]].T, xs[column + 1], 2 * near)
    pieces = _joined(open_below, open_right)
    inked = np.add.reduceat(np.add.reduceat(strong, ys[:-1], dtype=np.int32), xs[:-1], axis=1) > 12
    spans, taken = [], np.zeros(areas.shape, bool)
    for labels in (areas, pieces):
        for label in np.flatnonzero(np.bincount(labels.ravel()) > 1):
            left, top, wide, tall = cv2.boundingRect((labels == label).view(np.uint8))
            part = np.s_[top : top + tall, left : left + wide]
            whole = labels is pieces or (labels[part] == label).all()
            if whole and not taken[part].any() and len(np.unique(pieces[part][inked[part]])) <= 1:
                taken[part] = True
                spans.append((top, left, top + tall, left + wide))
    return sorted(spans + [(row, column, row + 1, column + 1) for row, column in np.argwhere(~taken).tolist()])


def _straddles(marks: Array, at: int, gap: int) -> bool:
    """Whether writing lies on both sides of a row of pixels, with at most `gap` between."""
    above, below = marks[max(0, at - gap) : at][::-1].any(axis=1), marks[at : at + gap].any(axis=1)
    return bool(above.any() and below.any() and above.argmax() + below.argmax() <= gap)


def _joined(below: Array, right: Array) -> Array:
    """A label for each cell, shared with those that it is joined to."""
    maze = np.zeros((2 * len(right) - 1, 2 * below.shape[1] - 1), np.uint8)
    maze[::2, ::2], maze[1::2, ::2], maze[::2, 1::2] = 1, below, right
    return np.asarray(cv2.connectedComponents(maze, connectivity=4)[1][::2, ::2])
