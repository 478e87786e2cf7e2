"""CSV files with an image to a row."""

import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from operator import itemgetter
from typing import IO, NamedTuple

import numpy as np

from numerant import limits
from numerant.arrays import Array
from numerant.errors import InvalidDataset, TooLarge
from numerant.inputs.pixels import SIDES
from numerant_training.datasets.uploads.tables import (
    GROUP_NAMES,
    INDEX_NAMES,
    LABEL_NAMES,
    LONGEST_LINE,
    Row,
    column_named,
    delimiter_of,
    number_of,
    split,
    text_of,
)

OPENING_ROWS = 200  # which show the layout
BLOCK_CHARACTERS = 256 * 1024


class PixelRow(NamedTuple):
    line: int
    image: Array  # (side, side)
    label: str
    group: str


class PixelTable(NamedTuple):
    rows: Iterator[PixelRow]  # each is read when its turn comes
    labelled: bool


class NumberedImages(NamedTuple):
    lines: Sequence[int]
    images: Sequence[Array]


class Layout(NamedTuple):
    pixels: list[int]
    label: int | None
    group: int | None

    @property
    def last_text(self) -> int:
        """The last column that is kept as text."""
        return max(self.label or 0, self.group or 0)

    def row(self, line: int, pixels: Array, cells: list[str]) -> PixelRow:
        label = "" if self.label is None else cells[self.label].strip()
        group = "" if self.group is None else cells[self.group].strip()
        return PixelRow(line, pixels.reshape(SIDES[len(pixels)], -1), label, group)


def read_pixels(data: bytes, name: str) -> NumberedImages:
    """One image to a row, with or without a header, an index, a label and a group."""
    if table := find_pixels(io.BytesIO(data), name):
        lines, images, *_ = zip(*table.rows, strict=True)
        return NumberedImages(lines, images)
    raise InvalidDataset(f"{name} has no row of 64 or 784 pixels.")


def find_pixels(file: IO[bytes], name: str) -> PixelTable | None:
    """As `read_pixels`, but None for a file that is something else."""
    lines = text_of(file, name)
    delimiter = delimiter_of(lines)
    rows = split(lines, delimiter, name)
    header, first = _skip_to_data(rows)
    if first is None:
        return None
    width = max(len(_trimmed(first[1])), len(_trimmed(header)))
    opening = list(islice(_of_width(width, chain([first], rows), name), OPENING_ROWS))
    layout = _layout(header[:width], [cells[:width] for _, cells in opening], name)

    def rest(done: int) -> Iterator[PixelRow]:
        while block := lines.readlines(BLOCK_CHARACTERS):
            if (images := _plain_images(block, delimiter, width, layout)) is None:
                break
            for number, (line, image) in enumerate(zip(block, images, strict=True), done + 1):
                yield layout.row(number, image, line.split(delimiter, layout.last_text + 1))
            done += len(block)
        others = split(chain(block, lines), delimiter, name, done)
        yield from _cell_by_cell(_of_width(width, others, name), layout, name)

    pixel_rows = chain(_cell_by_cell(opening, layout, name), rest(opening[-1][0]))
    return PixelTable(_within_limit(pixel_rows, name), layout.label is not None)


def _plain_images(lines: list[str], delimiter: str, width: int, layout: Layout) -> Array | None:
    """NumPy reads lines of bare numbers ten times as fast. None if any line is otherwise, or at fault."""
    if all(len(line) <= LONGEST_LINE and '"' not in line and line.count(delimiter) == width - 1 for line in lines):
        for dtype in (np.uint8, np.float32):
            with suppress(ValueError):
                images = np.loadtxt(lines, dtype, None, delimiter, usecols=layout.pixels, ndmin=2)
                return images if np.isfinite(images).all() else None
    return None


def _cell_by_cell(rows: Iterable[Row], layout: Layout, name: str) -> Iterator[PixelRow]:
    pick = itemgetter(*layout.pixels)
    return (layout.row(line, _numbers(pick(cells), f"{name}, row {line}"), cells) for line, cells in rows)


def _within_limit(rows: Iterator[PixelRow], name: str) -> Iterator[PixelRow]:
    yield from islice(rows, limits.DATASET_SAMPLES)
    if next(rows, None):
        raise TooLarge(f"{name} has more than {limits.DATASET_SAMPLES:,} rows, which is the limit.")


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
    for line, cells in rows:
        if len(cells) < width or any(map(str.strip, cells[width:])):
            raise InvalidDataset(f"{name}, row {line}: {len(_trimmed(cells))} columns, where others have {width}.")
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
