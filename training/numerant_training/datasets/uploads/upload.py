"""What reading an upload gives: samples, and an account of everything that did not become one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from numerant import limits
from numerant.arrays import Array, Picture
from numerant.errors import InvalidDataset, InvalidImage, TooLarge
from numerant.inputs import pixels
from numerant_training.datasets.store import LeftOut

LISTED = 100
LONGEST_NAME = 120


class Sample(NamedTuple):
    picture: Picture
    label: str  # not yet parsed
    name: str
    group: str
    where: str  # the label was found
    presumed: bool = False  # the label is a folder's name, which could as well be a writer's


@dataclass
class Omissions:
    """The files, and parts of files, that were left out."""

    first: list[LeftOut] = field(default_factory=list)
    count: int = 0
    unlisted: int = 0  # how many of them are images that the label files do not name

    def add(self, file: object, reason: str) -> None:
        self.count += 1
        if len(self.first) < LISTED:
            self.first.append(LeftOut(file=str(file)[-LONGEST_NAME:], reason=reason))


def from_rows(
    source: str,
    numbers: Iterable[int],
    rows: Iterable[Array],
    labels: Sequence[str] | Array,
    groups: Sequence[str] | Array | None = None,
) -> Iterator[Sample]:
    """A sample from each row of pixels, named by `source` and its number."""
    for index, (row, number) in enumerate(zip(rows, numbers, strict=False)):
        yield from_row(f"{source} {number}", row, labels[index], "" if groups is None else groups[index])


def from_row(where: str, row: Array, label: object, group: object) -> Sample:
    try:
        return Sample(pixels.from_values(row), _as_typed(label), where, str(group).strip(), where)
    except InvalidImage as error:
        raise InvalidDataset(f"{where}: {error}") from None


def _as_typed(label: object) -> str:
    """An array of floats has no way to tell 12 from 12.0."""
    if isinstance(label, np.floating):
        return np.format_float_positional(label, trim="-")
    return label.decode(errors="replace") if isinstance(label, bytes) else str(label)


def check_stack(source: object, shape: tuple[int, ...], labels: Array, groups: Array | None = None) -> None:
    count = shape[0] if len(shape) > 1 else 0
    check_count(count)
    if count != len(labels) or (groups is not None and np.shape(groups) != (count,)):
        raise InvalidDataset(f"{source} has {count:,} images for {len(labels):,} labels or groups.")


def check_count(count: int) -> None:
    if count > limits.DATASET_SAMPLES:
        raise TooLarge(f"Got {count:,} images; the limit is {limits.DATASET_SAMPLES:,}.")
