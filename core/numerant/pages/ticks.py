"""Whether a field is ticked. A printed box or circle is a closed, convex outline; any other ink is a person's."""

from typing import NamedTuple

import cv2
import numpy as np

from numerant.arrays import Array, Ink, Picture
from numerant.pages.cutting import Cut
from numerant.pages.geometry import components, kernel
from numerant.preprocessing.levels import darkness, minus, morph, quantile

SIDE = 64  # pixels: a field's shorter side, as it is looked at
LONGEST = 16 * SIDE
DEEPEST_SHADOW = 0.8  # of the paper's brightness: anything darker is ink, however broad
FAINTEST = 12  # of 255: the least darkening that can be ink
COARSEST_GRAIN = 20  # of 255: more than this all over a field is a filling
RIM = 0.2  # of SIDE: rules, and the neighbours' strokes, lie no further in
RULE = 0.92  # of the field's length
SMALLEST_OUTLINE = 0.25  # of SIDE
CLOSED = 0.85  # the share of an outline that is inked
ROUND = (0.7, 0.86)  # a circle fills 0.79 of its box, a square all of it, and a bold tick about half
FILLED = 0.6  # of the way from an outline to its middle
STRAIGHT = 0.25  # of SIDE: a level or upright stroke this long may be a box's side
SLANTED = 0.25  # the least share of a tick's or a cross's ink that is in no such stroke
UNSURE = 0.5
ODDS = (0.02, UNSURE, UNSURE, 0.98)  # at each of the four values below
DARKNESSES = (FAINTEST, 22, 30, 45)  # of 255: a mark that was rubbed out, or shows through, is faint
FILLINGS = (20, 40, 70, 100)  # of 255: so is a printed tint
SPANS = (0.17, 0.24, 0.3, 0.4)  # of the box: a speck, or the dot of a resting pen, is small
ROUND_SPANS = (0.17, 0.24, 0.7, 0.82)  # a bubble often has a letter printed in it


class Outline(NamedTuple):
    depth: Array  # for each pixel, how far inside it lies
    thickness: int
    round: bool

    @property
    def radius(self) -> float:
        return float(self.depth.max())


def tick_probability(cut: Cut) -> float:
    """The chance that the field holds a tick, a cross, or a filled box or bubble. Near 0.5, a person should look."""
    ink = _ink(cut.picture)
    inked = (ink > FAINTEST) & (ink > 0.45 * cv2.dilate(ink, kernel(7, 7)))
    inked &= ~_near(_runs(inked, RULE * inked.shape[1], RULE * len(inked)) & _rim(inked.shape) & ~_solid(inked))
    beside = 0.0
    box: Outline | None = None
    while not (box and box.round) and (outline := _largest_outline(inked)):  # a box or a bubble may stand in a cell
        if outline.thickness > FILLED * outline.radius:
            return float(np.interp(np.median(ink[outline.depth > outline.thickness / 2]), FILLINGS, ODDS))
        beside = max(beside, min(UNSURE, _marked(inked & ~_near(outline.depth > 0), ink, SIDE, SPANS)))
        inked, box = inked & (outline.depth > outline.thickness + 1), outline
    if box:
        return max(beside, _marked(inked, ink, 2 * (box.radius - box.thickness), ROUND_SPANS if box.round else SPANS))
    # What is straight may be part of a box that is broken or cut off. In the middle, it may also be a dash or a plus.
    straight = _runs(inked, STRAIGHT * SIDE, STRAIGHT * SIDE) & ~_solid(inked)
    inked &= ~_near(straight & _rim(inked.shape))
    odds = _marked(inked, ink, SIDE, SPANS)
    return odds if np.count_nonzero(inked & ~_near(straight)) > SLANTED * inked.sum() else min(UNSURE, odds)


def _ink(picture: Picture) -> Ink:
    size = [min(round(length * SIDE / min(picture.shape)), LONGEST) for length in picture.shape[::-1]]
    how = cv2.INTER_AREA if min(picture.shape) > SIDE else cv2.INTER_LINEAR
    grey = cv2.GaussianBlur(cv2.resize(picture, size, interpolation=how), (3, 3), 0.7)
    paper = np.maximum(morph(grey, cv2.MORPH_CLOSE, SIDE + 1), np.uint8(DEEPEST_SHADOW * quantile(grey, 0.98)))
    ink = darkness(grey, paper)
    return minus(ink, min(2 * quantile(ink, 0.1), COARSEST_GRAIN))


def _largest_outline(inked: Array) -> Outline | None:
    joined = cv2.morphologyEx(inked.view(np.uint8), cv2.MORPH_CLOSE, kernel(3, 3))
    hulls = map(cv2.convexHull, cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0])
    for hull in sorted(hulls, key=cv2.contourArea, reverse=True):
        _, sides, _ = cv2.minAreaRect(hull)
        if min(sides) < SMALLEST_OUTLINE * SIDE or (fullness := cv2.contourArea(hull) / np.prod(sides)) < ROUND[0]:
            continue
        area = np.pad(cv2.fillConvexPoly(np.zeros_like(joined), hull, 1), 1)
        depth = cv2.distanceTransform(area, cv2.DIST_L2, 3)[1:-1, 1:-1].round().astype(int)
        cut_off = ~np.pad(np.ones(np.subtract(inked.shape, 2), bool), 1)
        if (_near(inked) | cut_off)[depth == 1].mean() >= CLOSED:
            shares = np.bincount(depth.ravel(), inked.ravel()) / np.bincount(depth.ravel()).clip(1)
            thickness = 2 + int(np.argmax(np.append(shares[3:], 0) < 0.55))
            return Outline(depth, thickness, fullness < ROUND[1])
    return None


def _marked(inked: Array, ink: Ink, side: float, spans: tuple[float, ...]) -> float:
    """The chance that the plainest of these marks was meant. `side` is that of the box that they are in."""
    labels, stats = components(_near(inked))
    rim, odds = _rim(inked.shape), [ODDS[0]]
    for label in 1 + np.flatnonzero(stats[1:, 2:4].max(axis=1) > spans[0] * side):
        if not rim[own := inked & (labels == label)].all():
            span = 2 * cv2.minEnclosingCircle(np.argwhere(own).astype(np.float32))[1] / side
            darknesses = FILLINGS if _solid(own).any() else DARKNESSES
            odds += [min(np.interp(span, spans, ODDS), np.interp(np.quantile(ink[own], 0.75), darknesses, ODDS))]
    return float(max(odds))


def _runs(inked: Array, across: float, down: float) -> Array:
    """The ink that lies in level or upright runs of these lengths."""
    found = np.zeros_like(inked)
    for run, slack in ((kernel(int(across) | 1, 1), kernel(1, 2)), (kernel(1, int(down) | 1), kernel(2, 1))):
        found |= cv2.morphologyEx(cv2.dilate(inked.view(np.uint8), slack), cv2.MORPH_OPEN, run, borderValue=(0,)) > 0
    return found


def _solid(inked: Array) -> Array:
    """Ink that is broader than any line."""
    side = int(RIM * SIDE) | 1
    return np.asarray(cv2.morphologyEx(inked.view(np.uint8), cv2.MORPH_OPEN, kernel(side, side), borderValue=(0,)) > 0)


def _near(mask: Array) -> Array:
    return np.asarray(cv2.dilate(mask.view(np.uint8), kernel(3, 3)) > 0)


def _rim(shape: tuple[int, ...]) -> Array:
    width = int(RIM * SIDE)
    return ~np.pad(np.ones(np.subtract(shape, 2 * width), bool), width)
