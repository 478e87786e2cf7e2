"""Propose a form's fields: where numbers are written on its sheets, or else where a blank one has room for them."""

from collections import Counter
from math import sqrt
from typing import Any

import cv2
import numpy as np

from numerant.arrays import Array, Ink, Picture
from numerant.pages.cutting import cut, read_cuts
from numerant.pages.definition import FormField
from numerant.pages.geometry import Box, bounds, components, corners_of, kernel
from numerant.pages.locating.forms.form import FormPage
from numerant.pages.locating.forms.spaces import Space, is_apart, overlap, spaces_on
from numerant.pages.locating.tables.entries import Entries, neighbours
from numerant.pages.locating.tables.survey import survey_of
from numerant.pages.models import PageModels
from numerant.registry.model import Model
from numerant.tasks import Query
from numerant.tasks.base import FOREIGN

SPACED = 1.7  # in their own heights: the widest gap between the digits of a number
VOTING_SHEETS = 5
ROOM = (0.5, 0.3)  # around a number that is in no box, in its own heights: beside it, and above and below it
LEGIBLE = 0.4  # the confidence from which writing is taken for a number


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
    survey, model = survey_of(page.reference, models), models.numbers
    spaces, size = spaces_on(survey), (page.reference.shape[1], len(page.reference))
    entries = survey.entries.only(survey.entries.by_hand)
    apart, together = (
        [bounds(each, size) for each in survey.view.to_page(corners_of(own))]
        for own in (entries.only(entries.sure & ~entries.wordy).boxes, _joined(entries))
    )

    # A table's column is in use if most of it holds numbers. Its other cells are then fields too.
    numbers = _legible(apart, page.reference, model)
    rows, used = (
        Counter(each.column for each in spaces),
        Counter(each.column for each in spaces if _holds(each, numbers)),
    )
    in_use = [each for each in spaces if each.column and 2 * used[each.column] >= rows[each.column] > 2]
    kept = [each for each in in_use if each.empty or _holds(each, numbers)]
    boxed = _legible([each.box for each in spaces if each.cells and not each.empty], page.reference, model, 0)
    kept += [each for each in spaces if each.cells and (each.empty or each.box in boxed)]

    numbers = _legible([box for box in together if is_apart(box, kept)], page.reference, model)
    if len(sheets) > 1:
        differing = _written(page, sheets, sqrt(page.reference.size) / 100)
        votes = Counter(box for ink in sheets[:VOTING_SHEETS] for box in _legible(differing, ~ink, model))
        numbers += [box for box, count in votes.items() if count > 1]
    for box in numbers:
        room = np.add(box, np.outer((-1, 1), ROOM).ravel() * (box[3] - box[1]))
        if is_apart(box, kept):
            own = (each for each in spaces if _holds(each, [box], 0.85))
            kept.append(next(own, Space(bounds(corners_of(room), size))))
    # On a filled sheet, a table that nobody wrote numbers in is not for them.
    is_filled = any(not each.empty for each in kept) or len(numbers) > 2
    empty = (each for each in spaces if each.empty and not (each.is_square or (is_filled and each.column)))
    return kept + [each for each in empty if is_apart(each.box, kept)]


def _joined(entries: Entries) -> Array:
    """Their boxes. Digits that stand in boxes, or wide apart, are one number."""
    boxes, height = entries.boxes, entries.height
    is_short = entries.right - entries.left < 1.8 * height
    pairs = neighbours(entries, SPACED * float(height.max(initial=0)))
    for before, after in sorted(pairs.tolist(), key=lambda pair: entries.left[pair[0]]):
        low, high = sorted(height[[before, after]])
        if (
            is_short[[before, after]].all()
            and entries.left[after] - entries.right[before] < SPACED * high
            and 1.5 * low > high
        ):
            boxes[after] = (*np.fmin(*boxes[[before, after], :2]), *np.fmax(*boxes[[before, after], 2:]))
            boxes[before] = np.nan
    return np.asarray(boxes[~np.isnan(boxes[:, 0])])


def _legible(boxes: list[Box], picture: Picture, model: Model, least: float = LEGIBLE) -> list[Box]:
    """Those that hold a number. A tally passes for 11 or 111, and a blot for one digit."""
    readings = read_cuts(model, ((cut(picture, corners_of(box)), Query()) for box in boxes))
    return [
        box
        for box, each in zip(boxes, readings, strict=True)
        if each.digits and FOREIGN not in each.text and each.text.strip("1/ ")
        if each.confidence > (least if len(each.text) > 1 else sqrt(sqrt(least)))
    ]


def _holds(space: Space, written: list[Box], share: float = 0.5) -> bool:
    """A box that is far taller than its writing is a frame around fields."""
    heights = [each[3] - each[1] for each in written if overlap(space.box, each) > share]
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
