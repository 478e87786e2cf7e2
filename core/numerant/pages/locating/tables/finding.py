"""The tables of a page, the right way up and in reading order, and the writing that lies outside them."""

from collections.abc import Sequence

import numpy as np

from numerant import limits
from numerant.arrays import Array
from numerant.errors import TooLarge
from numerant.inputs.documents import Page
from numerant.pages.geometry import corners_of
from numerant.pages.layout import Layout, Region, StrayAddress
from numerant.pages.locating.tables.entries import Entries
from numerant.pages.locating.tables.filling import fill
from numerant.pages.locating.tables.gathering import tables_of
from numerant.pages.locating.tables.sharing import places_of
from numerant.pages.locating.tables.survey import Survey, survey_of
from numerant.pages.marks import Writing
from numerant.pages.models import PageModels

STRAY_ROOM = (0.4, 0.15)  # in heights of the writing: beside it, and above and below it


def find_tables(page: Page, models: PageModels) -> Layout:
    survey = survey_of(page.picture, models)
    tables = tables_of(survey)
    # A lone row or column of boxes is a table only on a page that has no better one.
    tables = [each for each in tables if min(each.shape) > 1] or [each for each in tables if max(each.shape) > 2]
    return _layout(survey, [each.crossings for each in tables])


def regions_in(page: Page, models: PageModels, grids: Sequence[Array]) -> Layout:
    """As `find_tables`, with the tables that are given: each one's crossings (rows + 1, columns + 1, 2), upright."""
    survey = survey_of(page.picture, models)
    return _layout(survey, [survey.view.from_page(np.asarray(grid, float)) for grid in grids])


def _layout(survey: Survey, grids: list[Array]) -> Layout:
    if not grids:
        return Layout(unmatched="No table was found.")
    if (count := sum((len(grid) - 1) * (grid.shape[1] - 1) for grid in grids)) > limits.PAGE_CELLS:
        raise TooLarge(f"The page has {count:,} cells; the limit is {limits.PAGE_CELLS:,}.")
    regions, entries = [], survey.entries
    for table, grid in enumerate(grids, 1):
        row, column = places_of(entries, grid)
        inside = (row >= 0) & (row < len(grid) - 1) & (column >= 0) & (column < grid.shape[1] - 1)
        regions += fill(table, grid, entries.only(inside), survey)
        entries = entries.only(~inside)
    notes = [] if survey.surely_upright else ["The page may be another way up."]
    return Layout([*regions, *_strays(entries, survey)], [survey.view.to_page(grid) for grid in grids], notes=notes)


def _strays(entries: Entries, survey: Survey) -> list[Region]:
    entries = entries.only(entries.sure & ~entries.wordy)
    entries = entries.only(np.lexsort((entries.x, entries.y // (2 * survey.size))))
    room = entries.height[:, None] * STRAY_ROOM
    corners = survey.view.to_page(corners_of(entries.boxes + np.hstack([-room, room])))
    return [Region(StrayAddress(at), each, Writing(False, True, 1)) for at, each in enumerate(corners, 1)]
