"""Weighted choices, at a fraction of the cost of `Generator.choice`."""

from bisect import bisect
from collections.abc import Mapping
from itertools import accumulate

import numpy as np


def pick(shares: Mapping[str, float], rng: np.random.Generator) -> str:
    bounds = list(accumulate(shares.values()))
    return list(shares)[bisect(bounds, rng.random() * bounds[-1])]
