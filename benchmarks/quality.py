"""Does a spot check's interval hold? The labels stand in for the person who checks."""

import csv
import io
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.page_scores import as_number, cells_of, labels_of, laid
from benchmarks.rig import judge, row, table
from numerant import Classifier
from numerant.inputs.documents import Documents
from numerant.pages import Definition, write_spreadsheet
from numerant.pages.layout import Address, CellAddress, FieldAddress
from numerant.pages.quality import Quality
from numerant.pages.resolving.corrections import Correction
from numerant.pages.resolving.resolver import Sheet
from numerant.pages.spot_checks import Pick, draw, judged, unflagged
from numerant.settings import Settings
from numerant_service.cli import forms

SETS = ("archive-tables", "field-sheets", "weather-forms", "grade-tables")
SIZES = (50, 200)
CHECKS = 1000  # of each size, for each set

Key = tuple[int, Address]  # a page's number, and a cell of it


class Truth(NamedTuple):
    label: str
    is_wrong: bool


def run(home: Path, sets: tuple[str, ...] = SETS) -> None:
    titles = "Set", "Unflagged cells", "Wrong", "In no cell", "Checked", "Interval holds", "`high` holds afterwards"
    table(*titles, "Median `high`")
    for name in sets:
        folder = judge(f"pages/{name}")
        labels = labels_of(folder)
        sheets, definition = _read(folder, list(labels), home)
        pages = {page.source.number: page for sheet in sheets for page in sheet}
        truths = dict(each for sheet in sheets for each in _truths(sheet, definition, labels))
        lost = sum(bool(truth.label) and at not in pages[number].cells for (number, at), truth in truths.items())
        cells = [(page, at) for page, at in unflagged(pages.values(), definition) if (page.source.number, at) in truths]
        wrong = sum(truths[page.source.number, at].is_wrong for page, at in cells)
        draws = [draw(cells, max(SIZES), seed=str(seed))[0] for seed in range(CHECKS)]
        for size in (each for each in SIZES if each < len(cells)):
            found = [_checked(picks[:size], truths) for picks in draws]
            holds = statistics.mean(each.low <= wrong / len(cells) <= each.high for each in found)
            afterwards = statistics.mean((wrong - each.wrong) / len(cells) <= each.high for each in found)
            high = statistics.median(each.high for each in found)
            shares = (f"{each:.1%}" for each in (holds, afterwards, high))
            row(name, len(cells), f"{wrong} ({wrong / len(cells):.1%})", lost, size, *shares)


def _read(folder: Path, files: list[str], home: Path) -> tuple[list[Sheet], Definition | None]:
    reader, given = Classifier(settings=Settings(home=home)), folder / "form.json"
    form = forms.from_files([], given, reader) if given.exists() else None
    definition = form.definition if form else None
    with Documents([folder / file for file in files]) as entries, forms.extraction(entries, reader, form) as extraction:
        return list(extraction.sheets(definition)), definition


def _truths(
    sheet: Sheet, definition: Definition | None, labels: dict[str, dict[str, str]]
) -> Iterator[tuple[Key, Truth]]:
    """From the sheet's rows as a CSV has them, and not from the code that judges a person's answers."""
    page = sheet[0]
    if page.found.outcome != "located":  # which is in plain sight
        return
    write_spreadsheet([sheet], file := io.BytesIO(), "csv", definition)
    rows, own = list(csv.DictReader(io.StringIO(file.getvalue().decode()))), labels[Path(page.source.file).name]
    if definition:
        found = {name: (FieldAddress(name), rows[0][name]) for name in own}
    else:
        cells = cells_of(rows)
        found = {
            name: (CellAddress(int(place[0]), *place[1:]), cells.get(place, ("", False))[0])
            for name, place in laid(own, cells).items()
        }
    for name, (address, text) in found.items():
        is_wrong = as_number(text) != as_number(own[name]) if own[name] else bool(text)
        yield (page.source.number, address), Truth(own[name], is_wrong)


def _checked(picks: list[Pick], truths: dict[Key, Truth]) -> Quality:
    corrections: dict = {}
    for drawn, _, address in picks:
        answer = Correction(drawn.page, drawn.place, truths[drawn.page, address].label)
        corrections.setdefault(drawn.page, {})[drawn.place] = answer
    quality = judged([each.drawn for each in picks], corrections)
    assert quality
    return quality
