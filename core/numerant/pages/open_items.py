"""All that still wants a person. Only when there is none of it is a spreadsheet finished."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from numerant.pages.definition import Definition
from numerant.pages.layout import Address
from numerant.pages.recognised import Source
from numerant.pages.resolving.resolver import ResolvedPage, Sheet
from numerant.pages.wording import doubt_about, misfit

OpenKind = Literal[
    "unread",  # a page that could not be opened, or has not been read
    "unmatched",  # one that is not the form, or has no table
    "blank",
    "missing",  # a sheet lacks one of the form's pages
    "note",  # on a page as a whole, as that it was scanned twice
    "sum",  # or any other check that fails
    "rule",  # a person's text breaks one
    "doubt",
]


class OpenItem(NamedTuple):
    kind: OpenKind
    source: Source
    address: Address | None  # of the cell to look at, unless it is about the whole page
    reason: str  # in plain words


def open_items(sheets: Iterable[Sheet], definition: Definition | None) -> Iterator[OpenItem]:
    """In the stack's order. A sheet has some if, and only if, a `check` of its rows is not empty."""
    for sheet in sheets:
        first = sheet[0].found
        if first.outcome != "located":
            kind: OpenKind = "unread" if first.outcome == "invalid" else first.outcome
            yield OpenItem(kind, first.source, None, first.detail or "")
            continue
        wanted = {each.page for each in definition.fields} if definition else set()
        for number in sorted(wanted - {page.found.form_page for page in sheet}):
            yield OpenItem("missing", first.source, None, f"Page {number} of this sheet is missing.")
        for page in sheet:
            yield from _on(page)


def _on(page: ResolvedPage) -> Iterator[OpenItem]:
    for note in page.reading.notes:
        yield OpenItem("note", page.source, None, f"{note[:1].upper()}{note[1:].removesuffix('.')}.")
    for check, address in page.failed:
        yield OpenItem("sum", page.source, address, f"{check} does not hold.")
    for address, cell in page.cells.items():
        column = page.columns.get(address)
        if cell.status == "uncertain":
            yield OpenItem("doubt", page.source, address, doubt_about(cell, column))
        elif cell.corrected and cell.detail:
            yield OpenItem("rule", page.source, address, misfit(cell.text, column) or cell.detail)
