"""Digits drawn from pen paths, which supply the regional forms that MNIST lacks."""

from functools import cache

import cv2
import numpy as np
from scipy.interpolate import CubicSpline

from numerant.arrays import Array, Ink

# Points are x,y on a 6 by 10 grid with y downwards; a smooth curve joins them. ";" starts a new stroke.
FORMS = {
    "0": [
        "3,0 .6,2 0,6 2,10 5,8.5 6,4 4.8,.6 2.6,.2",
        "4,.5 2,.2 0,4 .6,9 3.6,9.7 6,5 5,1.2 1.5,1.8",
        "2,.6 .2,4 .6,9 3.4,9.8 5.8,6 5.4,1.6 3.6,0",
        "4,0 .6,2 0,7 3.4,10 7.6,7.5 7.6,2.4 3.6,.2",
        "3.6,0 1,3 .4,8 2,10 4.4,7 5,2 3.6,.2 2.4,2.6",
    ],
    "1": [
        "3,0 3,10",
        "0,4.5 2.2,2.4 4,0; 4,0 4,10",
        "1.6,2 3.4,0; 3.4,0 3.2,10",
        "1,2.4 3,0; 3,0 3,10; .6,10 5.6,10",
        ".4,3.6 2,2 3.2,0; 3.2,0 3,9.8; 0,10 3,9.7 6.4,9.8",
        "-1,7.5 2,4 4.4,0; 4.4,0 4.4,5 4.8,10",
        "1.4,1.8 2.6,1.2 3.6,0; 3.6,0 2.8,6 2.8,9.6 4.2,9.2",
        ".6,3.2 2.6,1.8 4.4,0; 4.4,0 3.6,5 3,10",
        "0,5 4.6,0; 4.6,0 3.4,10",
    ],
    "2": [
        ".4,2.4 2,.2 4.8,.6 5.2,3.4 3,7 0,10; 0,10 3,9.7 6.4,9.8",
        ".6,2 3,0 5.2,1.6 4.6,6 2,9.7 0,9.2 1,7.4 3.6,8.4 6.4,10",
        ".6,1.2 3,0 5,1.6 3,6 .4,9.2 2,10 6.4,9.2",
        "1.8,3.6 .6,2.2 2.6,0 5.2,1.2 4.4,5 0,9.8; 0,9.8 2,8.8 4.4,10 6.4,8.6",
        "1,1 3,0 4.4,1.2 2.8,5.4 .2,9.6; .2,9.6 3.6,9.2 7.6,9.4",
        "2.6,4.4 1,3.2 1.6,.8 3.8,0 4.6,2.4 3,7 .6,9.8 0,9 1.6,8.6 3.6,10 5,9",
    ],
    "3": [
        ".6,1.4 3,0 5.2,1.6 4.4,3.9 2.2,4.8; 2.2,4.8 5,5.5 5.7,8 3,10 0,8.8",
        ".6,0 5.4,0; 5.4,0 2.2,4.2; 2.2,4.2 5,4.9 5.6,7.8 3,10 0,9",
        "1,.6 3.6,0 4.6,1.6 2,4.2; 2,4.2 4.8,5 5,7.6 2.6,9.6 0,10",
        ".4,.8 4,0 5.6,2 3.6,4.4 1.4,4.8 3.6,4.9 6,7 4.4,9.6 1,9.8 0,8",
        "1.4,1.2 3,0 4,1.2 2,3.4; 2,3.4 3.8,4.6 3.8,7.6 1.8,10 .2,9.4 .6,8.2",
    ],
    "4": [
        "4.4,0 0,6.6; 0,6.6 6.4,6.6; 4.4,0 4.4,10",
        "1,0 .4,5.4; .4,5.4 6,5.2; 4.8,0 4.6,10",
        "3,0 1.4,3.6 0,6.6; 0,6.6 3,6.6 6.4,6.2; 4.2,3.8 4,10",
        ".8,0 .4,3.6 2,5.2 4.4,4 5.2,.4; 5.2,.4 4.8,5 4.6,10",
        "2.6,0 .2,5.4 1.6,6.2 5,5; 5,3.4 4.6,7 4.2,10",
        "4,10 4.4,4 4.4,.4 3,1.6 0,6 1.4,6.8 6.6,6.2",
        "2.8,0 0,5.8; 0,5.8 4.8,5.4; 4.8,5.4 3.8,10",
    ],
    "5": [
        "1.2,0 .8,4.4; .8,4.4 3.4,3.8 5.6,6 4.6,9.2 2,10 0,8.8; 1.2,0 5.8,0",
        "5.6,0 1.4,.4; 1.4,.4 1,4; 1,4 4,4.6 5.2,7.4 3,9.8 0,9.6",
        "1.6,.8 1,4.4; 1,4.4 3.6,4.2 5,7 3,9.8 .2,9; 2.4,1 7,0",
        "6,0 2.6,.6 1.6,2.6 4,5.4 4.4,8.4 2,10 0,9",
        "2,1 2.4,4 3.8,7 2.6,9.8 0,8.8; 2,1.4 4.6,.6 7.6,0",
        "2.4,.6 1.6,3.6; 1.6,3.6 3.4,4.6 3.6,7.6 1.6,10 0,9.2 .6,8.2; 2.4,.6 4,1 5.6,0",
    ],
    "6": [
        "4.8,0 2,1.8 .2,6 1.4,9.6 4.4,9.5 5.6,6.8 3.4,5 .4,6.8",
        "5.4,1.2 3.4,0 .8,2.4 .2,7 2.6,10 5.6,8.2 4.6,5 .4,5.6",
        "3.6,0 1,4 .4,8.4 2.6,10 5.4,8 4.8,5.8 2.8,7 2.4,10",
        "5,0 2,3.6 .4,8 2,10 4.2,8.4 3.6,6.2 1.6,7",
    ],
    "7": [
        "0,0 6,0; 6,0 3.8,5 2.2,10",
        "0,.2 5.6,0; 5.6,0 3.8,5 2.6,10; 1.2,5.2 6.4,5",
        ".2,2.4 .4,0; .4,0 5.6,0; 5.6,0 4.2,5 3.6,10",
        "0,1.4 1,0 3,.8 5.6,0; 5.6,0 3.4,5 2,10; 1,5.6 3.4,5.2 6,5.2",
        ".4,.8 3.6,0 4.8,1 4,5.4 3.4,10; 1,5.6 7,4.6",
        ".4,1.8 .6,0; .6,0 5.4,.2; 5.4,.2 3,10; 1.8,5.4 6.2,5.2",
    ],
    "8": [
        "5,1.2 3,0 .8,1.6 2,4.2 5,6.4 5,9.2 2.4,10 .4,8.2 2,5.4 4.6,3 5,1.2",
        "3,4.6 .9,2.6 3,0 5.1,2.2 3,4.6; 3,4.6 .3,7 3,10 5.7,7.4 3,4.6",
        "4.2,.2 1.6,.4 1.2,2.8 3.8,6 4,9 1.8,10 .6,8.2 3,4.4 6.4,.6",
        "3,4 1.6,1.8 3.2,0 4.6,1.6 3,4 .4,7 1.8,10 5,9.2 5.2,6.4 3,4",
    ],
    "9": [
        "5.2,1.4 3,0 .4,1.8 1,4.6 3.6,4.6 5.3,1.6; 5.3,1.2 5,5 4.6,10",
        "5.2,1.4 3,0 .4,1.8 1,4.6 3.6,4.8 5.4,2; 5.4,1.4 5.4,6.4 4,9.6 1.8,9.9 .2,8.6",
        "5.4,3.6 2.6,5 .3,3 2,.2 5,.8 5.6,4.6 4,8.4 1.2,10",
        "4.8,.4 2,.4 .4,2.8 2,4 5,1.4; 5,1.4 3.8,6 2.6,10",
        "5,1 2.6,0 .6,2 2,4.2 5.2,2.4; 5.2,1 5.2,9.4; 5.2,9.4 3,10 .4,9.6",
        "3.4,10 3.4,5 3.8,1.4 5.6,0 6.4,1.8 4,4 .8,3.4 1,.8 3.8,.6",
        "4,0 1.4,1 .4,3.6 2,4.6 4.4,2.6; 4.4,2.6 5,6 5.4,9 3,9.6 -1,9.6",
        "4.4,.4 2,0 .6,2.4 2.2,4.4 4.6,3; 4.6,2 5.6,8.4; 5.6,8.4 2.6,9.4 -.6,10",
    ],
}
HEIGHT = 56  # pixels, for the ten units of the grid


def draw_digit(digit: int, rng: np.random.Generator) -> Ink:
    """A hairline drawing of one of the digit's forms, never twice the same."""
    forms = FORMS[str(digit)]
    waves, phases = rng.normal(0, 0.3, (2, 4)), rng.uniform(0, 2 * np.pi, 4)
    amounts = rng.normal(0, 0.36, (4, 2))
    strokes = []
    for text in forms[rng.integers(len(forms))].split(";"):
        points = parse(text) + rng.normal(0, 0.14, (text.count(","), 2))
        curve = spline(len(points)) @ points
        # One smooth field bends all strokes, so that those which met still meet.
        strokes.append(curve + np.sin(curve @ waves + phases) @ amounts)
    return _hairlines(strokes)


def draw_scribble(rng: np.random.Generator) -> Ink:
    """Loops, zigzags, stars and crosses that nobody would call a digit."""
    style = rng.integers(5)
    if style == 0:  # straight strokes that cross
        angles = rng.uniform(0, np.pi) + np.arange(count := rng.integers(2, 5)) * np.pi / count
        ends = 5 * np.column_stack([np.cos(angles), np.sin(angles)])
        return _hairlines([np.stack([end, -end]) + rng.normal(0, 0.5, (2, 2)) for end in ends])
    if style == 1:  # a spiral, or a wave
        turn = np.linspace(0, rng.uniform(4.5, 9) * np.pi, 80)
        spiral = np.column_stack([np.cos(turn), np.sin(turn)]) * (5 * turn / turn[-1])[:, None]
        wave = np.column_stack([10 * turn / turn[-1], rng.uniform(1, 4) * np.sin(turn)])
        return _hairlines([spiral if rng.random() < 0.5 else wave])
    points = rng.uniform(0, 10, (rng.integers(7, 16), 2))
    return _hairlines([points if style == 2 else spline(len(points)) @ points])


@cache
def parse(text: str) -> Array:
    return np.array([point.split(",") for point in text.split()], float)


@cache
def spline(points: int) -> Array:
    """The matrix that turns control points into a curve through them."""
    through = CubicSpline(np.arange(points), np.eye(points), bc_type="natural")
    return np.asarray(through(np.linspace(0, points - 1, 6 * points)))


def _hairlines(strokes: list[Array]) -> Ink:
    corner = np.concatenate(strokes).min(axis=0)
    paths = [((stroke - corner) * HEIGHT / 10).round().astype(np.int32) for stroke in strokes]
    width, height = np.concatenate(paths).max(axis=0) + 1
    return cv2.polylines(np.zeros((height, width), np.uint8), paths, isClosed=False, color=255)
