"""The tables of a page, the right way up and in reading order, and the writing that lies outside them."""

from collections.abc import Sequence

import cv2
import numpy as np

from numerant import limits
from numerant.arrays import Array
from numerant.errors import TooLarge
from numerant.inputs.documents import Page
from numerant.pages.geometry import corners_of, kernel
from numerant.pages.layout import Layout, Region, StrayAddress
from numerant.pages.locating.tables.entries import Entries
from numerant.pages.locating.tables.filling import fill
from numerant.pages.locating.tables.gathering import tables_of
from numerant.pages.locating.tables.sharing import places_of
from numerant.pages.locating.tables.survey import Survey, survey_of
from numerant.pages.marks import Writing
from numerant.pages.models import PageModels

SMOOTH, ROUGHER = 4, 2.5  # levels of grey; and times the roughness of the largest table's paper
PHRASE = 6  # in heights of the writing. What the finder takes for a shorter word may be a number
STRAY_ROOM = (0.4, 0.15)  # in heights of the writing: beside it, and above and below it


def find_tables(page: Page, models: PageModels) -> Layout:
    survey = survey_of(page.picture, models)
    tables = tables_of(survey)
    # A lone row or column of boxes is a table only on a page that has no better one.
    tables = [each for each in tables if min(each.shape) > 1] or [each for each in tables if max(each.shape) > 2]
    if tables:  # cloth and wood may pass for small tables and strays, but they are rougher than the paper
        largest = max((each.box for each in tables), key=lambda box: np.prod(box[2:] - box[:2]))
        roughest = ROUGHER * _roughness(survey, largest)
        tables = [each for each in tables if _roughness(survey, each.box) <= roughest]
        entries, reach = survey.entries, 2 * survey.size * np.array([-1, -1, 1, 1])
        kept = np.any([entries.within(each.box) for each in tables], axis=0)
        kept[~kept] = [_roughness(survey, box + reach) <= roughest for box in entries.boxes[~kept]]
        survey = survey._replace(entries=entries.only(kept))
    return _layout(survey, [each.crossings for each in tables])


def _roughness(survey: Survey, box: Array) -> float:
    """How much the light changes from one pixel to the next, in its calmer parts."""
    left, top, right, bottom = box.clip(0).astype(int).tolist()
    if min((part := survey.grey[top:bottom, left:right]).shape) < 3:
        return SMOOTH
    changes = cv2.morphologyEx(part, cv2.MORPH_GRADIENT, kernel(3, 3))
    return max(SMOOTH, float(np.quantile(changes[::2, ::2], 0.25)))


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
    entries = entries.only(entries.sure & ~(entries.wordy & (entries.right - entries.left > PHRASE * entries.height)))
    entries = entries.only(np.lexsort((entries.x, entries.y // (2 * survey.size))))
    room = entries.height[:, None] * STRAY_ROOM
    corners = survey.view.to_page(corners_of(entries.boxes + np.hstack([-room, room])))
    return [
        Region(StrayAddress(at + 1), each, Writing(False, not entries.wordy[at], 1)) for at, each in enumerate(corners)
    ]
