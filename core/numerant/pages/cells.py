"""Cut a cell out of a page, have it read, and check the reading against its ink."""

from collections.abc import Iterable, Iterator
from itertools import islice
from math import dist, sqrt
from typing import NamedTuple

import cv2
import numpy as np
from msgspec.structs import replace

from numerant import limits
from numerant.answers import Cell, CellStatus, DigitInNumber, Reading
from numerant.arrays import Array, Picture
from numerant.errors import InvalidInput
from numerant.inputs.documents import Page
from numerant.pages.geometry import Corners, bounds, corners_of, moved, scaling
from numerant.pages.marks import Writing
from numerant.registry.model import ANSWERED_TOGETHER, Model
from numerant.tasks import Query
from numerant.tasks.base import FOREIGN
from numerant.tasks.number import values
from numerant.tasks.number.rules import NO_RULES, Rules

MARGIN = 0.1  # of a cell's shorter side, since writing strays over its rules
LEAST_HEIGHT = 44
MOST_PIXELS = 150_000


class Cut(NamedTuple):
    picture: Picture
    to_page: Array
    margin: int


def cut(picture: Picture, corners: Corners, size: tuple[int, int] | None = None) -> Cut:
    """A cell set upright, with a margin. `size` is its width and height without that; by default, as on the page."""
    a, b, c, d = corners.tolist()
    width, height = max(1, (dist(a, b) + dist(d, c)) / 2), max(1, (dist(a, d) + dist(b, c)) / 2)
    if size is None:
        zoom = min(max(1, LEAST_HEIGHT / height), sqrt(MOST_PIXELS / (width * height)), 4000 / max(width, height))
        size = max(4, round(width * zoom)), max(4, round(height * zoom))
    margin = round(MARGIN * min(size))
    inner = corners_of((0, 0, *size)) + margin - 0.5
    to_page = cv2.getPerspectiveTransform(inner.astype(np.float32), corners.astype(np.float32))
    # Sampling alone would skip thin strokes, so a large cell is drawn larger and then averaged.
    fine = min(4, max(1, round(height / size[1])))
    whole = size[0] + 2 * margin, size[1] + 2 * margin
    flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_CUBIC if size[1] > 1.5 * height else cv2.INTER_LINEAR)
    matrix, larger = to_page @ scaling(1 / fine, 1 / fine), (fine * whole[0], fine * whole[1])
    drawn = cv2.warpPerspective(picture, matrix, larger, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return Cut(drawn if fine == 1 else cv2.resize(drawn, whole, interpolation=cv2.INTER_AREA), to_page, margin)


def read_cuts(model: Model, asked: Iterable[tuple[Cut, Query]]) -> Iterator[Reading]:
    """In shared inference calls. The digits' boxes come back in the pixels of the picture that was cut."""
    asked = iter(asked)
    while chunk := list(islice(asked, ANSWERED_TOGETHER)):
        readings = model.answer([(model.task.prepare(each.picture), query) for each, query in chunk])
        for (each, _), reading in zip(chunk, readings, strict=True):
            if reading.digits:
                corners = moved(corners_of(np.array([digit.box for digit in reading.digits])), each.to_page)
                for digit, box in zip(
                    reading.digits, np.hstack([corners.min(1), corners.max(1)]).tolist(), strict=True
                ):
                    digit.box = box
            yield reading


def as_cell(page: Page, model: Model, corners: Corners, reading: Reading | None, writing: Writing) -> Cell:
    """`reading` is None for a cell so bare that it was not read."""
    (width, height), zoom = page.size, page.size[0] / page.picture.shape[1]
    corners = (corners + 0.5) * zoom
    place = list(bounds(corners, page.size)), corners.round(1).tolist()
    if reading is None:
        return Cell("", None, 0.0, "blank", [], [], model.name, model.version, *place)
    ends = (width, height, width, height)
    digits = [
        DigitInNumber(
            each.digit,
            each.confidence,
            [min(max(round(at * zoom), 0), end) for at, end in zip(each.box, ends, strict=True)],
        )
        for each in reading.digits
    ]
    status: CellStatus = "uncertain" if reading.status == "invalid" else reading.status
    text, value, confidence, others = reading.text, reading.value, reading.confidence, reading.alternatives
    cell = Cell(text, value, confidence, status, digits, others, model.name, model.version, *place, reading.detail)
    if status == "blank" and writing.plain:
        return doubted(cell, "It holds ink, but no number was found.")
    if status == "ok" and writing.lines > 1:
        return doubted(cell, "It holds more than one line of writing.")
    return cell


def doubted(cell: Cell, reason: str) -> Cell:
    return replace(cell, status="uncertain", detail=reason)


def as_words(cell: Cell) -> Cell:
    return replace(cell, text=FOREIGN, value=None, status="words", digits=[], alternatives=[], detail=None)


def cell_picture(page: Page, cell: Cell) -> Picture:
    """A cell of this page, upright and as the reader was given it: for a person to see, or a model to learn from."""
    return cut(page.picture, np.array(cell.corners) * page.picture.shape[1] / page.size[0] - 0.5).picture


def correct(cell: Cell, text: str, rules: Rules = NO_RULES) -> Cell:
    """The cell with a person's reading in place of the model's. An empty text makes it blank, and `?` words."""
    text = text.strip()
    if len(text) > 2 * limits.NUMBER_DIGITS or text.strip("0123456789.,-/: x?"):
        raise InvalidInput(
            f"Got {text[:100]!r}; a cell's text is made of 0-9 . , - / : and spaces, or is '?' for words."
        )
    value = None if (meant := rules.value_of(text)) is None else values.as_json(meant)
    status: CellStatus = "words" if text == FOREIGN else "ok" if text.strip(values.FILLER + " ") else "blank"
    known = replace(cell, text=text, value=value, confidence=1.0, status=status, corrected=True)
    return replace(known, digits=[], alternatives=[], detail=None, failed_check=None)
