"""A column that counts, as 1, 2, 3 or 0, 5, 10 do, says what each cell should hold from the two beside it."""

from collections import Counter
from itertools import pairwise

import numpy as np

from numerant.arrays import Array

LEAST_STEPS = 3  # alike, before a column is taken for a run
LEAST_SHARE = 0.5


def run_weights(pages: Array, rows: Array, values: Array, confidences: Array, chances: Array, priors: Array) -> Array:
    """The `priors` of a column's candidates, raised for those that carry on its run, if it has one."""
    order = np.argsort(confidences * priors)  # so that each cell's best is the last to be entered
    best = dict(zip(zip(pages[order].tolist(), rows[order].tolist(), strict=True), values[order].tolist(), strict=True))
    steps = Counter(
        round(best[after] - best[before], 9)
        for before, after in pairwise(sorted(best))
        if after == (before[0], before[1] + 1)
    )
    ((step, count),) = steps.most_common(1) or [(0, 0)]
    share = (count - 1) / (steps.total() + 1)
    if count < LEAST_STEPS or share < LEAST_SHARE:
        return priors
    places = list(zip(pages.tolist(), rows.tolist(), strict=True))
    expected = np.array(
        [[best.get((page, row + side), np.nan) - side * step for side in (-1, 1)] for page, row in places]
    )
    neighbours = np.count_nonzero(~np.isnan(expected), axis=1)
    agreeing = np.count_nonzero(np.abs(expected - values[:, None]) < 1e-6, axis=1) / np.maximum(neighbours, 1)
    return np.where(neighbours > 0, (1 - share) * priors + share * agreeing / chances, priors)
