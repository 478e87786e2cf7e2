"""A page that a person has placed: by its tables' lines, by its form's corners, or not at all, to be typed in."""

import cv2
import numpy as np
from msgspec import Struct

from numerant import limits
from numerant.arrays import Array, Size
from numerant.errors import InvalidInput, TooLarge
from numerant.inputs.documents import Page
from numerant.pages.geometry import corners_of, moved
from numerant.pages.layout import FieldAddress, Layout, Region
from numerant.pages.locating.forms.form import Form
from numerant.pages.locating.tables.finding import find_tables, regions_in
from numerant.pages.marks import BARE
from numerant.pages.models import PageModels
from numerant.pages.recognised import Point

Lines = list[list[Point]]  # where a table's lines cross, row by row, in the page's own pixels
NOT_TYPED = "It has not been typed in yet."
LEAST_CELL = 4  # square pixels


class Placing(Struct, frozen=True, omit_defaults=True):
    """With nothing but its serial number, the page is located as any other is. It is a stored format."""

    serial: int = 0
    grids: list[Lines] | None = None
    corners: list[Point] | None = None
    form_page: int | None = None
    is_typed_in: bool = False


NOT_PLACED = Placing()


def locate(page: Page, models: PageModels, form: Form | None, placing: Placing) -> Layout:
    if form and form.pages:
        if placing.is_typed_in:
            return _to_type_in(page, form, placing.form_page or 1)
        return form.locate(page, models, placing.corners, placing.form_page)
    if placing.grids:
        zoom = page.picture.shape[1] / page.size[0]
        return regions_in(page, models, [np.array(each) * zoom - 0.5 for each in placing.grids])
    return find_tables(page, models)


def check_lines(grids: list[Lines], size: Size) -> None:
    if (count := sum((len(each) - 1) * (len(each[0]) - 1) for each in grids if each)) > limits.PAGE_CELLS:
        raise TooLarge(f"The lines make {count:,} cells; the limit is {limits.PAGE_CELLS:,}.")
    for number, lines in enumerate(grids, 1):
        if len(lines) < 2 or len(lines[0]) < 2 or len({len(each) for each in lines}) > 1:
            raise InvalidInput(f"Table {number} needs two or more lines each way, and all of them must cross.")
        grid = np.array(lines)
        if not (np.abs(grid / size - 0.5) <= 1).all():
            raise InvalidInput(f"Table {number} lies off the page.")
        falling, rising = grid[1:, 1:] - grid[:-1, :-1], grid[1:, :-1] - grid[:-1, 1:]  # each cell's diagonals
        if ((falling[..., 0] * rising[..., 1] - falling[..., 1] * rising[..., 0]) / 2 < LEAST_CELL).any():
            raise InvalidInput(f"Two lines of table {number} touch, or are in the wrong order.")


def changed_alike(lines: Lines, before: Lines, after: Lines) -> Lines:
    """Another page's lines, with the change that took `before` to `after`.

    A line that was put a third of the way across the second column goes there on every page, however that page lies.
    The rows change only if it has as many.
    """
    old, new, grid = np.array(before), np.array(after), np.array(lines)
    outline = old[[0, 0, -1, -1], [0, -1, -1, 0]].astype(np.float32)
    to_square = cv2.getPerspectiveTransform(outline, corners_of((0, 0, 1, 1)).astype(np.float32))
    old, new = moved(old, to_square), moved(new, to_square)
    for axis in (0, 1):
        if grid.shape[axis] == old.shape[axis]:
            places = [each[..., 1 - axis].mean(axis=1 - axis) for each in (old, new)]
            grid = _resampled(grid.swapaxes(0, axis), *places).swapaxes(0, axis)
    return [[(x, y) for x, y in line] for line in grid.round(1).tolist()]


def _resampled(lines: Array, places: Array, wanted: Array) -> Array:
    """Between the two nearest lines, or beyond the outermost."""
    before = (np.searchsorted(places, wanted) - 1).clip(0, len(places) - 2)
    share = (wanted - places[before]) / (places[before + 1] - places[before])
    return np.asarray(lines[before] + share[:, None, None] * (lines[before + 1] - lines[before]))


def _to_type_in(page: Page, form: Form, number: int) -> Layout:
    if number > len(form.pages):
        raise InvalidInput(f"Got page {number}, but the form has {len(form.pages)}.")
    whole = corners_of((0, 0, *page.picture.shape[::-1])) - 0.5
    regions = [Region(FieldAddress(each.name), whole, BARE, NOT_TYPED) for each in form.fields_on(number)]
    return Layout(regions, form_page=number)
