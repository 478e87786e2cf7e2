"""The lines between a table's rows and columns, from its rules and from how its entries line up."""

from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from numerant.arrays import Array
from numerant.pages.locating.tables.entries import Entries, neighbours
from numerant.pages.locating.tables.frames import DOUBLE
from numerant.pages.locating.tables.rules import Rules
from numerant.pages.locating.tables.survey import Survey

RULED = 0.45  # the share of a table that a rule must run along
PAST = 3  # in heights of the writing: how far a line runs past both ends of a table that it does not belong to
SQUARES = 1.4  # likewise: a grid that is finer than this may be squared paper
WORDS_COUNT = 0.25  # beside numbers, in placing rows and columns: headings and notes heed those less


class Lines(NamedTuple):
    xs: Array
    ys: Array

    @property
    def crossings(self) -> Array:
        return np.stack(np.meshgrid(self.xs, self.ys), axis=-1)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.ys) - 1, len(self.xs) - 1

    @property
    def box(self) -> Array:
        return np.array([self.xs[0], self.ys[0], self.xs[-1], self.ys[-1]])


def lines_in(box: Array, entries: Entries, survey: Survey) -> Lines:
    """`entries` are the sure ones within the box."""
    size = entries.size if entries.total else survey.size
    ruled = _ruled(survey.down, box[[1, 0, 3, 2]], entries.transposed(), size)
    xs = _columns(_without_squares(ruled, entries, size), entries, size)
    ys = _rows(_ruled(survey.across, box, entries, size), xs, entries, size)
    ys = _without_gaps(ys, xs, entries, survey.down, size)
    return Lines(_without_gaps(xs, ys, entries.transposed(), survey.across, size), ys)


def edges(survey: Survey, xs: Array, ys: Array) -> tuple[Array, Array]:
    """Which edges of the cells are drawn: the level ones (rows + 1, columns), and the upright (rows, columns + 1)."""

    def drawn(rules: Rules, lines: Array, stops: Array) -> Array:
        nearest = np.searchsorted((lines[1:] + lines[:-1]) / 2, rules.at)
        near = np.abs(rules.at - lines[nearest]) < DOUBLE * survey.size
        shares = rules.only(near).drawn(nearest[near], stops)
        return np.asarray(np.pad(shares, ((0, len(lines) - len(shares)), (0, 0))) > RULED)

    return drawn(survey.across, ys, xs), drawn(survey.down, xs, ys).T


def _ruled(rules: Rules, box: Array, entries: Entries, size: float) -> Array:
    """The top and bottom of the box, and the rules across it."""
    left, top, right, bottom = box.tolist()
    rules = rules.only((rules.at > top + DOUBLE * size) & (rules.at < bottom - DOUBLE * size))
    rules = rules.only(rules.overlap(left, right) > 0)
    ys, line = rules.lines(DOUBLE * size)
    shares = rules.drawn(line, np.array([left - PAST * size, left, right, right + PAST * size]))
    long, runs_past = shares[:, 1] > RULED, shares[:, ::2].min(axis=1, initial=1) > 0.9
    if long.any():  # a bracket is shorter than the rules, and stops short of both ends, as one by merged cells does not
        ends = rules.drawn(line, np.array([left, left + size, right - size, right]))[:, ::2].max(axis=1) > 0.5
        long &= ends | (shares[:, 1] > 0.8 * np.median(shares[long, 1]))
    if long.sum() > 3 and runs_past[long].sum() == 1:  # a scanner's streak, or a margin
        long &= ~runs_past
    kept = []
    for y in ys[long]:
        off = np.abs(entries.y - y)
        # A line that leads the eye along a row goes through the middle of the writing.
        if 2 * np.count_nonzero(off < 0.3 * entries.height) <= np.count_nonzero(off < entries.height + size):
            kept.append(y)
    return np.array([top, *kept, bottom])


def _without_squares(ruled: Array, entries: Entries, size: float) -> Array:
    """Lines a digit apart that numbers run across are squared paper, or boxes for the digits of one number."""
    ends = np.flatnonzero(np.diff(np.diff(ruled) < SQUARES * size, prepend=False, append=False))
    kept = np.ones(len(ruled), bool)
    for first, last in ends.reshape(-1, 2):
        own = entries.only((entries.x > ruled[first]) & (entries.x < ruled[last]) & ~entries.wordy)
        crossed = np.searchsorted(ruled, own.left + 0.3 * size) < np.searchsorted(ruled, own.right - 0.3 * size)
        if last - first > 1 and crossed.sum() >= max(2, 0.2 * own.total):
            kept[first : last + 1] = False
    kept[[0, -1]] = True
    return np.asarray(ruled[kept])


def _columns(ruled: Array, entries: Entries, size: float) -> Array:
    """Between two rules there may be several columns, but it takes plainer gaps to show that where rules are many."""
    usual = float(np.median(np.diff(ruled))) if len(ruled) > 3 else 0
    pairs, fullest = neighbours(entries, ruled[-1] - ruled[0]), np.histogram(entries.x, ruled)[0].max()

    def parted(left: float, right: float) -> list[float]:
        inside = (entries.x >= left) & (entries.x < right)
        own, (before, after) = entries.only(inside), pairs[inside[pairs].all(axis=1)].T
        if own.total < 3:
            return []
        places = np.arange(own.x.min(), own.x.max())
        slack = 0.15 * size
        crossed = sum(
            weight * _covering(places, own.left[kind] + slack, own.right[kind] - slack)
            for kind, weight in ((~own.wordy, 1), (own.wordy, 1 if 2 * own.wordy.sum() > own.total else WORDS_COUNT))
        )
        starts, ends = entries.right[before], entries.left[after]
        between = _covering(places, starts - slack, ends + slack)
        if usual:
            numeric = ~(entries.wordy[before] & entries.wordy[after])
            between = _covering(places, starts[numeric] - slack, ends[numeric] + slack)
            wide = numeric & (ends - starts > 1.3 * size)
            roomy = np.minimum(places - left, right - places) > 0.7 * usual
            between = np.where(roomy, between, _covering(places, starts[wide], ends[wide]))
            enough = (between >= max(3, 0.2 * fullest)) & (
                2 * between > 0.6 * own.total * min(1, 2 * usual / (right - left))
            )
        else:
            sides = np.searchsorted(np.sort(own.x), places)
            clear = _covering(places, own.left - size / 2, own.right + size / 2) == 0
            enough = (between >= 2) | (clear & (np.minimum(sides, own.total - sides) >= 2 - between))
        score = np.where(enough & (2 * crossed <= between), 1 + between - 2 * crossed, 0)
        if not score.any():
            return []
        best = np.flatnonzero(score == score.max())
        run = np.split(best, np.flatnonzero(np.diff(best) > 1) + 1)[0]
        x = float(places[run].mean())
        return [*parted(left, x), x, *parted(x, right)]

    return np.sort([*ruled, *(x for left, right in pairwise(ruled) for x in parted(left, right))])


def _covering(places: Array, starts: Array, ends: Array) -> Array:
    """How many of the stretches cover each place."""
    return np.asarray(
        np.searchsorted(np.sort(starts), places) - np.searchsorted(np.sort(np.maximum(starts, ends)), places)
    )


def _rows(ruled: Array, xs: Array, entries: Entries, size: float) -> Array:
    """Between two rules there is a row for each line of writing, unless only a few cells hold several lines."""
    column = np.searchsorted(xs, entries.x)
    pitch = row_pitch(entries, column, size)
    ys = [ruled[0]]
    for top, bottom in pairwise(ruled):
        inside = (entries.y >= top) & (entries.y < bottom)
        if bottom - top > 1.5 * pitch and inside.sum() > 1:
            own = entries.only(inside)
            middles = _lines_of_writing(own, column[inside], pitch)
            between = (middles[1:] + middles[:-1]) / 2
            if len(ruled) == 2 or _are_rows(np.searchsorted(between, own.y), column[inside], own.wordy):
                ys += between.tolist()
        ys.append(bottom)
    return np.array(ys)


def row_pitch(entries: Entries, column: Array, size: float) -> float:
    """The usual step from an entry to the next in its column."""
    order = np.lexsort((entries.y, column))
    steps = np.diff(entries.y[order])
    counted = (np.diff(column[order]) == 0) & (steps > 0.7 * size)
    numeric = counted & ~entries.wordy[order][1:]
    steps = steps[numeric if numeric.sum() > 2 else counted]
    return float(np.quantile(steps, 0.4)) if len(steps) else 2 * size


def _lines_of_writing(entries: Entries, column: Array, pitch: float) -> Array:
    """Their middles. The fullest come first, and take in what lies too near them to be a row of its own."""
    y, start = entries.y, entries.y.min() - pitch
    weights = np.where(entries.wordy, WORDS_COUNT, 1)
    counts = np.bincount((y - start).round().astype(int), weights, int(np.ptp(y) + 2 * pitch)).astype(np.float32)
    density = cv2.GaussianBlur(counts[None], (0, 0), 0.16 * pitch, sigmaY=0.01)[0]
    peaks = 1 + np.flatnonzero((density[1:-1] > density[:-2]) & (density[1:-1] >= density[2:]))
    kept: list[tuple[float, set[int]]] = []
    for peak in start + peaks[np.argsort(-density[peaks])]:
        columns = set(column[np.abs(y - peak) < 0.3 * pitch].tolist())
        if all(
            abs(peak - other) > pitch * (0.5 if 2 * len(columns & theirs) > len(theirs) else 0.7)
            for other, theirs in kept
        ):
            kept.append((peak, columns))
    return np.sort([middle for middle, _ in kept])


def _are_rows(line: Array, column: Array, wordy: Array) -> bool:
    """Headings, notes and corrections take several lines too, but in words, or in few of the columns."""
    numbered = np.unique(np.column_stack([column, line])[~wordy], axis=0)
    stacked = np.count_nonzero(np.bincount(numbered[:, 0]) > 1)
    return bool((2 * stacked > len(np.unique(numbered[:, 0])) and stacked > 1) or (line.max() > 3 and stacked > 0))


def _without_gaps(ys: Array, xs: Array, entries: Entries, down: Rules, size: float) -> Array:
    """An empty band is a row only if it is ruled into cells, and is no sliver. Transposed, it does for columns."""
    heights, written = np.diff(ys), np.histogram(entries.y, ys)[0] > 0
    down = down.only((down.at > xs[0] - size) & (down.at < xs[-1] + size))
    sides = down.drawn(np.arange(len(down.at)), ys).sum(axis=0)
    ruled = (sides > 0.5 * sides.max()) & (sides > 1.5)
    rows = np.flatnonzero(written | (ruled & (heights > min(0.55 * np.median(heights), 1.3 * size))))
    if not len(rows):
        return ys[[0, -1]]
    return np.array([ys[rows[0]], *((ys[rows[:-1] + 1] + ys[rows[1:]]) / 2), ys[rows[-1] + 1]])
