"""Resolve a sheet, given the survey of its stack and people's corrections."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from numerant.answers import Cell, FailedSum, PageReading, Table
from numerant.pages.checks import Check
from numerant.pages.definition import Column
from numerant.pages.geometry import bounds
from numerant.pages.layout import Address, CellAddress, FieldAddress, StrayAddress
from numerant.pages.recognised import RecognisedPage, Source
from numerant.pages.resolving.corrections import Corrections, Place
from numerant.pages.resolving.drafts import Draft
from numerant.pages.resolving.grouping import Group
from numerant.pages.resolving.kinds import pool_by_value
from numerant.pages.resolving.opening import OpenPage, OpenTable
from numerant.pages.resolving.sums import Failure, Sum, apply_sums
from numerant.pages.resolving.survey import Survey
from numerant.pages.resolving.totals import find_totals
from numerant.tasks.number.columns import MOST_TEACHERS, ColumnCell, Habits, examples_of, read_column
from numerant.tasks.number.values import DITTO

NO_CORRECTIONS: Corrections = {}


class ResolvedPage(NamedTuple):
    found: RecognisedPage
    reading: PageReading
    cells: dict[Address, Cell]  # the same cells as the reading's
    places: dict[Address, Place]  # where a correction of each is kept
    columns: dict[Address, Column]  # of those whose field or column is defined
    failed: list[tuple[str, Address]]  # each check that fails, with the cell to look at first, if that is on this page
    blamed: set[Address]  # the cells that those checks put in doubt

    @property
    def source(self) -> Source:
        return self.found.source


Sheet = list[ResolvedPage]  # one filled-in copy of a form, or a page by itself


class Resolver:
    """It is a pure function of what it is given, and cheap, so it runs again after each correction."""

    def __init__(self, survey: Survey, corrections: Corrections = NO_CORRECTIONS) -> None:
        self._survey, self._corrections, self._opener = survey, corrections, survey.opener
        self._taught: dict[Hashable, list[tuple[int, int, str, float]]] = defaultdict(list)
        for own in corrections.values():
            for each in own.values():
                if (
                    each.text
                    and any(map(str.isdigit, each.text))
                    and (found := self._column_of(each.page, each.address))
                ):
                    self._taught[found[0]].append((each.page, found[1], each.text, 1.0))

    def resolve(self, group: Group, pages: Sequence[RecognisedPage]) -> Sheet:
        """`pages` are those of one of the survey's groups."""
        opened = [self._opened(page) for page in pages]
        sums = [each for page in opened for each in self._read_columns(page)]
        fields = {at.name: each for page in opened for at, each in page.drafts.items() if isinstance(at, FieldAddress)}
        failures = apply_sums([*sums, *_stated(self._opener.definition.parsed_checks, fields)])
        return [self._finished(page, failures, _grouping_notes(group)) for page in opened]

    def _opened(self, page: RecognisedPage) -> OpenPage:
        number = page.source.number
        return self._opener.open(page, self._survey.layouts[number], self._corrections.get(number, {}).values())

    def _read_columns(self, page: OpenPage) -> list[Sum]:
        """Gives the sums of its tables. Totals show only once the columns are read, and then those are read again."""
        columns = [(key, cells) for key, cells in self._opener.columns(page) if cells]
        alone = {each: each.candidates for _, cells in columns for each in cells.values()}
        for key, cells in columns:
            self._read_column(page, key, cells)
        sums: list[Sum] = []
        for table in page.tables:
            _link_dittos(table)
            body = table.rows[table.headings :]
            stated = [
                each
                for row in body
                if any(cell.candidates for cell in row)
                for each in _stated(table.checks, _by_name(row))
            ]
            known = {frozenset(each.cells) for each in stated}
            sums += stated + [
                each for each in find_totals(body, table.headings + 1) if frozenset(each.cells) not in known
            ]
        totals = {each.total for each in sums if each.runs_down}
        for key, cells in columns:
            if totals.intersection(cells.values()):
                for each in cells.values():
                    each.candidates, each.is_total = alone[each], each in totals
                self._read_column(page, key, cells)
        return sums

    def _read_column(self, page: OpenPage, key: Hashable, drafts: dict[int, Draft]) -> None:
        number = page.found.source.number
        cells = [ColumnCell(each.candidates, row, number, each.is_total) for row, each in drafts.items()]
        column = read_column(cells, self._habits(key, number), of_fields=not page.tables)
        for draft, candidates in zip(drafts.values(), column.candidates, strict=True):
            draft.notation = column.notation
            if not draft.decided:
                draft.candidates = candidates
                pool_by_value(draft)

    def _habits(self, key: Hashable, page: int) -> Habits | None:
        """What the column holds on other pages, by the survey and by the corrections since."""
        known, taught = self._survey.habits.get(key), self._taught.get(key, [])[-MOST_TEACHERS:]
        if not (known or taught):
            return None
        examples = examples_of(taught, notation := known.notation if known else None)
        if known:
            is_corrected = np.isin(known.examples.page + 1j * known.examples.row, examples.page + 1j * examples.row)
            examples = examples.joined(known.examples.only(~is_corrected))
        return Habits(examples.only(examples.page != page), notation)

    def _column_of(self, page: int, address: Address | None) -> tuple[Hashable, int] | None:
        """The key of a cell's column, and its row."""
        match address:
            case FieldAddress(name):
                return self._opener.field_columns[name]
            case CellAddress(table, row, column) if table <= len(layouts := self._survey.layouts.get(page, [])):
                return (layouts[table - 1], column), row
        return None

    def _finished(self, page: OpenPage, failures: list[Failure], notes: list[str]) -> ResolvedPage:
        found, (model, version, _) = page.found, page.found.origin
        cells: dict[Address, Cell] = {}
        tables = [_finished_table(table, cells, failures) for table in page.tables]
        cells |= {address: each.finished() for address, each in page.drafts.items() if address not in cells}
        reading = PageReading("ok", model, version, detail=found.detail, form_page=found.form_page)
        if self._opener.definition.fields:
            reading.fields = {str(address): cell for address, cell in cells.items()}
            reading.failed_checks = [each.check.text for each in failures] or None
        else:
            reading.tables = tables
            reading.strays = [cell for address, cell in cells.items() if isinstance(address, StrayAddress)]
        if found.outcome == "located":
            reading.notes = [*found.notes, *page.misfits, *notes]
            if original := self._survey.originals.get(found.source.number):
                reading.notes.append(f"it seems to be a second scan of {_named(original)}")
            wanting = any(cell.status == "uncertain" or (cell.corrected and cell.detail) for cell in cells.values())
            reading.status = "uncertain" if wanting or failures or reading.notes else "ok"
        else:
            reading.status = "invalid" if found.outcome == "invalid" else "unmatched"
        suspects = ((check.text, (culprits or check.cells[-1:])[0]) for check, culprits in failures)
        return ResolvedPage(
            found,
            reading,
            cells,
            places={address: page.place_of(address) for address in cells},
            columns={address: each.column for address, each in page.drafts.items() if each.column},
            failed=[(text, each.found.address) for text, each in suspects if each in page.drafts.values()],
            blamed={address for address, each in page.drafts.items() if each.blame},
        )


def _stated(checks: Sequence[Check], cells: dict[str, Draft]) -> Iterator[Sum]:
    """A form's checks on a sheet or a row. One that names a cell which is not there is passed over."""
    return (_as_sum(check, cells) for check in checks if cells.keys() >= set(check.names))


def _as_sum(check: Check, cells: dict[str, Draft]) -> Sum:
    total = cells[check.total] if check.total else None
    return Sum(
        check.text, [cells[name] for name in check.names], check.holds, check.gap if check.is_equation else None, total
    )


def _by_name(row: list[Draft]) -> dict[str, Draft]:
    return {each.column.name: each for each in row if each.column}


def _link_dittos(table: OpenTable) -> None:
    for column in zip(*table.rows[table.headings :], strict=True):
        above = None
        for each in column:
            each.above = above
            if each.text != DITTO and not each.means_nothing(each.text):
                above = each.text


def _finished_table(table: OpenTable, cells: dict[Address, Cell], failures: list[Failure]) -> Table:
    above: dict[int, Cell] = {}
    for number, row in enumerate(table.rows):
        for at, draft in enumerate(row):
            cell = cells[draft.found.address] = draft.finished(above.get(at))
            if cell.status != "blank" and number >= table.headings:
                above[at] = cell
    rows = [[cells[each.found.address] for each in row] for row in table.rows]
    row_of = {each: number for number, row in enumerate(table.rows, 1) for each in row}
    failed = [
        FailedSum(row, check.text)
        for check, culprits in failures
        if check.cells[-1] in row_of
        for row in sorted({row_of[each] for each in culprits or check.cells[-1:]})
    ]
    box = bounds(np.array([[cell.corners for cell in row] for row in rows]), table.rows[0][0].size)
    names = [each.name if each else None for each in table.columns] if table.columns else None
    return Table(list(box), rows, table.headings, table.layout, names, failed)


def _grouping_notes(group: Group) -> list[str]:
    pages = " and ".join(_named(each.source) for each in group.pages if each.form_page)
    return [f"its pages may be of different sheets: {pages}"] if group.in_doubt else []


def _named(source: Source) -> str:
    return f"{source.file} page {source.page}"
