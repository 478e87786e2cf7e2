"""Rows to a file, a row at a time, so that memory does not grow with the stack."""

import base64
import csv
import io
import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any, Literal

import msgspec

from numerant import limits
from numerant.errors import TooLarge
from numerant.pages.definition import Definition
from numerant.pages.reading import PageResult
from numerant.pages.spreadsheets.rows import Entry, Row, form_rows, form_titles, table_rows

Format = Literal["xlsx", "csv", "json"]
MEDIA_TYPES: dict[Format, str] = {
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "csv": "text/csv; charset=utf-8",
    "json": "application/json",
}
XLSX_ROWS = 1_048_576
LOOKS = {"plain": {}, "doubtful": {"bg_color": "#FFE699"}, "words": {"font_color": "#999999"}}
PICTURE_SIZE = (150, 30)  # pixels on the screen


def write_spreadsheet(
    results: Iterable[PageResult], file: IO[bytes], kind: Format, definition: Definition | None = None
) -> None:
    """With a form's definition, a row to a sheet; without, a row to each row of each table.

    Give the results in the order of their files. They are taken one at a time, and `file` is left open.
    """
    with tempfile.TemporaryFile() as spool:  # the titles depend on the widest table, which may be the last
        width, pictured = 0, set()
        for row in form_rows(results, definition) if definition else table_rows(results):
            width = max(width, len(row.entries))
            pictured |= {column for column, entry in enumerate(row.entries) if entry.picture}
            spool.write(msgspec.json.encode(row) + b"\n")
        spool.seek(0)
        own = form_titles(definition) if definition else [f"c{column + 1}" for column in range(width)]
        titles = ["file", "page", *(() if definition else ("table", "row")), *own, "check"]
        rows = (_entries(msgspec.json.decode(line, type=Row), len(own)) for line in spool)
        if kind == "xlsx":
            _write_xlsx(titles, rows, file, {len(titles) - 1 - len(own) + column for column in pictured})
        else:
            (_write_csv if kind == "csv" else _write_json)(titles, rows, file)


def inert(text: str) -> str:
    """A spreadsheet program would run a CSV's text that starts like a formula. A negative number is not one."""
    return f"'{text}" if re.match(r"\s*[-+=@]|[\t\r]", text) and not re.fullmatch(r"-[0-9.,]+", text) else text


def _entries(row: Row, width: int) -> list[Entry]:
    check = Entry(row.check, "doubtful" if row.check else "plain")
    return [*map(Entry, row.place), *row.entries, *[Entry()] * (width - len(row.entries)), check]


def _write_csv(titles: list[str], rows: Iterator[list[Entry]], file: IO[bytes]) -> None:
    def write(values: Iterable[Any]) -> None:
        line = io.StringIO()
        csv.writer(line).writerow(inert(value) if isinstance(value, str) else value for value in values)
        file.write(line.getvalue().removesuffix("\r\n").encode() + b"\n")

    write(titles)
    for row in rows:
        write(entry.value for entry in row)


def _write_json(titles: list[str], rows: Iterator[list[Entry]], file: IO[bytes]) -> None:
    file.write(b"[")
    for number, row in enumerate(rows):
        values = {title: entry.value for title, entry in zip(titles, row, strict=True)}
        file.write((b",\n" if number else b"\n") + msgspec.json.encode(values))
    file.write(b"\n]\n")


def _write_xlsx(titles: list[str], rows: Iterator[list[Entry]], file: IO[bytes], pictured: set[int]) -> None:
    import xlsxwriter

    with (
        tempfile.TemporaryDirectory(prefix="numerant-xlsx-") as folder,
        xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": folder}) as book,
    ):
        sheet, bold = book.add_worksheet("readings"), book.add_format({"bold": True, "bottom": 1})
        formats = {
            (look, is_text): book.add_format(style | ({"num_format": "@"} if is_text else {}))
            for look, style in LOOKS.items()
            for is_text in (False, True)
        }
        for column, title in enumerate(titles):
            wide = column in pictured or title in ("file", "check")
            sheet.set_column_pixels(column, column, PICTURE_SIZE[0] + 6 if wide else max(64, 8 * len(title) + 10))
            _write_text(sheet, 0, column, title, bold)
        sheet.freeze_panes(1, 0)
        pictures = 0
        for number, row in enumerate(rows, 1):
            if number == XLSX_ROWS:
                raise TooLarge(f"There are over {XLSX_ROWS:,} rows, which is all that an XLSX holds. Use CSV.")
            for column, entry in enumerate(row):
                if entry.picture and pictures < limits.SPREADSHEET_PICTURES:
                    pictures += 1
                    _add_picture(sheet, number, column, entry.picture, Path(folder, f"{pictures}.png"))
                style = formats[entry.look, isinstance(entry.value, str)]
                if isinstance(entry.value, int | float):
                    sheet.write_number(number, column, entry.value, style)
                elif entry.value:
                    _write_text(sheet, number, column, entry.value, style)
                elif entry.look == "doubtful":
                    sheet.write_blank(number, column, None, style)


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    # XlsxWriter takes text of this shape for ready-made XML, and a file may have any name.
    sheet.write_string(row, column, f"{text} " if text.startswith("<r>") else text, style)


def _add_picture(sheet: Any, row: int, column: int, data_url: str, path: Path) -> None:
    png = base64.b64decode(data_url.partition(",")[2])
    path.write_bytes(png)
    width, height = int.from_bytes(png[16:20]), int.from_bytes(png[20:24])
    zoom = min(PICTURE_SIZE[0] / width, PICTURE_SIZE[1] / height)
    sheet.set_row_pixels(row, PICTURE_SIZE[1] + 2)
    options = {"x_scale": zoom, "y_scale": zoom, "x_offset": 1, "y_offset": 1, "object_position": 1}
    sheet.insert_image(row, column, str(path), options | {"description": "The cell's words"})
