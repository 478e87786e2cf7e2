"""Check a reading against its ink."""

from msgspec.structs import replace

from numerant import limits
from numerant.answers import Cell, CellStatus, DigitInNumber, Reading
from numerant.errors import InvalidInput
from numerant.inputs.documents import Page
from numerant.pages.geometry import Corners, bounds
from numerant.pages.marks import Writing
from numerant.registry.model import Model
from numerant.tasks.base import FOREIGN
from numerant.tasks.number import values
from numerant.tasks.number.rules import NO_RULES, Rules


def as_cell(page: Page, model: Model, corners: Corners, reading: Reading | None, writing: Writing) -> Cell:
    """`reading` is None for a cell so bare that it was not read."""
    (width, height), zoom = page.size, page.size[0] / page.picture.shape[1]
    corners = (corners + 0.5) * zoom
    place = list(bounds(corners, page.size)), corners.round(1).tolist()
    if reading is None:
        return Cell("", None, 0.0, "blank", [], [], model.name, model.version, *place)
    ends = (width, height, width, height)
    digits = [
        DigitInNumber(
            each.digit,
            each.confidence,
            [min(max(round(at * zoom), 0), end) for at, end in zip(each.box, ends, strict=True)],
        )
        for each in reading.digits
    ]
    status: CellStatus = "uncertain" if reading.status == "invalid" else reading.status
    text, value, confidence, others = reading.text, reading.value, reading.confidence, reading.alternatives
    cell = Cell(text, value, confidence, status, digits, others, model.name, model.version, *place, reading.detail)
    if status == "blank" and writing.plain:
        return doubted(cell, "It holds ink, but no number was found.")
    if status == "ok" and writing.lines > 1:
        return doubted(cell, "It holds more than one line of writing.")
    return cell


def doubted(cell: Cell, reason: str) -> Cell:
    return replace(cell, status="uncertain", detail=reason)


def as_words(cell: Cell) -> Cell:
    return replace(cell, text=FOREIGN, value=None, status="words", digits=[], alternatives=[], detail=None)


def correct(cell: Cell, text: str, rules: Rules = NO_RULES) -> Cell:
    """The cell with a person's reading in place of the model's. An empty text makes it blank, and `?` words."""
    text = text.strip()
    if len(text) > 2 * limits.NUMBER_DIGITS or text.strip("0123456789.,-/: x?"):
        raise InvalidInput(
            f"Got {text[:100]!r}; a cell's text is made of 0-9 . , - / : and spaces, or is '?' for words."
        )
    value = None if (meant := rules.value_of(text)) is None else values.as_json(meant)
    status: CellStatus = "words" if text == FOREIGN else "ok" if text.strip(values.FILLER + " ") else "blank"
    known = replace(cell, text=text, value=value, confidence=1.0, status=status, corrected=True)
    return replace(known, digits=[], alternatives=[], detail=None, failed_check=None)
