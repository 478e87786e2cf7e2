"""Undo a photo's tilt, perspective and curl, so that its rules run straight across and down."""

from dataclasses import dataclass
from math import sqrt

import cv2
import numpy as np

from numerant.arrays import Array, Ink, Picture
from numerant.pages.geometry import bending, fit_surface, ink_of, interpolated, kernel, knot_weights, moved, resized

PIXELS = 1_900_000  # a page is searched at this size: about 140 dots an inch for A4
LONGEST = 3200
PIECE = 24  # pixels of rule that are tested for straightness together
KNOTS = (15, 7)  # along the rules, and across them
STEP = 16  # pixels between the points at which the map is worked out
FAINTEST = 7  # of 255


@dataclass(frozen=True)
class FlatPage:
    ink: Ink
    grain: Ink  # the usual darkness around each pixel: next to none on paper, but not on a desk or a cloth
    lattice: Array  # (rows, columns, 2): where the middle of each STEP-sided square lies on the page

    def to_page(self, points: Array) -> Array:
        return interpolated(self.lattice, (points + 0.5) / STEP - 0.5)


def flatten(page: Picture, closer: float = 1) -> FlatPage:
    grey, to_small = resized(page, closer * min(sqrt(PIXELS / page.size), LONGEST / max(page.shape), 2))
    ink = ink_of(grey)
    grain = cv2.medianBlur(np.ascontiguousarray(ink[::4, ::4]), 17)
    clean = cv2.addWeighted(ink, 1, cv2.resize(np.minimum(grain, 12), ink.shape[::-1]), -1, 0)
    to_level, size = _levelling(clean)
    level = cv2.warpAffine(clean, to_level[:2], size)
    down, across = _sag(level), _sag(cv2.transpose(level)).T

    # The sags take a level point to a flat one. Drawing the flat page needs the inverse, which iteration finds.
    def sags(points: Array) -> Array:
        shares = (points / size).clip(0, 1)
        shifts = [interpolated(sag[..., None], shares * (np.array(sag.shape[::-1]) - 1)) for sag in (across, down)]
        return np.concatenate(shifts, axis=-1)

    inked = np.argwhere(level[::4, ::4] > 2 * FAINTEST)[:, None, ::-1] * 4.0
    inked = inked[:: len(inked) // 2000 + 1] if len(inked) else np.zeros((1, 1, 2))
    reached = (inked + sags(inked))[:, 0].clip(-0.2 * np.array(size), 1.2 * np.array(size))
    start, end = reached.min(axis=0) - 3 * STEP, reached.max(axis=0) + 4 * STEP
    flat = np.stack(np.meshgrid(*(np.arange(start[axis], end[axis], STEP) for axis in (0, 1))), axis=-1)
    points = flat
    for _ in range(10):
        points = points + 0.7 * (flat - sags(points) - points)
    in_small = moved(points, np.linalg.inv(to_level))
    dense = cv2.resize(in_small.astype(np.float32), None, fx=STEP, fy=STEP)
    straight = cv2.remap(ink, dense, None, cv2.INTER_LINEAR)
    grain = cv2.remap(grain, in_small.astype(np.float32) / 4, None, cv2.INTER_NEAREST)
    return FlatPage(straight, cv2.resize(grain, straight.shape[::-1]), moved(in_small, np.linalg.inv(to_small)))


def _levelling(ink: Ink) -> tuple[Array, tuple[int, int]]:
    """The turn, of at most 45 degrees, that sets most straight marks level or upright, and the size that it needs."""
    small = cv2.GaussianBlur(resized(ink, 0.5)[0], (0, 0), 0.8)
    dx, dy = (cv2.Scharr(small, cv2.CV_32F, *order) for order in ((1, 0), (0, 1)))
    xx, yy, xy = (cv2.blur(a * b, (9, 9))[::3, ::3] for a, b in ((dx, dx), (dy, dy), (dx, dy)))
    doubled = (xx - yy) + 2j * xy
    straightness = np.abs(doubled) / (xx + yy + 1)
    weight = straightness**6 * np.sqrt(xx + yy)
    angle = np.angle(np.sum(weight * np.exp(2j * np.angle(doubled)))) / 4
    cos, sin = np.cos(angle), np.sin(angle)
    turn = np.array([[cos, sin], [-sin, cos]])
    extent = np.array(ink.shape[::-1])
    size = np.ceil(np.abs(turn) @ extent)
    matrix = np.eye(3)
    matrix[:2, :2], matrix[:2, 2] = turn, (size - turn @ extent) / 2
    return matrix, (int(size[0]), int(size[1]))


def _sag(ink: Ink) -> Array:
    """Knots (down, across) of what to add to y, so that y is the same all along each rule that runs across."""
    points, rules, crispness = _rule_points(ink)
    if len(points) < 4:
        return np.zeros(KNOTS[::-1])
    size = ink.shape[1], ink.shape[0]
    lengths = np.bincount(rules)
    terms = np.column_stack([knot_weights(points, size, KNOTS), points[:, 1]])
    starts = np.cumsum(lengths) - lengths
    terms -= (np.add.reduceat(terms, starts) / lengths[:, None])[rules]
    weights = np.minimum(lengths[rules], 8) * crispness
    weights = np.minimum(weights / np.quantile(weights, 0.85), 1)
    # One upright line, through the middle of the rules, is held still. Otherwise a constant would fit best.
    middle = np.average(points[:, 0], weights=weights)
    still = knot_weights(np.column_stack([np.full(KNOTS[1], middle), np.linspace(0, size[1], KNOTS[1])]), size, KNOTS)
    penalty = 0.01 * bending(KNOTS) + 100 * still.T @ still + 1e-6 * np.eye(still.shape[1])
    return fit_surface(terms[:, :-1], -terms[:, -1], weights, penalty, tolerance=1).reshape(KNOTS[::-1])


def _rule_points(ink: Ink) -> tuple[Array, Array, Array]:
    """The middles (N, 2) of straight pieces of thin line that run across, rule by rule; their rules; their worth."""
    along = cv2.morphologyEx(cv2.dilate(ink, kernel(1, 3)), cv2.MORPH_CLOSE, kernel(3, 1))
    along = cv2.morphologyEx(along, cv2.MORPH_OPEN, kernel(9, 1))  # without the strokes that cross a rule
    smooth = cv2.GaussianBlur(cv2.blur(cv2.min(ink, along), (7, 1)), (1, 7), 1.2)
    ridge = cv2.morphologyEx(smooth, cv2.MORPH_TOPHAT, kernel(1, 11))
    crest = ((ridge >= FAINTEST - 2) & (smooth >= cv2.dilate(smooth, kernel(1, 5)))).view(np.uint8)
    joined = cv2.dilate(crest, kernel(1, 2))
    joined[:, ::PIECE] = crest[:, ::PIECE] = crest[[0, -1]] = 0
    found = cv2.findNonZero(crest)
    if found is None:
        return np.zeros((0, 2)), np.zeros(0, int), np.zeros(0)
    xs, ys = found.reshape(-1, 2).T.astype(np.intp)
    pieces: Array = cv2.connectedComponents(joined)[1][ys, xs]
    above, here, below = (smooth[ys + step, xs].astype(float) for step in (-1, 0, 1))
    ys = ys + (below - above) / np.maximum(2 * (2 * here - above - below), 1)  # the top of a parabola
    count = np.maximum(np.bincount(pieces), 1)
    x, y = (np.bincount(pieces, values) / count for values in (xs, ys))
    dx, dy = xs - x[pieces], ys - y[pieces]
    xx, xy, yy = (np.bincount(pieces, values) / count for values in (dx * dx, dx * dy, dy * dy))
    slope = xy / np.maximum(xx, 1)
    wobble = np.maximum(yy - slope * xy, 0)
    straight = (xx > 0.85 * (PIECE - 1) ** 2 / 12) & (wobble < 0.4) & (np.abs(slope) < 0.55)
    points = np.column_stack([x, y])[straight]
    kept, rules = _chained(points, slope[straight])
    # Print is far straighter than handwriting, the edge of the paper or the grain of a desk.
    usual = np.bincount(rules, np.log(wobble[straight][kept] + 0.01)) / np.bincount(rules)
    return points[kept], rules, np.exp(-2 * usual)[rules]


def _chained(points: Array, slopes: Array) -> tuple[Array, Array]:
    """Join each piece to the one that it points at in the strip before. Gives the joined pieces, and their rules."""
    strips = (points[:, 0] // PIECE).astype(int)
    rules = np.arange(len(points))
    for strip in np.unique(strips):
        here, before = np.flatnonzero(strips == strip), np.flatnonzero(strips == strip - 1)
        if len(before):
            dx, dy = np.moveaxis(points[here, None] - points[before], 2, 0)
            miss = np.maximum(np.abs(dy - dx * slopes[here, None]), np.abs(dy - dx * slopes[before]))
            meets = miss.min(axis=1) < 2
            rules[here[meets]] = rules[before[miss.argmin(axis=1)[meets]]]
    kept = np.flatnonzero(np.bincount(rules, minlength=1)[rules] > 1)
    kept = kept[np.argsort(rules[kept], kind="stable")]
    return kept, np.unique(rules[kept], return_inverse=True)[1]
