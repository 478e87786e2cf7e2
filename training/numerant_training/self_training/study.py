"""The part of a stack that is learnt from. It is bounded, so that a long stack takes no longer to learn."""

from collections.abc import Iterable, Iterator
from itertools import islice
from zlib import crc32

import numpy as np

from numerant.arrays import Ink
from numerant.pages.cutting import Cut, read_cuts
from numerant.pages.layout import Address
from numerant.pages.learning.lessons import Lesson, lessons_in
from numerant.pages.learning.rereading import cuts_of, has_writing, reread
from numerant.pages.learning.stack import ReadStack, Resolution
from numerant.pages.recognised import RecognisedPage
from numerant.pages.resolving.grouping import Group
from numerant.pages.resolving.resolver import ResolvedPage
from numerant.registry.model import Model
from numerant.tasks import Query
from numerant.tasks.number.evidence import OpenReading

MOST_CELLS = 2000  # with writing: the sheets that are studied end with the one that passes this
MOST_CORRECTIONS = 1500  # on the other sheets
HELD_OUT = 5  # one in this many of the corrected and confirmed cells is never taught, and judges the result

Key = tuple[int, Address]  # a page's number, and a cell on it


class Study:
    """Sheets drawn at random, which are read again after each round, and the corrections on all the others."""

    def __init__(self, stack: ReadStack, parent: Model) -> None:
        self._stack, self._parent = stack, parent
        self.first = Resolution(stack, stack.page)
        drawn, others = self._drawn(self.first.groups)
        self._groups = sorted(drawn, key=lambda group: group.pages[0].source.number)
        self.before = self.now = self._pages(self.first, self._groups)
        self.reread: dict[int, RecognisedPage] = {}
        self._cuts = {page.source.number: self._cut(page.found) for page in self.before}
        self._strips: dict[Key, Ink | None] = {}

        self._elsewhere = list(islice(self._corrections_on(others), MOST_CORRECTIONS))
        known = [each for page in self.before for each in lessons_in(page, sure=np.inf)] + self._elsewhere
        self.held_out = [each for each in known if _is_held_out(each)]

    @property
    def sure_cells(self) -> int:
        """How many readings had no flag to begin with."""
        return sum(cell.status == "ok" and not cell.corrected for page in self.before for cell in page.cells.values())

    def lessons(self, sure: float) -> list[tuple[Lesson, Ink]]:
        """By the latest reading, each with its strip."""
        held_out = {(each.page, each.address) for each in self.held_out}
        found = [each for page in self.now for each in lessons_in(page, sure)] + self._elsewhere
        taught = ((each, self._strip_of(each)) for each in found if (each.page, each.address) not in held_out)
        return [(lesson, strip) for lesson, strip in taught if strip is not None]

    def read_with(self, learnt: Model) -> None:
        for page in self.before:
            if cuts := self._cuts[number := page.source.number]:
                self.reread[number] = reread(page.found, cuts, learnt)
        latest = Resolution(self._stack, lambda number: self.reread.get(number) or self._stack.page(number))
        self.now = self._pages(latest, self._groups)

    def gets_right(self, learnt: Model) -> list[bool]:
        """Each of the held-out cells."""
        asked = ((self._cuts[each.page][each.address], Query(column=True)) for each in self.held_out)
        return [
            bool(isinstance(reading, OpenReading) and reading.evidence and lesson.is_favourite_in(reading.evidence))
            for lesson, reading in zip(self.held_out, read_cuts(learnt, asked), strict=True)
        ]

    def _strip_of(self, lesson: Lesson) -> Ink | None:
        if (key := (lesson.page, lesson.address)) not in self._strips:
            line = self._parent.task.prepare(self._cuts[lesson.page][lesson.address].picture).line
            self._strips[key] = line.ink if line else None
        return self._strips[key]

    def _drawn(self, groups: list[Group]) -> tuple[list[Group], list[Group]]:
        shuffled, cells = [groups[at] for at in np.random.default_rng(0).permutation(len(groups))], 0
        for count, group in enumerate(shuffled):
            if cells >= MOST_CELLS:
                return shuffled[:count], shuffled[count:]
            pages = (self._stack.page(each.source.number) for each in group.pages)
            cells += sum(bool(region.evidence) for page in pages for region in page.regions)
        return shuffled, []

    def _corrections_on(self, groups: list[Group]) -> Iterator[Lesson]:
        corrections = self._stack.corrections
        corrected = (group for group in groups if any(corrections.get(each.source.number) for each in group.pages))
        for page in (page for sheet in self.first.sheets(corrected) for page in sheet):
            if lessons := [each for each in lessons_in(page, sure=np.inf) if each.trust == "corrected"]:
                cuts = self._cut(page.found)
                self._cuts[page.source.number] = {each.address: cuts[each.address] for each in lessons}
                yield from lessons

    def _cut(self, page: RecognisedPage) -> dict[Address, Cut]:
        if not has_writing(page):
            return {}
        return cuts_of(page, self._stack.picture(page.source.number), self._stack.form, self._parent)

    @staticmethod
    def _pages(resolution: Resolution, groups: Iterable[Group]) -> list[ResolvedPage]:
        return [page for sheet in resolution.sheets(groups) for page in sheet]


def _is_held_out(lesson: Lesson) -> bool:
    """By its place, so that a cell which judges one learning was not taught in an earlier one as a correction."""
    return crc32(f"{lesson.page}-{lesson.address}".encode()) % HELD_OUT == 0
