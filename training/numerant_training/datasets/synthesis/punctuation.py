"""The marks that stand between and after digits, as pen paths."""

import numpy as np

from numerant.arrays import Array

READ_AS = str.maketrans({"=": "-", "_": "-", "#": "?", " ": None})


def punctuation(symbol: str, rng: np.random.Generator) -> list[Array]:
    """Paths in units of the digits' height. They start at x = 0, and the baseline is y = 0."""
    start = np.array([0, rng.normal(-0.08, 0.07)])
    if symbol == ".":
        start[1] -= rng.uniform(0.1, 0.5) * (rng.random() < 0.15)
        return [np.array([start, start + rng.normal(0, 0.035, 2)])]
    if symbol == ",":
        return [start + np.array([[0, 0], [0, 0.13], [rng.uniform(-0.2, -0.02), 0.33]]) * rng.uniform(0.8, 1.4)]
    length = rng.uniform(0.12, 0.6) if symbol == "=" else rng.uniform(0.3, 1)
    level = start[1] if symbol == "_" else rng.normal(-0.45, 0.13)
    dash = np.array([[0, level], [length, level + length * rng.normal(-0.05, 0.1)]])
    if symbol in "-_":
        return [dash]
    pair = [dash - [0, 0.1], dash * [rng.uniform(0.6, 1.2), 1] + [0, rng.uniform(0.08, 0.25)]]
    if symbol == "=":
        return pair
    posts = [np.array([[x + 0.06, level - 0.35], [x - 0.06, level + 0.35]]) for x in (0.35 * length, 0.7 * length)]
    return posts + (pair if rng.random() < 0.6 else [dash])
