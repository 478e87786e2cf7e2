"""The `line-1` preprocessing: level the paper, find the line of writing, straighten it and scale it.

Rules, boxes and patterns stay in the strip: the line network is trained to read through them.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from numerant.arrays import Array, Ink, Picture
from numerant.inputs.images import to_bytes
from numerant.preprocessing.digit import FAINTEST
from numerant.preprocessing.levels import level, minus, quantile, shrink, square
from numerant.preprocessing.rules import level_rules

HEIGHT = 32
WRITING_HEIGHT = 24
WIDEST = 1280  # twenty digits fit, even in widely spaced boxes
WORKING_PIXELS = 200 * 400


@dataclass(frozen=True)
class Line:
    ink: Ink  # (HEIGHT, width)
    to_picture: Array  # (2, 3): from a position in `ink` to the same place in the picture
    alone: bool  # false if there is a second line of writing
    may_be_bare: bool = True  # false if there is writing that a network could miss
    faint: bool = False  # nothing in the picture is darker than a stain


def frame_line(picture: Picture, may_zoom: bool = True) -> Line | None:
    source = to_bytes(picture)
    grey, factor = shrink(source, WORKING_PIXELS)
    ink = level(grey, max(9, min(grey.shape) // 3))
    grain = quantile(ink, 0.5)
    ink = minus(ink, grain)
    writing = cv2.GaussianBlur(_without_rules(ink), (3, 3), 0.8)
    peak = cv2.minMaxLoc(writing)[1]
    if peak < FAINTEST + min(grain, 24):
        return None
    strong = _sizeable(cv2.threshold(writing, 0.4 * peak, 255, cv2.THRESH_BINARY)[1])
    tilt = _tilt(strong)
    straighten = np.array([[1, 0, 0], [-tilt, 1, tilt * grey.shape[1] / 2], [0, 0, 1]])
    strong, writing = (_warp(each, straighten, grey.shape[::-1]) for each in (strong, writing))
    if not strong.any():
        return None
    top, bottom, alone = _band(strong)
    height = max(bottom - top, 6)
    # Faint digits at the ends must not be lost, so the sides are set by weaker marks.
    faint = max(0.22 * peak, 0.6 * (FAINTEST + grain))
    columns = np.flatnonzero((writing[top:bottom] > faint).any(axis=0) | strong[top:bottom].any(axis=0))
    left, right = columns[0] - 0.3 * height, columns[-1] + 1 + 0.3 * height

    if may_zoom and factor > 1 and height < WRITING_HEIGHT:  # small in a large picture: look again, closer
        slack = height + abs(tilt) * grey.shape[1] / 2
        x, y = max(0, int(factor * (left - height))), max(0, int(factor * (top - slack)))
        closer = frame_line(source[y : int(factor * (bottom + slack)), x : int(factor * (right + height))], False)
        return closer and Line(closer.ink, closer.to_picture + np.array([[0, 0, x], [0, 0, y]]), alone and closer.alone)

    zoom = min(WRITING_HEIGHT / height, WIDEST / (right - left))
    width = strip_width(zoom * (right - left))
    place = np.array([[zoom, 0, -zoom * left], [0, zoom, (HEIGHT - zoom * (top + bottom - 1)) / 2], [0, 0, 1]])
    detail = min(4, int(1 / zoom + 0.9))  # resample finely and average down, so that thin strokes survive
    large = _warp(ink, np.diag([detail, detail, 1]) @ place @ straighten, (width * detail, HEIGHT * detail))
    strip = cv2.resize(large, (width, HEIGHT), interpolation=cv2.INTER_AREA)
    gain = 255 / max(quantile(strip, 0.99), cv2.minMaxLoc(strip)[1] / 2, 1)
    return Line(cv2.convertScaleAbs(strip, alpha=gain), factor * np.linalg.inv(place @ straighten)[:2], alone)


def strip_width(wanted: float) -> int:
    """The nearest width that every line network must accept."""
    return 4 * max(6, round(wanted / 4))


def _without_rules(ink: Ink) -> Ink:
    if min(ink.shape) < 12 or ink.shape[1] < 40:
        return ink
    rules = level_rules(cv2.morphologyEx(ink, cv2.MORPH_TOPHAT, square(max(5, len(ink) // 12 | 1))))
    if len(ink) > ink.shape[1] / 2.5 and len(ink) > 80:  # a page, not a field: it may have a margin or a grid
        down = cv2.transpose(level_rules(cv2.transpose(ink)))
        rules = cv2.max(rules, np.minimum(down, 2 * cv2.minMaxLoc(rules)[1]).astype(np.uint8))
    return cv2.addWeighted(ink, 1, rules, -1.8, 0)


def _sizeable(marks: Array) -> Array:
    """Without specks, and without flat marks such as dashes and what is left of underlines."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(marks)
    heights, areas = stats[:, cv2.CC_STAT_HEIGHT], stats[:, cv2.CC_STAT_AREA].copy()
    areas[0] = 0
    order = np.argsort(heights)
    usual = heights[order][areas[order].cumsum().searchsorted(0.6 * areas.sum())]
    kept: Array = ((heights >= 0.35 * usual) & (areas > 0)).astype(np.uint8).take(labels)
    return kept


def _tilt(marks: Array) -> float:
    moments = cv2.moments(marks)
    long_enough = moments["mu20"] > 16 * moments["mu02"]  # on a short number, tall digits outweigh the slope
    return float(np.clip(moments["mu11"] / moments["mu20"], -0.25, 0.25)) if long_enough else 0.0


def _band(marks: Array) -> tuple[int, int, bool]:
    """The top and bottom of the heaviest run of inked rows, and whether it is the only line."""
    mass = np.count_nonzero(marks, axis=1)
    edges = np.flatnonzero(np.diff(mass > 0.04 * mass.max(), prepend=False, append=False)).reshape(-1, 2)
    runs = sorted(edges.tolist(), key=lambda run: -mass[slice(*run)].sum())
    (top, bottom), alone = runs[0], True
    for start, end in runs[1:]:
        height, cut = bottom - top, start == 0 or end == len(mass)
        if max(start - bottom, top - end) <= 0.12 * height and end - start < 0.7 * height:
            top, bottom = min(top, start), max(bottom, end)  # a broken stroke
        elif end - start > (0.8 if cut else 0.45) * height and mass[start:end].sum() > 0.08 * mass[top:bottom].sum():
            alone = False
    # A lone tail or flourish may overhang; the margin round the band has room for it.
    share = mass[top:bottom].cumsum() / mass[top:bottom].sum()
    return top + int(share.searchsorted(0.01)), top + int(share.searchsorted(0.99)) + 1, alone


def _warp(image: Array, matrix: Array, size: tuple[int, ...]) -> Array:
    return cv2.warpAffine(image, matrix[:2], size)
