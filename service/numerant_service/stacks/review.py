"""A corrected stack as people and training take it: page by page, doubt by doubt, as a file, or as a data set."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import IO

import msgspec
import numpy as np

from numerant import limits
from numerant.answers import Cell, PageReading
from numerant.errors import Conflict, InvalidDataset, TooLarge
from numerant.inputs.images import data_url
from numerant.pages import Format, PageResult, cell_picture, write_spreadsheet
from numerant_service.stacks.corrections import CorrectedStack
from numerant_service.stacks.originals import listed_pages
from numerant_service.stacks.stored import ReadPage
from numerant_service.stacks.views import Review, StackCell, StackPage
from numerant_training.datasets.store import Pictures, for_storage
from numerant_training.datasets.uploads.labels import text_of
from numerant_training.datasets.uploads.upload import Omissions


def cell_view(stack: CorrectedStack, page: ReadPage, name: str) -> StackCell:
    return _cell_view(stack, page, name, page.reading.cells()[name])


def page_views(stack: CorrectedStack, start: int, limit: int) -> list[StackPage]:
    return [
        StackPage(
            page_number=page.number,
            file=page.file,
            page=page.page,
            status=page.reading.status,
            detail=page.reading.detail,
            size=list(page.size) if page.size else None,
            form_page=page.reading.form_page,
            failed_checks=page.reading.failed_checks or [],
            cells=[_cell_view(stack, page, name, cell) for name, cell in page.reading.cells().items()],
        )
        for page in stack.pages(start, start + limit)
    ]


def review(stack: CorrectedStack, after: str | None, limit: int) -> Review:
    """It goes on from a cell, not from a count, because the list shrinks as it is worked through."""
    doubts = _doubts(stack, after)
    shown = list(islice(doubts, limit))
    rest = sum(1 for _ in islice(doubts, 1 if after else None))
    views, opened = [], None
    for page, name, cell in shown:
        views.append(view := _cell_view(stack, page, name, cell))
        if not cell.picture:  # a check has put it in doubt since it was read
            opened = opened if opened and opened[0] is page else (page, stack.stored.picture(page))
            cell.picture = data_url(cell_picture(opened[1], cell))
        view.picture = cell.picture
    return Review(cells=views, next=views[-1].id if rest else None, total=None if after else len(shown) + rest)


def export(stack: CorrectedStack, file: IO[bytes], kind: Format) -> None:
    def every_page() -> Iterator[PageResult]:
        pages = stack.pages()
        page = next(pages, None)
        for number, (name, within, *_) in enumerate(listed_pages(stack.stored.folder), 1):
            if page and page.number == number:
                yield page
                page = next(pages, None)
            else:
                yield PageResult(name, within, PageReading("invalid", "", "", detail="It has not been read."))

    write_spreadsheet(every_page(), file, kind, stack.stored.definition)


def corrected_pictures(stack: CorrectedStack) -> tuple[Pictures, Omissions]:
    """A page counts as a writer, so that no page is both trained and tested on."""
    pictures, rows, pixels, omissions = [], [], 0, Omissions()
    for page in stack.pages():
        if not (cells := {name: cell for name, cell in page.reading.cells().items() if cell.corrected}):
            continue
        opened = stack.stored.picture(page)
        for name, cell in cells.items():
            where = f"{page.file}, page {page.page}, {name}"
            try:
                rows.append((text_of(cell.text, name), where, str(page.number)))
            except InvalidDataset as error:
                omissions.add(where, str(error))
                continue
            pictures.append(for_storage(cell_picture(opened, cell)))
            pixels += pictures[-1].size
        if len(rows) > limits.DATASET_SAMPLES or pixels > limits.DATASET_PIXELS:
            raise TooLarge("The stack has more corrected cells than a data set may hold.")
    if not rows:
        raise Conflict("No cell of the stack has been corrected or confirmed, so there is nothing to learn from.")
    return Pictures(pictures, *(np.array(column) for column in zip(*rows, strict=True))), omissions


def _doubts(stack: CorrectedStack, after: str | None) -> Iterator[tuple[ReadPage, str, Cell]]:
    """In the order of the numbers in their ids."""
    passed = _numbers_in(after or "p1")
    for page in stack.pages(passed[0]):
        for name, cell in page.reading.cells().items():
            if cell.status == "uncertain" and _numbers_in(stack.id_of(page, name)) > passed:
                yield page, name, cell


def _numbers_in(cell_id: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", cell_id)]


def _cell_view(stack: CorrectedStack, page: ReadPage, name: str, cell: Cell) -> StackCell:
    place = {"id": stack.id_of(page, name), "name": name, "page_number": page.number, "file": page.file}
    picture = cell.picture if cell.status == "words" else None
    return StackCell.model_validate(msgspec.to_builtins(cell) | place | {"page": page.page, "picture": picture})
