"""A corrected stack as people take it: page by page, doubt by doubt, or as a file."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby, islice
from typing import IO

from msgspec.structs import asdict

from numerant.answers import Cell
from numerant.pages import Format, write_spreadsheet
from numerant.pages.layout import Address
from numerant.pages.pictures import add_pictures, worth_showing
from numerant.pages.resolving.resolver import ResolvedPage, Sheet
from numerant.tasks.base import FOREIGN
from numerant_service.stacks.resolved import ResolvedStack
from numerant_service.stacks.views import Review, StackCell, StackPage, StackTable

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


def _doubts(stack: ResolvedStack, after: str | None) -> Iterator[Placed]:
    passed = stack.ids.order_of(*stack.ids.parse(after)) if after else (1,)
    for page in stack.pages(passed[0]):
        for address, cell in page.cells.items():
            if cell.status == "uncertain" and stack.ids.order_of(page.source.number, address) > passed:
                yield page, address, cell


def _add_pictures(stack: ResolvedStack, page: ResolvedPage, cells: list[Cell]) -> None:
    add_pictures(cells, partial(stack.stored.picture, page.found))
