"""The tables of a page, the right way up and in reading order."""

from collections.abc import Sequence

import numpy as np

from numerant import limits
from numerant.answers import Reading
from numerant.errors import TooLarge
from numerant.inputs.documents import Page
from numerant.pages.cutting import cut, read_cuts
from numerant.pages.layout import CellAddress, Layout, Region
from numerant.pages.locating.tables.grids import Grid, GridCell, find_ruling
from numerant.pages.marks import BARE
from numerant.pages.models import PageModels
from numerant.registry.model import Model
from numerant.tasks import Query
from numerant.tasks.base import FOREIGN

SAMPLES = (10, 30)  # cells that are read to learn which way up the page is: a few, and then more if need be


def find_tables(page: Page, models: PageModels) -> Layout:
    grids = find_ruling(page.picture).grids
    # A lone row of boxes is a table only on a page that has no better one.
    grids = [grid for grid in grids if min(grid.shape) > 1] or [grid for grid in grids if len(grid.cells) > 2]
    if not grids:
        return Layout(unmatched="No ruled table was found.")
    if (count := sum(grid.shape[0] * grid.shape[1] for grid in grids)) > limits.PAGE_CELLS:
        raise TooLarge(f"The page has {count:,} cells; the limit is {limits.PAGE_CELLS:,}.")
    quarters, sure = _way_up(
        page, models.numbers, [cell for grid in grids for cell in grid.cells if cell.writing.plain]
    )
    grids = _in_reading_order([grid.turned(quarters) for grid in grids])
    regions = [region for table, grid in enumerate(grids, 1) for region in _regions(table, grid)]
    if not sure:
        doubt = "The page may be another way up."
        regions = [each if each.writing.bare else each._replace(doubt=doubt) for each in regions]
    return Layout(regions, [grid.crossings for grid in grids])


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


def _regions(table: int, grid: Grid) -> list[Region]:
    """A merged cell stands in its first row and column, as in a spreadsheet."""
    placed = {}
    for cell in grid.cells:
        for down, across in np.ndindex(cell.rows, cell.columns):
            address = CellAddress(table, cell.row + down + 1, cell.column + across + 1)
            span = (0, 0) if down or across else (cell.rows, cell.columns) if cell.rows * cell.columns > 1 else None
            placed[address.row, address.column] = Region(
                address, cell.corners, BARE if span == (0, 0) else cell.writing, span=span
            )
    return [placed[place] for place in sorted(placed)]
