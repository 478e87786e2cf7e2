"""What callers are told of a stack, its pages and its cells."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct
from pydantic import BaseModel, Field

from numerant.answers import Cell, PageStatus
from numerant.arrays import Size
from numerant.pages import Column, Definition
from numerant.pages.learning.report import Learning
from numerant.pages.open_items import OpenKind
from numerant.pages.quality import Quality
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
    title: str = Field(description="Made from the names of its files.")
    first_file: str
    left_out: list[str] = Field(description="The first hundred files in zips that are not named as images or PDFs.")
    form: str | None
    run: int = Field(description="1, and one more each time that it is read again.")
    model: str
    version: str
    learnt_from: str | None = Field(default=None, description="Whose learning the latest run was read with.")
    learning: Learning | None = Field(default=None, description="How its latest learning goes, or what came of it.")
    error: str | None = None
    quality: Quality | None = Field(
        default=None, description="Once some of its `sample` has been checked. The list of stacks leaves it null."
    )


class StackCell(Cell, kw_only=True, omit_defaults=False):
    id: str
    name: Annotated[str, Meta(description="The field's; or the table, row and column, as in `t1r2c3`; or a stray's.")]
    page_number: Annotated[int, Meta(description="Within the stack, from 1.")]
    file: str
    page: Annotated[int, Meta(description="Within the file, from 1.")]
    page_size: Size
    table: Annotated[str | None, Meta(description="Its joined table's key. A heading or a stray has none.")]
    label: Annotated[str, Meta(description="Its name, for a person.")]
    shown: Annotated[str, Meta(description="Its text without fillers, or the text that a ditto repeats.")]
    others: Annotated[list[str], Meta(description="Its likeliest other readings, without fillers.")]
    note: Annotated[str, Meta(description="How it stands, in plain words.")]
    is_numeric: Annotated[bool, Meta(description="Whether a number is expected in it.")]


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
    total: Annotated[int | None, Meta(description="How many such cells there are in all, if there is no `after`.")]


class Corrected(Struct):
    queried: Annotated[dict[str, str], Meta(description="With `careful`: by cell id, why a text was held back.")]


class JoinedTable(BaseModel):
    key: str = Field(description="`form`, or else its layout's number.")
    definition: Definition = Field(description="As it is in force. A column that nobody has set has only a name.")
    proposed: list[Column] = Field(description="Without a form: each column with the kind and rules that it showed.")
    headings: list[str | None] = Field(description="The picture of each heading that cannot be read.")
    pages: list[int] = Field(description="Those that have some of it; of a sheet of several pages, the first.")


class JoinedRow(Struct):
    page_number: int
    file: str
    page: int
    row: Annotated[int | None, Meta(description="Within its page's table, from 1. Null for a sheet of a form.")]
    cells: Annotated[list[StackCell | None], Meta(description="One for each column of the definition.")]
    problems: Annotated[list[str], Meta(description="What is open on it, besides doubtful cells.")]


class Doubts(Struct):
    """The doubtful cells of one column, or those that failed sums point to."""

    title: str
    cells: list[str]
    is_blamed: bool = False
    table: str | None = None
    column: Annotated[int | None, Meta(description="Its place in the table's definition, from 0.")] = None


class Matter(Struct):
    kind: OpenKind | Literal["typing", "aside"]
    page_number: int
    file: str
    page: int
    reason: str
    cell: Annotated[str | None, Meta(description="The one to look at, unless it is about the whole page.")] = None
    table: Annotated[str | None, Meta(description="The key of that cell's joined table.")] = None


class StillOpen(Struct):
    is_clear: Annotated[bool, Meta(description="Nothing at all wants a person.")]
    doubts: Annotated[list[Doubts], Meta(description="In the order in which they are best reviewed.")]
    matters: Annotated[list[Matter], Meta(description="Failed sums, broken rules, and pages that want a look.")]
    more_matters: Annotated[int, Meta(description="How many more there are than are listed.")]
    set_aside: list[Matter]


class PagePlacing(Struct):
    file: str
    page: int
    size: Size | None
    placed: Annotated[Literal["lines", "corners", "typed"] | None, Meta(description="How, if it was by hand.")]
    corners: list[Point] | None
    is_set_aside: bool
    like_pages: Annotated[int, Meta(description="How many others have a table with the same columns as one of its.")]
    form_sizes: Annotated[list[Size], Meta(description="Of each page of the stack's form.")]
