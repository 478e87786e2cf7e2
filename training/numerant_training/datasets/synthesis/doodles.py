"""Pen paths that nobody would call a digit."""

import numpy as np

from numerant.arrays import Array
from numerant_training.datasets.synthesis.strokes import bent, parse, spline

_RING = "5,0 1.5,1.5 0,5 1.5,8.5 5,10 8.5,8.5 10,5 8.5,1.5 5,0"
# In the notation of `strokes.FORMS`, on a 10 by 10 grid.
ROUND_FIGURES = {
    "smile": f"{_RING}; 3.4,3 3.4,4; 6.6,3 6.6,4; 2.6,6 5,8 7.4,6",
    "frown": f"{_RING}; 3.4,3 3.4,4; 6.6,3 6.6,4; 3,7.6 5,6.2 7,7.6",
    "bare smile": "3,0 3,3; 7,0 7,3; 0,6 5,10 10,6",
    "crossed ring": f"{_RING}; 1,1 9,9; 9,1 1,9",
    "sun": "5,3 3,5 5,7 7,5 5,3; 5,0 5,2; 5,8 5,10; 0,5 2,5; 8,5 10,5; 1,1 2.6,2.6; 9,1 7.4,2.6; 1,9 2.6,7.4; 9,9 8,8",
    "heart": "5,10 1,5 .4,1.6 2.6,0 5,3; 5,3 7.4,0 9.6,1.6 9,5 5,10",
    "figure": "5,0 3.6,1.4 5,2.8 6.4,1.4 5,0; 5,2.8 5,7; 2,4.6 8,4.6; 5,7 2.6,10; 5,7 7.4,10",
    "infinity": "5,5 2,3 0,5 2,7 5,5 8,3 10,5 8,7 5,5",
    "fish": "10,3 6,7 2,7 0,5 2,3 6,3 10,7; 10,7 10,3",
    "cloud": "2,8 0,6 2,4; 2,4 4.6,2 7,4; 7,4 10,5.6 8,8; 8,8 2,8",
    "at": "7,4 4.6,3.4 3.4,6 5.4,7 7,4; 7,4 7.6,7 10,5 8,.6 2.6,.6 0,5.6 3,9.8 7.6,9.4",
    "question": "2.4,2 5,0 7.6,2 5,5 5,7; 5,9.6 5,10",
    "per cent": "2,0 .6,1.6 2,3 3.4,1.6 2,0; 9,0 1,10; 8,7 6.6,8.6 8,10 9.4,8.6 8,7",
}
STRAIGHT_FIGURES = {
    "star": "2,10 5,0 8,10 0,3.8 10,3.8 2,10",
    "hollow star": "5,0 6.2,3.6 10,3.8 7,6.2 8,10 5,7.8 2,10 3,6.2 0,3.8 3.8,3.6 5,0",
    "triangle": "5,0 0,10 10,10 5,0",
    "house": "0,4 5,0 10,4 0,4 0,10 10,10 10,4",
    "envelope": "0,2 10,2 10,9 0,9 0,2 5,6 10,2",
    "arrow across": "0,5 10,5; 7,2.6 10,5 7,7.4",
    "arrow down": "5,0 5,10; 2,6.6 5,10 8,6.6",
    "tick": "0,6 3,10 10,0",
    "hash": "4,0 3,10; 7.4,0 6.4,10; 0,3.4 10,3.4; 0,6.8 10,6.8",
    "equals": "0,3.4 10,3.4; 0,6.6 10,6.6",
    "window": "0,0 10,0 10,10 0,10 0,0; 5,0 5,10; 0,5 10,5",
    "tally": "1,0 1,10; 3.6,0 3.6,10; 6.4,0 6.4,10; 9,0 9,10; 0,8 10,2",
}


def doodle(rng: np.random.Generator) -> list[Array]:
    """A figure, a cross, a spiral, a wave or a tangle."""
    style = rng.integers(9)
    if style > 4:
        figures = list((ROUND_FIGURES if (smooth := style > 6) else STRAIGHT_FIGURES).values())
        strokes = [parse(text) for text in figures[rng.integers(len(figures))].split(";")]
        strokes = [points + rng.normal(0, 0.2, points.shape) for points in strokes]
        return bent([spline(len(points)) @ points if smooth else points for points in strokes], rng)
    if style == 0:  # straight strokes that cross
        angles = rng.uniform(0, np.pi) + np.arange(count := rng.integers(2, 5)) * np.pi / count
        ends = 5 * np.column_stack([np.cos(angles), np.sin(angles)])
        return [np.stack([end, -end]) + rng.normal(0, 0.5, (2, 2)) for end in ends]
    if style == 1:
        turn = np.linspace(0, rng.uniform(4.5, 9) * np.pi, 80)
        phase = rng.choice([-1, 1]) * turn + rng.uniform(0, 7)
        spiral = np.column_stack([np.cos(phase), np.sin(phase)]) * (5 * turn / turn[-1])[:, None]
        wave = np.column_stack([10 * turn / turn[-1], rng.uniform(1, 4) * np.sin(phase)])
        return [spiral if rng.random() < 0.5 else wave]
    points = rng.uniform(0, 10, (rng.integers(7, 16), 2))
    return [points if style == 2 else spline(len(points)) @ points]
