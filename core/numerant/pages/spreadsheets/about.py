"""What a workbook says of itself: what was read and by which versions, how good it is, and what is still open."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from numerant import __version__
from numerant.pages.definition import Definition
from numerant.pages.open_items import OpenItem, open_items
from numerant.pages.quality import CONFIDENCE, Quality
from numerant.pages.resolving.resolver import Sheet

LISTED = 1000  # open items besides doubtful cells; more are only counted
NOT_CHECKED = "Not measured: no cells have been checked at random. Cells that are not flagged may be wrong too."


class Line(NamedTuple):
    label: str
    value: str | int | float | None = None  # with none, the label is a heading


def files_left_out(names: Iterable[str]) -> list[Line]:
    return [Line(name, "It is not named as an image, a PDF or a zip is.") for name in names]


class About:
    def __init__(self, definition: Definition | None, quality: Quality | None, left_out: Sequence[Line]) -> None:
        """`left_out` names each file or page that is not in the spreadsheet at all, and says why."""
        self._definition, self._quality, self._left_out = definition, quality, left_out
        self._files, self._models, self._counts = set[int](), set[tuple[str, str]](), Counter[str]()
        self._matters: list[OpenItem] = []

    def watching(self, sheets: Iterable[Sheet]) -> Iterator[Sheet]:
        """Takes note of the sheets as they pass on their way to the file."""
        for sheet in sheets:
            for page in sheet:
                self._files.add(page.source.upload)
                self._counts.update(pages=1, located=page.found.outcome == "located")
                self._counts.update("corrected" if cell.corrected else cell.status for cell in page.cells.values())
                self._models.add((page.reading.model, page.reading.version))
                self._models.update((cell.model, cell.version) for cell in page.cells.values())
            for item in open_items([sheet], self._definition):
                if item.kind != "doubt":
                    self._counts["matters"] += 1
                    self._matters += [item][: LISTED - len(self._matters)]
            yield sheet

    def lines(self) -> Iterator[Line]:
        """Once all the sheets have passed."""
        yield from self._how_good()
        yield from self._what_was_read()
        yield from self._still_open()
        if self._left_out:
            yield Line("Left out")
            yield from self._left_out

    def _how_good(self) -> Iterator[Line]:
        yield Line("Quality")
        yield Line("Errors that remain", self._quality.summary if self._quality else NOT_CHECKED)
        if quality := self._quality:
            yield Line("Checked at random", quality.checked)
            yield Line("Found wrong", quality.wrong)
            yield Line(f"Share wrong, low ({CONFIDENCE:.0%} interval)", round(quality.low, 6))
            yield Line(f"Share wrong, high ({CONFIDENCE:.0%} interval)", round(quality.high, 6))

    def _what_was_read(self) -> Iterator[Line]:
        yield Line("What was read")
        yield Line("Files", len(self._files))
        yield Line("Pages", self._counts["pages"])
        yield Line("Pages that were read", self._counts["located"])
        yield Line("Cells read with confidence", self._counts["ok"])
        yield Line("Cells that are blank", self._counts["blank"])
        yield Line("Cells of words", self._counts["words"])
        yield Line("Cells that a person checked", self._counts["corrected"])
        yield Line("Numerant", __version__)
        yield from (Line(f"Model {name}", version) for name, version in sorted(self._models) if name)

    def _still_open(self) -> Iterator[Line]:
        yield Line("Still open")
        yield Line("Cells in doubt", self._counts["uncertain"])
        yield Line("Other matters", self._counts["matters"])
        for _, source, address, reason in self._matters:
            yield Line(f"{source.file}, page {source.page}" + (f", {address}" if address else ""), reason)
        if more := self._counts["matters"] - len(self._matters):
            yield Line("Not listed here, but in the check column", more)
