"""Propose a form's fields: where numbers are written on its sheets, or else where a blank one has room for them."""

from collections import Counter
from math import sqrt
from typing import Any

import cv2
import numpy as np

from numerant.arrays import Array, Ink
from numerant.pages.cutting import cut, read_cuts
from numerant.pages.definition import FormField
from numerant.pages.geometry import Box, bounds, components, corners_of, kernel
from numerant.pages.locating.forms.form import FormPage
from numerant.pages.locating.forms.spaces import Space, is_apart, overlap, spaces_on
from numerant.pages.locating.tables.survey import Survey, survey_of
from numerant.pages.models import PageModels
from numerant.tasks import Query
from numerant.tasks.base import FOREIGN

ROOM = (1, 0.4)  # around a number that is in no box, in its own heights: beside it, and above and below it
LEGIBLE = 0.5  # the confidence from which writing is taken for a number


def propose(pages: list[FormPage], inks: list[list[Ink]], models: PageModels) -> list[FormField]:
    """`inks` holds each page's sheets, in its frame. Fields come in reading order; a table's are named as `r2c3`."""
    fields: list[FormField] = []
    unnamed = 0
    for number, (page, sheets) in enumerate(zip(pages, inks, strict=True), 1):
        for place in _in_reading_order(_places(page, sheets, models)):
            unnamed += not place.name
            name = f"p{number}{place.name}" if place.name and len(pages) > 1 else place.name or f"field_{unnamed}"
            box: list[Any] = [round(at * page.size[0] / page.reference.shape[1]) for at in place.box]
            if min(box[2] - box[0], box[3] - box[1]) >= 4:
                fields.append(FormField(name=name, box=box, page=number, cells=place.cells))
    return fields


def _places(page: FormPage, sheets: list[Ink], models: PageModels) -> list[Space]:
    survey = survey_of(page.reference, models)
    spaces, size = spaces_on(survey), (page.reference.shape[1], len(page.reference))
    squares, spaces = [each for each in spaces if each.is_square], [each for each in spaces if not each.is_square]
    numbers = _numbers_on(survey, models)
    # Tallies pass for 11 and 111 now and then. A grid of squares that is really for numbers is full of them.
    if 2 * sum(_holds(each, numbers) for each in squares) > sum(not each.empty for each in squares):
        spaces, squares = spaces + squares, []
    differing = _written(page, sheets, sqrt(page.reference.size) / 100) if len(sheets) > 1 else []
    numbers, differing = ([box for box in each if is_apart(box, squares)] for each in (numbers, differing))

    filled = [
        each
        for each in spaces
        if _holds(each, numbers + differing) or (each.cells and not each.empty and _has_digits(each, page, models))
    ]
    rows, used = (Counter(each.column for each in own if each.column) for own in (spaces, filled))
    # On a filled sheet, an empty cell is a field only in a column that is in use.
    kept = filled + [
        each
        for each in spaces
        if each.empty
        and each not in filled
        and not (used and each.column and 2 * used[each.column] < rows[each.column])
    ]
    room = (np.add(box, np.outer((-1, 1), ROOM).ravel() * (box[3] - box[1])) for box in numbers)
    for box in [*differing, *(bounds(corners_of(each), size) for each in room)]:
        if is_apart(box, kept):
            kept.append(Space(box))
    return kept


def _numbers_on(survey: Survey, models: PageModels) -> list[Box]:
    """That are written by hand."""
    entries = survey.entries.only(survey.entries.sure & survey.entries.by_hand & ~survey.entries.wordy)
    corners = survey.view.to_page(corners_of(entries.boxes))
    readings = read_cuts(models.numbers, ((cut(survey.page, each), Query()) for each in corners))
    return [
        bounds(own, survey.page.shape[::-1])
        for own, each in zip(corners, readings, strict=True)
        if each.digits and FOREIGN not in each.text and each.confidence > LEGIBLE
    ]


def _has_digits(space: Space, page: FormPage, models: PageModels) -> bool:
    (reading,) = read_cuts(models.numbers, [(cut(page.reference, corners_of(space.box)), Query())])
    return bool(reading.digits)


def _holds(space: Space, written: list[Box]) -> bool:
    """A box that is far taller than its writing is a frame around fields."""
    heights = [each[3] - each[1] for each in written if overlap(space.box, each) > 0.5]
    return bool(heights) and max(heights) > 0.25 * (space.box[3] - space.box[1])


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


def _in_reading_order(places: list[Space]) -> list[Space]:
    waiting, ordered = sorted(places, key=lambda place: place.box[1]), []
    while waiting:
        count = sum(2 * place.box[1] < waiting[0].box[1] + waiting[0].box[3] for place in waiting)
        ordered += sorted(waiting[:count], key=lambda place: place.box[0])
        waiting = waiting[count:]
    return ordered
