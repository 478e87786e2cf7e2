"""Read the grids of a page: which way up they are, what each cell says, and which cells are words."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from numerant import limits
from numerant.answers import Cell, PageReading, Reading, Table
from numerant.errors import TooLarge
from numerant.inputs.documents import Page
from numerant.pages.cells import as_cell, as_words, cut, doubted, read_cuts
from numerant.pages.geometry import bounds
from numerant.pages.tables.grids import Grid, GridCell, find_ruling
from numerant.registry.model import Model
from numerant.tasks import Query
from numerant.tasks.base import FOREIGN

SAMPLES = (10, 30)  # cells that are read to learn which way up the page is: a few, and then more if need be


def read_tables(page: Page, model: Model, threshold: float | None) -> PageReading:
    grids = find_ruling(page.picture).grids
    # A lone row of boxes is a table only on a page that has no better one.
    grids = [grid for grid in grids if min(grid.shape) > 1] or [grid for grid in grids if len(grid.cells) > 2]
    if not grids:
        return PageReading("unmatched", model.name, model.version, tables=[], detail="No ruled table was found.")
    if (count := sum(grid.shape[0] * grid.shape[1] for grid in grids)) > limits.PAGE_CELLS:
        raise TooLarge(f"The page has {count:,} cells; the limit is {limits.PAGE_CELLS:,}.")
    quarters, sure = _way_up(page, model, [cell for grid in grids for cell in grid.cells if cell.writing.plain])
    grids = _in_reading_order([grid.turned(quarters) for grid in grids])
    inked = (cell for grid in grids for cell in grid.cells if not cell.writing.bare)
    query = Query(threshold)
    readings = read_cuts(model, ((cut(page.picture, cell.corners), query) for cell in inked))
    tables = []
    for grid in grids:
        cells = [
            as_cell(page, model, each.corners, None if each.writing.bare else next(readings), each.writing)
            for each in grid.cells
        ]
        if not sure:
            cells = [
                doubted(each, "The page may be another way up.") if each.status == "ok" else each for each in cells
            ]
        box = bounds(np.array([cell.corners for cell in cells]), page.size)
        tables.append(Table(list(box), _rows(grid, _with_words(grid, cells))))
    return PageReading("ok", model.name, model.version, tables=tables)


def _way_up(page: Page, model: Model, cells: Sequence[GridCell]) -> tuple[int, bool]:
    """The quarter turns that make the writing read best, and whether that is clear."""
    wide = sum(cell.writing.lines_if_turned > cell.writing.lines for cell in cells)
    tall = sum(cell.writing.lines_if_turned < cell.writing.lines for cell in cells)
    turns = [0, 2] if wide > 4 * tall + 3 else [1, 3] if tall > 4 * wide + 3 else [0, 1, 2, 3]
    scores, waiting = dict.fromkeys(turns, 0.0), list(np.random.default_rng(0).permutation(len(cells)))
    for count in SAMPLES:
        sample, waiting = waiting[:count], waiting[count:]
        for turn in turns:
            cuts = ((cut(page.picture, np.roll(cells[at].corners, -turn, axis=0)), Query()) for at in sample)
            scores[turn] += sum(map(_evidence, read_cuts(model, cuts)))
        best, second = sorted(scores, key=lambda turn: -scores[turn])[:2]
        if scores[best] > 1.5 * scores[second] + 2:
            return best, True
    if 0 in scores and scores[best] < 1.15 * scores[0] + 1:  # most pages are upright
        return 0, True
    return best, scores[best] > 1.25 * scores[second] + 0.5


def _evidence(reading: Reading) -> float:
    """A 0, 1, 6, 8 or 9 is a digit upside down too."""
    if FOREIGN in reading.text:
        return 0
    weights = (1 if digit.digit in (3, 4, 7) else 0.6 if digit.digit in (2, 5) else 0.25 for digit in reading.digits)
    return float(reading.confidence**2 * min(sum(weights), 2))


def _in_reading_order(grids: list[Grid]) -> list[Grid]:
    """Down the page, and from left to right among tables that start level with one another."""
    first = grids[0].crossings
    across, down = (step / np.linalg.norm(step) for step in (first[0, -1] - first[0, 0], first[-1, 0] - first[0, 0]))
    waiting, ordered = sorted(grids, key=lambda grid: grid.crossings[0, 0] @ down), []
    while waiting:
        middle = waiting[0].crossings[[0, -1], 0].mean(axis=0) @ down
        count = max(1, sum(grid.crossings[0, 0] @ down < middle for grid in waiting))
        ordered += sorted(waiting[:count], key=lambda grid: grid.crossings[0, 0] @ across)
        waiting = waiting[count:]
    return ordered


def _with_words(grid: Grid, cells: list[Cell]) -> list[Cell]:
    """A cell is judged with its row and column.

    Among names, a doubtful number is a misread name. Among numbers, what cannot be read wants a person.
    """
    wordy, inked = np.zeros(grid.shape), np.zeros(grid.shape)
    for place, cell in zip(grid.cells, cells, strict=True):
        inked[place.row, place.column] = cell.status != "blank" and place.writing.plain
        wordy[place.row, place.column] = inked[place.row, place.column] * _wordiness(cell)
    word_columns = (wordy.sum(axis=0) > 0.5 * inked.sum(axis=0)) & (inked.sum(axis=0) > 1)
    # The heading of an empty column is all that the column holds, and says nothing about the cells below it.
    word_columns &= inked[2:].sum(axis=0) > 0
    others = ~word_columns
    word_rows = wordy[:, others].sum(axis=1) > np.maximum(0.5 * inked[:, others].sum(axis=1), 1)
    judged = []
    for place, cell in zip(grid.cells, cells, strict=True):
        among_words = word_columns[place.column] or word_rows[place.row]
        is_label = place.row == 0 or place.column == 0 or place.columns > 1 or place.writing.lines > 1
        has_numbers = (inked - wordy)[:, place.column].sum() > 1
        if cell.status == "uncertain" and place.writing.plain:
            if (among_words and (_wordiness(cell) > 0.1 or cell.confidence < 0.7)) or (
                _wordiness(cell) > 0.5 and (is_label or not has_numbers)
            ):
                cell = as_words(cell)
        elif cell.status == "ok" and word_columns[place.column] and place.row and cell.confidence < 0.99:
            cell = doubted(cell, "The rest of its column is words.")
        judged.append(cell)
    return judged


def _wordiness(cell: Cell) -> float:
    """The share of the likely readings that are no number."""
    readings = [(cell.text, cell.confidence + 1e-6), *((each.text, each.confidence) for each in cell.alternatives)]
    foreign = sum(odds for text, odds in readings if FOREIGN in text)
    return foreign / sum(odds for _, odds in readings)


def _rows(grid: Grid, cells: list[Cell]) -> list[list[Cell]]:
    """A merged cell's reading stands in its first row and column, as in a spreadsheet."""
    placed = {}
    for place, cell in zip(grid.cells, cells, strict=True):
        if place.rows * place.columns > 1:
            rest = Cell("", None, 0.0, "blank", [], [], cell.model, cell.version, cell.box, cell.corners, span=[0, 0])
            for down, across in np.ndindex(place.rows, place.columns):
                placed[place.row + down, place.column + across] = replace(rest)
            cell = replace(cell, span=[place.rows, place.columns])
        placed[place.row, place.column] = cell
    return [[placed[row, column] for column in range(grid.shape[1])] for row in range(grid.shape[0])]
