"""Digits drawn with straight strokes, as people write them in boxes and over seven-segment guides."""

import numpy as np

from numerant.arrays import Array
from numerant_training.datasets.synthesis.strokes import bent, parse

# In the notation of `strokes.FORMS`, but straight lines join the points.
SQUARED_FORMS = {
    "0": ["0,0 6,0 6,10 0,10 0,0", "0,0 0,10 6,10; 0,0 6,0 6,10"],
    "1": ["3,0 3,10", "3,0 3,10", "1,0 3,0 3,10", "1,0 3,0 3,10; 0,10 6,10", "1,2 3,0 3,10; .5,10 5.5,10"],
    "2": ["0,0 6,0 6,5 0,5 0,10 6,10", "0,0 6,0 6,4 0,6 0,10 6,10", "0,2 0,0 6,0 6,5 0,5 0,10 6,10"],
    "3": [
        "0,0 6,0 6,10 0,10; 0,5 6,5",
        "0,0 6,0 6,10 0,10; 2,5 6,5",
        "0,0 6,0 6,5 1,5; 6,5 6,10 0,10",
        "0,0 5,0 5,4 1,4.4 6,4.6 6,10 0,10",
        "0,0 6,0 2,4.4 6,4.6 6,10 0,10",
    ],
    "4": ["0,0 0,5 6,5; 6,0 6,10", "0,0 0,5 6,5; 5,0 5,10", "0,0 0,6 7,6; 5,2 5,10"],
    "5": ["6,0 0,0 0,5 6,5 6,10 0,10", "0,0 0,4 6,4 6,10 0,10; 0,0 6,0"],
    "6": [
        "6,0 0,0 0,10 6,10 6,5 0,5",
        "6,0 0,0 0,10 6,10 6,5 0,5",
        "0,0 0,10 6,10 6,5 0,5",
        "4,0 0,0 0,10 6,10 6,6 0,6",
        "5,0 0,4 0,10 6,10 6,5 0,5",
    ],
    "7": ["0,0 6,0 6,10", "0,0 6,0 6,10", "0,3 0,0 6,0 6,10", "0,0 6,0 4,10", "0,0 6,0 6,10; 3,5 8,5"],
    "8": [
        "0,0 6,0 6,10 0,10 0,0; 0,5 6,5",
        "0,5 0,0 6,0 6,5; 0,5 6,5 6,10 0,10 0,5",
        "1,4.4 1,0 5,0 5,4.4; 0,4.4 6,4.4 6,10 0,10 0,4.4",
        "0,0 6,0 0,10 6,10 0,0",
    ],
    "9": [
        "6,5 0,5 0,0 6,0 6,10 0,10",
        "6,5 0,5 0,0 6,0 6,10 0,10",
        "6,5 0,5 0,0 6,0 6,10",
        "6,4 0,4 0,0 6,0 6,10 1.6,10",
        "6,4.4 0,4.4 0,0 6,0 6,6 2,10",
    ],
}


def squared_digit(symbol: str, rng: np.random.Generator) -> list[Array]:
    """Strokes on the 6 by 10 grid, with corners that are a little off and more or less rounded."""
    forms, rounding = SQUARED_FORMS[symbol], int(rng.choice([1, 1, 3, 5]))
    strokes = []
    for text in forms[rng.integers(len(forms))].split(";"):
        corners = parse(text) + rng.normal(0, 0.22, parse(text).shape)
        steps = np.linspace(0, len(corners) - 1, 8 * len(corners) - 7)
        sides = (np.interp(steps, range(len(corners)), axis) for axis in corners.T)
        window = np.ones(rounding) / rounding
        strokes.append(np.column_stack([np.convolve(np.pad(s, rounding // 2, "edge"), window, "valid") for s in sides]))
    return strokes


def freehand_squared_digit(symbol: str, rng: np.random.Generator) -> list[Array]:
    """With no box to guide the hand."""
    return bent(squared_digit(symbol, rng), rng)
