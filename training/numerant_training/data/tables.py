"""CSV files as people save them: rows of pixels, and lists of labelled files."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from operator import itemgetter
from typing import NamedTuple

import charset_normalizer
import numpy as np

from numerant import limits
from numerant.arrays import Array
from numerant.errors import InvalidDataset, TooLarge
from numerant.pixels import SIDES

LABEL_NAMES = frozenset({"label", "labels", "digit", "class", "target", "y", "category"})
GROUP_NAMES = frozenset({"group", "writer", "author"})
INDEX_NAMES = frozenset({"", "id", "index", "imageid", "unnamed: 0", "#", "row"})
LONGEST_LINE = 100_000

Row = tuple[int, list[str]]  # its line number, and its cells


@dataclass(frozen=True)
class PixelTable:
    images: Array  # (N, side, side) float
    lines: list[int]
    labels: list[str] | None
    groups: list[str]


class Layout(NamedTuple):
    pixels: list[int]
    label: int | None
    group: int | None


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
    if (value := _number(cell)) in range(10):
        return int(value)
    raise InvalidDataset(f"{where}: the label {cell[:40]!r} is not a digit from 0 to 9.")


def column_named(names: frozenset[str], titles: list[str]) -> int | None:
    return next((column for column, title in enumerate(titles) if title.strip().lower() in names), None)


def read_pixels(data: bytes, name: str) -> PixelTable:
    """One image to a row, with or without a header, an index, a label and a group."""
    rows = rows_of(data, name)
    header, first = _skip_to_data(rows, name)
    width = max(len(_trimmed(first[1])), len(_trimmed(header)))
    rows = _of_width(width, chain([first], rows), name)
    opening = list(islice(rows, 200))
    layout = _layout(header[:width], [cells[:width] for _, cells in opening], name)

    pick, side = itemgetter(*layout.pixels), SIDES[len(layout.pixels)]
    images, lines, labels, groups = [], [], [], []
    for line, cells in chain(opening, rows):
        images.append(_numbers(pick(cells), f"{name}, row {line}").reshape(side, side))
        lines.append(line)
        labels.append(cells[layout.label or 0])
        groups.append("" if layout.group is None else cells[layout.group])
    return PixelTable(np.array(images), lines, None if layout.label is None else labels, groups)


def _layout(header: list[str], rows: list[list[str]], name: str) -> Layout:
    width, label, group = len(rows[0]), column_named(LABEL_NAMES, header), column_named(GROUP_NAMES, header)
    pixels = _numbered_columns(header)
    if pixels and (label is not None or len(pixels) == width):
        return Layout(pixels, label, group)

    columns = [column for column in range(width) if column not in (label, group)]
    count = max((size for size in SIDES if size <= len(columns)), default=0)
    is_index = column_named(INDEX_NAMES, header[:1]) == 0 or (
        len(columns) - count == (2 if label is None else 1) and len({cells[0] for cells in rows}) == len(rows)
    )
    columns = columns[is_index and len(columns) > count :]
    if len(columns) == count:
        return Layout(columns, label, group)
    if label is not None or len(columns) != count + 1:
        raise InvalidDataset(
            f"{name} has {width} columns. A row needs 64 or 784 pixels, and may have an index, a label and a group. "
            "Head the column of digits 'label'."
        )
    # The corner pixels of a digit are nearly always paper, and labels are not.
    values = np.array([[_number(cells[column]) for column in columns] for cells in rows])
    levels, counts = np.unique(values, return_counts=True)
    first_bare, last_bare = (values[:, [0, -1]] == levels[counts.argmax()]).mean(axis=0)
    if abs(first_bare - last_bare) < 0.25:
        raise InvalidDataset(f"{name}: the label could be the first column or the last. Head that column 'label'.")
    label = columns.pop(0 if first_bare < last_bare else -1)
    return Layout(columns, label, group)


def _numbered_columns(header: list[str]) -> list[int]:
    """The columns headed like pixel0 to pixel783, or 1x1 to 28x28, in the order of their numbers."""
    alike = defaultdict(list)
    for column, title in enumerate(header):
        numbers = [int(number) for number in re.findall(r"\d{1,9}", title)]
        alike[re.sub(r"\d+", "#", title.strip().lower())].append((numbers, column))
    return next(([column for _, column in sorted(each)] for each in alike.values() if len(each) in SIDES), [])


def _of_width(width: int, rows: Iterator[Row], name: str) -> Iterator[Row]:
    for count, (line, cells) in enumerate(rows):
        if len(cells) < width or any(map(str.strip, cells[width:])):
            raise InvalidDataset(f"{name}, row {line}: {len(_trimmed(cells))} columns, where others have {width}.")
        if count == limits.DATASET_SAMPLES:
            raise TooLarge(f"{name} has more than {limits.DATASET_SAMPLES:,} rows, which is the limit.")
        yield line, cells


def _skip_to_data(rows: Iterator[Row], name: str) -> tuple[list[str], Row]:
    header: list[str] = []
    for line, cells in islice(rows, 50):
        filled = [cell for cell in cells if cell.strip()]
        if len(filled) < min(SIDES) - 8:
            continue  # a title
        middle = [cell.strip() for cell in filled[4:-4]]
        numbered = middle[0].isdecimal() and middle == [str(int(middle[0]) + i) for i in range(len(middle))]
        if numbered or sum(not re.fullmatch(r"[-+.,\deE]+", cell) for cell in middle) > len(middle) / 2:
            header = header or cells
        elif max(len(filled), len(header)) >= min(SIDES):
            return header, (line, cells)
    raise InvalidDataset(f"{name} has no row of 64 or 784 pixels.")


def _numbers(cells: Sequence[str], where: str) -> Array:
    try:
        values = np.array(cells, np.float32)
    except ValueError:
        values = np.array([_number(cell) for cell in cells], np.float32)
    if not np.isfinite(values).all():
        cell = cells[int(np.isfinite(values).argmin())]
        raise InvalidDataset(f"{where}: the pixel {cell[:40]!r} is not a number.")
    return values


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return np.nan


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
