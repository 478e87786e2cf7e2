"""The straight lines on a flattened page. Those that run across are found; transpose it for the others."""

from typing import NamedTuple

import cv2
import numpy as np

from numerant.arrays import Array, Ink
from numerant.pages.geometry import components, kernel
from numerant.pages.locating.tables.flattening import FAINTEST

SHORTEST = 15  # pixels
MOST_SEGMENTS = 2500
STRIDE = 32


class Segments(NamedTuple):
    start: Array
    end: Array
    at: Array  # the other coordinate
    width: Array
    crowding: Array  # the share of its length that has other ink close beside it

    def only(self, chosen: Array) -> "Segments":
        return Segments(*(values[chosen] for values in self))


def find_segments(ink: Ink) -> tuple[Segments, Array]:
    """Solid and dotted lines, and a mask of them."""
    smooth = cv2.blur(ink, (3, 2))
    solid = cv2.morphologyEx(smooth, cv2.MORPH_OPEN, kernel(SHORTEST, 1))
    ridge = cv2.morphologyEx(solid, cv2.MORPH_TOPHAT, kernel(1, 11))
    dots = cv2.morphologyEx(cv2.blur(ink, (1, 2)), cv2.MORPH_TOPHAT, kernel(9, 1))
    dots = cv2.morphologyEx(dots, cv2.MORPH_CLOSE, kernel(9, 1))
    sure = _long_lines(smooth, 3) | _dotted_lines(dots, smooth)
    mask = (ridge >= FAINTEST) & (ridge > cv2.dilate(ridge, kernel(1, 7)) // 2)

    lines = cv2.morphologyEx((mask | sure).view(np.uint8), cv2.MORPH_CLOSE, kernel(5, 1))
    count, labels = cv2.connectedComponents(lines)
    on = np.flatnonzero(lines.view(bool))
    owners: Array = labels.ravel()[on]
    left, length, height, area, at = _extents(*np.divmod(on, lines.shape[1]), owners - 1, count - 1)
    width = area / length
    # The blur between letters makes a faint line too, but one that is much darker in most places than at its faintest.
    even = sure.ravel()[on] | (smooth.ravel()[on] // 2 <= ridge.ravel()[on])
    level = np.bincount(owners, even, count)[1:] > 0.55 * area
    level &= (length >= SHORTEST) & (height <= width + 2 + 0.06 * length)
    steadiness, crowding = _course(smooth, lines, labels, sure, count)
    level &= steadiness > 0.5
    lines.ravel()[on] = level[owners - 1]
    chosen = np.flatnonzero(level)[np.argsort(-length[level])[:MOST_SEGMENTS]]
    return Segments(left, left + length - 1, at - 0.5, width, crowding).only(chosen), lines


def _extents(ys: Array, xs: Array, owners: Array, count: int) -> tuple[Array, Array, Array, Array, Array]:
    """Each line's left, length, height, area and mean y. OpenCV's own statistics would visit the paper too."""
    low, high = np.full((2, count), 2**30), np.zeros((2, count), int)
    for axis, values in enumerate((xs, ys)):
        np.minimum.at(low[axis], owners, values)
        np.maximum.at(high[axis], owners, values)
    area, (length, height) = np.bincount(owners, None, count), high - low + 1
    return low[0], length, height, area, np.bincount(owners, ys, count) / area


def _dotted_lines(dots: Ink, ink: Ink) -> Array:
    """Small print is dots too, but it has more ink above or below it."""
    joined = cv2.morphologyEx(cv2.dilate(dots, kernel(1, 2)), cv2.MORPH_OPEN, kernel(2 * SHORTEST - 5, 1))
    sides = np.array([[1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1]], np.uint8).T
    alone = (joined >= 3 * FAINTEST) & (joined // 6 > cv2.dilate(cv2.blur(ink, (15, 1)), sides))
    usual = cv2.blur(ink, (5 * STRIDE + 1, 1))
    stands_out = cv2.dilate(usual, kernel(1, 3)) // 2 > cv2.dilate(usual, sides[2:-2])
    return np.asarray(alone | (stands_out & _long_lines(dots, 2 * FAINTEST)))


def _long_lines(ink: Ink, least: int) -> Array:
    """Lines that are faint, or much written over. Along a long stretch, only a rule is dark nearly everywhere."""
    height, width = ink.shape
    padded = np.pad(ink, ((0, 0), (STRIDE, 2 * STRIDE)))
    stretches = np.lib.stride_tricks.sliding_window_view(padded, 3 * STRIDE, axis=1)[:, :width:STRIDE, ::4]
    ranked = np.sort(stretches.astype(np.uint16), axis=2)
    floor, usual = (ranked[..., int(share * ranked.shape[2])].astype(np.uint8) for share in (0.17, 0.55))
    ridge = cv2.morphologyEx(floor, cv2.MORPH_TOPHAT, kernel(1, 7))
    peak = (
        (ridge >= least)
        & (0.45 * ridge + 2 > 0.55 * (usual - floor))
        & (ridge > cv2.dilate(ridge, kernel(1, 13)) * 0.7)
    )
    labels, stats = components(cv2.dilate(peak.view(np.uint8), kernel(3, 1)))
    peaks = np.bincount(labels.ravel(), peak.ravel() & ~np.roll(peak, 1, axis=0).ravel())
    floor *= ((stats[:, cv2.CC_STAT_WIDTH] >= 9) & (peaks >= 6))[labels] & peak
    bar = cv2.dilate(floor - floor // 4, kernel(5, 1))
    bar = np.repeat(np.where(bar, bar, np.uint8(255)), STRIDE, axis=1)[:height, :width]
    dark = cv2.blur(ink, (5, 1)) > bar
    return cv2.morphologyEx(dark.view(np.uint8), cv2.MORPH_OPEN, kernel(9, 1)).view(bool)


def _course(ink: Ink, lines: Array, labels: Array, sure: Array, count: int) -> tuple[Array, Array]:
    """The shares of each line where its middle keeps its course, and where it is crowded.

    Digits that stand one above another can pass for a line, but they wobble.
    """
    tops = cv2.findNonZero(cv2.subtract(lines[1:], lines[:-1]))
    if tops is None:
        return np.zeros(count - 1), np.zeros(count - 1)
    xs, ys = tops.reshape(-1, 2).T + np.array([[0], [1]])
    order = np.argsort(labels[ys, xs] * np.int64(ink.shape[1]) + xs)
    xs, ys = xs[order], ys[order]
    line, band = labels[ys, xs], np.arange(-2, 6)[:, None] + ys
    weights = ink[band.clip(0, len(ink) - 1), xs].astype(np.float32) ** 2 + 1e-3
    middles = (weights * band).sum(axis=0) / weights.sum(axis=0)
    steady = np.ones(len(line), bool)
    for step, turn in ((5, 0.3), (23, 0.6)):
        steady &= (np.abs(np.roll(middles, step) - middles) < turn) | (np.roll(line, step) != line)
    steady |= sure[ys, xs] | sure[np.minimum(ys + 1, len(ink) - 1), xs]
    beside = ink[(np.array([-7, -5, -4, 6, 7, 9])[:, None] + ys).clip(0, len(ink) - 1), xs].max(axis=0)
    crowded = beside > 20 + 0.3 * np.sqrt(weights.max(axis=0))
    lengths = np.bincount(line, None, count)[1:].clip(1)
    return np.bincount(line, steady, count)[1:] / lengths, np.bincount(line, crowded, count)[1:] / lengths
