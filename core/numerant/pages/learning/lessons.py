"""The cells that a resolved page can teach, and what is written in each."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from numerant.answers import Cell
from numerant.pages.layout import Address
from numerant.pages.recognised import Recognised
from numerant.pages.resolving.resolver import ResolvedPage
from numerant.tasks.base import FOREIGN
from numerant.tasks.number import values
from numerant.tasks.number.evidence import Evidence
from numerant.tasks.number.rules import NO_RULES, Rules

Trust = Literal["corrected", "confirmed", "sure"]  # by a person; by a sum; by the network and the column


class Lesson(NamedTuple):
    page: int
    address: Address
    text: str  # a person may have given the value alone; any other is as written
    trust: Trust
    rules: Rules
    evidence: Evidence  # the network's own

    def chance_in(self, evidence: Evidence) -> float:
        return sum(odds for text, odds in evidence.texts.items() if self._agrees(text))

    def is_favourite_in(self, evidence: Evidence) -> bool:
        return self._agrees(_favourite(evidence))

    def _agrees(self, text: str) -> bool:
        return values.same_value(self.rules.as_meant(self.text), self.rules.as_meant(text))


def lessons_in(page: ResolvedPage, sure: float) -> Iterator[Lesson]:
    """`sure` is the least confidence at which a reading that nothing else vouches for is taken."""
    for region in () if page.found.is_typed_in else page.found.regions:
        cell, column = page.cells.get(region.address), page.columns.get(region.address)
        if not (cell and region.evidence) or (column and not column.holds_numbers):
            continue
        if _is_a_number(cell) and (trust := _trust(cell, region, sure)):
            rules = column or NO_RULES
            text = _as_written(cell.text, region.evidence, rules, is_typed=cell.corrected)
            yield Lesson(page.source.number, region.address, text, trust, rules, region.evidence)


def _is_a_number(cell: Cell) -> bool:
    """A person may have typed the value that a ditto stands for, or a remark, and neither is what is written."""
    return bool(re.search(r"\d", cell.text)) and FOREIGN not in cell.text and cell.status in ("ok", "uncertain")


def _trust(cell: Cell, region: Recognised, sure: float) -> Trust | None:
    assert region.evidence
    if region.doubt or region.lines > 1 or _favourite(region.evidence) == values.DITTO:
        return None  # the picture may not show what the text says
    if cell.corrected:
        return "corrected"
    if cell.confirmed:
        return "confirmed"
    return "sure" if cell.confidence >= sure and not cell.detail else None


def _as_written(text: str, evidence: Evidence, rules: Rules, *, is_typed: bool) -> str:
    """Without the mark that `places` supplied, and with the gaps that a rule closed."""
    if not is_typed:
        spellings = (each for each in evidence.texts if rules.as_meant(each) == text)
        return max(spellings, key=evidence.texts.__getitem__, default=text)
    meant = rules.as_meant(text)
    bare = re.sub("[.,]", "", meant)
    has_no_mark = not re.search("[.,]", _favourite(evidence))
    return bare if has_no_mark and values.alike(rules.as_meant(bare)) == values.alike(meant) else meant


def _favourite(evidence: Evidence) -> str:
    return max(evidence.texts, key=evidence.texts.__getitem__, default="")
