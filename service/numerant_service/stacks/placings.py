"""The pages that people have placed by hand, typed in or set aside.

Like corrections, these are kept apart from the readings and laid over them, so they outlast any run.
"""

import time
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from numerant.pages.locating.by_hand import NOT_PLACED, Placing
from numerant.pages.recognised import RecognisedPage
from numerant_service.stacks.folder import Folder
from numerant_service.stacks.stored import Readings

FOLDER = "placings"
ASIDE = "aside"


class _Placed(Struct):
    placing: Placing
    page: RecognisedPage | None  # as it was then read; with none, it waits for the next run


class Placings:
    """As they stood when this was made. No file is ever rewritten, so their names tell whether anything changed."""

    def __init__(self, folder: Folder) -> None:
        self._folder, self.files = folder, folder.names(FOLDER)
        named = [(int(page), last) for _, page, last in (each.split("/") for each in self.files)]
        self.set_aside = {page for page, last in named if last == ASIDE}
        self._serials = dict(sorted((page, int(last)) for page, last in named if last != ASIDE))

    def of(self, number: int) -> Placing:
        return placed.placing if (placed := self._read(number)) else NOT_PLACED

    def laid_over(self, page: RecognisedPage) -> RecognisedPage:
        """A run's own reading stands only if it followed the latest placing."""
        if page.placing == self._serials.get(page.source.number, 0):
            return page
        return placed.page if (placed := self._read(page.source.number)) and placed.page else page

    def save(self, number: int, placing: Placing, page: RecognisedPage | None = None) -> None:
        self._folder.write(_file(number, placing.serial), msgspec.msgpack.encode(_Placed(placing, page)))
        if earlier := self._serials.get(number):
            self._folder.remove(_file(number, earlier))

    def next_serial(self, number: int) -> int:
        return max(time.time_ns(), self._serials.get(number, 0) + 1)

    def put_aside(self, number: int) -> None:
        self._folder.write(_file(number, ASIDE), b"")

    def bring_back(self, number: int) -> None:
        self._folder.remove(_file(number, ASIDE))

    def _read(self, number: int) -> _Placed | None:
        stored = self._folder.get(_file(number, serial)) if (serial := self._serials.get(number)) else None
        return msgspec.msgpack.decode(stored, type=_Placed) if stored else None


class PlacedReadings:
    """A stack's pages as people have left them. Going through it passes over those that are set aside."""

    def __init__(self, readings: Readings, placings: Placings) -> None:
        self._readings, self.files, self.placings = readings, readings.files, placings

    def __iter__(self) -> Iterator[RecognisedPage]:
        aside = self.placings.set_aside
        return (self.placings.laid_over(page) for page in self._readings if page.source.number not in aside)

    def page(self, number: int) -> RecognisedPage:
        return self.placings.laid_over(self._readings.page(number))


def _file(number: int, last: int | str) -> str:
    return f"{FOLDER}/{number}/{last}"
