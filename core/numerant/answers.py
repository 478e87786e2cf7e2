"""What comes back from a prediction, in Python and as JSON."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Status = Literal["ok", "uncertain", "blank"]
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
