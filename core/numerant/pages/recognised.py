"""What is kept of a page once its picture is read: enough to resolve it again and again. It is a stored format."""

from typing import Literal

from msgspec import Struct

from numerant.answers import Cell
from numerant.arrays import Size
from numerant.pages.layout import Address
from numerant.tasks.base import ModelVersion
from numerant.tasks.number.evidence import Evidence

Point = tuple[float, float]  # in the page's own pixels


class Recognised(Struct, omit_defaults=True):
    """One region."""

    address: Address
    corners: list[list[float]]
    evidence: Evidence | None = None  # as a number; none if it is blank
    letters: dict[str, float] | None = None  # its likely readings as text, if it may be that
    tick: float | None = None  # the chance that it is ticked, if it was known to be a tick box
    inked: bool = False  # there is too much ink in it to be a speck
    wordy: bool = False  # the finder takes it for words
    lines: int = 0  # of writing
    doubt: str | None = None
    span: tuple[int, int] | None = None
    writing_corners: list[list[float]] | None = None  # what was read, if that is not all within `corners`
    settled: Cell | None = None  # in a stack of format 1, which kept the final reading and no candidates


class Source(Struct, frozen=True):
    """Where a page comes from."""

    file: str = ""
    page: int = 1  # within the file, from 1
    number: int = 1  # within the stack, from 1
    upload: int = 0  # the same for the pages of one file, since two files may have one name


class RecognisedPage(Struct, omit_defaults=True):
    source: Source
    origin: ModelVersion
    outcome: Literal["located", "blank", "unmatched", "invalid"]
    detail: str | None = None  # why it was not located
    size: Size | None = None  # with none, it could not be opened
    regions: list[Recognised] = []
    grids: list[list[list[Point]]] = []  # for each table, where its lines cross, row by row
    form_page: int | None = None
    notes: list[str] = []
    placing: int = 0  # the serial number of what a person said of its lines or corners, if it was read by that
    is_typed_in: bool = False  # its fields were never located, so no picture shows just one of them
