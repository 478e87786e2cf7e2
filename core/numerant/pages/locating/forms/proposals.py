"""Propose a form's fields: its boxes, rows of boxes, cells and lines to write on, and where its sheets differ."""

from __future__ import annotations
from collections.abc import Iterator
from math import sqrt
from typing import Any, NamedTuple

import cv2
import numpy as np

from numerant import limits
from numerant.arrays import Array, Ink, Picture
from numerant.pages.cutting import cut, read_cuts
from numerant.pages.definition import FormField
from numerant.pages.geometry import Box, bounds, components, corners_of, ink_of, kernel
from numerant.pages.locating.forms.form import FormPage
from numerant.registry.model import Model
from numerant.tasks import Query


class Place(NamedTuple):
    box: Box
    name: str | None = None
    cells: int | None = None
    empty: bool = True


def propose(pages: list[FormPage], inks: list[list[Ink]], model: Model) -> list[FormField]:
    """`inks` holds each page's sheets, in its frame. Fields come in reading order; a table's are named as `r2c3`."""
    fields: list[FormField] = []
    unnamed = 0
    for number, (page, sheets) in enumerate(zip(pages, inks, strict=True), 1):
        for place in _in_reading_order(_places(page, sheets, model)):
            unnamed += not place.name
            name = f"p{number}{place.name}" if place.name and len(pages) > 1 else place.name or f"field_{unnamed}"
            box: list[Any] = [round(at * page.size[0] / page.reference.shape[1]) for at in place.box]
            if min(box[2] - box[0], box[3] - box[1]) >= 4:
                fields.append(FormField(name=name, box=box, page=number, cells=place.cells))
    return fields


def _places(page: FormPage, sheets: list[Ink], model: Model) -> list[Place]:
    size, unit = (page.reference.shape[1], len(page.reference)), sqrt(page.reference.size) / 100
    grids, underlines = find_ruling(page.common)
    grids = sorted(grids, key=lambda grid: grid.crossings[0, 0, 1])
    tables = [grid for grid in grids if min(grid.shape) > 1]
    ruled: list[Place] = []
    for grid in grids:
        number = next((at for at, table in enumerate(tables, 1) if table is grid), 0)
        ruled += _of_grid(grid, size, None if not number else f"t{number}" * (len(tables) > 1))
    ruled = [place for place in ruled[: 2 * limits.FORM_FIELDS] if 1.2 * unit < place.box[3] - place.box[1] < 16 * unit]

    rows = list(_rows_of_boxes(page.common, size, unit))
    rows = [row for row in rows if not any(each.cells and _overlap(each.box, row.box) > 0.5 for each in ruled)]
    ruled = rows + [place for place in ruled if not any(_overlap(row.box, place.box) > 0.5 for row in rows)]

    written = _written(page, sheets, unit) if len(sheets) > 1 else []
    if len(sheets) == 1:  # on a filled sheet, a box with a number in it is a field too
        inked = [place for place in ruled if not place.empty]
        readings = read_cuts(model, ((cut(page.common, corners_of(place.box)), Query()) for place in inked))
        numbers = (each.digits and "?" not in each.text and each.confidence > 0.3 for each in readings)
        kept = [place for place in ruled if place.empty] + [
            p for p, is_one in zip(inked, numbers, strict=True) if is_one
        ]
    else:
        kept = [each for each in ruled if each.empty or _differs(each, sheets) or _fits_its_writing(each.box, written)]
    for place in [*_above_lines(underlines, ~page.common, size, unit), *map(Place, written)]:
        if not any(max(_overlap(each.box, place.box), _overlap(place.box, each.box)) > 0.3 for each in kept):
            kept.append(place)
    return kept


def _differs(place: Place, sheets: list[Ink]) -> bool:
    """Whether a row of boxes was written in. Its digits may be too small, or too near its rules, to stand out."""
    if not place.cells:
        return False
    left, top, right, bottom = place.box
    first, *others = (cv2.blur(ink[top:bottom, left:right], (3, 3)) for ink in sheets)
    return bool(np.median([cv2.matchTemplate(first, other, cv2.TM_CCOEFF_NORMED) for other in others]) < 0.85)


def _fits_its_writing(box: Box, written: list[Box]) -> bool:
    """A box that is far taller than its writing, or holds several lines of it, is a frame around fields."""
    inside = [each for each in written if _overlap(box, each) > 0.5]
    return bool(inside) and max(each[3] - each[1] for each in inside) > 0.4 * (box[3] - box[1])


def _of_grid(grid: Grid, size: tuple[int, int], table: str | None) -> Iterator[Place]:
    """In a lone row, like boxes side by side are one field. In a table, each cell is its own."""
    if grid.shape[0] == 1 and 1 < len(grid.cells) <= limits.NUMBER_DIGITS and all(map(_is_for_a_digit, grid.cells)):
        empty = not any(cell.writing.plain for cell in grid.cells)
        yield Place(bounds(grid.crossings, size), None, grid.shape[1], empty)
        return
    for cell in grid.cells:
        name = None if table is None else f"{table}r{cell.row + 1}c{cell.column + 1}"
        yield Place(bounds(cell.corners, size), name, None, not cell.writing.plain)


def _rows_of_boxes(picture: Picture, size: tuple[int, int], unit: float) -> Iterator[Place]:
    """Like boxes side by side, with none above or below, wherever they are: apart, or in a table's cell."""
    ink = cv2.GaussianBlur(ink_of(picture), (3, 3), 0)
    drawn = (ink > np.maximum(cv2.dilate(ink, kernel(7, 7)) // 2, 25)).view(np.uint8)
    outlines, nesting = cv2.findContours(drawn, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    found = []
    for at, outline in enumerate(outlines):
        left, top, width, height = cv2.boundingRect(outline)
        is_hole = nesting[0, at, 3] >= 0 and 2 * unit < height < 12 * unit and 0.5 < width / height < 1.35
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
            yield Place(box, None, len(row), all(inside.mean() < 0.03 for inside in insides))


def _is_for_a_digit(cell: GridCell) -> bool:
    width, height = np.ptp(cell.corners, axis=0)
    return bool(width < 1.35 * height)


def _above_lines(lines: Array, ink: Ink, size: tuple[int, int], unit: float) -> Iterator[Place]:
    """A line to write on has a label before it and room above. Ruled paper has no labels."""
    for (left, y), (right, _) in lines[np.abs(lines[:, 0, 1] - lines[:, 1, 1]) < unit].tolist():
        if 4 * unit < right - left < 45 * unit and y > 3 * unit and left > 3 * unit:
            band = ink[round(y - 2.2 * unit) : round(y - 0.4 * unit)]
            band = band > np.median(band) + 60
            label, room = band[:, round(left - 3 * unit) : round(left)], band[:, round(left) : round(right)]
            if label.size and room.size and label.mean() > 0.03 and room.mean() < 0.02:
                yield Place(bounds(np.array([[left, y - 2.8 * unit], [right, y + 0.3 * unit]]), size))


def _written(page: FormPage, sheets: list[Ink], unit: float) -> list[Box]:
    """Where a third of the sheets have ink of their own."""
    slack = round(0.5 * unit) | 1
    printed = cv2.dilate(~page.common, kernel(slack, slack)) > 30
    votes: Array = np.zeros(printed.shape, np.uint8)
    for ink in sheets:
        strong = ink > max(30, 0.4 * np.quantile(ink[::4, ::4], 0.995))
        own = (strong & ~printed).view(np.uint8)
        labels, stats = components(cv2.dilate(own, kernel(slack, slack)))
        tall = stats[:, cv2.CC_STAT_HEIGHT] > 1.5 * unit  # what is left of a rule or of print is flatter
        tall[0] = False
        votes += cv2.dilate(tall[labels] * own, kernel(round(4 * unit) | 1, 3))
    # Lines of writing touch on some sheets, and stay apart only in what many sheets share.
    stats = components(votes > (len(sheets) - 1) // 3)[1][1:]
    stats = stats[(stats[:, 3] > 1.6 * unit) & (stats[:, 3] < 10 * unit) & (stats[:, 2] > 4 * unit)]
    margin = np.array([-0.6, 0.7]) * unit
    ends = np.stack([stats[:, :2] - margin, stats[:, :2] + stats[:, 2:4] + margin], axis=1)
    return [bounds(each, (votes.shape[1], len(votes))) for each in ends]


def _overlap(box: Box, other: Box) -> float:
    """The share of `other` that lies in `box`."""
    width, height = (max(0, min(box[at + 2], other[at + 2]) - max(box[at], other[at])) for at in (0, 1))
    return width * height / ((other[2] - other[0]) * (other[3] - other[1]))


def _in_reading_order(places: list[Place]) -> list[Place]:
    waiting, ordered = sorted(places, key=lambda place: place.box[1]), []
    while waiting:
        count = sum(2 * place.box[1] < waiting[0].box[1] + waiting[0].box[3] for place in waiting)
        ordered += sorted(waiting[:count], key=lambda place: place.box[0])
        waiting = waiting[count:]
    return ordered
