"""A cell as people are shown it, and what to ask them before their text for it is taken."""

import re
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import groupby

from msgspec.structs import asdict

from numerant.answers import Cell
from numerant.pages import Column
from numerant.pages.layout import Address, CellAddress, FieldAddress
from numerant.pages.pictures import add_pictures
from numerant.pages.resolving.drafts import NOTHING_MARKS
from numerant.pages.resolving.resolver import ResolvedPage
from numerant.pages.wording import doubt_about, misfit, no_number
from numerant.tasks.base import FOREIGN
from numerant.tasks.number import values
from numerant_service.stacks.resolved import Placed, ResolvedStack
from numerant_service.stacks.views import StackCell

FORM = "form"  # the key of the one joined table of a stack that has a form
OFFERED = 3  # other readings of a cell
_PARTED = re.compile(r"\d+([-/:. ]\d+)+")  # a date, a time, a fraction or two numbers


def cell_view(stack: ResolvedStack, page: ResolvedPage, address: Address) -> StackCell:
    cell, column, source = page.cells[address], page.columns.get(address), page.source
    place, is_numeric = column_of(stack, page, address), _is_numeric(cell, column)
    assert page.found.size
    return StackCell(
        **asdict(cell),
        id=stack.ids.id_of(source.number, address),
        name=str(address),
        page_number=source.number,
        file=source.file,
        page=source.page,
        page_size=page.found.size,
        table=place and place[0],
        label=_label(page, address),
        shown=_shown(cell) if is_numeric else cell.ditto_of or cell.text,
        others=_others(cell) if is_numeric else [each.text for each in cell.alternatives[:OFFERED]],
        note=_note(cell, column, is_numeric),
        is_numeric=is_numeric,
    )


def pictured_views(stack: ResolvedStack, cells: Iterable[Placed]) -> list[StackCell]:
    """Each page is opened once for the cells of it that follow one another."""
    views = []
    for _, group in groupby(cells, key=lambda placed: placed[0].source.number):
        own = list(group)
        add_pictures([cell for _, _, cell in own], partial(stack.stored.picture, own[0][0].found))
        views += [cell_view(stack, page, address) for page, address, _ in own]
    return views


def add_words(stack: ResolvedStack, page: ResolvedPage) -> None:
    """Words that cannot be read are shown as their picture."""
    unread = (cell for cell in page.cells.values() if cell.status == "words" and cell.text == FOREIGN)
    add_pictures(() if page.found.is_typed_in else unread, partial(stack.stored.picture, page.found))


def column_of(stack: ResolvedStack, page: ResolvedPage, address: Address) -> tuple[str, str | int] | None:
    """Its joined table's key, and its column's name in the form or else its place, from 0. A heading has none."""
    if isinstance(address, FieldAddress):
        return FORM, address.name
    if isinstance(address, CellAddress) and page.reading.tables:
        table = page.reading.tables[address.table - 1]
        if address.row > table.headings and not stack.definition:
            return str(table.layout), address.column - 1
        if column := page.columns.get(address):
            return FORM, column.name
    return None


def queries(stack: ResolvedStack, texts: Mapping[str, str | None]) -> dict[str, str]:
    """By cell id, why a text may be a slip of the fingers."""
    typed = {cell_id: " ".join(text.split()) for cell_id, text in texts.items() if text}
    asked = (
        (cell_id, _query(text, cell, page.columns.get(address)))
        for (cell_id, text), (page, address, cell) in zip(typed.items(), stack.find_all(typed), strict=True)
    )
    return {cell_id: reason for cell_id, reason in asked if reason}


def _query(text: str, cell: Cell, column: Column | None) -> str | None:
    is_confirmed = text == cell.text  # by someone who was shown any rule that it breaks
    if not is_confirmed and (reason := misfit(text, column)):
        return reason
    is_mark = text in (FOREIGN, values.DITTO) or not text.strip(NOTHING_MARKS + values.FILLER)
    if is_mark or values.meanings(text) or not _is_numeric(cell, column):
        return None
    is_coded = column and (column.is_code or column.pattern or column.choices) and not misfit(text, column)
    return None if is_coded or (is_confirmed and _PARTED.fullmatch(text)) else no_number(text)


def _is_numeric(cell: Cell, column: Column | None) -> bool:
    return (column.holds_numbers or column.kind == "tick") if column else cell.status != "words"


def _shown(cell: Cell) -> str:
    text = cell.ditto_of or cell.text
    if cell.value is None and not values.is_empty(text):
        return text
    return text.strip(values.FILLER + " ") or ("" if cell.value is None else str(cell.value))


def _others(cell: Cell) -> list[str]:
    texts = dict.fromkeys(each.text.strip(values.FILLER + " ") for each in cell.alternatives)
    return [text for text in texts if text not in ("", _shown(cell)) and FOREIGN not in text][:OFFERED]


def _label(page: ResolvedPage, address: Address) -> str:
    if isinstance(address, CellAddress):
        table = f"Table {address.table}, row" if len(page.found.grids) > 1 else "Row"
        return f"{table} {address.row}, column {address.column}"
    return address.name if isinstance(address, FieldAddress) else "Outside the tables"


def _note(cell: Cell, column: Column | None, is_numeric: bool) -> str:
    if cell.status == "uncertain":
        note = doubt_about(cell, column)
    elif cell.corrected:
        note = (cell.detail and misfit(cell.text, column)) or "Checked by a person."
    elif cell.confirmed:
        note = "A sum bears it out."
    elif cell.status == "words":
        note = "This column is skipped." if column and column.kind == "skip" else "It holds words."
    else:
        note = "Read with confidence." if cell.status == "ok" else "It holds no number."
    if cell.ditto_of:
        return f"{note} A ditto mark repeats the value above."
    if is_numeric and not cell.ditto_of and _shown(cell) != cell.text:
        return f"{note} Boxes that are crossed out hold no digit."
    return note
