"""What callers are told of a stack, its pages and its cells."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from numerant.answers import CellStatus


class Stack(BaseModel):
    id: str
    kind: Literal["stack"] = "stack"
    status: Literal["queued", "running", "succeeded", "failed", "cancelled"] = Field(
        description="It succeeds even if some pages are bad. `cancelled` is the last event of one that was deleted."
    )
    progress: float = Field(description="From 0 to 1.")
    pages: int = Field(description="A file that cannot be opened counts as one.")
    pages_read: int
    created: datetime
    first_file: str
    left_out: list[str] = Field(description="The first hundred files in zips that are not named as images or PDFs.")
    form: str | None
    run: int = Field(description="1, and one more each time that it is read again.")
    model: str
    version: str
    error: str | None = None


class OtherReading(BaseModel):
    text: str
    value: int | float | None
    confidence: float


class StackCell(BaseModel):
    id: str
    name: str = Field(description="The field's, or the table, row and column, as in `t1r2c3`.")
    page_number: int = Field(description="Within the stack, from 1.")
    file: str
    page: int = Field(description="Within the file, from 1.")
    text: str
    value: int | float | None
    confidence: float
    status: CellStatus
    detail: str | None = Field(default=None, description="Why it is uncertain, unless for low confidence.")
    corrected: bool = Field(default=False, description="A person gave or confirmed the text.")
    alternatives: list[OtherReading]
    box: list[int] = Field(description="Left, top, right and bottom in the page's own pixels.")
    corners: list[list[float]] = Field(description="Clockwise from the top left, as the writing stands.")
    span: list[int] | None = Field(default=None, description="Rows and columns; [0, 0] for the rest of a merged cell.")
    picture: str | None = Field(default=None, description="A PNG data URL: in the review, and for words.")


class StackPage(BaseModel):
    page_number: int = Field(description="Within the stack, from 1.")
    file: str
    page: int = Field(description="Within the file, from 1.")
    status: Literal["ok", "uncertain", "unmatched", "invalid"]
    detail: str | None = Field(description="Why it is unmatched or invalid.")
    size: list[int] | None = Field(description="The width and height that boxes refer to; null if it has no picture.")
    form_page: int | None
    failed_checks: list[str] = Field(description="Those of the whole sheet.")
    cells: list[StackCell]


class Review(BaseModel):
    cells: list[StackCell]
    next: str | None = Field(description="Send it as `after` for more. Null at the end of what has been read.")
    total: int | None = Field(description="The doubtful cells in all. Counted only if there is no `after`.")
