"""The marks that stand between and after digits, as pen paths."""

import numpy as np

from numerant.arrays import Array


def punctuation(symbol: str, rng: np.random.Generator) -> list[Array]:
    """Paths in units of the digits' height. They start near x = 0, and the baseline is y = 0."""
    start = np.array([0, rng.normal(-0.08, 0.07)])
    match symbol:
        case ".":
            start[1] -= rng.uniform(0.1, 0.45) * (rng.random() < 0.2)
            return [_dot(start, rng)]
        case ":":
            return [_dot(start - [0, rng.uniform(0, 0.2)], rng), _dot(np.array(rng.normal([0, -0.68], 0.06)), rng)]
        case ",":
            bend, tail = rng.uniform(-0.05, 0.06), rng.uniform(-0.2, 0.02)
            path = np.array([[0, 0], [bend, 0.12], [(bend + tail) / 2 + 0.01, 0.23], [tail, 0.33]])
            length = rng.uniform(0.75, 1.9)
            return [start + (path - [0, rng.uniform(0, 0.13)]) * length]
        case "/":
            over, under = rng.uniform(0.02, 0.3, 2)
            lean = rng.uniform(0.15, 0.55) * (1 + over + under)
            return [np.array([[lean, -1 - over], [lean / 2 + rng.normal(0, 0.02), -0.5], [0, under]])]
    length = rng.uniform(0.12, 0.6) if symbol == "=" else rng.uniform(0.25, 0.9)
    level = start[1] if symbol == "_" else rng.normal(-0.47, 0.11)
    dash = np.array([[0, level], [length, level + length * rng.normal(-0.05, 0.1)]])
    if symbol == "=":
        return [dash - [0, 0.1], dash * [rng.uniform(0.6, 1.2), 1] + [0, rng.uniform(0.08, 0.25)]]
    return [dash]


def _dot(at: Array, rng: np.random.Generator) -> Array:
    """One touch of the pen, a short drag, or a tiny ring."""
    style = rng.random()
    if style < 0.08:
        turn = np.linspace(0, 2 * np.pi, 7)
        return np.asarray(at + rng.uniform(0.025, 0.055) * np.column_stack([np.cos(turn), np.sin(turn)]))
    return np.array([at, at + rng.normal(0, [0.055, 0.035] if style < 0.55 else 0.012)])
