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

    text: Annotated[str, Meta(description='As written. An x is a filler, a ? what cannot be read, and a " a ditto.')]
    value: Value
    confidence: float
    status: Annotated[CellStatus, Meta(description="`words` holds writing that is no number, and needs no review.")]
    digits: list[DigitInNumber]
    alternatives: list[Alternative]
    model: str
    version: str
    box: PageBox
    corners: Annotated[list[list[float]], Meta(description="Clockwise from the top left, as the writing stands.")]
    detail: Annotated[str | None, Meta(description="Why it is uncertain, or a rule that a correction breaks.")] = None
    span: Annotated[list[int] | None, Meta(description="Rows and columns; [0, 0] for the rest of a merged cell.")] = (
        None
    )
    failed_check: Annotated[str | None, Meta(description="Set if a check is the only reason for doubt.")] = None
    corrected: Annotated[bool, Meta(description="A person gave or confirmed the text.")] = False
    confirmed: Annotated[bool, Meta(description="A sum that holds bears it out.")] = False
    ditto_of: Annotated[str | None, Meta(description="For a ditto, the text that it repeats.")] = None
    picture: Annotated[str | None, Meta(description="With `pictures`: a PNG data URL, if uncertain or words.")] = None


class FailedSum(Struct):
    row: Annotated[int, Meta(description="Of the cell that is likeliest to be at fault, from 1.")]
    check: str


class Table(Struct, omit_defaults=True):
    box: PageBox
    rows: Annotated[list[list[Cell]], Meta(description="All the rows and columns, headings too.")]
    headings: Annotated[int, Meta(description="How many of the first rows are headings.")] = 0
    layout: Annotated[int, Meta(description="Within a stack, tables with the same columns share this number.")] = 1
    columns: Annotated[
        list[str | None] | None,
        Meta(description="If it fits a form of `columns`: the name that each column has there."),
    ] = None
    failed_sums: list[FailedSum] = []


PageStatus = Annotated[
    Literal["ok", "uncertain", "unmatched", "invalid"],
    Meta(description="`unmatched` is not that form, or has no table. `invalid` only among several pages."),
]


class PageReading(Struct, omit_defaults=True):
    status: PageStatus
    model: str
    version: str
    fields: Annotated[dict[str, Cell] | None, Meta(description="With a form of fields.")] = None
    tables: Annotated[list[Table] | None, Meta(description="Without one.")] = None
    strays: Annotated[list[Cell], Meta(description="Numbers that lie outside every table.")] = []
    form_page: Annotated[int | None, Meta(description="Which page of the form it is, from 1.")] = None
    failed_checks: list[str] | None = None
    notes: Annotated[list[str], Meta(description="What a person should know about the page as a whole.")] = []
    detail: Annotated[str | None, Meta(description="Why it is unmatched or invalid.")] = None

    def cells(self) -> dict[str, Cell]:
        """By a field's name; by table, row and column from 1, as in `t1r2c3`; and strays as `s1`."""
        return self.fields or {
            f"t{table}r{row}c{column}": cell
            for table, each in enumerate(self.tables or (), 1)
            for row, cells in enumerate(each.rows, 1)
            for column, cell in enumerate(cells, 1)
        } | {f"s{number}": cell for number, cell in enumerate(self.strays, 1)}
