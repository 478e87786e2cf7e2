"""The tables of a page: ruled ones, and blocks of numbers that line up, each with the rows and columns beside it."""

from collections.abc import Iterator

import numpy as np

from numerant.arrays import Array
from numerant.pages.locating.tables.entries import Entries, neighbours
from numerant.pages.locating.tables.frames import Outline, ruled_outlines
from numerant.pages.locating.tables.lining import SQUARES, Lines, edges, lines_in
from numerant.pages.locating.tables.survey import Survey

ROW_REACH, COLUMN_REACH = 16, 4.5  # in heights of the writing: how far apart neighbours in a table may be
MARGIN = 0.3  # likewise: from the outermost writing to the edge of a table that has no frame
MOST_TABLES = 400


def tables_of(survey: Survey) -> list[Lines]:
    """In reading order."""
    entries = survey.entries.only(survey.entries.sure)
    free, tables = np.ones(entries.total, bool), list[Lines]()

    def take(outlines: list[Outline]) -> None:
        outlines = sorted(outlines, key=lambda each: -np.prod(each.box[2:] - each.box[:2]))[:MOST_TABLES]
        for at, outline in enumerate(outlines):
            if any(_shared(outline.box, table.box) > 0.4 for table in tables):
                continue
            others = free.copy()
            for later in outlines[at + 1 :]:  # a block beside this one is more of its columns, but none below it is
                is_apart = later.ruled or later.box[1] > outline.box[3] or later.box[3] < outline.box[1]
                if is_apart and _shared(later.box, outline.box) < 0.4:
                    others &= ~entries.within(later.box)
            lines = _grown(outline, entries.only(others), survey)
            if _is_table(lines, entries.only(free & entries.within(lines.box)), survey):
                tables.append(lines)
                free[entries.within(lines.box)] = False

    take(ruled_outlines(survey))
    take(list(_blocks(entries.only(free), survey)))
    return _in_reading_order(_rejoined(tables, entries, survey.size))


def _rejoined(tables: list[Lines], entries: Entries, size: float) -> list[Lines]:
    """A table that begins where another ends, with the same columns and no headings, is the rest of it."""
    whole: list[Lines] = []
    for table in sorted(tables, key=lambda each: each.ys[0]):
        words = entries.wordy[entries.within(np.append(table.box[:3], table.ys[1]))]
        for at, above in enumerate(whole if 2 * words.sum() < len(words) else ()):
            follows = abs(table.ys[0] - above.ys[-1]) < size and len(table.xs) == len(above.xs)
            if follows and np.abs(table.xs - above.xs).max() < size:
                whole[at] = Lines(above.xs, np.append(above.ys, table.ys[1:]))
                break
        else:
            whole.append(table)
    return whole


def _shared(box: Array, other: Array) -> float:
    """The share of `box` that lies in `other`."""
    sides = (np.minimum(box[2:], other[2:]) - np.maximum(box[:2], other[:2])).clip(0)
    return float(sides.prod() / max((box[2:] - box[:2]).prod(), 1))


def _blocks(entries: Entries, survey: Survey) -> Iterator[Outline]:
    """Columns of numbers, joined where they stand side by side, and parted where new headings come."""
    size = survey.size
    below = neighbours(entries.transposed(), COLUMN_REACH * size)
    below = below[~entries.wordy[below].any(axis=1)]
    stacked = np.isin(np.arange(entries.total), below)
    beside = neighbours(entries, ROW_REACH * size)
    block = _joined(entries.total, np.concatenate([below, beside[stacked[beside].all(axis=1)]]))
    for label in np.flatnonzero(np.bincount(block) > 3):
        own = entries.only(block == label)
        box = _around(own, size)
        inside = entries.only(entries.within(box))
        ys = lines_in(box, inside, survey).ys
        words, numbers = (np.histogram(inside.y[kind], ys)[0] for kind in (inside.wordy, ~inside.wordy))
        headings = (words >= numbers) & (words > np.median(words) + 1)
        row = np.searchsorted(ys, own.y) - 1
        part = np.where(headings[row], -1, np.cumsum(headings)[row])
        for each in np.flatnonzero(np.bincount(part[part >= 0]) > 3):
            yield Outline(_around(own.only(part == each), size), np.zeros(4, bool), False)


def _joined(count: int, pairs: Array) -> Array:
    """A label for each thing, shared with all that it is paired with."""
    labels = np.arange(count)
    while (labels[pairs[:, 0]] != labels[pairs[:, 1]]).any():
        np.minimum.at(labels, labels[pairs], labels[pairs].min(axis=1, keepdims=True))
        while (labels[labels] != labels).any():
            labels = labels[labels]
    return labels


def _around(entries: Entries, size: float) -> Array:
    boxes = entries.boxes
    return np.concatenate([boxes[:, :2].min(axis=0) - MARGIN * size, boxes[:, 2:].max(axis=0) + MARGIN * size])


def _grown(outline: Outline, entries: Entries, survey: Survey) -> Lines:
    """A table takes in the columns and rows that go on from it. Past its frame, they must be well filled."""
    box, size = outline.box.copy(), survey.size
    lines = lines_in(box, entries.only(entries.within(box)), survey)
    for sides in ((0, 2), (1, 3), (0, 2)):
        before = box.copy()
        for side in sides:
            further = _next_row if side % 2 else _next_column
            while (more := further(lines, box, side, entries, size, outline.closed[side])) is not None:
                box[side] = (min if side < 2 else max)(box[side], _around(more, size)[side])
        if (box != before).any():
            lines = lines_in(box, entries.only(entries.within(box)), survey)
    return lines


def _next_column(lines: Lines, box: Array, side: int, entries: Entries, size: float, closed: bool) -> Entries | None:
    sign = 1 if side == 2 else -1
    own = entries.only((entries.y > box[1]) & (entries.y < box[3]) & (sign * (entries.x - box[side]) >= 0))
    near, far = np.sort(sign * (own.boxes[:, ::2] - box[side]), axis=1).T
    order = np.argsort(near)
    column = np.cumsum(near[order] > np.maximum.accumulate(np.append(-np.inf, far[order]))[:-1])
    least, reach = (max(4, 0.6 * lines.shape[0]), COLUMN_REACH) if closed else (max(2, 0.3 * lines.shape[0]), ROW_REACH)
    for label in np.flatnonzero(np.bincount(column) >= least)[:1]:
        if near[order][column == label].min() < reach * size:
            return own.only(order[column == label])
    return None


def _next_row(lines: Lines, box: Array, side: int, entries: Entries, size: float, closed: bool) -> Entries | None:
    sign, pitch = 1 if side == 3 else -1, float(np.median(np.diff(lines.ys)))
    off = sign * (entries.y - box[side])
    between = (entries.right > box[0]) & (entries.left < box[2])
    near = between & (off >= 0) & (off < min((1 if closed else 2) * pitch, COLUMN_REACH * size))
    inside = entries.within(box)
    if not (near.any() and inside.any()):
        return None
    if side == 1 and entries.wordy[inside & (off > off[inside].max() - 0.7 * size)].mean() > 0.5:
        return None  # it has its headings
    row = entries.only(near & (off < off[near].min() + 0.7 * size))
    middles = (lines.xs[1:] + lines.xs[:-1]) / 2
    fitting = np.mean(np.searchsorted(middles, row.right) - np.searchsorted(middles, row.left) <= 1)
    well_filled = 2 * len(np.unique(np.searchsorted(lines.xs, row.x))) > lines.shape[1]
    if row.wordy.mean() > 0.5:  # headings; below a table, they are those of the next
        return row if side == 1 and well_filled and fitting >= 0.6 else None
    return row if fitting >= 0.75 and (well_filled or not closed) and np.median(row.height) > 0.6 * size else None


def _is_table(lines: Lines, entries: Entries, survey: Survey) -> bool:
    """It is ruled into cells, or it has numbers in a good share of them."""
    rows, columns = lines.shape
    level, upright = edges(survey, lines.xs, lines.ys)
    if min(level.mean(), upright.mean()) > 0.55 and level.mean() + upright.mean() > 1.4:
        return bool(entries.total) or max(np.median(np.diff(each)) for each in lines) > SQUARES * survey.size
    numbers = np.histogram2d(entries.y[~entries.wordy], entries.x[~entries.wordy], (lines.ys, lines.xs))[0] > 0
    lines_up = numbers.sum() > 3 and (numbers.mean() > 0.5 or numbers.sum(axis=0).max() > 3)
    return rows > 1 and lines_up and entries.total > (0.1 if upright.mean() > 0.55 else 0.3) * rows * columns


def _in_reading_order(tables: list[Lines]) -> list[Lines]:
    """Down the page, and from left to right among tables that start level with one another."""
    waiting, ordered = sorted(tables, key=lambda table: table.ys[0]), []
    while waiting:
        count = sum(table.ys[0] <= waiting[0].ys[[0, -1]].mean() for table in waiting)
        ordered += sorted(waiting[:count], key=lambda table: table.xs[0])
        waiting = waiting[count:]
    return ordered
