"""A cell while it is being resolved, and the answer that it ends as."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from math import nan

from numerant.answers import Alternative, Cell, CellStatus
from numerant.arrays import Size
from numerant.pages.definition import Column
from numerant.pages.layout import CellAddress
from numerant.pages.recognised import Recognised
from numerant.tasks import Query
from numerant.tasks.base import ModelVersion
from numerant.tasks.number import values
from numerant.tasks.number.candidates import Candidate
from numerant.tasks.number.evidence import judge
from numerant.tasks.number.rules import NO_RULES, Rules

SURELY_NOTHING = 0.9  # that a mark is a dash, a slash or crosses. It is high, since a slash is much like a 1
SURELY_WRITING, NO_DIGIT = 0.98, 0.08  # for a mark that the finder overlooked: to be ok, and to be blank
NOTHING_MARKS = "-/ "
UNUSUAL = "It is unlike the rest of its column."


@dataclass(eq=False)
class Draft:
    found: Recognised
    origin: ModelVersion
    size: Size
    column: Column | None = None
    candidates: list[Candidate] = field(default_factory=list)  # as a number, the best first
    decided: Cell | None = None  # once no column or sum can change what it says
    favourite: Candidate | None = None  # the best before its column had a say
    notation: values.Notation | None = None
    above: str | None = None  # the text that a ditto here would repeat
    is_total: bool = False
    confirmed: bool = False
    blame: tuple[str, str] | None = None  # a check that fails, and what to say of it

    @property
    def rules(self) -> Rules:
        return self.column if self.column and self.column.holds_numbers else NO_RULES

    @property
    def is_words(self) -> bool:
        return bool(self.decided and self.decided.status == "words")

    @property
    def is_corrected(self) -> bool:
        return bool(self.decided and self.decided.corrected)

    @property
    def text(self) -> str:
        return self.decided.text if self.decided else self.candidates[0].text

    @property
    def amount(self) -> float:
        """What it adds to a sum, as it now stands."""
        if self.decided and self.decided.value is not None:
            return self.decided.value
        return nan if self.is_words else self.amount_of(self.text)

    def amount_of(self, text: str) -> float:
        """An empty or crossed-out cell counts as nought, and one that is no number as NaN."""
        if self.means_nothing(text):
            return 0
        value = self.value_of(text)
        return nan if value is None else float(value)

    def value_of(self, text: str) -> Decimal | None:
        if text == values.DITTO and self.above:
            text = self.above
        if self.is_nought(text):
            return Decimal(0)
        return self.rules.value_of(text, self.notation)

    def is_nought(self, text: str) -> bool:
        """In a count's boxes, crossing them all out is how one writes 0."""
        return bool(text) and values.is_empty(text) and self.rules.is_quantity and not self.rules.broken_by("0")

    def means_nothing(self, text: str) -> bool:
        """A form's field holds a dash too seldom for one to be taken on trust."""
        if self.is_nought(text):
            return False
        return values.is_empty(text) or (isinstance(self.found.address, CellAddress) and not text.strip(NOTHING_MARKS))

    def cell(self, text: str, status: CellStatus, confidence: float, others: Iterable[Alternative] = ()) -> Cell:
        xs, ys = zip(*self.found.corners, strict=True)
        (width, height), (model, version, _) = self.size, self.origin
        left, top = min(max(round(min(xs)), 0), width - 1), min(max(round(min(ys)), 0), height - 1)
        box = [left, top, min(max(round(max(xs)), left + 1), width), min(max(round(max(ys)), top + 1), height)]
        span = list(self.found.span) if self.found.span else None
        corners, confidence = self.found.corners, round(min(confidence, 1), 6)
        return Cell(text, None, confidence, status, [], list(others), model, version, box, corners, span=span)

    def finished(self, above: Cell | None = None) -> Cell:
        """`above` is the nearest cell over it that is not blank."""
        cell = self.decided or self._as_number()
        if cell.text == values.DITTO and above:
            cell.ditto_of, cell.value = above.ditto_of or above.text, above.value
            if above.status == "uncertain" and not cell.corrected:
                doubt(cell, "It repeats a cell that is in doubt.")
        is_unread = self.is_words or (self.column is not None and self.column.kind == "skip")
        if self.found.doubt and not (cell.corrected or is_unread):
            doubt(cell, self.found.doubt)
        if self.blame:
            cell.failed_check = None if cell.status == "uncertain" else self.blame[0]
            doubt(cell, self.blame[1])
        cell.confirmed = self.confirmed and cell.status == "ok"
        return cell

    def _as_number(self) -> Cell:
        assert self.found.evidence
        best, threshold = self.candidates[0], self.origin.threshold
        is_overlooked = isinstance(self.found.address, CellAddress) and not self.found.inked  # by the finder
        nothing = sum(each.confidence for each in self.candidates if self.means_nothing(each.text))
        if best.text and self.means_nothing(best.text) and nothing >= max(SURELY_NOTHING, threshold):
            return self.cell(best.text, "blank", nothing)
        if is_overlooked and sum(each.confidence for each in self.candidates if re.search(r"\d", each.text)) < NO_DIGIT:
            return self.cell("", "blank", 0)
        reading = judge(self.found.evidence, self.candidates, self.origin, Query(rules=self.rules), self.notation)
        assert reading.status != "invalid"
        cell = self.cell(reading.text, reading.status, reading.confidence, reading.alternatives)
        cell.value, cell.digits, cell.detail = reading.value, reading.digits, reading.detail
        if self.is_nought(best.text) or (best.text == values.DITTO and self.above):  # a number, with no digit
            cell.status, cell.detail = "ok" if best.confidence >= threshold else "uncertain", None
            cell.value = 0 if self.is_nought(best.text) else None
        elif cell.status == "ok" and self.found.lines > 1:
            doubt(cell, "It holds more than one line of writing.")
        elif cell.status == "ok" and is_overlooked and cell.confidence < SURELY_WRITING:
            doubt(cell, "It is faint, and may be a stray mark.")
        elif cell.status == "uncertain" and not cell.detail and (favourite := self.favourite):
            if self.value_of(favourite.text) != self.value_of(best.text):
                cell.detail = f"Alone it reads as {favourite.text or 'empty'}, but {best.text} fits better."
            elif favourite.confidence >= threshold:
                cell.detail = UNUSUAL
        return cell


def doubt(cell: Cell, reason: str) -> Cell:
    cell.status, cell.detail = "uncertain", reason
    return cell
