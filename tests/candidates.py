"""Pages as recognising would leave them, with given probabilities, so that answers can be worked out by hand."""

import io
import json

import msgspec
import numpy as np

from numerant.answers import DigitInNumber, PageReading
from numerant.inputs.images import data_url
from numerant.pages import Definition, write_spreadsheet
from numerant.pages.layout import CellAddress, FieldAddress, StrayAddress
from numerant.pages.pictures import worth_showing
from numerant.pages.recognised import Recognised, RecognisedPage, Source
from numerant.pages.resolving.corrections import Correction, place_of
from numerant.pages.resolving.resolver import Resolver
from numerant.pages.resolving.survey import Survey
from numerant.tasks.base import ModelVersion
from numerant.tasks.number.evidence import Evidence

ORIGIN, SIZE = ModelVersion("numbers", "1", threshold=0.8), (2000, 9000)
BLANK_PAGE = RecognisedPage(Source(), ORIGIN, "blank", "The page is blank.", SIZE)
STRANGE_PAGE = RecognisedPage(Source(), ORIGIN, "unmatched", "The page is not this form.", SIZE)
_hands = np.random.default_rng(0)


class Text(dict):
    """What the model of text reads, in a cell where that of numbers sees letters."""


def region(address, written, left=0, top=0):
    """`written` is a sure text, {text: probability}, a `Text`, or "" for a bare cell. No two are placed alike."""
    found = Recognised(address, [[left, top], [left + 100, top], [left + 100, top + 40], [left, top + 40]])
    if written:
        texts = {"?": 0.99} if isinstance(written, Text) else written if isinstance(written, dict) else {written: 0.998}
        best = max(texts, key=texts.get)
        xs = (left + _hands.integers(0, 90) for _ in best)
        digits = [
            DigitInNumber(int(each), 1, [int(x), top, int(x) + 9, top + 40])
            for each, x in zip(best, xs, strict=True)
            if each.isdigit()
        ]
        found.evidence, found.inked = Evidence(texts, digits), True
        if "?" in "".join(texts):
            found.letters = written if isinstance(written, Text) else {"?": 0.9}
    return found


def table(rows, strays=()):
    regions = [
        region(CellAddress(1, down + 1, across + 1), written, 100 * across, 40 * down)
        for down, row in enumerate(rows)
        for across, written in enumerate(row)
    ]
    regions += [region(StrayAddress(at), written, 1800, 40 * at) for at, written in enumerate(strays, 1)]
    grid = [[(100 * across, 40 * down) for across in range(len(rows[0]) + 1)] for down in range(len(rows) + 1)]
    return RecognisedPage(Source(), ORIGIN, "located", None, SIZE, regions, [grid])


def column(*cells):
    return table([[each] for each in cells])


def sheet(form_page=1, **fields):
    regions = [region(FieldAddress(name), written) for name, written in fields.items()]
    return RecognisedPage(Source(), ORIGIN, "located", None, SIZE, regions, form_page=form_page)


def form(checks=(), **fields):
    """Side by side, so that none teaches another."""
    boxes = ([200 * at, 0, 200 * at + 100, 40] for at in range(len(fields)))
    own = [{"name": name, "box": box, **rules} for (name, rules), box in zip(fields.items(), boxes, strict=True)]
    return Definition.parse({"fields": own, "checks": list(checks)})


def resolved(pages, definition=None, corrections=None, files=None):
    """Sheets. By default the pages are of one file; `files` gives each page's file and number. `corrections` go by
    page and cell, as in {(1, "t1r2c1"): "7"}."""
    files, placed, upload = files or [("scan.pdf", at) for at in range(1, len(pages) + 1)], [], 0
    for number, (page, (file, within)) in enumerate(zip(pages, files, strict=True), 1):
        upload += within == 1
        placed.append(
            RecognisedPage(
                **{
                    **{key: getattr(page, key) for key in page.__struct_fields__},
                    "source": Source(file, within, number, upload),
                }
            )
        )
    made = {}
    for (number, name), text in (corrections or {}).items():
        found = next((each for each in pages[number - 1].regions if str(each.address) == name), None)
        place = place_of(found) if found else name
        made.setdefault(number, {})[place] = Correction(number, place, text, found and found.address)
    survey = Survey(placed, len(placed), definition)
    resolver = Resolver(survey, made)
    return [
        resolver.resolve(group, [placed[each.source.number - 1] for each in group.pages]) for group in survey.groups
    ]


def cells(page, definition=None, corrections=None):
    """Of one page, by name, as a client gets them."""
    reading = resolved([page], definition, corrections)[0][0].reading
    return msgspec.json.decode(msgspec.json.encode(reading), type=PageReading).cells()


def written(pages, kind, definition=None, **more):
    sheets = resolved(pages, definition, **more)
    for cell in worth_showing(cell for own in sheets for page in own for cell in page.cells.values()):
        cell.picture = data_url(np.zeros((20, 60), np.uint8))
    write_spreadsheet(sheets, file := io.BytesIO(), kind, definition)
    return file.getvalue()


def rows(pages, definition=None, **more):
    return json.loads(written(pages, "json", definition, **more))
