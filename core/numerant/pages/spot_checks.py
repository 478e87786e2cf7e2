"""Draw unflagged cells at random, and tell from a person's answers which of them were wrong."""

import hashlib
import heapq
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import msgspec
from msgspec import Struct

from numerant.pages.definition import Definition
from numerant.pages.layout import Address
from numerant.pages.quality import Quality, quality_of
from numerant.pages.resolving.corrections import Corrections, Place
from numerant.pages.resolving.drafts import NOTHING_MARKS
from numerant.pages.resolving.resolver import ResolvedPage
from numerant.tasks.base import FOREIGN
from numerant.tasks.number import values
from numerant.tasks.number.rules import Rules


class Drawn(Struct, frozen=True, omit_defaults=True):
    """A cell as it read when it was drawn. It is a stored format."""

    page: int  # within the stack
    place: Place
    lot: int  # cells are drawn from the lowest up
    text: str
    value: int | float | None = None  # none in a code, whose zeros matter
    ditto_of: str | None = None
    is_blank: bool = False  # or an empty tick box
    places: int | None = None  # these two are its column's rules, by which a typed text is understood
    cells: int | None = None

    def is_put_right_by(self, answer: str) -> bool:
        """Whether the answer says another thing, and does not just spell it otherwise."""
        if answer in (self.text, self.ditto_of):
            return False
        if not answer.strip(NOTHING_MARKS + values.FILLER):
            is_crossed_out = bool(answer) and values.is_empty(answer) and values.is_empty(self.text)
            return not (self.is_blank or is_crossed_out or _spelt_alike(answer, self.text))
        if self.value is not None:
            meant = Rules(places=self.places, cells=self.cells).as_meant(answer)
            return self.value not in map(values.as_json, values.meanings(meant))
        if FOREIGN in (self.text, answer):  # words either way, unless one side has a number or nothing
            return self.is_blank or any(map(str.isdigit, self.text + answer))
        return not _spelt_alike(answer, self.ditto_of or self.text)


class Pick(NamedTuple):
    drawn: Drawn
    page: ResolvedPage
    address: Address


def unflagged(pages: Iterable[ResolvedPage], definition: Definition | None) -> Iterator[tuple[ResolvedPage, Address]]:
    """The cells that reach the spreadsheet with nobody having been asked to look at them."""
    for page in pages:
        for address, cell in () if page.found.is_typed_in else page.cells.items():
            column = page.columns.get(address)
            is_exported = column.kind != "skip" if column else not definition
            if is_exported and cell.status != "uncertain" and not cell.corrected and cell.span != [0, 0]:
                yield page, address


def draw(cells: Iterable[tuple[ResolvedPage, Address]], count: int, seed: str) -> tuple[list[Pick], int]:
    """The next `count` in the seed's random order, and how many there were to draw from.

    The order is fixed, so drawing again cannot get rid of an awkward cell, and any first few are a fair sample too.
    """
    total = 0

    def with_lots() -> Iterator[tuple[int, ResolvedPage, Address]]:
        nonlocal total
        for page, address in cells:
            total += 1
            ticket = msgspec.json.encode([seed, page.source.number, page.places[address]])
            yield int.from_bytes(hashlib.blake2b(ticket, digest_size=8).digest()), page, address

    lowest = heapq.nsmallest(count, with_lots(), key=lambda each: each[0])
    return [Pick(_as_drawn(page, address, lot), page, address) for lot, page, address in lowest], total


def judged(drawn: Collection[Drawn], corrections: Corrections) -> Quality | None:
    """By the corrections that now stand on the drawn cells. None if there are none."""
    standing = ((each, corrections.get(each.page, {}).get(each.place)) for each in drawn)
    answers = {each: correction.text for each, correction in standing if correction and correction.text is not None}
    if not answers:
        return None
    last = max(each.lot for each in answers)
    wrong = sum(each.is_put_right_by(answer) for each, answer in answers.items())
    return quality_of(len(answers), wrong, passed_over=sum(each.lot <= last for each in drawn) - len(answers))


def _as_drawn(page: ResolvedPage, address: Address, lot: int) -> Drawn:
    cell = page.cells[address]
    column = page.columns.get(address)
    return Drawn(
        page.source.number,
        page.places[address],
        lot,
        cell.text,
        value=None if column and column.is_code else cell.value,
        ditto_of=cell.ditto_of,
        is_blank=cell.status == "blank" or bool(column and column.kind == "tick" and not cell.value),
        places=column.places if column else None,
        cells=column.cells if column else None,
    )


def _spelt_alike(one: str, other: str) -> bool:
    def plain(text: str) -> str:
        text = text.strip(values.FILLER + " ") if any(map(str.isdigit, text)) else text
        return values.alike(text).replace(" ", "").casefold()

    return plain(one) == plain(other)
