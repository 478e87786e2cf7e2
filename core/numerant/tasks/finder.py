"""Mapping a page: where its entries and rules are. An entry is one number, one mark, or a run of words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntFlag
from math import log2
from typing import Any, NamedTuple

import cv2
import numpy as np

from numerant.arrays import Array, Ink, Picture, Probabilities, Size
from numerant.errors import NumerantError
from numerant.preprocessing.page import PAPER, level_page
from numerant.settings import FINDER_MODEL, Settings
from numerant.tasks.base import ModelVersion, Query, Run, Task

PATCH = 256  # pixels: the side of a piece of a page that is trained on
STRIDE = 2  # pixels of the picture to one of its map
MULTIPLE = 32  # the network halves a picture five times
CORE = 0.2  # of the writing's size: an entry's core reaches this far up and down, and stops this short of each end
SMALLEST, OCTAVES = 4, 5  # of the heights that a size code stands for
FOUND = 0.9  # the share of its entries that a map must have right, to agree with its label


class Flag(IntFlag):
    """What a label says of one place. It is stored beside the size code."""

    ENTRY = 1
    ACROSS = 2
    DOWN = 4
    WORDY = 8
    BY_HAND = 16
    SIDEWAYS = 32
    INVERTED = 64
    TELLING = 128  # it lies at the end of an entry, where a mistake would join two


class PageMap(NamedTuple):
    """Each is (rows, columns), from 0 to 1. From `wordy` on, they mean something only within an entry's core."""

    entry: Array  # the core of an entry: a band along its middle, so thin and short that neighbours stay apart
    across: Array  # a rule that runs across
    down: Array
    wordy: Array
    by_hand: Array
    sideways: Array
    inverted: Array
    size: Array


def size_code(height: float) -> int:
    return round(255 * min(max(log2(height / SMALLEST) / OCTAVES, 0), 1))


def height_of(size: Array) -> Array:
    """In pixels, from a map's `size`."""
    return np.asarray(SMALLEST * 2 ** (OCTAVES * size))


def as_label(planes: Array) -> Array:
    """A network's planes, as a label would have them."""
    flags = np.packbits(planes[:-1] > 0.5, axis=0, bitorder="little")[0]
    return np.dstack([flags, (255 * planes[-1]).clip(0, 255).astype(np.uint8)])


@dataclass(frozen=True)
class FinderTask(Task[Ink, PageMap]):
    side: int = PATCH
    alphabet: str = ""

    name = "finder"
    reads = "the layout of pages"
    route = "/read/page"
    draft_side = 2000

    @staticmethod
    def default_model(settings: Settings, shape: tuple[int, ...]) -> str:
        return FINDER_MODEL

    @property
    def takes(self) -> str:
        return self.reads

    def fits(self, output: Probabilities) -> bool:
        return output.shape == (len(PageMap._fields), self.side // STRIDE, self.side // STRIDE)

    @property
    def shape(self) -> tuple[int, int]:
        return self.side, self.side

    def prepare(self, picture: Picture, size: Size | None = None) -> Ink:
        return level_page(picture)

    def answer(self, run: Run, origin: ModelVersion, asked: Sequence[tuple[Ink, Query]]) -> list[PageMap]:
        return [self._map(run, ink) for ink, _ in asked]

    def batch(self, origin: ModelVersion, answers: Iterable[PageMap | NumerantError], query: Query) -> object:
        return list(answers)

    def as_sample(self, picture: Picture) -> Ink | None:
        return level_page(cv2.resize(picture, self.shape, interpolation=cv2.INTER_AREA))

    def transcribe(self, run: Run, samples: Ink) -> tuple[Array, Array]:
        maps = run(samples)
        return np.array([as_label(each) for each in maps]), np.maximum(maps[:, 0], 1 - maps[:, 0]).mean(axis=(1, 2))

    @staticmethod
    def agrees(label: Any, text: Any) -> bool:
        """An entry is right if it meets one true entry, which meets no other."""
        true, found = (cv2.connectedComponents(each[..., 0] & np.uint8(Flag.ENTRY))[1] for each in (label, text))
        both = (true > 0) & (found > 0)
        pairs = np.unique(np.stack([true[both], found[both]]), axis=1)
        right = np.logical_and(*(np.bincount(side)[side] == 1 for side in pairs)).sum()
        return bool(2 * right >= FOUND * (true.max() + found.max()))

    @staticmethod
    def _map(run: Run, ink: Ink) -> PageMap:
        height, width = ink.shape
        padded = np.pad(ink, ((0, -height % MULTIPLE), (0, -width % MULTIPLE)), constant_values=PAPER)
        return PageMap(*run(padded[None])[0, :, : -(-height // STRIDE), : -(-width // STRIDE)])
