"""Resolved sheets to the rows of a spreadsheet."""

from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct

from numerant.answers import Cell, Table
from numerant.pages.definition import Column, Definition
from numerant.pages.layout import CellAddress
from numerant.pages.resolving.kinds import is_kept_as_text
from numerant.pages.resolving.resolver import ResolvedPage, Sheet
from numerant.tasks.base import FOREIGN
from numerant.tasks.number.values import FILLER, alike

WORDS = "[words]"
LOW_CONFIDENCE = "It is hard to read."


class Entry(Struct, array_like=True, omit_defaults=True):
    """One cell of a spreadsheet."""

    value: int | float | str | None = None
    look: Literal["plain", "doubtful", "words"] = "plain"
    picture: str | None = None
    reason: str | None = None  # why it is doubtful


class Row(Struct, array_like=True):
    place: list[str | int | None]  # as `place_titles` names them
    entries: list[Entry]
    check: str  # what still wants a person
    layout: int = 0  # of its table, if no form says what its columns are
    is_heading: bool = False
    titles: list[str | None] | None = None  # of that table's columns, if a person named them


def place_titles(definition: Definition | None) -> list[str]:
    return ["file", "page", *(["table", "row"] if not definition else ["row"] if definition.columns else [])]


def unique_titles(names: Iterable[str], definition: Definition | None) -> list[str]:
    """A name that the spreadsheet uses itself, as it does `file`, gets "(field)" after it."""
    names = list(names)
    taken, titles = {*place_titles(definition), "check"}, []
    for name in names:
        title = name
        while title in taken or (title != name and title in names):
            title += " (field)"
        taken.add(title)
        titles.append(title)
    return titles


def exported(definition: Definition) -> list[Column]:
    return [each for each in definition.members if each.kind != "skip"]


def rows_of(sheets: Iterable[Sheet], definition: Definition | None) -> Iterator[Row]:
    """With fields, a row to a sheet. Otherwise a row to each row of each table."""
    places = len(place_titles(definition))
    for sheet in sheets:
        first = sheet[0]
        place: list[str | int | None] = [first.source.file, first.source.page]
        if first.reading.status in ("unmatched", "invalid"):
            yield Row([*place, None, None][:places], [], f"{first.reading.status}: {first.reading.detail}")
        if definition and definition.fields:
            if first.found.outcome == "located":
                yield _sheet_row(sheet, definition)
            continue
        rows = list(_defined_rows(first, definition) if definition else _table_rows(first))
        strays = [cell for cell in first.reading.strays if cell.status not in ("blank", "words")]
        notes = list(first.reading.notes)
        if definition and (doubtful := [cell.text for cell in strays if not cell.corrected]):
            notes.append(f"outside the table: {' and '.join(doubtful)}")
        if notes and (body := next((each for each in rows if not each.is_heading), None)):
            body.check = _check([], [body.check, *notes]) if body.check else _check([], notes)
        elif notes:
            rows.append(Row([*place, None, None][:places], [], _check([], notes)))
        yield from rows
        for cell in () if definition else strays:
            check = "" if cell.corrected else _check(["c1"], ["it lies outside every table"])
            yield Row([*place, None, None], [_entry(cell)], check)


def _sheet_row(sheet: Sheet, definition: Definition) -> Row:
    cells = {name: cell for page in sheet for name, cell in (page.reading.fields or {}).items()}
    absent = sorted({each.page for each in definition.fields if each.name not in cells})
    notes = [f"page {number} is missing" for number in absent]
    notes += [f"fails {check}" for check in sheet[0].reading.failed_checks or ()]
    notes += dict.fromkeys(note for page in sheet for note in page.reading.notes)
    return _named_row([sheet[0].source.file, sheet[0].source.page], cells, definition, notes)


def _defined_rows(page: ResolvedPage, definition: Definition) -> Iterator[Row]:
    before = 0  # rows in the page's earlier tables, so that no two rows of a page share a number
    for table in page.reading.tables or ():
        if table.columns:
            for number, row in enumerate(table.rows[table.headings :], table.headings + 1):
                cells = {name: cell for name, cell in zip(table.columns, row, strict=True) if name}
                place: list[str | int | None] = [page.source.file, page.source.page, before + number]
                yield _named_row(place, cells, definition, _failures(table, number))
            before += len(table.rows)


def _named_row(place: list[str | int | None], cells: dict[str, Cell], definition: Definition, notes: list[str]) -> Row:
    columns = exported(definition)
    entries = [
        _entry(cells[each.name], each, each.name in definition.checked)
        if each.name in cells
        else Entry(look="doubtful")
        for each in columns
    ]
    flagged = [each.name for each, entry in zip(columns, entries, strict=True) if entry.look == "doubtful"]
    return Row(place, entries, _check(flagged, notes + _broken(cells.values())))


def _broken(cells: Iterable[Cell]) -> list[str]:
    return [cell.detail for cell in cells if cell.corrected and cell.detail]


def _table_rows(page: ResolvedPage) -> Iterator[Row]:
    for number, table in enumerate(page.reading.tables or (), 1):
        for row, cells in enumerate(table.rows, 1):
            flagged = [f"c{column}" for column, cell in enumerate(cells, 1) if cell.status == "uncertain"]
            place: list[str | int | None] = [page.source.file, page.source.page, number, row]
            check = _check(flagged, _failures(table, row) + _broken(cells))
            columns = [page.columns.get(CellAddress(number, row, at + 1)) for at in range(len(cells))]
            entries = [
                Entry() if column and column.kind == "skip" else _entry(cell, column)
                for cell, column in zip(cells, columns, strict=True)
            ]
            yield Row(place, entries, check, table.layout, row <= table.headings, table.columns)


def _failures(table: Table, row: int) -> list[str]:
    return [f"fails {each.check}" for each in table.failed_sums if each.row == row]


def _check(flagged: list[str], reasons: list[str]) -> str:
    return "; ".join(filter(None, [", ".join(flagged), *reasons]))


def _entry(cell: Cell, column: Column | None = None, is_summed: bool = False) -> Entry:
    text = cell.ditto_of or cell.text
    if cell.status == "words" or (cell.status == "ok" and text == FOREIGN):
        return Entry(WORDS, "words", cell.picture) if text == FOREIGN else Entry(text, picture=cell.picture)
    if cell.status == "blank":
        return Entry()
    value: int | float | str | None = cell.value
    if value is None:
        is_number = (not column or column.kind == "number") and not (cell.corrected or cell.ditto_of)
        value = (text.strip(FILLER + " ") if is_number else text) or None
    elif not is_summed and is_kept_as_text(text, column):
        value = _as_listed(text.strip(FILLER + " "), column)
    if cell.status == "uncertain":
        return Entry(value, "doubtful", cell.picture, cell.detail or LOW_CONFIDENCE)
    return Entry(value)


def _as_listed(text: str, column: Column | None) -> str:
    """A choice is given as the form spells it, whichever decimal mark was written."""
    choices = (column and column.choices) or ()
    return text if text in choices else next((each for each in choices if alike(each) == alike(text)), text)
