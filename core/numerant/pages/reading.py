"""One page to its reading."""

from typing import Any

import cv2
import numpy as np
from msgspec import Struct

from numerant.answers import Cell, PageReading, Table
from numerant.errors import InvalidInput, TooLarge
from numerant.inputs.documents import Page, PageEntry
from numerant.inputs.images import data_url
from numerant.pages.cells import as_cell, as_words, doubted
from numerant.pages.checks import apply_checks
from numerant.pages.cutting import cell_picture, cut, read_cuts
from numerant.pages.geometry import bounds
from numerant.pages.layout import CellAddress
from numerant.pages.locating.forms.form import Form
from numerant.pages.locating.tables.finding import find_tables
from numerant.pages.models import PageModels
from numerant.tasks import Query
from numerant.tasks.base import FOREIGN
from numerant.tasks.number.rules import NO_RULES

PICTURE_SIZE = (480, 64)  # the most that is kept of a cell


class PageResult(Struct):
    file: str
    page: int  # within the file, from 1
    reading: PageReading


def read_page(
    page: Page, models: PageModels, form: Form | None = None, *, threshold: float | None = None, pictures: bool = False
) -> PageReading:
    """A form's fields or, with no form, every ruled table. `pictures` adds one to each uncertain cell and to words."""
    reading = _read(page, models, form, threshold)
    for cell in reading.cells().values():
        if cell.status == "uncertain":
            reading.status = "uncertain"
        if pictures and cell.status in ("uncertain", "words"):
            picture = cell_picture(page, cell)
            zoom = min(1, PICTURE_SIZE[0] / picture.shape[1], PICTURE_SIZE[1] / len(picture))
            size = [max(1, round(side * zoom)) for side in picture.shape[::-1]]
            picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
            cell.picture = data_url(cv2.convertScaleAbs(picture, alpha=255 / max(int(picture.max()), 1)))
    return reading


def read_entry(
    entry: PageEntry,
    models: PageModels,
    form: Form | None = None,
    *,
    threshold: float | None = None,
    pictures: bool = False,
) -> PageResult:
    """As `read_page`, but a page that is damaged or past a limit gets the status `invalid`, and the reason."""
    try:
        reading = read_page(entry.load(), models, form, threshold=threshold, pictures=pictures)
    except (InvalidInput, TooLarge) as error:
        reading = PageReading("invalid", models.numbers.name, models.numbers.version, detail=str(error))
    return PageResult(entry.file, entry.number, reading)


def _read(page: Page, models: PageModels, form: Form | None, threshold: float | None) -> PageReading:
    layout, model = form.locate(page, models) if form else find_tables(page, models), models.numbers
    if layout.unmatched:
        return PageReading(
            "unmatched", model.name, model.version, {} if form else None, None if form else [], detail=layout.unmatched
        )
    fields = form.definition.by_name if form else {}
    inked = [each for each in layout.regions if not each.writing.bare]
    asked = (
        (each.cut or cut(page.picture, each.corners), Query(threshold, rules=fields.get(str(each.address), NO_RULES)))
        for each in inked
    )
    readings, cells = read_cuts(model, asked), {}
    for each in layout.regions:
        cell = as_cell(page, model, each.corners, None if each.writing.bare else next(readings), each.writing)
        cell.span = list(each.span) if each.span else None
        if form and fields[str(each.address)].words and cell.status != "blank":
            cell = as_words(cell)
        elif each.doubt:
            cell = doubted(cell, each.doubt)
        cells[each.address] = cell
    if form:
        named, failed = apply_checks(form.definition.parsed_checks, {str(at): cell for at, cell in cells.items()})
        return PageReading(
            "ok", model.name, model.version, named, form_page=layout.form_page, failed_checks=failed or None
        )
    tables = []
    for number, grid in enumerate(layout.grids, 1):
        rows, columns = len(grid) - 1, grid.shape[1] - 1
        own = [
            each for each in layout.regions if isinstance(each.address, CellAddress) and each.address.table == number
        ]
        judged = _with_words((rows, columns), own, [cells[each.address] for each in own])
        box = bounds(np.array([cell.corners for cell in judged]), page.size)
        tables.append(Table(list(box), [judged[at : at + columns] for at in range(0, len(judged), columns)]))
    return PageReading("ok", model.name, model.version, tables=tables)


def _with_words(shape: tuple[int, int], regions: list[Any], cells: list[Cell]) -> list[Cell]:
    """A cell is judged with its row and column.

    Among names, a doubtful number is a misread name. Among numbers, what cannot be read wants a person.
    """
    wordy, inked = np.zeros(shape), np.zeros(shape)
    for place, cell in zip(regions, cells, strict=True):
        inked[(place.address.row - 1), (place.address.column - 1)] = cell.status != "blank" and place.writing.plain
        wordy[(place.address.row - 1), (place.address.column - 1)] = inked[
            (place.address.row - 1), (place.address.column - 1)
        ] * _wordiness(cell)
    word_columns = (wordy.sum(axis=0) > 0.5 * inked.sum(axis=0)) & (inked.sum(axis=0) > 1)
    # The heading of an empty column is all that the column holds, and says nothing about the cells below it.
    word_columns &= inked[2:].sum(axis=0) > 0
    others = ~word_columns
    word_rows = wordy[:, others].sum(axis=1) > np.maximum(0.5 * inked[:, others].sum(axis=1), 1)
    judged = []
    for place, cell in zip(regions, cells, strict=True):
        among_words = word_columns[(place.address.column - 1)] or word_rows[(place.address.row - 1)]
        is_label = (
            (place.address.row - 1) == 0
            or (place.address.column - 1) == 0
            or (place.span or (1, 1))[1] > 1
            or place.writing.lines > 1
        )
        has_numbers = (inked - wordy)[:, (place.address.column - 1)].sum() > 1
        if cell.status == "uncertain" and place.writing.plain:
            if (among_words and (_wordiness(cell) > 0.1 or cell.confidence < 0.7)) or (
                _wordiness(cell) > 0.5 and (is_label or not has_numbers)
            ):
                cell = as_words(cell)
        elif (
            cell.status == "ok"
            and word_columns[(place.address.column - 1)]
            and (place.address.row - 1)
            and cell.confidence < 0.99
        ):
            cell = doubted(cell, "The rest of its column is words.")
        judged.append(cell)
    return judged


def _wordiness(cell: Cell) -> float:
    """The share of the likely readings that are no number."""
    readings = [(cell.text, cell.confidence + 1e-6), *((each.text, each.confidence) for each in cell.alternatives)]
    foreign = sum(odds for text, odds in readings if FOREIGN in text)
    return foreign / sum(odds for _, odds in readings)
