"""Which segments are a table's rules. Each function deals with those that run across; transpose for the others."""

from collections.abc import Callable
from itertools import pairwise

import cv2
import numpy as np

from numerant.arrays import Array, Ink
from numerant.pages.geometry import kernel
from numerant.pages.locating.tables.segments import STRIDE, Segments

TOUCH = 5  # pixels: a line that stops this short of another still meets it
NARROWEST = 11  # two lines that are closer than this are one double rule
LONG = 90  # no stroke of a digit is this long

Pieces = tuple[tuple[float, float, float], ...]  # of one rule, the longest first: each one's start, end and y


def reaches(lines: Segments, others: Segments, slack: float = TOUCH) -> Array:
    """(lines, others): whether a line gets as far as one that runs the other way."""
    return np.asarray((lines.start[:, None] - slack <= others.at) & (others.at <= lines.end[:, None] + slack))


def rules_among(
    lines: Segments, others: Segments, meets: Array, unbroken: Callable[[Pieces, bool], bool]
) -> tuple[Segments, Array]:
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
        pieces = tuple(zip(*(values[inline].tolist() for values in lines[:3]), strict=True))
        clear = crowding < (0.12 if whole else 0.05)
        if (whole or support[group[0]] >= LONG) and (clear or unbroken(pieces, whole)):
            group = group[support[group] >= 0.3 * support[group[0]]]
            at = np.average(lines.at[group], weights=support[group])
            width = np.max(2 * np.abs(lines.at[group] - at) + lines.width[group])
            rules.append((lines.start[inline].min(), lines.end[inline].max(), at, width, crowding))
            used[inline] = used[group] = True
    return Segments(*np.reshape(sorted(rules, key=lambda rule: rule[2]), (-1, 5)).T), used


def is_unbroken(ink: Ink, pieces: Pieces, whole: bool) -> bool:
    """Digits in a column may line up as well as a rule does, but there is paper between one and the next."""
    on = np.zeros((1, ink.shape[1]), np.uint8)
    for start, end, _ in pieces:
        on[0, int(start) : int(end)] = 1
    on = cv2.morphologyEx(on, cv2.MORPH_CLOSE, kernel(25, 1)).view(bool)
    y = round(pieces[0][2])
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
