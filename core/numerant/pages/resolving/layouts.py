"""Which tables of a stack have the same columns, and whether one has those that a form defines."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from rapidfuzz import fuzz

from numerant.arrays import Array
from numerant.pages.definition import Column
from numerant.pages.layout import CellAddress
from numerant.pages.recognised import Recognised, RecognisedPage
from numerant.pages.resolving.kinds import sure_letters

SAME_LINES = 0.035  # of a table's width: how far apart its column lines lie on two pages of one layout, on average
SAME_HEADING = 75  # of 100, by edit distance
MOST_COMPARED = 30  # layouts with as many columns, the latest first

Rows = list[list[Recognised]]


def tables_of(page: RecognisedPage) -> list[Rows]:
    tables: list[Rows] = [[[] for _ in grid[1:]] for grid in page.grids]
    for region in page.regions:
        if isinstance(region.address, CellAddress):
            tables[region.address.table - 1][region.address.row - 1].append(region)
    return tables


class Shape(Struct):
    """What a layout is known by."""

    lines: list[float]  # between its columns, as shares of its width
    headings: list[str | None]

    def is_like(self, other: "Shape") -> bool:
        """By their headings, if enough of those can be read on both. Else by the widths of their columns."""
        if len(self.lines) != len(other.lines):
            return False
        pairs = [(own, theirs) for own, theirs in zip(self.headings, other.headings, strict=True) if own and theirs]
        if len(pairs) >= 2:
            return sum(not is_same_heading(*pair) for pair in pairs) <= len(pairs) // 4
        return bool(np.abs(np.subtract(self.lines, other.lines)).mean() < SAME_LINES)


class Layouts:
    def __init__(self) -> None:
        self.shapes: dict[int, Shape] = {}  # by each layout's number
        self._by_width: dict[int, list[int]] = defaultdict(list)

    def numbers_of(self, page: RecognisedPage) -> list[int]:
        """For each table, from 1 in the order that layouts are first met."""
        return [self._number(np.array(grid), rows) for grid, rows in zip(page.grids, tables_of(page), strict=True)]

    def _number(self, grid: Array, rows: Rows) -> int:
        reach = np.linalg.norm(np.diff(grid, axis=1), axis=2).mean(axis=0).cumsum()
        own = Shape((reach / max(reach[-1], 1)).tolist(), [_heading(each) for each in rows[0]])
        known = self._by_width[len(reach)]
        if same := next((each for each in reversed(known[-MOST_COMPARED:]) if own.is_like(self.shapes[each])), None):
            return same
        known.append(len(self.shapes) + 1)
        self.shapes[known[-1]] = own
        return known[-1]


def _heading(region: Recognised) -> str | None:
    """A number in the first row may be data, which differs from page to page."""
    return text if (text := sure_letters(region)) and any(map(str.isalpha, text)) else None


def is_same_heading(first: str, second: str) -> bool:
    return fuzz.ratio(first.casefold().replace("_", " "), second.casefold().replace("_", " ")) >= SAME_HEADING


def fit(rows: Rows, columns: Sequence[Column], headings: int) -> list[Column | None] | str:
    """The defined column for each of a table's, or why it does not fit. One with nothing in it may be passed over."""
    used = [any(each.evidence or each.inked for each in column) for column in zip(*rows, strict=True)]
    if len(used) == len(columns):
        used = [True] * len(used)
    if sum(used) != len(columns):
        return f"it has {len(used)} columns where the form has {len(columns)}"
    waiting, names = iter(columns), {each.name.casefold() for each in columns}
    placed = [next(waiting) if is_used else None for is_used in used]
    for row in rows[:headings]:
        for at, (region, own) in enumerate(zip(row, placed, strict=True), 1):
            heading = sure_letters(region) or ""
            if own and heading.casefold() in names and not is_same_heading(heading, own.name):
                return f"its column {at} is headed {heading} where the form has {own.name}"
    return placed
