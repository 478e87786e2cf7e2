"""Page readings to the rows of a spreadsheet."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from msgspec import Struct

from numerant.answers import Cell
from numerant.pages.checks import apply_checks
from numerant.pages.definition import Definition, FormField
from numerant.pages.reading import PageResult

WORDS = "[words]"
OWN_COLUMNS = ("file", "page", "check")


class Entry(Struct, array_like=True, omit_defaults=True):
    """One cell of a spreadsheet."""

    value: int | float | str | None = None
    look: Literal["plain", "doubtful", "words"] = "plain"
    picture: str | None = None


class Row(Struct, array_like=True):
    place: list[str | int | None]  # the file and the page; for tables, also the table and the row
    entries: list[Entry]
    check: str  # what still wants a person


class Sheet(NamedTuple):
    """One filled-in copy of a form."""

    pages: list[PageResult]  # in order; or the one page that was unmatched or invalid
    cells: dict[str, Cell]  # after the checks, also those that span pages
    failed_checks: list[str]


def sheets_of(results: Iterable[PageResult], definition: Definition) -> Iterator[Sheet]:
    """Gather pages, given in the order of their files, into sheets. A sheet runs on while its page numbers rise."""

    def sheet(pages: list[PageResult]) -> Sheet:
        cells = {name: cell for page in pages for name, cell in (page.reading.fields or {}).items()}
        return Sheet(pages, *apply_checks(definition.parsed_checks, cells))

    pages: list[PageResult] = []
    for result in results:
        if pages and not _continues(pages[-1], result):
            yield sheet(pages)
            pages = []
        pages.append(result)
    if pages:
        yield sheet(pages)


def _continues(before: PageResult, after: PageResult) -> bool:
    first, second = before.reading.form_page, after.reading.form_page
    # Photos are a file to a page. A document's sheets end with it.
    return bool(first and second and first < second and (before.file == after.file or before.page == after.page == 1))


def form_titles(definition: Definition) -> list[str]:
    return [f"{field.name} (field)" if field.name in OWN_COLUMNS else field.name for field in definition.fields]


def form_rows(results: Iterable[PageResult], definition: Definition) -> Iterator[Row]:
    summed = {name for check in definition.parsed_checks for name in check.names}
    for pages, cells, failed in sheets_of(results, definition):
        first = pages[0]
        if first.reading.status in ("unmatched", "invalid"):
            yield _failure(first, [first.file, first.page])
            continue
        entries = [
            _entry(cells[each.name], each, each.name in summed) if each.name in cells else Entry(look="doubtful")
            for each in definition.fields
        ]
        wanting = [
            each.name for each, entry in zip(definition.fields, entries, strict=True) if entry.look == "doubtful"
        ]
        absent = sorted({each.page for each in definition.fields if each.name not in cells})
        notes = [", ".join(wanting), *(f"page {number} is missing" for number in absent)]
        notes += [f"fails {check}" for check in failed]
        yield Row([first.file, first.page], entries, "; ".join(filter(None, notes)))


def table_rows(results: Iterable[PageResult]) -> Iterator[Row]:
    for result in results:
        if not result.reading.tables:
            yield _failure(result, [result.file, result.page, None, None])
        for number, table in enumerate(result.reading.tables or (), 1):
            for row, cells in enumerate(table.rows, 1):
                wanting = (f"c{column}" for column, cell in enumerate(cells, 1) if cell.status == "uncertain")
                yield Row([result.file, result.page, number, row], [_entry(cell) for cell in cells], ", ".join(wanting))


def _failure(result: PageResult, place: list[str | int | None]) -> Row:
    return Row(place, [], f"{result.reading.status}: {result.reading.detail}")


def _entry(cell: Cell, field: FormField | None = None, summed: bool = False) -> Entry:
    if cell.status == "words":
        return Entry(WORDS, "words", cell.picture)
    text = cell.text.strip("x ")
    is_quantity = summed or (field is not None and field.is_quantity)
    is_code = not is_quantity and ((field is not None and field.is_code) or re.match(r"0\d", text))
    value = (text or None) if is_code or cell.value is None else cell.value
    return Entry(value, "doubtful" if cell.status == "uncertain" else "plain")
