"""A whole number written at speed, as one movement of the pen.

Cutting corners, looping at cusps and dragging between strokes give the joined-up shapes that no set of
single digits holds.
"""

from dataclasses import dataclass
from functools import cache
from typing import Self

import cv2
import numpy as np

from numerant.arrays import Array, Ink
from numerant_training.datasets.synthesis.numbers.hurried_forms import HURRIED_FORMS
from numerant_training.datasets.synthesis.numbers.punctuation import punctuation
from numerant_training.datasets.synthesis.strokes import FORMS, Strokes, parse, spline

DETAIL = 3  # lines have whole widths, so they are drawn this much larger and then shrunk


@dataclass(frozen=True)
class Habits:
    """What stays the same through one writer's number. Lengths are in digit heights."""

    forms: Array  # for each digit, a place in its list of forms, from 0 to 1
    lag: float  # of sideways movement behind vertical movement, which opens cusps into loops
    stretch: float
    slant: float
    spacing: float
    drags: float  # the chance that the pen stays down between two strokes of a digit
    joins: float  # the same between two digits
    joins_zeros: float

    @classmethod
    def pick(cls, rng: np.random.Generator) -> Self:
        return cls(
            forms=rng.random(10),
            lag=rng.normal(0, 0.7),
            stretch=float(np.exp(rng.normal(0.03, 0.25))),
            slant=rng.normal(0.15, 0.27),
            spacing=rng.choice([0.02, 0.07, 0.12, 0.17, 0.24, 0.34, 0.45]),
            drags=rng.choice([0, 0.2, 0.8], p=[0.6, 0.25, 0.15]),
            joins=rng.choice([0, 0.2, 0.6], p=[0.7, 0.22, 0.08]),
            joins_zeros=rng.choice([0, 0.9]),
        )


def write_cursive(
    text: str, heights: Array, size: float, rng: np.random.Generator, traced: Strokes | None = None
) -> Ink:
    """`heights` has one share of `size` for each symbol. `traced` replaces the drawn forms."""
    habits = Habits.pick(rng)
    paths: list[Array] = []
    right, previous = 0.0, " "
    for symbol, height in zip(text, heights, strict=True):
        if symbol.isdigit():
            movements = traced(symbol, rng) if traced else _movements(symbol, habits, rng)
            strokes = _placed(symbol, movements, height, habits, rng)
        else:
            strokes = punctuation(symbol, rng)
        xs = np.concatenate(strokes)[:, 0]
        slim = max(0, 0.22 - np.ptp(xs)) / 2  # a plain 1 or a point needs room to be seen
        left = right + slim + max(-0.05, rng.normal(habits.spacing, 0.06))
        strokes = [stroke + np.array([left - xs.min(), 0]) for stroke in strokes]
        joins = habits.joins_zeros if symbol == "0" and previous in "056" else habits.joins
        if (previous + symbol).isdigit() and rng.random() < joins:
            paths.append(_link(paths[-1], strokes[0]))
        paths += strokes
        # Bars and tails reach over the next digit.
        right, previous = left + slim + np.ptp(xs) * (rng.uniform(0.75, 1) if symbol in "2457" else 1), symbol
    pose = np.array([[1, rng.normal(0, 0.035)], [-habits.slant, 1]]) * size
    return draw_paths([path @ pose for path in paths], size * np.exp(rng.uniform(np.log(0.03), np.log(0.135))), rng)


def _movements(symbol: str, habits: Habits, rng: np.random.Generator) -> list[Array]:
    forms = _forms(symbol)
    form = forms[int(len(forms) * (habits.forms[int(symbol)] if rng.random() < 0.75 else rng.random()))]
    strokes = [spline(len(points)) @ (points + rng.normal(0, 0.16, points.shape)) for points in form]
    movements = strokes[:1]
    for before, points, stroke in zip(form, form[1:], strokes[1:], strict=False):
        if (before[-1] == points[0]).all():
            movements[-1] = np.vstack([movements[-1], stroke])
        elif rng.random() < habits.drags:
            movements[-1] = np.vstack([movements[-1], _link(movements[-1], stroke), stroke])
        else:
            movements.append(stroke)
    return [_hastened(movement, habits.lag + rng.normal(0, 0.3), rng) for movement in movements]


def _placed(
    symbol: str, movements: list[Array], height: float, habits: Habits, rng: np.random.Generator
) -> list[Array]:
    """Bent, sized and set on the baseline."""
    waves, phases, amounts = rng.normal(0, 0.3, (2, 4)), rng.uniform(0, 2 * np.pi, 4), rng.normal(0, 0.3, (4, 2))
    belly, turn = rng.normal(0, 0.7), rng.normal(0, 0.07)
    scale = np.array([habits.stretch * np.exp(rng.normal(0, 0.12)) * height**0.6, height]) / 10
    sink = rng.normal(0, 0.05) + max(0, height - 1) * rng.uniform(0, 1 if symbol in "34579" else 0.4)
    written = []
    for movement in movements:
        path = movement + np.sin(movement @ waves + phases) @ amounts
        path[:, 1] += belly * np.sin(path[:, 1] * np.pi / 10)  # a larger head, or a larger foot
        written.append((path - [3, 10]) * scale @ [[1, turn], [-turn, 1]] + [0, sink])
    return written


def _hastened(path: Array, lag: float, rng: np.random.Generator) -> Array:
    """With its sideways part out of step, and its ends cut short."""
    times = np.arange(len(path))
    early, late = rng.uniform(0, 1, 2) ** 3 * min(4, len(path) / 8)
    kept = np.linspace(early, times[-1] - late, len(path))
    return np.column_stack([np.interp(kept + lag, times, path[:, 0]), np.interp(kept, times, path[:, 1])])


def _link(before: Array, after: Array) -> Array:
    """A Bézier curve that leaves one stroke and enters the next, each in its own direction."""
    reach = np.linalg.norm(after[0] - before[-1]) / 4
    out, back = (
        step * reach / (np.linalg.norm(step) + 1e-9) for step in (before[-1] - before[-2], after[0] - after[1])
    )
    t = np.linspace(0, 1, 8)[:, None]
    handles = 3 * t * (1 - t) * ((1 - t) * (before[-1] + out) + t * (after[0] + back))
    return np.asarray((1 - t) ** 3 * before[-1] + handles + t**3 * after[0])


def draw_paths(paths: list[Array], width: float, rng: np.random.Generator) -> Ink:
    """Paths in pixels, as ink with a small margin. Some pens have a nib, which is broad on the way down."""
    points = np.concatenate(paths)
    corner, (columns, rows) = points.min(axis=0) - 4, (np.ptp(points, axis=0) + 9).astype(int).tolist()
    page = np.zeros((rows * DETAIL, columns * DETAIL), np.uint8)
    nib = round(width * DETAIL * 0.7) if rng.random() < 0.18 else 0
    for path in paths:
        dot = rng.uniform(1, 1.7) if np.ptp(path, axis=0).max() < 2 * width else 1
        thickness = max(2, round((width * DETAIL - 0.8 * nib) * dot * np.exp(rng.normal(0, 0.1))))
        line = ((path - corner) * DETAIL).astype(np.int32)
        cv2.polylines(page, [line], False, int(rng.integers(190 if dot == 1 else 130, 256)), thickness)
    if nib:
        page = cv2.dilate(page, np.ones((max(1, nib // 3), nib), np.uint8))
    return cv2.resize(page, (columns, rows), interpolation=cv2.INTER_AREA)


@cache
def _forms(digit: str) -> list[list[Array]]:
    return [[parse(stroke) for stroke in form.split(";")] for form in FORMS[digit] + HURRIED_FORMS[digit]]
