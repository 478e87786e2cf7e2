"""Share a table's entries out among its cells, where writing keeps to them and where it does not."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from numerant.arrays import Array
from numerant.pages.locating.tables.entries import Entries

RUN_TOGETHER = "Its writing runs into that of the next cell."
# In heights of the writing:
DIGIT = 1.1  # the widest
JOINED = 0.3  # the widest gap between the digits of a number

Place = tuple[int, int]  # row and column, from 0


class Piece(NamedTuple):
    """An entry, or the part of one that is in a cell."""

    left: float
    top: float
    right: float
    bottom: float
    wordy: bool
    by_hand: bool
    sure: bool
    doubt: str | None = None

    @property
    def height(self) -> float:
        return self.bottom - self.top


def places_of(entries: Entries, grid: Array) -> tuple[Array, Array]:
    """Each entry's row and column. Outside the grid, one of them is -1 or past the last."""
    row = sum(entries.y >= np.interp(entries.x, *line.T) for line in grid)
    column = sum(entries.x >= np.interp(entries.y, *line.T[::-1]) for line in grid.swapaxes(0, 1))
    return np.asarray(row) - 1, np.asarray(column) - 1


def shared_out(entries: Entries, grid: Array, merged: dict[Place, Place]) -> dict[Place, list[Piece]]:
    """Each cell's pieces, from left to right. `merged` has the first place of a merged cell, for each of its places."""
    held: dict[Place, list[Piece]] = defaultdict(list)
    for place, piece in sorted(_pieces(entries, grid, merged), key=lambda each: each[1].left):
        held[merged.get(place, place)].append(piece)
    _rejoin_overflows(held, grid)
    return {place: pieces for place, pieces in held.items() if pieces}


def _pieces(entries: Entries, grid: Array, merged: Collection[Place]) -> Iterator[tuple[Place, Piece]]:
    """An entry is in the cell that holds its middle, unless it is those of several cells, run together."""
    rows, columns = places_of(entries, grid)
    taken = set(zip(rows[entries.sure].tolist(), columns[entries.sure].tolist(), strict=True))
    pieces = map(Piece, *(values.tolist() for values in entries))
    for row, column, piece in zip(rows.tolist(), columns.tolist(), pieces, strict=True):
        xs = grid[row : row + 2, :, 0].mean(axis=0)
        filled = np.diff(xs.clip(piece.left, piece.right)) > np.maximum(0.5 * np.diff(xs), 0.6 * piece.height)
        parts = sorted({column, *(at for at in np.flatnonzero(filled).tolist() if (row, at) not in taken)})
        is_a_note = piece.wordy and piece.right - piece.left > 8 * piece.height
        if len(parts) == 1 or is_a_note or (row, column) in merged:
            yield (row, column), piece
            continue
        cuts = [piece.left, *xs[parts[1:]].tolist(), piece.right]
        doubt = RUN_TOGETHER if piece.by_hand and not piece.wordy else None
        for at, part in enumerate(parts):
            yield (row, part), piece._replace(left=cuts[at], right=cuts[at + 1], doubt=doubt)


def _rejoin_overflows(held: dict[Place, list[Piece]], grid: Array) -> None:
    """A digit that follows hard on a number in the cell before is its last, if its own column is written otherwise."""
    starts, ends = defaultdict(list), defaultdict(list)
    for (row, column), pieces in held.items():
        starts[column].append(pieces[0].left - grid[row, column, 0])
        ends[column].append(pieces[-1].right - grid[row, column, 0])
    usual = {column: (np.median(starts[column]), np.median(ends[column])) for column in starts}
    for (row, column), pieces in held.items():
        if not (before := held.get((row, column - 1))):
            continue
        number, digit, rule = before[-1], pieces[0], grid[row, column, 0]
        size, (start, end) = number.height, usual[column]
        follows = digit.left - number.right < JOINED * size and digit.right - rule < DIGIT * size
        is_odd = start > digit.left - rule + JOINED * size and end > digit.right - rule + 2 * JOINED * size
        if follows and is_odd and number.by_hand and digit.by_hand and not number.wordy:
            before[-1] = number._replace(right=pieces.pop(0).right)
            if pieces and pieces[0].left - digit.right < 2 * JOINED * size:  # it may as well be the first of that one
                before[-1], pieces[0] = (each._replace(doubt=RUN_TOGETHER) for each in (before[-1], pieces[0]))
