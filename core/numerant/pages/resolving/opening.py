"""A recognised page as drafts, arranged in the tables and columns that they are resolved in."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from numerant.pages.checks import Check
from numerant.pages.definition import Column, Definition, FormField
from numerant.pages.layout import Address, FieldAddress, StrayAddress
from numerant.pages.recognised import Recognised, RecognisedPage
from numerant.pages.resolving.corrections import Correction, Place, laid_on, place_of
from numerant.pages.resolving.drafts import Draft, doubt
from numerant.pages.resolving.kinds import open_draft
from numerant.pages.resolving.layouts import Rows, fit, tables_of
from numerant.pages.resolving.words import SURE_NUMBER, is_words_alone, signs_of, words_in
from numerant.tasks.number.rules import Rules

ALIGNED = 0.15  # of a field's width: how far the sides of the fields in one column of a form may differ
STRAY = "It lies outside every table."


class OpenTable(NamedTuple):
    rows: list[list[Draft]]
    headings: int
    layout: int
    columns: list[Column | None] | None  # as a form defines them, if it fits one
    checks: Sequence[Check]  # on each row


@dataclass
class OpenPage:
    found: RecognisedPage
    drafts: dict[Address, Draft] = field(default_factory=dict)
    places: dict[Address, Place] = field(default_factory=dict)  # of the corrections that it has
    tables: list[OpenTable] = field(default_factory=list)
    misfits: list[str] = field(default_factory=list)  # why a table is not the form's

    def place_of(self, address: Address) -> Place:
        return self.places.get(address) or place_of(self.drafts[address].found)


class Opener:
    def __init__(self, definition: Definition | None, threshold: float | None) -> None:
        self.definition, self._threshold = definition or Definition(), threshold
        self.field_columns = dict(_field_columns(self.definition.fields))
        self.by_layout: dict[int, Definition] = {}  # the columns that a person gave to the tables of a stack

    def open(self, page: RecognisedPage, layouts: Sequence[int], corrections: Iterable[Correction] = ()) -> OpenPage:
        opened = OpenPage(page)
        regions, laid = laid_on(page, corrections)
        opened.places = {address: each.place for address, each in laid.items()}
        origin = page.origin if self._threshold is None else page.origin._replace(threshold=self._threshold)

        def draft(region: Recognised, column: Column | None = None, *, as_words: bool = False) -> Draft:
            assert page.size
            made = opened.drafts[region.address] = Draft(region, origin, page.size, column)
            open_draft(made, laid[region.address].text if region.address in laid else None, as_words=as_words)
            return made

        for number, (rows, layout) in enumerate(zip(tables_of(page), layouts, strict=True), 1):
            words, headings = words_in(rows)
            given = self.by_layout.get(layout)
            columns = list[Column | None](given.columns) if given else self._columns_of(rows, headings, number, opened)
            in_force = [each if given.says_more_of(each) else None for each in given.columns] if given else columns
            drafts = []
            for at, (row, is_words) in enumerate(zip(rows, words.tolist(), strict=True)):
                own = in_force if in_force and at >= headings else [None] * len(row)
                # In a column of numbers nothing is words unless its whole row is, as a heading in mid-table is.
                is_title = all(flag for each, flag in zip(row, is_words, strict=True) if each.evidence)
                drafts.append(
                    [
                        draft(region, column, as_words=flag and (column is None or (is_title and column.holds_numbers)))
                        for region, column, flag in zip(row, own, is_words, strict=True)
                    ]
                )
            opened.tables.append(OpenTable(drafts, headings, layout, columns, (given or self.definition).parsed_checks))
        for region in regions:
            if isinstance(region.address, FieldAddress):
                draft(region, self.definition.by_name[region.address.name])
            elif isinstance(region.address, StrayAddress) and (region.address in laid or _is_a_stray_number(region)):
                stray = draft(region)
                stray.decided = stray.decided or doubt(stray.finished(), STRAY)
        return opened

    def columns(self, page: OpenPage) -> Iterator[tuple[Hashable, dict[int, Draft]]]:
        """Each column's key, which is the same on every page that has it, and its cells that may be numbers, by row."""
        for table in page.tables:
            for at, column in enumerate(zip(*table.rows, strict=True), 1):
                yield (
                    (table.layout, at),
                    {row: each for row, each in enumerate(column, 1) if row > table.headings and each.candidates},
                )
        columns: dict[Hashable, dict[int, Draft]] = defaultdict(dict)
        for address, each in page.drafts.items():
            if isinstance(address, FieldAddress) and each.candidates:
                key, row = self.field_columns[address.name]
                columns[key][row] = each
        yield from columns.items()

    def _columns_of(self, rows: Rows, headings: int, number: int, page: OpenPage) -> list[Column | None] | None:
        if not self.definition.columns:
            return None
        placed = fit(rows, self.definition.columns, headings)
        if not isinstance(placed, str):
            return placed
        page.misfits.append(f"table {number} is not the form's: {placed}")
        return None


def _is_a_stray_number(region: Recognised) -> bool:
    """What the finder took for a word has to read surely as a number."""
    return may_be_a_number(region) and (region.inked or signs_of(region).number >= SURE_NUMBER)


def may_be_a_number(region: Recognised) -> bool:
    texts = region.evidence.texts if region.evidence else {}
    return any(map(str.isdigit, max(texts, key=texts.__getitem__, default=""))) and not is_words_alone(region)


def _field_columns(fields: Sequence[FormField]) -> Iterator[tuple[str, tuple[str, int]]]:
    """Fields with the same rules that stand one above another tend to hold like numbers, so they teach one another.

    Gives each field's name, the name of the first in its column, and its own place in the definition.
    """
    firsts: dict[Hashable, list[FormField]] = defaultdict(list)
    for at, each in enumerate(fields):
        alike = firsts[each.page, *(getattr(each, rule) for rule in Rules.model_fields)]
        slack = ALIGNED * (each.box[2] - each.box[0])
        above = (other for other in alike if all(abs(other.box[side] - each.box[side]) <= slack for side in (0, 2)))
        if (first := next(above, each)) is each:
            alike.append(each)
        yield each.name, (first.name, at)
