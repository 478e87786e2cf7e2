"""Stacks of format 1, which kept each cell's final reading and no candidates. They are converted as they are read."""

from collections.abc import Iterator

import msgspec
from msgspec import Struct

from numerant.answers import Cell, PageReading, Table
from numerant.arrays import Size
from numerant.pages import Definition
from numerant.pages.layout import Address, CellAddress, FieldAddress
from numerant.pages.recognised import Point, Recognised, RecognisedPage, Source
from numerant.pages.resolving.corrections import Correction
from numerant.tasks.base import ModelVersion
from numerant.tasks.number.values import is_empty
from numerant_service.stacks.folder import Folder


class _Page(Struct):
    reading: PageReading
    number: int
    size: Size | None


def pages_in(part: bytes, sources: list[Source]) -> list[RecognisedPage]:
    return [_converted(page, sources[page.number - 1]) for page in msgspec.json.decode(part, type=list[_Page])]


def corrections_in(folder: Folder, definition: Definition | None) -> Iterator[Correction]:
    """Each is a file, named for its page and then for a field's place in the definition, or a cell's middle."""
    for file in folder.names("corrections"):
        _, page, place = file.split("/")
        text = folder.read(file).decode()
        if place.startswith("f") and definition:
            name = definition.fields[int(place[1:]) - 1].name
            yield Correction(int(page), name, text, FieldAddress(name))
        else:
            x, y = map(int, place.split("-"))
            yield Correction(int(page), (x, y), text)


def _converted(page: _Page, source: Source) -> RecognisedPage:
    reading = page.reading
    origin, tables = ModelVersion(reading.model, reading.version, threshold=0), reading.tables or []
    if reading.status in ("unmatched", "invalid"):
        return RecognisedPage(source, origin, reading.status, reading.detail, page.size)
    regions = [_settled(FieldAddress(name), cell) for name, cell in (reading.fields or {}).items()]
    regions += [
        _settled(CellAddress(table, row, column), cell)
        for table, each in enumerate(tables, 1)
        for row, cells in enumerate(each.rows, 1)
        for column, cell in enumerate(cells, 1)
    ]
    return RecognisedPage(source, origin, "located", None, page.size, regions, [*map(_grid, tables)], reading.form_page)


def _settled(address: Address, cell: Cell) -> Recognised:
    if cell.failed_check:  # checks are made again
        cell.status, cell.detail, cell.failed_check = "blank" if is_empty(cell.text) else "ok", None, None
    cell.picture = None
    return Recognised(address, cell.corners, span=(cell.span[0], cell.span[1]) if cell.span else None, settled=cell)


def _grid(table: Table) -> list[list[Point]]:
    def line(cells: list[Cell], left: int, right: int) -> list[Point]:
        return [(x, y) for x, y in [*(cell.corners[left] for cell in cells), cells[-1].corners[right]]]

    return [*(line(row, 0, 1) for row in table.rows), line(table.rows[-1], 3, 2)]
