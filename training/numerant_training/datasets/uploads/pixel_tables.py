"""CSV files with an image to a row."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from numerant import limits
from numerant.arrays import Array
from numerant.errors import InvalidDataset, TooLarge
from numerant.inputs.pixels import SIDES
from numerant_training.datasets.uploads.tables import (
    GROUP_NAMES,
    INDEX_NAMES,
    LABEL_NAMES,
    Row,
    column_named,
    number_of,
    rows_of,
)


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


def read_pixels(data: bytes, name: str) -> PixelTable:
    """One image to a row, with or without a header, an index, a label and a group."""
    if table := find_pixels(data, name):
        return table
    raise InvalidDataset(f"{name} has no row of 64 or 784 pixels.")


def find_pixels(data: bytes, name: str) -> PixelTable | None:
    """As `read_pixels`, but None for a file that is something else."""
    rows = rows_of(data, name)
    header, first = _skip_to_data(rows)
    if first is None:
        return None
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
    values = np.array([[number_of(cells[column]) for column in columns] for cells in rows])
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


def _skip_to_data(rows: Iterator[Row]) -> tuple[list[str], Row | None]:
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
    return header, None


def _numbers(cells: Sequence[str], where: str) -> Array:
    try:
        values = np.array(cells, np.float32)
    except ValueError:
        values = np.array([number_of(cell) for cell in cells], np.float32)
    if not np.isfinite(values).all():
        cell = cells[int(np.isfinite(values).argmin())]
        raise InvalidDataset(f"{where}: the pixel {cell[:40]!r} is not a number.")
    return values


def _trimmed(cells: list[str]) -> list[str]:
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    return cells[:end]
