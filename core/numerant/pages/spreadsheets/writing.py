"""Rows to a file, a row at a time, so that memory does not grow with the stack."""

import csv
import io
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any, Literal

import msgspec

from numerant.pages.assembling import Row, exported, place_titles, rows_of, unique_titles
from numerant.pages.definition import Definition
from numerant.pages.quality import Quality
from numerant.pages.resolving.resolver import Sheet
from numerant.pages.spreadsheets.about import About, Line
from numerant.pages.spreadsheets.xlsx import write_xlsx

Format = Literal["xlsx", "csv", "json"]
MEDIA_TYPES: dict[Format, str] = {
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "csv": "text/csv; charset=utf-8",
    "json": "application/json",
}


def write_spreadsheet(
    sheets: Iterable[Sheet],
    file: IO[bytes],
    kind: Format,
    definition: Definition | None,
    quality: Quality | None = None,
    left_out: Sequence[Line] = (),
) -> None:
    """The sheets are taken one at a time, and `file` is left open. Only an XLSX has room for the last two."""
    if kind == "xlsx":
        about = About(definition, quality, left_out)
        write_xlsx(rows_of(about.watching(sheets), definition), file, definition, about)
        return
    with flat_table(sheets, definition) as (titles, rows):
        (_write_csv if kind == "csv" else _write_json)(titles, rows, file)


@contextmanager
def flat_table(
    sheets: Iterable[Sheet], definition: Definition | None
) -> Iterator[tuple[list[str], Iterator[list[Any]]]]:
    """The titles, and each row's values."""
    with tempfile.TemporaryFile() as spool:  # the titles depend on the widest table, which may be the last
        width = 0
        for row in rows_of(sheets, definition):
            width = max(width, len(row.entries))
            spool.write(msgspec.json.encode(row) + b"\n")
        spool.seek(0)
        names = [each.name for each in exported(definition)] if definition else [f"c{at + 1}" for at in range(width)]
        rows = (msgspec.json.decode(line, type=Row) for line in spool)
        values = (
            [*row.place, *(entry.value for entry in row.entries), *[None] * (len(names) - len(row.entries)), row.check]
            for row in rows
        )
        yield [*place_titles(definition), *unique_titles(names, definition), "check"], values


def inert(text: str) -> str:
    """A spreadsheet program would run a CSV's text that starts like a formula. A negative number is not one."""
    return f"'{text}" if re.match(r"\s*[-+=@]|[\t\r]", text) and not re.fullmatch(r"-[0-9.,]+", text) else text


def _write_csv(titles: list[str], rows: Iterator[list[Any]], file: IO[bytes]) -> None:
    def write(values: Iterable[Any]) -> None:
        line = io.StringIO()
        csv.writer(line).writerow(inert(value) if isinstance(value, str) else value for value in values)
        file.write(line.getvalue().removesuffix("\r\n").encode() + b"\n")

    write(titles)
    for row in rows:
        write(row)


def _write_json(titles: list[str], rows: Iterator[list[Any]], file: IO[bytes]) -> None:
    file.write(b"[")
    for number, row in enumerate(rows):
        file.write((b",\n" if number else b"\n") + msgspec.json.encode(dict(zip(titles, row, strict=True))))
    file.write(b"\n]\n")
