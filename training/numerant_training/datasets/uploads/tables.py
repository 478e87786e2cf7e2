"""CSV files as people save them, as rows of cells."""

import csv
import io
from collections.abc import Iterator
from itertools import islice

import charset_normalizer
import numpy as np

from numerant.errors import InvalidDataset, TooLarge

SUFFIXES = (".csv", ".tsv", ".txt", ".tra", ".tes", ".data")
WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
LABEL_NAMES = frozenset({"label", "labels", "digit", "class", "target", "y", "category"})
GROUP_NAMES = frozenset({"group", "writer", "author", "writer_id"})
INDEX_NAMES = frozenset({"", "id", "index", "imageid", "unnamed: 0", "#", "row"})
# What spreadsheets save. Given every code page to choose from, the detector misreads a lone ü or ñ.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
LONGEST_LINE = 100_000

Row = tuple[int, list[str]]  # its line number, and its cells


def decoded(data: bytes, encodings: list[str]) -> charset_normalizer.CharsetMatch | None:
    """In the first encoding that fits. How much it looks like prose is no guide: file names and numbers never do."""
    return charset_normalizer.from_bytes(data, steps=1, chunk_size=4, threshold=np.inf, cp_isolation=encodings).best()


def text_of(data: bytes, name: str) -> io.TextIOWrapper:
    if (text := decoded(data, ENCODINGS)) is None:
        raise InvalidDataset(f"{name} is not a text file.")
    return io.TextIOWrapper(io.BytesIO(str(text).encode()), "utf-8-sig", newline="")


def rows_of(data: bytes, name: str) -> Iterator[Row]:
    """The rows that hold anything, split at the delimiter that the file uses."""
    lines = text_of(data, name)
    opening = [line[:2000].strip() for line in islice(lines, 40) if line.strip(" \t\r\n,;")]
    # A file with semicolons may have decimal commas too, so the comma is the last resort but one.
    common = (mark for mark in "\t;|," if 2 * sum(mark in line for line in opening) >= len(opening))
    lines.seek(0)
    reader = csv.reader(_bounded(lines, name), delimiter=next(common, " "), skipinitialspace=True)
    try:
        yield from ((reader.line_num, cells) for cells in reader if any(map(str.strip, cells)))
    except csv.Error as error:
        raise InvalidDataset(f"{name}, row {reader.line_num}: {error}.") from None


def digit_of(cell: str, where: str) -> int:
    """The one place where a label is parsed."""
    if (word := cell.strip().lower()) in WORDS:
        return WORDS.index(word)
    if (value := number_of(cell)) in range(10):
        return int(value)
    raise InvalidDataset(f"{where}: the label {cell[:40]!r} is not a digit from 0 to 9.")


def column_named(names: frozenset[str], titles: list[str]) -> int | None:
    return next((column for column, title in enumerate(titles) if title.strip().lower() in names), None)


def number_of(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return np.nan


def _bounded(lines: Iterator[str], name: str) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if len(line) > LONGEST_LINE:
            raise TooLarge(f"{name}, row {number}: over {LONGEST_LINE:,} characters, which is the limit.")
        yield line
