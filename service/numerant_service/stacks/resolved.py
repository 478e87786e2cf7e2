"""A stored stack with its columns, sums and corrections applied."""

import threading
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from numerant import limits
from numerant.answers import Cell
from numerant.errors import InvalidInput
from numerant.pages import Definition
from numerant.pages.layout import Address
from numerant.pages.resolving.corrections import Correction, laid_on, place_of
from numerant.pages.resolving.resolver import ResolvedPage, Resolver, Sheet
from numerant.pages.resolving.survey import Survey
from numerant_service.stacks.cell_ids import CellIds, no_cell
from numerant_service.stacks.corrections import CorrectionLog
from numerant_service.stacks.stored import UNREAD, Readings, StoredStack

KEPT_STACKS = 8


@dataclass
class _Kept:
    """What this process remembers of a stack, so that a request costs what its own pages do, however long the stack."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    log: CorrectionLog | None = None
    readings: Readings | None = None
    survey: Survey | None = None


class ResolvedStacks:
    def __init__(self) -> None:
        self._lock, self._kept = threading.Lock(), dict[str, _Kept]()

    def open(self, stack: StoredStack) -> "ResolvedStack":
        with self._lock:
            kept = self._kept.pop(stack.id, None) or _Kept()
            self._kept = dict([*self._kept.items(), (stack.id, kept)][-KEPT_STACKS:])
        with kept.lock:
            kept.log = kept.log or CorrectionLog(stack)
            files = stack.newest_parts()
            if not (kept.readings and kept.survey and kept.readings.files == files):
                readings = Readings(stack, files)
                kept.readings, kept.survey = readings, Survey(readings, stack.record.pages, stack.definition)
            return ResolvedStack(stack, kept.readings, kept.survey, kept.log)

    def forget(self, identity: str) -> None:
        with self._lock:
            self._kept.pop(identity, None)


class ResolvedStack:
    def __init__(self, stored: StoredStack, readings: Readings, survey: Survey, log: CorrectionLog) -> None:
        self.stored, self._readings, self._survey, self._log = stored, readings, survey, log
        self.definition: Definition | None = survey.opener.definition if survey.opener.definition.members else None
        self.ids = CellIds(self.definition)

    def sheets(self, start: int = 1, stop: int | None = None) -> Iterator[Sheet]:
        """Those that have a page in the range. A page that has not been read is a sheet by itself, and `invalid`."""
        resolver, groups = Resolver(self._survey, self._log.current()), self._survey.groups
        first = bisect_right(groups, start, key=lambda group: group.pages[0].source.number) - 1
        for group in groups[first:]:
            if stop is not None and group.pages[0].source.number >= stop:
                return
            if group.pages[-1].source.number >= start:
                yield resolver.resolve(group, [self._readings.page(each.source.number) for each in group.pages])

    def pages(self, start: int = 1, stop: int | None = None) -> Iterator[ResolvedPage]:
        """Those in the range that have been read."""
        for sheet in self.sheets(start, stop):
            for page in sheet:
                if start <= page.source.number < (stop or limits.PAGES + 1) and page.found.detail != UNREAD:
                    yield page

    def corrected_pages(self) -> Iterator[ResolvedPage]:
        for number in sorted(number for number, own in self._log.current().items() if own):
            yield from self.pages(number, number + 1)

    def find(self, cell_id: str) -> tuple[ResolvedPage, Address, Cell]:
        number, address = self.ids.parse(cell_id)
        for page in self.pages(number, number + 1):
            if cell := page.cells.get(address):
                return page, address, cell
        raise no_cell(cell_id)

    def set_texts(self, texts: Mapping[str, str | None]) -> None:
        """By cell id, all or none. With None, the model's reading stands again."""
        standing, made = self._log.current(), []
        for cell_id, text in texts.items():
            number, address = self.ids.parse(cell_id)
            if number > self.stored.record.pages:
                raise no_cell(cell_id)
            regions, laid = laid_on(self._readings.page(number), standing.get(number, {}).values())
            if not (region := next((each for each in regions if each.address == address), None)):
                raise no_cell(cell_id)
            if region.span == (0, 0):
                raise InvalidInput(f"{cell_id} is part of a merged cell. Correct the one at its top left.")
            place = laid[address].place if address in laid else place_of(region)
            made.append(Correction(number, place, None if text is None else _as_correction(text), address))
        self._log.add(made)


def _as_correction(text: str) -> str:
    text = " ".join(text.split())
    if len(text) > limits.CELL_CHARACTERS or any(unicodedata.category(each) in ("Cc", "Cs") for each in text):
        raise InvalidInput(f"Got {text[:40]!r}; a cell holds up to {limits.CELL_CHARACTERS} printable characters.")
    return text
