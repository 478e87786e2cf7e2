"""What callers are told of a stack, its pages and its cells."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct
from pydantic import BaseModel, Field

from numerant.answers import Cell, PageStatus
from numerant.arrays import Size
from numerant.pages.recognised import Point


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


class StackCell(Cell, kw_only=True, omit_defaults=False):
    id: str
    name: Annotated[str, Meta(description="The field's; or the table, row and column, as in `t1r2c3`; or a stray's.")]
    page_number: Annotated[int, Meta(description="Within the stack, from 1.")]
    file: str
    page: Annotated[int, Meta(description="Within the file, from 1.")]


class StackTable(Struct):
    """As a table of /read/page. Its cells are among the page's."""

    grid: Annotated[list[list[Point]], Meta(description="Where its lines cross, row by row.")]
    headings: int
    layout: int
    columns: list[str | None] | None


class StackPage(Struct):
    page_number: Annotated[int, Meta(description="Within the stack, from 1.")]
    file: str
    page: Annotated[int, Meta(description="Within the file, from 1.")]
    status: PageStatus
    detail: Annotated[str | None, Meta(description="Why it is unmatched or invalid.")]
    size: Annotated[Size | None, Meta(description="The width and height that boxes refer to, if it has a picture.")]
    form_page: int | None
    failed_checks: Annotated[list[str], Meta(description="Those of the whole sheet, or of the page's tables.")]
    notes: Annotated[list[str], Meta(description="What a person should know about the page as a whole.")]
    tables: list[StackTable]
    cells: list[StackCell]


class Review(Struct):
    cells: list[StackCell]
    next: Annotated[str | None, Meta(description="Send it as `after` for more. Null at the end of what has been read.")]
    total: Annotated[int | None, Meta(description="The doubtful cells in all. Counted only if there is no `after`.")]
