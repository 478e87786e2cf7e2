"""A corrected stack as people and training take it: page by page, doubt by doubt, as a file, or as a data set."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby, islice
from typing import IO

import numpy as np
from msgspec.structs import asdict

from numerant import limits
from numerant.answers import Cell
from numerant.errors import Conflict, InvalidDataset, TooLarge
from numerant.pages import Format, write_spreadsheet
from numerant.pages.layout import Address
from numerant.pages.pictures import add_pictures, cell_picture, worth_showing
from numerant.pages.resolving.resolver import ResolvedPage, Sheet
from numerant.tasks.base import FOREIGN
from numerant_service.stacks.resolved import ResolvedStack
from numerant_service.stacks.views import Review, StackCell, StackPage, StackTable
from numerant_training.datasets.store import Pictures, for_storage
from numerant_training.datasets.uploads.labels import text_of
from numerant_training.datasets.uploads.upload import Omissions

Placed = tuple[ResolvedPage, Address, Cell]


def cell_view(stack: ResolvedStack, page: ResolvedPage, address: Address, cell: Cell) -> StackCell:
    file, within, number = page.source.file, page.source.page, page.source.number
    cell_id = stack.ids.id_of(number, address)
    return StackCell(**asdict(cell), id=cell_id, name=str(address), page_number=number, file=file, page=within)


def pictured_views(stack: ResolvedStack, cells: Iterable[Placed]) -> list[StackCell]:
    """Each page is opened once for the cells of it that follow one another."""
    views = []
    for _, group in groupby(cells, key=lambda placed: placed[0].source.number):
        own = list(group)
        _add_pictures(stack, own[0][0], [cell for _, _, cell in own])
        views += [cell_view(stack, *placed) for placed in own]
    return views


def page_view(stack: ResolvedStack, page: ResolvedPage) -> StackPage:
    reading, tables = page.reading, page.reading.tables or []
    _add_pictures(
        stack, page, [cell for cell in page.cells.values() if cell.status == "words" and cell.text == FOREIGN]
    )
    return StackPage(
        page_number=page.source.number,
        file=page.source.file,
        page=page.source.page,
        status=reading.status,
        detail=reading.detail,
        size=page.found.size,
        form_page=reading.form_page,
        failed_checks=reading.failed_checks
        or [*dict.fromkeys(each.check for own in tables for each in own.failed_sums)],
        notes=reading.notes,
        tables=[
            StackTable(grid, table.headings, table.layout, table.columns)
            for grid, table in zip(page.found.grids, tables, strict=True)
        ],
        cells=[cell_view(stack, page, address, cell) for address, cell in page.cells.items()],
    )


def review(stack: ResolvedStack, after: str | None, limit: int) -> Review:
    """It goes on from a cell, not from a count, because the list shrinks as it is worked through."""
    doubts = _doubts(stack, after)
    views = pictured_views(stack, islice(doubts, limit))
    rest = sum(1 for _ in islice(doubts, 1 if after else None))
    return Review(views, next=views[-1].id if rest else None, total=None if after else len(views) + rest)


def export(stack: ResolvedStack, file: IO[bytes], kind: Format) -> None:
    def with_pictures(sheet: Sheet) -> Sheet:
        for page in sheet:
            _add_pictures(stack, page, worth_showing(page.cells.values()))
        return sheet

    sheets = stack.sheets()
    write_spreadsheet(map(with_pictures, sheets) if kind == "xlsx" else sheets, file, kind, stack.definition)


def corrected_pictures(stack: ResolvedStack) -> tuple[Pictures, Omissions]:
    """A page counts as a writer, so that no page is both trained and tested on."""
    pictures, rows, pixels, omissions = [], [], 0, Omissions()
    for page in stack.corrected_pages():
        opened, source = stack.stored.picture(page.found), page.source
        for address, cell in page.cells.items():
            if not cell.corrected:
                continue
            where = f"{source.file}, page {source.page}, {address}"
            try:
                rows.append((text_of(cell.text, str(address)), where, str(source.number)))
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


def _doubts(stack: ResolvedStack, after: str | None) -> Iterator[Placed]:
    passed = stack.ids.order_of(*stack.ids.parse(after)) if after else (1,)
    for page in stack.pages(passed[0]):
        for address, cell in page.cells.items():
            if cell.status == "uncertain" and stack.ids.order_of(page.source.number, address) > passed:
                yield page, address, cell


def _add_pictures(stack: ResolvedStack, page: ResolvedPage, cells: list[Cell]) -> None:
    add_pictures(cells, partial(stack.stored.picture, page.found))
