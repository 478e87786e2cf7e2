"""What comes back from a prediction, in Python and as JSON."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Status = Literal["ok", "uncertain", "blank"]
UNDER_WAY = ("queued", "running")  # the statuses of a job or a stack that has not ended
Seen = Annotated[str | None, Meta(description="With `explain`: what the network saw, as a PNG data URL.")]


class Prediction(Struct, omit_defaults=True, gc=False):
    digit: Annotated[int | None, Meta(description="Null only when the image is blank.")]
    confidence: float
    status: Status
    probabilities: list[float]
    model: str
    version: str
    seen: Seen = None


class Answer(Struct, omit_defaults=True, gc=False):
    """One item of a batch."""

    digit: int | None
    confidence: float
    status: Literal["ok", "uncertain", "blank", "invalid"]
    detail: Annotated[str | None, Meta(description="Why the item is invalid.")] = None
    probabilities: Annotated[list[float] | None, Meta(description="With `explain`.")] = None
    seen: Seen = None


class Batch(Struct):
    model: str
    version: str
    predictions: list[Answer]


class DigitInNumber(Struct):
    digit: int
    confidence: float
    box: Annotated[list[int], Meta(description="Left, top, right and bottom in the upright image's pixels.")]


Value = Annotated[int | float | None, Meta(description="The number that `text` means; null if none, or if ambiguous.")]


class Alternative(Struct):
    text: str
    value: Value
    confidence: float


class Reading(Struct, omit_defaults=True):
    text: Annotated[str, Meta(description="As written. An x is a filler, and a ? writing that is no part of a number.")]
    value: Value
    confidence: float
    status: Annotated[Literal["ok", "uncertain", "blank", "invalid"], Meta(description="`invalid` only in a batch.")]
    digits: list[DigitInNumber]
    alternatives: Annotated[list[Alternative], Meta(description="The next likeliest readings.")]
    model: str
    version: str
    detail: Annotated[str | None, Meta(description="Why it is uncertain or invalid, unless for low confidence.")] = None
    seen: Seen = None


class Readings(Struct):
    model: str
    version: str
    readings: list[Reading]


PageBox = Annotated[list[int], Meta(description="Left, top, right and bottom in the page's own pixels.")]
CellStatus = Literal["ok", "uncertain", "blank", "words"]


class Cell(Struct, omit_defaults=True):
    """The reading of a form's field or of a table's cell, and where it is."""

    text: Annotated[str, Meta(description="As written. An x is a filler, and a ? writing that is no part of a number.")]
    value: Value
    confidence: float
    status: Annotated[CellStatus, Meta(description="`words` holds writing that is no number, and needs no review.")]
    digits: list[DigitInNumber]
    alternatives: list[Alternative]
    model: str
    version: str
    box: PageBox
    corners: Annotated[list[list[float]], Meta(description="Clockwise from the top left, as the writing stands.")]
    detail: Annotated[str | None, Meta(description="Why it is uncertain, unless for low confidence.")] = None
    span: Annotated[list[int] | None, Meta(description="Rows and columns; [0, 0] for the rest of a merged cell.")] = (
        None
    )
    failed_check: Annotated[str | None, Meta(description="Set if a check is the only reason for doubt.")] = None
    corrected: Annotated[bool, Meta(description="A person gave or confirmed the text.")] = False
    picture: Annotated[str | None, Meta(description="With `pictures`: a PNG data URL, if uncertain or words.")] = None


class Table(Struct):
    box: PageBox
    rows: Annotated[list[list[Cell]], Meta(description="All the ruled rows and columns, headers too.")]


class PageReading(Struct, omit_defaults=True):
    status: Annotated[
        Literal["ok", "uncertain", "unmatched", "invalid"],
        Meta(description="`unmatched` is not that form, or has no table. `invalid` only among several pages."),
    ]
    model: str
    version: str
    fields: Annotated[dict[str, Cell] | None, Meta(description="With a form.")] = None
    tables: Annotated[list[Table] | None, Meta(description="Without one.")] = None
    form_page: Annotated[int | None, Meta(description="Which page of the form it is, from 1.")] = None
    failed_checks: list[str] | None = None
    detail: Annotated[str | None, Meta(description="Why it is unmatched or invalid.")] = None

    def cells(self) -> dict[str, Cell]:
        """By a field's name, or by table, row and column from 1, as in `t1r2c3`."""
        return self.fields or {
            f"t{table}r{row}c{column}": cell
            for table, each in enumerate(self.tables or (), 1)
            for row, cells in enumerate(each.rows, 1)
            for column, cell in enumerate(cells, 1)
        }
