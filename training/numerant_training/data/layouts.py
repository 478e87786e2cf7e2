"""The ways that people lay out labelled digits. Each gives the same samples."""

import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from numerant import images, limits, pixels
from numerant.arrays import Array, Picture
from numerant.errors import InvalidDataset, InvalidImage, TooLarge
from numerant_training.data import tables
from numerant_training.data.entries import Entry, Reader, open_zip
from numerant_training.data.idx import UNSIGNED_BYTES, read_idx

TABLES = (".csv", ".tsv", ".txt", ".tra", ".tes", ".data")
WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
ARRAY_NAMES = {"images": "labels", "x": "y", "data": "target", "x_train": "y_train", "x_test": "y_test"}


class Sample(NamedTuple):
    picture: Picture
    label: int
    name: str
    group: str = ""


def read_samples(entries: Sequence[Entry]) -> Iterator[Sample]:
    reader = Reader()
    pictures = [entry for entry in entries if entry.suffix in images.SUFFIXES]
    others = [entry for entry in entries if entry.suffix not in images.SUFFIXES and not _is_prose(entry)]
    _check_count(len(pictures))
    if not pictures:
        yield from _from_data_files(others, reader)
        return
    lists = [entry for entry in others if entry.suffix in TABLES]
    lists = [entry for entry in lists if entry.path.stem.lower() == "labels"] or lists
    listed = (row for each in lists for row in _listed(each, pictures, reader))
    for entry, label, group in listed if lists else ((e, _folder_label(e), "") for e in pictures):
        try:
            yield Sample(images.decode(reader.read(entry))[0], label, str(entry), group)
        except (InvalidImage, TooLarge) as error:
            raise (TooLarge if isinstance(error, TooLarge) else InvalidDataset)(f"{entry}: {error}") from None


def _is_prose(entry: Entry) -> bool:
    return entry.suffix in (".md", ".pdf", ".names") or entry.path.stem.lower() in (
        "readme",
        "license",
        "licence",
        "notes",
    )


def _folder_label(entry: Entry) -> int:
    for folder in map(str.lower, reversed(entry.path.parts[:-1])):
        if folder in WORDS:
            return WORDS.index(folder)
        if match := re.fullmatch(r"(?:(?:digit|class|label)[ _-]?)?0?([0-9])", folder):
            return int(match[1])
    raise InvalidDataset(f"{entry} has no label. Put it in a folder named 0 to 9, or list it in labels.csv.")


def _listed(table: Entry, pictures: Sequence[Entry], reader: Reader) -> Iterator[tuple[Entry, int, str]]:
    """The rows of a labels.csv, as (image, label, group)."""
    known: dict[str, list[Entry]] = defaultdict(list)
    for entry in pictures:
        for key in {_key(entry.path), _key(entry.path.name)}:
            known[key].append(entry)
    titles: list[str] = []
    columns = None
    for line, cells in tables.rows_of(reader.read(table), str(table)):
        cells, where = [cell.strip() for cell in cells], f"{table}, row {line}"
        files = [i for i, cell in enumerate(cells) if PurePosixPath(cell.lower()).suffix in images.SUFFIXES]
        if columns is None and not files:
            if tables.column_named(tables.LABEL_NAMES, titles) is None:  # or this is a note under the header
                titles = [cell.lower() for cell in cells]
            continue
        columns = columns or _columns(titles, cells, files[0], where)
        file, label, group = (cells[i] if i is not None and i < len(cells) else "" for i in columns)
        path = _key(file)
        # A path from the top of someone's disk is matched by its ending.
        endings = [path[i + 1 :] for i, mark in enumerate(path) if mark == "/"] if re.match(r"/|\w:", path) else []
        found = next((known[key] for key in (_key(table.path.parent / path), path, *endings) if key in known), [])
        if not found or len(found) > 1:
            raise InvalidDataset(f"{where}: {'several images are' if found else 'no image is'} named {file[:200]!r}.")
        yield found[0], tables.digit_of(label, where), group
    if columns is None:
        raise InvalidDataset(f"{table} names no image file. It needs the columns 'file' and 'label'.")


def _columns(titles: list[str], cells: list[str], file: int, where: str) -> tuple[int, int, int | None]:
    labels = [i for i, title in enumerate(titles) if title in tables.LABEL_NAMES]
    labels = labels or [i for i, cell in enumerate(cells) if re.fullmatch(r"\d+([.,]0*)?", cell)]
    if len(labels) != 1:
        raise InvalidDataset(f"{where}: cannot tell which column holds the digit. Head that one, alone, 'label'.")
    return file, labels[0], tables.column_named(tables.GROUP_NAMES, titles)


def _key(path: PurePosixPath | str) -> str:
    return unicodedata.normalize("NFC", str(PurePosixPath(str(path).replace("\\", "/")))).casefold()


def _from_data_files(entries: Sequence[Entry], reader: Reader) -> Iterator[Sample]:
    idx: list[tuple[Entry, Array]] = []
    for entry in entries:
        data = reader.read(entry)
        if data.startswith(b"PK"):
            yield from _from_npz(entry, data, reader)
        elif data.startswith(UNSIGNED_BYTES):
            idx.append((entry, read_idx(data, str(entry))))
        elif entry.suffix in TABLES or len(entries) == 1:
            table = tables.read_pixels(data, str(entry))
            if table.labels is None:
                raise InvalidDataset(f"{entry} has pixels but no label column.")
            yield from _from_arrays(f"{entry}, row", table.lines, table.images, table.labels, table.groups)
    yield from _from_idx(idx)


def _from_idx(files: list[tuple[Entry, Array]]) -> Iterator[Sample]:
    label_files = [(entry, array) for entry, array in files if array.ndim == 1]
    stacks = [(entry, array) for entry, array in files if array.ndim != 1]
    if len(stacks) != len(label_files):
        raise InvalidDataset(
            f"IDX files come in pairs of images and labels; got {', '.join(str(e) for e, _ in files)}."
        )
    for (entry, stack), (_, labels) in zip(stacks, label_files, strict=True):  # both are in order of name
        yield from _from_arrays(f"{entry}, image", range(1, stack.size + 1), stack, labels)


def _from_npz(entry: Entry, data: bytes, reader: Reader) -> Iterator[Sample]:
    reader.spend(sum(member.file_size for member in open_zip(str(entry), io.BytesIO(data)).infolist()), entry)
    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as file:
            arrays = {name.lower(): np.asarray(file[name]) for name in file}
    except Exception as error:  # object arrays, bad headers, bad checksums and impossible shapes
        raise InvalidDataset(f"{entry} cannot be read as plain arrays: {error}") from None
    pairs = [(stack, labels) for stack, labels in ARRAY_NAMES.items() if stack in arrays and labels in arrays]
    if not pairs:
        raise InvalidDataset(f"{entry} holds {list(arrays)[:10]}; it needs 'images' and 'labels', or 'x' and 'y'.")
    for stack, name in pairs:
        labels = arrays[name]
        if labels.ndim == 2 and labels.shape[1] == 10 and labels.dtype.kind in "buif":  # one-hot
            labels = labels.argmax(axis=1)
        groups = arrays.get("groups", arrays.get("group")) if len(pairs) == 1 else None
        yield from _from_arrays(f"{entry}, {stack}", range(labels.size), arrays[stack], labels.ravel(), groups)


def _from_arrays(
    source: str,
    numbers: Iterable[int],
    stack: Array,
    labels: Sequence[str] | Array,
    groups: Sequence[str] | Array | None = None,
) -> Iterator[Sample]:
    count = len(stack) if stack.ndim > 1 else 0
    _check_count(count)
    if count != len(labels) or (groups is not None and np.shape(groups) != (count,)):
        raise InvalidDataset(f"{source.rpartition(',')[0]} has {count:,} images for {len(labels):,} labels or groups.")
    for row, number in zip(range(count), numbers, strict=False):
        where = f"{source} {number}"
        try:
            picture = pixels.from_values(stack[row])
        except InvalidImage as error:
            raise InvalidDataset(f"{where}: {error}") from None
        yield Sample(
            picture, tables.digit_of(str(labels[row]), where), where, "" if groups is None else str(groups[row]).strip()
        )


def _check_count(count: int) -> None:
    if count > limits.DATASET_SAMPLES:
        raise TooLarge(f"Got {count:,} images; the limit is {limits.DATASET_SAMPLES:,}.")
