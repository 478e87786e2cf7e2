"""Which cells of a ruled table are merged."""

import numpy as np

from numerant.arrays import Array
from numerant.pages.locating.tables.entries import Entries
from numerant.pages.locating.tables.sharing import Place


def spans_of(entries: Entries, xs: Array, ys: Array, level: Array, upright: Array) -> dict[Place, tuple[int, int]]:
    """The rows and columns of each merged cell, by its first place. `level` and `upright` say which edges are drawn.

    A rule may be missing because it has worn away. So the parts of an open area stay cells of their own, unless it
    holds one heading, or one number that lies across the missing rule.
    """
    open_below = ~level[1:-1] & (level[1:-1].mean(axis=1, keepdims=True) >= 0.5)
    open_right = ~upright[:, 1:-1] & (upright[:, 1:-1].mean(axis=0) >= 0.5)
    spans: dict[Place, tuple[int, int]] = {}
    taken = np.zeros((len(ys) - 1, len(xs) - 1), bool)
    starts = np.pad(open_below, ((0, 1), (0, 0))) | np.pad(open_right, ((0, 0), (0, 1)))
    for row, column in np.argwhere(starts).tolist():
        wide = 1 + int(np.append(open_right[row, column:], False).argmin())
        tall = 1 + int(np.append(open_below[row:, column : column + wide].all(axis=1), False).argmin())
        area = np.s_[row : row + tall, column : column + wide]
        if taken[area].any() or tall * wide == 1:
            continue
        own = entries.only(entries.within(np.array([xs[column], ys[row], xs[column + wide], ys[row + tall]])))
        straddled = _straddles(own.transposed(), xs[column + 1 : column + wide]) or _straddles(
            own, ys[row + 1 : row + tall]
        )
        if straddled and (own.total == 1 or own.wordy.all()):
            spans[row, column], taken[area] = (tall, wide), True
    return spans


def _straddles(entries: Entries, ys: Array) -> bool:
    return bool((np.abs(entries.y[:, None] - ys) < 0.42 * entries.height[:, None]).any())
