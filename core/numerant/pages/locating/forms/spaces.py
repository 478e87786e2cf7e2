"""The places on a sheet that are meant to be written in: cells, boxes, rows of boxes and lines."""

from collections.abc import Iterator
from math import sqrt
from typing import NamedTuple

import cv2
import numpy as np

from numerant import limits
from numerant.arrays import Array, Ink, Picture
from numerant.pages.geometry import Box, bounds, ink_of, kernel
from numerant.pages.locating.tables.gathering import tables_of
from numerant.pages.locating.tables.lining import Lines, edges
from numerant.pages.locating.tables.survey import Survey

HEIGHTS = (1.2, 16)  # of a space, in hundredths of the sheet's side
FOR_A_DIGIT = 1.35  # a box that is no wider than this, for its height
WIDEST_BOX = 1.6  # likewise, of boxes that stand in a row by themselves
SQUARES = 5  # a grid of such boxes that has this many each way is for tallies, or is squared paper


class Space(NamedTuple):
    box: Box
    name: str | None = None
    cells: int | None = None
    empty: bool = True
    column: tuple[int, int] | None = None  # of a table's cell: the table and the column
    is_square: bool = False  # of a grid of squares


def spaces_on(survey: Survey) -> list[Space]:
    picture = survey.page
    size, unit = (picture.shape[1], len(picture)), sqrt(picture.size) / 100
    grids = tables_of(survey)
    tables = [each for each in grids if min(each.shape) > 1]
    ruled: list[Space] = []
    for grid in grids:
        number = next((at for at, table in enumerate(tables, 1) if table is grid), 0)
        ruled += _of_grid(grid, survey, number, f"t{number}" * (len(tables) > 1))
    ruled = [
        each for each in ruled[: 2 * limits.FORM_FIELDS] if HEIGHTS[0] < (each.box[3] - each.box[1]) / unit < HEIGHTS[1]
    ]

    rows = list(_rows_of_boxes(picture, size, unit))
    rows = [row for row in rows if not any(each.cells and overlap(each.box, row.box) > 0.5 for each in ruled)]
    spaces = rows + [each for each in ruled if not any(overlap(row.box, each.box) > 0.5 for row in rows)]
    start, end, at = survey.across
    rules = survey.view.to_page(np.stack([np.column_stack([start, at]), np.column_stack([end, at])], axis=1))
    return spaces + [line for line in _above_lines(rules, ~picture, size, unit) if is_apart(line.box, spaces)]


def overlap(box: Box, other: Box) -> float:
    """The share of `other` that lies in `box`."""
    width, height = (max(0, min(box[at + 2], other[at + 2]) - max(box[at], other[at])) for at in (0, 1))
    return width * height / ((other[2] - other[0]) * (other[3] - other[1]))


def is_apart(box: Box, spaces: list[Space]) -> bool:
    return not any(max(overlap(each.box, box), overlap(box, each.box)) > 0.3 for each in spaces)


def _of_grid(grid: Lines, survey: Survey, table: int, prefix: str) -> Iterator[Space]:
    """In a lone row, like boxes side by side are one field. In a table, each cell is its own."""
    (xs, ys), entries, size = grid, survey.entries.only(survey.entries.sure), survey.page.shape[::-1]
    written = np.histogram2d(entries.y, entries.x, (ys, xs))[0] > 0
    is_narrow = np.diff(xs) < FOR_A_DIGIT * np.median(np.diff(ys))
    if grid.shape[0] == 1 and 1 < grid.shape[1] <= limits.NUMBER_DIGITS and is_narrow.all():
        yield Space(bounds(survey.view.to_page(grid.crossings), size), None, grid.shape[1], not written.any())
        return
    (level, upright), crossings = edges(survey, xs, ys), survey.view.to_page(grid.crossings)
    in_squares = min(grid.shape[0], is_narrow.sum()) >= SQUARES
    for row, column in np.ndindex(grid.shape):
        if written[row, column] or (level[row + 1, column] and upright[row, column : column + 2].any()):
            box = bounds(crossings[row : row + 2, column : column + 2], size)
            name, place = (f"{prefix}r{row + 1}c{column + 1}", (table, column)) if table else (None, None)
            yield Space(box, name, None, not written[row, column], place, bool(in_squares and is_narrow[column]))


def _rows_of_boxes(picture: Picture, size: tuple[int, int], unit: float) -> Iterator[Space]:
    """Like boxes side by side, with none above or below, wherever they are: apart, or in a table's cell."""
    ink = cv2.GaussianBlur(ink_of(picture), (3, 3), 0)
    drawn = (ink > np.maximum(cv2.dilate(ink, kernel(7, 7)) // 2, 25)).view(np.uint8)
    outlines, nesting = cv2.findContours(drawn, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    found = []
    for at, outline in enumerate(outlines):
        left, top, width, height = cv2.boundingRect(outline)
        is_hole = nesting[0, at, 3] >= 0 and 2 * unit < height < 12 * unit and 0.5 < width / height < WIDEST_BOX
        if is_hole and cv2.contourArea(cv2.convexHull(outline)) > 0.84 * width * height:
            found.append((left, top, width, height))
    boxes = np.reshape(sorted(found)[: 2 * limits.FORM_FIELDS], (-1, 4))
    dx, dy, wider, taller = np.moveaxis((boxes[None] - boxes[:, None]) / boxes[:, None, [2, 3, 2, 3]], 2, 0)
    alike = (np.abs(wider) < 0.2) & (np.abs(taller) < 0.2)
    follows = alike & (dx > 0.8) & (dx < 1.5) & (np.abs(dy) < 0.2)
    stacked = (alike & (np.abs(dx) < 0.3) & (np.abs(np.abs(dy) - 1) < 0.2)).any(axis=1)
    for first in np.flatnonzero(follows.any(axis=1) & ~follows.any(axis=0)):
        row = [first]
        while follows[row[-1]].any():
            row.append(follows[row[-1]].argmax())
        if len(row) <= limits.NUMBER_DIGITS and not stacked[row].any():
            insides = (drawn[y + h // 4 : y + h - h // 4, x + w // 4 : x + w - w // 4] for x, y, w, h in boxes[row])
            box = bounds(np.vstack([boxes[row, :2] - 1, boxes[row, :2] + boxes[row, 2:] + 1]), size)
            yield Space(box, None, len(row), all(inside.mean() < 0.03 for inside in insides))


def _above_lines(lines: Array, ink: Ink, size: tuple[int, int], unit: float) -> Iterator[Space]:
    """A line to write on has a label before it and room above. Ruled paper has no labels."""
    for (left, y), (right, _) in lines[np.abs(lines[:, 0, 1] - lines[:, 1, 1]) < unit].tolist():
        if 4 * unit < right - left < 45 * unit and y > 3 * unit and left > 3 * unit:
            band = ink[round(y - 2.2 * unit) : round(y - 0.4 * unit)]
            band = band > np.median(band) + 60
            label, room = band[:, round(left - 3 * unit) : round(left)], band[:, round(left) : round(right)]
            if label.size and room.size and label.mean() > 0.03 and room.mean() < 0.02:
                yield Space(bounds(np.array([[left, y - 2.8 * unit], [right, y + 0.3 * unit]]), size))
