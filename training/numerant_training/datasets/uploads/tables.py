"""CSV files as people save them, as rows of cells."""

import csv
import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import filterfalse, islice
from typing import IO

import charset_normalizer
import numpy as np

from numerant.errors import InvalidDataset, TooLarge

SUFFIXES = (".csv", ".tsv", ".txt", ".tra", ".tes", ".data")
LABEL_NAMES = frozenset({"label", "labels", "digit", "class", "target", "y", "category"})
GROUP_NAMES = frozenset({"group", "writer", "author", "writer_id"})
INDEX_NAMES = frozenset({"", "id", "index", "imageid", "unnamed: 0", "#", "row"})
# What spreadsheets save. Given every code page to choose from, the detector misreads a lone ü or ñ.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
LONGEST_LINE = 100_000
BLOCK_BYTES = 64 * 1024
MISSING = "\0"  # stands for a cell that is not there, since an empty one labels a blank field
_NAME_AND_NUMBER = re.compile(r"[^\s,;|]+\.[A-Za-z]+ +-?\d+([.,]\d+)?")  # a.png 12,5

Row = tuple[int, list[str]]  # its line number, and its cells


class _Borrowing(io.TextIOWrapper):
    def close(self) -> None:
        """The file is for its owner to close."""


def decoded(data: bytes, encodings: list[str]) -> charset_normalizer.CharsetMatch | None:
    """In the first encoding that fits. How much it looks like prose is no guide: file names and numbers never do."""
    return charset_normalizer.from_bytes(data, steps=1, chunk_size=4, threshold=np.inf, cp_isolation=encodings).best()


def text_of(file: IO[bytes], name: str) -> io.TextIOWrapper:
    """Decoded as it is read. Of a large file, only the start and whatever is not ASCII can tell the encoding."""
    telling = [file.read(BLOCK_BYTES)]
    telling += filterfalse(bytes.isascii, iter(partial(file.read, BLOCK_BYTES), b""))
    if (found := decoded(b"".join(telling), ENCODINGS)) is None:
        raise InvalidDataset(f"{name} is not a text file.")
    file.seek(0)
    return _Borrowing(file, "utf-8-sig" if found.encoding == "utf_8" else found.encoding, newline="")


def delimiter_of(lines: io.TextIOWrapper) -> str:
    whole = [line[:2000] for line in islice(lines, 40) if line.strip(" \t\r\n,;")]
    opening = [line.strip() for line in whole]
    lines.seek(0)
    if all(map(_NAME_AND_NUMBER.fullmatch, opening)):
        return " "
    # A file with semicolons may have decimal commas too, so the comma comes late. Last come tabs before empty cells.
    marks = [*((mark, opening) for mark in "\t;|,"), ("\t", whole)]
    return next((mark for mark, among in marks if 2 * sum(mark in line for line in among) >= len(among)), " ")


def split(lines: Iterator[str], delimiter: str, name: str, before: int = 0) -> Iterator[Row]:
    """The rows that hold anything. `before` counts the lines that have been read already."""
    reader = csv.reader(_bounded(lines, name, before), delimiter=delimiter, skipinitialspace=True)
    try:
        yield from ((before + reader.line_num, cells) for cells in reader if any(map(str.strip, cells)))
    except csv.Error as error:
        raise InvalidDataset(f"{name}, row {before + reader.line_num}: {error}.") from None


def column_named(names: frozenset[str], titles: list[str]) -> int | None:
    return next((column for column, title in enumerate(titles) if title.strip().lower() in names), None)


def number_of(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return np.nan


def _bounded(lines: Iterator[str], name: str, before: int) -> Iterator[str]:
    for number, line in enumerate(lines, before + 1):
        if len(line) > LONGEST_LINE:
            raise TooLarge(f"{name}, row {number}: over {LONGEST_LINE:,} characters, which is the limit.")
        yield line
