"""CSV files as people save them: rows of pixels, and lists of labelled files."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

import charset_normalizer
import numpy as np

from numerant import limits
from numerant.arrays import Array
from numerant.errors import InvalidDataset, TooLarge
from numerant.pixels import SIDES

LABEL_NAMES = frozenset({"label", "labels", "digit", "class", "target", "y", "category"})
GROUP_NAMES = frozenset({"group", "writer", "author"})
LONGEST_LINE = 100_000

Row = tuple[int, list[str]]  # its line number, and its cells


@dataclass(frozen=True)
class PixelTable:
    images: Array  # (N, side, side) float
    lines: list[int]
    labels: list[str] | None
    groups: list[str] | None


def rows_of(data: bytes, name: str) -> Iterator[Row]:
    """The rows that hold anything, split at the delimiter that the file uses."""
    text = charset_normalizer.from_bytes(data).best()
    if text is None:
        raise InvalidDataset(f"{name} is not a text file.")
    lines = io.TextIOWrapper(io.BytesIO(text.output()), "utf-8-sig", newline="")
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
    if match := re.fullmatch(r"0?([0-9])([.,]0*)?(e\+00)?", cell.strip()):
        return int(match[1])
    raise InvalidDataset(f"{where}: the label {cell[:40]!r} is not a digit from 0 to 9.")


def read_pixels(data: bytes, name: str) -> PixelTable:
    """One image to a row, with or without a header, an index, a label and a group."""
    rows = rows_of(data, name)
    header, first = _skip_to_data(rows, name)
    width = max(len(_trimmed(first[1])), len(_trimmed(header)))
    count = max(size for size in SIDES if size <= width)
    if width - count > 3:
        raise InvalidDataset(f"{name}, row {first[0]}: {width} columns. A row needs 64 or 784 pixels and a label.")
    spare = width - count
    lines: list[int] = []
    edges, middles = [], []
    for line, cells in chain([first], rows):
        if len(cells) < width or any(map(str.strip, cells[width:])):
            raise InvalidDataset(f"{name}, row {line}: {len(_trimmed(cells))} columns, where others have {width}.")
        if len(lines) == limits.DATASET_SAMPLES:
            raise TooLarge(f"{name} has more than {limits.DATASET_SAMPLES:,} rows, which is the limit.")
        lines.append(line)
        edges.append(cells[:spare] + cells[count:width])  # which of these are pixels is not known yet
        middles.append(_numbers(cells[spare:count], f"{name}, row {line}"))

    middle, outer = np.array(middles), [list(column) for column in zip(*edges, strict=True)]
    titles = [title.strip().lower() for title in header[:spare] + header[count:width]]
    ahead, label, group = _layout(outer, titles, float(np.median(middle[:200])), name)
    rest = [_numbers(row[ahead : ahead + spare], f"{name}, row {line}") for line, row in zip(lines, edges, strict=True)]
    before, after = np.split(np.array(rest), [spare - ahead], axis=1)
    images = np.hstack([before, middle, after]).reshape(-1, SIDES[count], SIDES[count])
    return PixelTable(images, lines, *(None if column is None else outer[column] for column in (label, group)))


def _layout(outer: list[list[str]], titles: list[str], paper: float, name: str) -> tuple[int, int | None, int | None]:
    """How many spare columns come before the pixels, and which of `outer` hold the label and the group."""
    spare = len(outer) // 2
    label = next((i for i, title in enumerate(titles) if title in LABEL_NAMES), None)
    group = next((i for i, title in enumerate(titles) if title in GROUP_NAMES), None)
    named = [column for column in (label, group) if column is not None]
    index_titles = ("", "id", "index", "imageid", "unnamed: 0", "#", "no", "row")
    if label is not None or spare == 0 or (spare == 1 and titles and titles[0] in index_titles):
        # Columns that are neither named nor pixels are indexes, which come first.
        return spare - sum(column >= spare for column in named), label, group
    if spare - len(named) > 2 or (spare - len(named) == 2 and len(set(outer[0])) < len(outer[0])):
        raise InvalidDataset(f"{name} has {spare} columns beside its pixels. Head the one with the digit 'label'.")
    first, last = spare - 1, 2 * spare - 1
    # The corner pixels of a digit are nearly always paper, and labels are not.
    first_bare, last_bare = (np.mean([_is(cell, paper) for cell in outer[column][:500]]) for column in (first, last))
    if named or abs(first_bare - last_bare) < 0.25:
        raise InvalidDataset(f"{name}: the label could be the first column or the last. Head that column 'label'.")
    return (spare, first, None) if first_bare < last_bare else (spare - 1, last, None)


def _skip_to_data(rows: Iterator[Row], name: str) -> tuple[list[str], Row]:
    header: list[str] = []
    for line, cells in islice(rows, 50):
        filled = [cell for cell in cells if cell.strip()]
        if len(filled) < min(SIDES) - 8:
            continue  # a title
        middle = [cell.strip() for cell in filled[4:-4]]
        numbered = middle[0].isdecimal() and middle == [str(int(middle[0]) + i) for i in range(len(middle))]
        if numbered or sum(not re.fullmatch(r"[-+.,\deE]+", cell) for cell in middle) > len(middle) / 2:
            header = cells
        elif max(len(filled), len(header)) >= min(SIDES):
            return header, (line, cells)
    raise InvalidDataset(f"{name} has no row of 64 or 784 pixels.")


def _numbers(cells: list[str], where: str) -> Array:
    try:
        values = np.array(cells, np.float32)
    except ValueError:
        values = np.array([_number(cell) for cell in cells], np.float32)
    if not np.isfinite(values).all():
        cell = cells[np.isfinite(values).argmin()]
        raise InvalidDataset(f"{where}: the pixel {cell[:40]!r} is not a number.")
    return values


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return np.nan


def _is(cell: str, value: float) -> bool:
    return abs(_number(cell) - value) < 1e-4


def _trimmed(cells: list[str]) -> list[str]:
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    return cells[:end]


def _bounded(lines: Iterator[str], name: str) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if len(line) > LONGEST_LINE:
            raise TooLarge(f"{name}, row {number}: over {LONGEST_LINE:,} characters, which is the limit.")
        yield line
