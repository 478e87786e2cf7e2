"""Where things are on one page. It is all that locating gives, from a form or from a table."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from numerant.arrays import Array
from numerant.pages.cutting import Cut
from numerant.pages.geometry import Corners
from numerant.pages.marks import Writing


class FieldAddress(Struct, frozen=True, array_like=True, tag="field"):
    name: str

    def __str__(self) -> str:
        return self.name


class CellAddress(Struct, frozen=True, array_like=True, tag="cell"):
    """Each counts from 1."""

    table: int
    row: int
    column: int

    def __str__(self) -> str:
        return f"t{self.table}r{self.row}c{self.column}"


class StrayAddress(Struct, frozen=True, array_like=True, tag="stray"):
    """Of writing that lies outside every table."""

    number: int  # from 1, in reading order

    def __str__(self) -> str:
        return f"s{self.number}"


Address = FieldAddress | CellAddress | StrayAddress


class Region(NamedTuple):
    address: Address
    corners: Corners  # in the pixels of the page's picture; this is what a person is shown
    writing: Writing
    doubt: str | None = None  # why it may be the wrong place, or not all of the writing
    span: tuple[int, int] | None = None  # of a merged cell: its rows and columns, or (0, 0) for the places it covers
    writing_corners: Corners | None = None  # what to read, if that is less than a person is shown
    cut: Cut | None = None  # what to read, if print had to be rubbed out of it


class Layout(NamedTuple):
    regions: Sequence[Region] = ()  # a form's fields; or every place of every table, row by row, and then the strays
    grids: Sequence[Array] = ()  # for each table, where its lines cross: (rows + 1, columns + 1, 2)
    form_page: int | None = None  # from 1
    notes: Sequence[str] = ()  # what a person must be told about the page as a whole
    unmatched: str | None = None  # why the page is not the form, or has no table
    blank: bool = False  # it is unmatched because there is nothing on it, as on the back of a sheet
