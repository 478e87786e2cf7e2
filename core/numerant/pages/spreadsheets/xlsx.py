"""A workbook for people: a sheet for each layout, under its own headings, with each doubt's picture and reason."""

import base64
from collections.abc import Iterable, Sequence
from itertools import chain, groupby
from pathlib import Path
from typing import IO, Any

from numerant import limits
from numerant.errors import TooLarge
from numerant.pages.assembling import Entry, Row, exported, place_titles, unique_titles
from numerant.pages.definition import Definition
from numerant.pages.resolving.layouts import is_same_heading
from numerant.pages.spreadsheets.about import About
from numerant.scratch import Scratch

XLSX_ROWS = 1_048_576
MOST_LAYOUTS = 100  # with sheets of their own, each of which holds a file open. Any more share the last
LOOKS = {"plain": {}, "doubtful": {"bg_color": "#FFE699"}, "words": {"font_color": "#999999"}}
PICTURE_SIZE = (150, 30)  # pixels on the screen
ABOUT_WIDTHS = (280, 640)  # pixels
OTHER = 0  # stands for a layout, for the rows that are of no table


def write_xlsx(rows: Iterable[Row], file: IO[bytes], definition: Definition | None, about: About) -> None:
    import xlsxwriter

    with (
        Scratch() as scratch,
        xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": str(scratch.path)}) as workbook,
    ):
        book = _Book(workbook, scratch.path)
        if definition:
            sheet = _Sheet(book, "readings", [Entry(each.name) for each in exported(definition)], definition)
            for row in rows:
                sheet.write(row)
        else:
            _write_by_layout(rows, book)
        _write_about(about, book)


def _write_about(about: About, book: "_Book") -> None:
    sheet, row = book.workbook.add_worksheet("about"), 0
    style = book.workbook.add_format({"text_wrap": True, "align": "left", "valign": "top"})
    for column, width in enumerate(ABOUT_WIDTHS):
        sheet.set_column_pixels(column, column, width)
    for label, value in about.lines():
        if value is None and row:
            row += 1
        sheet.write_string(row, 0, _as_text(label), book.title if value is None else style)
        if isinstance(value, str):
            sheet.write_string(row, 1, _as_text(value), style)
        elif value is not None:
            sheet.write_number(row, 1, value, style)
        row += 1


def _as_text(text: str) -> str:
    """XlsxWriter takes text of this shape for ready-made XML, and a file may have any name."""
    return f"{text} " if text.startswith("<r>") else text


def _write_by_layout(rows: Iterable[Row], book: "_Book") -> None:
    sheets: dict[int, _Sheet] = {}
    first_titles: dict[int, list[Entry]] = {}
    others: list[Row] = []
    for (layout, *_), own in groupby(rows, key=lambda row: (row.layout, *row.place[:3])):
        table = list(own)
        if layout == OTHER or (layout not in sheets and len(sheets) == MOST_LAYOUTS):
            others += table
            continue
        headings = [row for row in table if row.is_heading]
        titles = _titles(headings, len(table[0].entries))
        is_first = layout not in sheets
        if is_first:
            name = f"readings {len(sheets) + 1}" if sheets else "readings"
            sheets[layout] = _Sheet(book, name, _as_named(titles, table[0].titles), None)
            first_titles[layout] = titles
        # A heading that the titles do not say, or that wants a person, stays as a row.
        is_said = len(headings) == 1 or all(entry.look == "plain" for row in headings for entry in row.entries)
        is_said &= is_first or _are_alike(titles, first_titles[layout])
        for row in table:
            if not (row.is_heading and is_said and not row.check):
                sheets[layout].write(row)
    if others or not sheets:
        width = max((len(row.entries) for row in others), default=0)
        sheet = _Sheet(book, "other" if sheets else "readings", _titles([], width), None)
        for row in others:
            sheet.write(row)


def _titles(headings: Sequence[Row], width: int) -> list[Entry]:
    """Each column's headings, from the top down. One that cannot be read is its column's number, and its picture."""
    titles = []
    for at in range(width):
        own = [row.entries[at] for row in headings if row.entries[at].value is not None]
        if read := [str(entry.value) for entry in own if entry.look != "words"]:
            titles.append(Entry(" ".join(read)))
        else:
            titles.append(Entry(f"c{at + 1}", "words", own[-1].picture if own else None))
    return titles


def _as_named(titles: list[Entry], names: list[str | None] | None) -> list[Entry]:
    """With the names that a person gave to the columns."""
    pairs = zip(titles, names or [None] * len(titles), strict=True)
    return [title if name in (None, title.value) else Entry(name) for title, name in pairs]


def _are_alike(first: Sequence[Entry], second: Sequence[Entry]) -> bool:
    pairs = [
        (str(one.value), str(other.value))
        for one, other in zip(first, second, strict=True)
        if one.look == other.look == "plain"
    ]
    return 2 * sum(is_same_heading(*pair) for pair in pairs) >= len(pairs)


class _Book:
    def __init__(self, workbook: Any, folder: Path) -> None:
        self.workbook, self._folder, self._pictures = workbook, folder, 0
        self.title = workbook.add_format({"bold": True, "bottom": 1})
        self.formats = {
            (look, is_text): workbook.add_format(style | ({"num_format": "@"} if is_text else {}))
            for look, style in LOOKS.items()
            for is_text in (False, True)
        }

    def keep(self, data_url: str) -> tuple[Path, float] | None:
        """A picture's file and the zoom that fits it in a cell; None once the workbook has enough."""
        if self._pictures == limits.SPREADSHEET_PICTURES:
            return None
        self._pictures += 1
        png, path = base64.b64decode(data_url.partition(",")[2]), self._folder / f"{self._pictures}.png"
        path.write_bytes(png)
        width, height = int.from_bytes(png[16:20]), int.from_bytes(png[20:24])
        return path, min(PICTURE_SIZE[0] / width, PICTURE_SIZE[1] / height)


class _Sheet:
    def __init__(self, book: _Book, name: str, titles: list[Entry], definition: Definition | None) -> None:
        self._book, self._sheet, self.titles, self._row = book, book.workbook.add_worksheet(name), titles, 0
        self._wide: set[int] = set()
        places, names = place_titles(definition), unique_titles((str(each.value) for each in titles), definition)
        for column, title in enumerate([*places, *names, "check"]):
            width = (
                PICTURE_SIZE[0] if title in ("file", "check") else min(max(64, 8 * len(title) + 10), PICTURE_SIZE[0])
            )
            self._sheet.set_column_pixels(column, column, width)
            self._write_text(column, title, book.title)
        for column, entry in enumerate(titles, len(places)):
            if entry.picture:
                self._show(column, entry.picture, "The heading")
        self._sheet.freeze_panes(1, 0)

    def write(self, row: Row) -> None:
        self._row += 1
        if self._row == XLSX_ROWS:
            raise TooLarge(f"There are over {XLSX_ROWS:,} rows, which is all that an XLSX holds. Use CSV.")
        padding = [Entry()] * (len(self.titles) - len(row.entries))
        entries = [
            *chain(map(Entry, row.place), row.entries, padding),
            Entry(row.check, "doubtful" if row.check else "plain"),
        ]
        beyond = len(entries)  # a doubtful number must stay in sight, so its picture goes to the right of the row
        for column, entry in enumerate(entries):
            style = self._book.formats[entry.look, isinstance(entry.value, str)]
            if isinstance(entry.value, int | float):
                self._sheet.write_number(self._row, column, entry.value, style)
            elif entry.value:
                self._write_text(column, entry.value, style)
            elif entry.look == "doubtful":
                self._sheet.write_blank(self._row, column, None, style)
            if entry.picture and entry.look == "words":
                self._show(column, entry.picture, "The cell's words")
            elif entry.picture and entry.reason and self._show(beyond, entry.picture, entry.reason):
                self._sheet.write_comment(self._row, column, entry.reason)
                beyond += 1

    def _write_text(self, column: int, text: str, style: Any) -> None:
        self._sheet.write_string(self._row, column, _as_text(text), style)

    def _show(self, column: int, data_url: str, description: str) -> bool:
        if not (kept := self._book.keep(data_url)):
            return False
        path, zoom = kept
        if column not in self._wide:
            self._wide.add(column)
            self._sheet.set_column_pixels(column, column, PICTURE_SIZE[0] + 6)
        self._sheet.set_row_pixels(self._row, PICTURE_SIZE[1] + 2)
        options = {"x_scale": zoom, "y_scale": zoom, "x_offset": 1, "y_offset": 1, "object_position": 1}
        self._sheet.insert_image(self._row, column, str(path), options | {"description": description})
        return True
