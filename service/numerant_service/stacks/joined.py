"""A stack as people see it: the like tables of all its pages joined into one, or a row for each sheet of a form."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from numerant.errors import InvalidInput, NotFound
from numerant.pages import Column, Definition
from numerant.pages.layout import CellAddress
from numerant.pages.open_items import open_items
from numerant.pages.pictures import add_pictures
from numerant.pages.proposing import propose_columns
from numerant.pages.resolving.resolver import ResolvedPage, Sheet
from numerant.tasks.base import FOREIGN
from numerant_service.stacks.cells import FORM, add_words, cell_view, column_of
from numerant_service.stacks.own_columns import OwnColumns
from numerant_service.stacks.resolved import ResolvedStack
from numerant_service.stacks.views import JoinedRow, JoinedTable, StackCell

PROPOSING_PAGES = 6  # of a layout, from which its columns' names and rules are taken


def joined_tables(stack: ResolvedStack) -> list[JoinedTable]:
    """The one that most pages have comes first."""
    pages = _pages_by_table(stack)
    if stack.definition:
        return [JoinedTable(key=FORM, definition=stack.definition, proposed=[], headings=[], pages=pages[FORM])]
    return [_of_layout(stack, key, own) for key, own in sorted(pages.items(), key=lambda each: -len(each[1]))]


def joined_rows(stack: ResolvedStack, key: str, start: int, limit: int) -> list[JoinedRow]:
    numbers = islice((each for each in _pages_of(stack, key) if each >= start), limit)
    sheets = stack.sheets_of(numbers)
    if stack.definition and stack.definition.fields:
        return [_sheet_row(stack, sheet, stack.definition) for sheet in sheets]
    return [row for sheet in sheets for row in _table_rows(stack, sheet[0], key)]


def set_columns(stack: ResolvedStack, key: str, definition: Definition) -> None:
    _pages_of(stack, key)
    shape = None if stack.definition else stack.survey.shapes[int(key)]
    if stack.definition and stack.definition.fields:
        if _places(definition) != _places(stack.definition):
            raise InvalidInput("A stack's fields keep their names and boxes. Only their kinds and rules may change.")
    elif not definition.columns or (shape and len(definition.columns) != len(shape.lines)):
        raise InvalidInput(f"Give {len(shape.lines) if shape else 'its'} columns, one for each that the table has.")
    OwnColumns(stack.stored).save(shape, definition)


def _places(definition: Definition) -> list[object]:
    return [(each.name, each.page, each.box) for each in definition.fields]


def _pages_by_table(stack: ResolvedStack) -> dict[str, list[int]]:
    """Of a sheet of several pages, the first."""
    if stack.definition:
        return {FORM: [group.pages[0].source.number for group in stack.survey.groups]}
    pages = defaultdict(list)
    for number, layouts in stack.survey.layouts.items():
        for layout in dict.fromkeys(layouts):
            pages[str(layout)].append(number)
    return pages


def _pages_of(stack: ResolvedStack, key: str) -> list[int]:
    if (pages := _pages_by_table(stack).get(key)) is None:
        raise NotFound(f"The stack has no table {key[:40]!r}.")
    return pages


def _of_layout(stack: ResolvedStack, key: str, numbers: list[int]) -> JoinedTable:
    if key not in stack.described:
        layout, pages = int(key), [sheet[0] for sheet in stack.sheets_of(numbers[:PROPOSING_PAGES])]
        tables = [(page, each) for page in pages for each in page.reading.tables or () if each.layout == layout]
        proposed = propose_columns((each for _, each in tables), layout).columns
        page, table = max(tables, key=lambda each: each[1].headings > 0)
        headings = table.rows[table.headings - 1] if table.headings else []
        add_pictures((each for each in headings if each.text == FOREIGN), lambda: stack.stored.picture(page.found))
        named = Definition(columns=[Column(name=each.name) for each in proposed])
        stack.described[key] = JoinedTable(
            key=key,
            definition=stack.survey.opener.by_layout.get(layout) or named,
            proposed=proposed,
            headings=[each.picture for each in headings],
            pages=numbers,
        )
    return stack.described[key]


def _sheet_row(stack: ResolvedStack, sheet: Sheet, definition: Definition) -> JoinedRow:
    cells: dict[str, StackCell] = {}
    for page in sheet:
        add_words(stack, page)
        cells |= {str(address): cell_view(stack, page, address) for address in page.cells}
    problems = [each.reason for each in open_items([sheet], definition) if each.kind != "doubt"]
    first, ordered = sheet[0].source, [cells.get(each.name) for each in definition.fields]
    return JoinedRow(first.number, first.file, first.page, None, ordered, problems)


def _table_rows(stack: ResolvedStack, page: ResolvedPage, key: str) -> Iterator[JoinedRow]:
    add_words(stack, page)
    rows: dict[tuple[int, int], list[StackCell | None]] = defaultdict(list)
    for address, cell in page.cells.items():
        if isinstance(address, CellAddress) and (place := column_of(stack, page, address)) and place[0] == key:
            rows[address.table, address.row].append(None if cell.span == [0, 0] else cell_view(stack, page, address))
    problems = defaultdict(list)
    for each in open_items([[page]], stack.definition):
        if each.kind != "doubt" and isinstance(each.address, CellAddress):
            problems[each.address.table, each.address.row].append(each.reason)
    for at, cells in rows.items():
        yield JoinedRow(page.source.number, page.source.file, page.source.page, at[1], cells, problems[at])
