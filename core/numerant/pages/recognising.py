"""A page's regions to their candidates: as numbers, as text and as ticks."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from numerant.answers import DigitInNumber
from numerant.arrays import Array
from numerant.inputs.documents import Page
from numerant.pages.cutting import Cut, cut, read_cuts
from numerant.pages.definition import Column, Definition
from numerant.pages.layout import CellAddress, FieldAddress, Layout, Region
from numerant.pages.lettering import read_texts
from numerant.pages.locating.forms.subtraction import writing_in
from numerant.pages.models import PageModels
from numerant.pages.printed_numbers import doubtful_print, with_second_opinion
from numerant.pages.recognised import Recognised, RecognisedPage, Source
from numerant.pages.tesseract import with_tesseract
from numerant.pages.ticks import tick_probability
from numerant.registry.model import ANSWERED_TOGETHER
from numerant.tasks import Query
from numerant.tasks.base import FOREIGN
from numerant.tasks.number.evidence import Evidence, OpenReading
from numerant.tasks.number.rules import NO_RULES

MAY_BE_TEXT = 0.03  # the chance of writing that is no number, from which a table's cell is read as text too
LETTERED_COLUMN = 0.3  # the share of such cells, from which all of a column is: a lone B can pass for a sure 8


def recognise(
    page: Page, layout: Layout, models: PageModels, definition: Definition | None, source: Source
) -> RecognisedPage:
    origin = models.numbers.origin
    if layout.unmatched:
        return RecognisedPage(source, origin, "blank" if layout.blank else "unmatched", layout.unmatched, page.size)
    zoom = page.size[0] / page.picture.shape[1]
    regions, defined = layout.regions, [_defined(each, layout, definition) for each in layout.regions]
    found = [
        Recognised(
            each.address,
            _in_own_pixels(each.corners, zoom),
            inked=each.writing.plain,
            wordy=each.writing.wordy,
            lines=each.writing.lines,
            doubt=each.doubt,
            span=each.span,
            writing_corners=None if each.writing_corners is None else _in_own_pixels(each.writing_corners, zoom),
        )
        for each in regions
    ]

    def cut_of(at: int) -> Cut:
        region = regions[at]
        return region.cut or cut(
            page.picture, region.corners if region.writing_corners is None else region.writing_corners
        )

    written = [at for at, each in enumerate(regions) if not each.writing.bare]
    rules = (column if (column := defined[at]) and column.holds_numbers else NO_RULES for at in written)
    queries = (Query(rules=each, column=True) for each in rules)
    for at, reading in zip(
        written, read_cuts(models.numbers, zip(map(cut_of, written), queries, strict=True)), strict=True
    ):
        assert isinstance(reading, OpenReading)
        found[at].evidence = reading.evidence and _on_the_page(reading.evidence, zoom, page)
        if not reading.evidence and found[at].inked and isinstance(found[at].address, CellAddress):
            ink = writing_in(cut_of(at))
            found[at].inked = ink.plain and ink.lines > 0  # to the finder, a dash is an entry too
    printed = doubtful_print(regions, found)
    for at, texts in _as_texts(models, sorted({*_lettered(found, defined, written), *printed}), cut_of):
        found[at].letters = {text: round(odds, 6) for text, odds in texts.items()}
        if at in printed and (evidence := found[at].evidence):
            evidence.texts = with_second_opinion(evidence.texts, texts)
    worded = {
        at: letters for at in written if (letters := found[at].letters) and _is_printed_text(regions[at], defined[at])
    }
    for at, texts in zip(worded, with_tesseract([*map(cut_of, worded)], [*worded.values()]), strict=True):
        found[at].letters = texts
    for at in written:
        if (column := defined[at]) and column.kind == "tick":
            found[at].tick = round(tick_probability(cut(page.picture, regions[at].corners)), 6)

    grids = [_in_own_pixels(grid, zoom) for grid in layout.grids]
    return RecognisedPage(source, origin, "located", None, page.size, found, grids, layout.form_page, [*layout.notes])


def foreignness(evidence: Evidence | None) -> float:
    """The share of a cell's likely readings that hold something other than a number."""
    if not evidence:
        return 0
    total = sum(evidence.texts.values())
    return sum(odds for text, odds in evidence.texts.items() if FOREIGN in text) / total if total else 1


def _is_printed_text(region: Region, column: Column | None) -> bool:
    """Or may be: nothing tells a form's field of print from one of capitals."""
    if isinstance(region.address, FieldAddress):
        return bool(column and column.kind == "text")
    return isinstance(region.address, CellAddress) and region.writing.printed and region.writing.wordy


def _in_own_pixels(points: Array, zoom: float) -> Any:
    return ((points + 0.5) * zoom).round(1).tolist()


def _defined(region: Region, layout: Layout, definition: Definition | None) -> Column | None:
    match region.address:
        case FieldAddress(name) if definition:
            return definition.by_name[name]
        case CellAddress(table, _, column) if (
            definition and layout.grids[table - 1].shape[1] == len(definition.columns) + 1
        ):
            return definition.columns[column - 1]
    return None


def _lettered(found: Sequence[Recognised], defined: Sequence[Column | None], written: list[int]) -> Iterator[int]:
    """The regions that are worth reading as text."""
    places = {at: (each.table, each.column) for at in written if isinstance(each := found[at].address, CellAddress)}
    foreign = {at for at in written if found[at].wordy or foreignness(found[at].evidence) >= MAY_BE_TEXT}
    cells, odd = Counter(places.values()), Counter(places[at] for at in foreign if at in places)
    for at in written:
        column, is_field = defined[at], isinstance(found[at].address, FieldAddress)
        among_letters = at in places and odd[places[at]] >= LETTERED_COLUMN * cells[places[at]]
        if (column and column.kind == "text") or (not is_field and (at in foreign or among_letters)):
            yield at


def _as_texts(
    models: PageModels, places: list[int], cut_of: Callable[[int], Cut]
) -> Iterator[tuple[int, dict[str, float]]]:
    for start in range(0, len(places), ANSWERED_TOGETHER):
        some = places[start : start + ANSWERED_TOGETHER]
        yield from zip(some, read_texts(models, [cut_of(at) for at in some]), strict=True)


def _on_the_page(evidence: Evidence, zoom: float, page: Page) -> Evidence:
    boxes = (np.reshape([each.box for each in evidence.digits], (-1, 4)) * zoom).round().clip(0, page.size * 2)
    evidence.digits = [
        DigitInNumber(each.digit, each.confidence, box)
        for each, box in zip(evidence.digits, boxes.astype(int).tolist(), strict=True)
    ]
    return evidence
