"""The straight lines on a flattened page. Each function finds those that run across; transpose for the others."""

from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from numerant.arrays import Array, Ink
from numerant.pages.geometry import components, kernel
from numerant.pages.tables.flattening import FAINTEST

SHORTEST = 15  # pixels
TOUCH = 5  # a line that stops this short of another still meets it
NARROWEST = 11  # two lines that are closer than this are one double rule
LONG = 90  # no stroke of a digit is this long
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
    count, labels, stats, centres = cv2.connectedComponentsWithStats(lines)
    left, _, length, height, area = stats[1:].T
    width = area / length
    # The blur between letters makes a faint line too, but one that is much darker in most places than at its faintest.
    on = np.flatnonzero(lines.view(bool))
    even = sure.ravel()[on] | (smooth.ravel()[on] // 2 <= ridge.ravel()[on])
    level = np.bincount(labels.ravel()[on], even, count)[1:] > 0.55 * area
    level &= (length >= SHORTEST) & (height <= width + 2 + 0.06 * length)
    steadiness, crowding = _course(smooth, lines, labels, sure, count)
    level &= steadiness > 0.5
    lines.ravel()[on] = level[labels.ravel()[on] - 1]
    chosen = np.flatnonzero(level)[np.argsort(-length[level])[:MOST_SEGMENTS]]
    return Segments(left, left + length - 1, centres[1:, 1] - 0.5, width, crowding).only(chosen), lines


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


def reaches(lines: Segments, others: Segments, slack: float = TOUCH) -> Array:
    """(lines, others): whether a line gets as far as one that runs the other way."""
    return np.asarray((lines.start[:, None] - slack <= others.at) & (others.at <= lines.end[:, None] + slack))


def rules_among(ink: Ink, lines: Segments, others: Segments, meets: Array) -> tuple[Segments, Array]:
    """Gather segments into rules, and leave out strokes of writing. Also gives which segments were used."""
    first = np.where(meets, others.at, np.inf).min(axis=1)
    last = np.where(meets, others.at, -np.inf).max(axis=1)
    length = lines.end - lines.start
    passes = (meets & reaches(lines, others, -8)).any(axis=1) & (length >= 0.6 * LONG)
    support = np.where(passes, length, np.maximum(last - first, 0))
    order = np.flatnonzero(support > NARROWEST)
    order = order[np.argsort(-support[order], kind="stable")]
    extent = np.ptp(others.at)
    rules, used = [], np.zeros(len(length), bool)
    while len(order):
        near = np.abs(lines.at[order] - lines.at[order[0]]) < NARROWEST
        group, order = order[near], order[~near]
        inline = group[np.abs(lines.at[group] - lines.at[group[0]]) <= 3]
        crowding = np.average(lines.crowding[inline], weights=support[inline])
        whole = support[inline].sum() >= 0.6 * extent
        clear = crowding < (0.12 if whole else 0.05)
        if (whole or support[group[0]] >= LONG) and (clear or _is_unbroken(ink, lines.only(inline), whole)):
            group = group[support[group] >= 0.3 * support[group[0]]]
            at = np.average(lines.at[group], weights=support[group])
            width = np.max(2 * np.abs(lines.at[group] - at) + lines.width[group])
            rules.append((lines.start[inline].min(), lines.end[inline].max(), at, width, crowding))
            used[inline] = used[group] = True
    return Segments(*np.reshape(sorted(rules, key=lambda rule: rule[2]), (-1, 5)).T), used


def _is_unbroken(ink: Ink, pieces: Segments, whole: bool) -> bool:
    """Digits in a column may line up as well as a rule does, but there is paper between one and the next."""
    on = np.zeros((1, ink.shape[1]), np.uint8)
    for start, end in zip(pieces.start, pieces.end, strict=True):
        on[0, int(start) : int(end)] = 1
    on = cv2.morphologyEx(on, cv2.MORPH_CLOSE, kernel(25, 1)).view(bool)
    y = round(np.average(pieces.at, weights=pieces.end - pieces.start))
    band = ink[max(0, y - 2) : y + 3]
    # A printed rule is the same from place to place, and a dotted one from dot to dot.
    level, smooth = float(np.median(band.max(axis=0)[on[0]])), cv2.blur(np.ascontiguousarray(band), (3, 1))[:, on[0]]
    changes = (cv2.absdiff(smooth, np.roll(smooth, step, axis=1)).max(axis=0) for step in range(9, 18))
    least = 0.2 if whole else 0.35
    if not any(np.mean(change < 0.25 * level + 8) > least for change in changes) and (level > 45 or not whole):
        return False
    darkness = band.max(axis=0, keepdims=True)
    low, usual = np.quantile(darkness[on], [0.08, 0.4])
    if low > (0.5 if level > 45 else 0.35) * usual:
        return True
    dots = cv2.morphologyEx(cv2.morphologyEx(darkness, cv2.MORPH_TOPHAT, kernel(7, 1)), cv2.MORPH_CLOSE, kernel(9, 1))
    return bool(np.quantile(dots[on], 0.25) > 0.45 * np.quantile(darkness[on], 0.75))


def with_open_ends(at: Array, others: Segments) -> Array:
    """Where most of the other rules run on past the outermost, the table has no outer rule on that side."""
    least = max(1.5 * NARROWEST, 0.35 * np.diff(at).min()) if len(at) > 1 else 1.5 * NARROWEST
    least = min(least, LONG / 3)
    start, end = np.quantile(others.start, 0.5, method="higher"), np.quantile(others.end, 0.5, method="lower")
    return np.array([start] * int(at[0] - start > least) + list(at) + [end] * int(end - at[-1] > least), float)


def worn_rules(ink: Ink, at: Array) -> list[float]:
    """Rules too faint or worn to follow, found where the table's rhythm says to look. `ink` spans the table."""
    gaps = np.diff(at)
    pitch = np.median(gaps)
    found: list[float] = []
    for start, end in pairwise(at):
        parts = round((end - start) / pitch)
        if parts < 2 or abs((end - start) / parts / pitch - 1) > 0.15 or np.sum(np.abs(gaps / pitch - 1) < 0.15) < 4:
            continue
        found += [y for y in np.linspace(start, end, parts + 1)[1:-1] if _shows_line(ink, round(y))]
    return found


def _shows_line(ink: Ink, y: int) -> bool:
    """Whether most stretches near a row of pixels have a thin ridge that is there nearly all along them."""
    band = ink[max(0, y - 9) : y + 10, : ink.shape[1] // STRIDE * STRIDE]
    if not band.size:
        return False
    floor = np.quantile(cv2.blur(band, (3, 1)).reshape(len(band), -1, STRIDE), 0.2, axis=2).astype(np.float32)
    ridge = cv2.morphologyEx(floor, cv2.MORPH_TOPHAT, kernel(1, 7))
    return bool(np.mean(ridge[4:-4].max(axis=0) >= 4) > 0.6)


def coverage(mask: Array, at: Array, stops: Array) -> Array:
    """(lines, gaps between stops): how much of each cell's edge is drawn."""
    rows = np.array([mask[max(0, y - 4) : y + 5].any(axis=0) for y in at.round().astype(int)])
    sums = np.pad(rows.cumsum(axis=1), ((0, 0), (1, 0)))
    starts, ends = (stops[:-1] + 3).astype(int), (stops[1:] - 2).astype(int)
    return np.asarray((sums[:, ends] - sums[:, starts]) / np.maximum(ends - starts, 1))
