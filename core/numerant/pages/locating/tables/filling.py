"""A page's entries and a grid, to a region for each place of that grid."""

from itertools import pairwise

import numpy as np

from numerant.arrays import Array
from numerant.pages.geometry import corners_of
from numerant.pages.layout import CellAddress, Region
from numerant.pages.locating.tables.entries import Entries
from numerant.pages.locating.tables.lining import edges
from numerant.pages.locating.tables.merging import spans_of
from numerant.pages.locating.tables.sharing import Piece, shared_out
from numerant.pages.locating.tables.survey import Survey
from numerant.pages.marks import BARE, Writing

# In heights of the writing:
ROOM = (1.2, 0.15)  # in a cut: beside the writing, for a faint point or sign; and above and below it
HEADROOM = 0.4  # the most, where the cell has it to spare for a tall digit
SEPARATE = 1.5  # a gap that parts two numbers
CLEAR_OF_RULE = 3  # pixels
CROWDED = "It holds separate numbers, so a column may have been missed."


def fill(table: int, grid: Array, entries: Entries, survey: Survey) -> list[Region]:
    """`grid` has the table's crossings in the survey's view, and `entries` are those within it.

    The reader is given a cell's writing alone. A person is shown that too, or all of the cell if rules enclose it.
    """
    xs, ys = grid[..., 0].mean(axis=0), grid[..., 1].mean(axis=1)
    level, upright = edges(survey, xs, ys)
    spans = spans_of(entries.only(entries.sure), xs, ys, level, upright)
    merged = {(r + down, c + across): (r, c) for (r, c), span in spans.items() for down, across in np.ndindex(span)}
    held = shared_out(entries, grid, merged)
    places, quads = list(np.ndindex(len(ys) - 1, len(xs) - 1)), []
    for place in places:
        row, column = merged.get(place, place)
        tall, wide = spans.get((row, column), (1, 1))
        shown = read = grid[[row, row, row + tall, row + tall], [column, column + wide, column + wide, column]]
        if pieces := held.get((row, column)):
            read = _around(pieces, shown, held.get((row, column - 1), []), held.get((row, column + wide), []))
            enclosed = level[[row, row + tall], column].all() and upright[row, [column, column + wide]].all()
            shown = _stretched(shown, pieces) if enclosed else read
        quads.append((shown, read))

    regions = []
    for place, (shown, read) in zip(places, survey.view.to_page(np.array(quads)), strict=True):
        address, span = (
            CellAddress(table, place[0] + 1, place[1] + 1),
            spans.get(place, (0, 0) if place in merged else None),
        )
        if pieces := held.get(place):
            regions.append(Region(address, shown, _writing(pieces), _doubt(pieces), span, read))
        else:
            regions.append(Region(address, shown, BARE, span=span))
    return regions


def _bounds(pieces: list[Piece]) -> tuple[float, float, float, float]:
    lefts, tops, rights, bottoms, *_ = zip(*pieces, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def _around(pieces: list[Piece], cell: Array, before: list[Piece], after: list[Piece]) -> Array:
    """A cell's writing, with what room its rules and its neighbours leave."""
    left, top, right, bottom = _bounds(pieces)
    wide, tall = (share * max(each.height for each in pieces) for share in ROOM)
    start = max(left - wide, min(left - tall, cell[0, 0] + CLEAR_OF_RULE), *(min(left, p.right + tall) for p in before))
    end = min(right + wide, max(right + tall, cell[2, 0] - CLEAR_OF_RULE), *(max(right, p.left - tall) for p in after))
    spare = np.clip(
        [top - cell[0, 1], cell[2, 1] - bottom], tall + CLEAR_OF_RULE, HEADROOM / ROOM[1] * tall + CLEAR_OF_RULE
    )
    above, below = spare - CLEAR_OF_RULE
    return corners_of((start, top - above, end, bottom + below))


def _stretched(cell: Array, pieces: list[Piece]) -> Array:
    """To take in writing that crosses its rules."""
    writing, outwards = corners_of(_bounds(pieces)), corners_of((-1, -1, 1, 1))
    return np.asarray(outwards * np.maximum(outwards * cell, outwards * writing))


def _writing(pieces: list[Piece]) -> Writing:
    sure = [each for each in pieces if each.sure]
    lines, reached = 0, -np.inf
    for each in sorted(sure or pieces, key=lambda each: each.top + each.bottom):
        if (each.top + each.bottom) / 2 > reached:
            lines, reached = lines + 1, each.bottom
    wordy = sum((each.right - each.left) * (1 if each.wordy else -1) for each in sure) > 0
    return Writing(False, bool(sure), lines, wordy, bool(sure) and not any(each.by_hand for each in sure))


def _doubt(pieces: list[Piece]) -> str | None:
    sure = [each for each in pieces if each.sure]
    apart = any(b.left - a.right > SEPARATE * max(a.height, b.height) for a, b in pairwise(sure))
    crowded = apart and not any(each.wordy for each in sure)
    return next((each.doubt for each in pieces if each.doubt), CROWDED if crowded else None)
