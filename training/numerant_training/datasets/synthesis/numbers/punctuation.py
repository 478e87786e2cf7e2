"""The marks that stand between and after digits, as pen paths."""

import numpy as np

from numerant.arrays import Array
from numerant_training.datasets.synthesis.strokes import ring


def punctuation(symbol: str, rng: np.random.Generator) -> list[Array]:
    """Paths in units of the digits' height. They start near x = 0, and the baseline is y = 0."""
    start = np.array([0, rng.normal(-0.08, 0.07)])
    match symbol:
        case ".":
            start[1] -= rng.uniform(0.1, 0.45) * (rng.random() < 0.2)
            return [_dot(start, rng)]
        case "·":
            return [_dot(np.array([0, -rng.uniform(0.3, 0.9)]), rng)]
        case "'":
            top = -rng.uniform(0.95, 1.25)
            return [np.array([[0, top], [rng.normal(-0.05, 0.05), top + rng.uniform(0.2, 0.4)]])]
        case "+":
            return _plus(rng)
        case "°":
            return [_small_ring(np.array([0.1, rng.normal(-0.92, 0.1)]), rng.uniform(0.06, 0.2), rng)]
        case "%":
            return _per_cent(rng)
        case ":":
            return [_dot(start - [0, rng.uniform(0, 0.2)], rng), _dot(np.array(rng.normal([0, -0.68], 0.06)), rng)]
        case ",":
            bend, tail = rng.uniform(-0.05, 0.06), rng.uniform(-0.2, 0.02)
            path = np.array([[0, 0], [bend, 0.12], [(bend + tail) / 2 + 0.01, 0.23], [tail, 0.33]])
            length = rng.uniform(0.75, 1.9 if rng.random() < 0.85 else 2.8)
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


def _plus(rng: np.random.Generator) -> list[Array]:
    arm = rng.uniform(0.18, 0.42)
    across = arm * np.array([1, rng.normal(-0.04, 0.1)])
    down = arm * rng.uniform(0.7, 1.3) * np.array([rng.normal(0, 0.1), 1])
    centre = np.array([arm, rng.normal(-0.45, 0.1)])
    strokes = [centre + rng.normal(0, 0.13 * arm, 2) + np.array([-half, half]) for half in (down, across)]
    return [np.vstack(strokes)] if rng.random() < 0.06 else strokes  # the pen may stay down


def _per_cent(rng: np.random.Generator) -> list[Array]:
    """With rings or dots, in three strokes or two, and as tall as the digits or small and raised."""
    lean, radius, apart = rng.uniform(0.2, 0.7), rng.uniform(0.07, 0.19), rng.uniform(0.2, 0.36)
    slash = np.array([[lean / 2, -0.5], [rng.normal(0, 0.03), 0], [-lean / 2, 0.5]]) * rng.uniform(0.9, 1.25)
    centres = np.array([[-apart, -0.27], [apart, 0.27]]) + rng.normal(0, 0.045, (2, 2))
    dotted = rng.random() < 0.2
    upper, lower = (_dot(centre, rng) if dotted else _small_ring(centre, radius, rng) for centre in centres)
    if not dotted and rng.random() < 0.35:
        slash = np.vstack([centres[0] + [radius, 0], (centres[0] + slash[0]) / 2 + [0.05, 0.04], slash])
    size, level = (rng.uniform(0.5, 0.75), rng.uniform(-0.85, -0.5)) if rng.random() < 0.3 else (1, -0.5)
    return [path * size + [0.3, level] for path in (upper, slash, lower)]


def _small_ring(centre: Array, radius: float, rng: np.random.Generator) -> Array:
    return centre + ring(radius * np.array([rng.uniform(0.65, 1.1), 1]), rng)[::2]


def _dot(at: Array, rng: np.random.Generator) -> Array:
    """One touch of the pen, a short drag, or a tiny ring."""
    style = rng.random()
    if style < 0.08:
        turn = np.linspace(0, 2 * np.pi, 7)
        return np.asarray(at + rng.uniform(0.025, 0.055) * np.column_stack([np.cos(turn), np.sin(turn)]))
    return np.array([at, at + rng.normal(0, [0.055, 0.035] if style < 0.55 else 0.012)])
