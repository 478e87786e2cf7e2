"""Write a glyph again with another pen, slant and size."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import cv2
import numpy as np

from numerant.arrays import Array, Ink
from numerant_training.datasets.synthesis.strokes import HEIGHT

_NEIGHBOUR_BITS = np.array([[128, 1, 2], [64, 0, 4], [32, 16, 8]], np.float32)  # clockwise from north


@dataclass(frozen=True)
class Glyph:
    ink: Ink  # cropped to the strokes
    hairline: bool = False


@dataclass(frozen=True)
class Pen:
    width: float  # in pixels, on a glyph that is HEIGHT tall
    keeps_original: bool  # leave a real glyph's own strokes as they are
    nib: float | None  # the angle of a broad nib, which gives thick and thin strokes
    slant: float
    stretch: float

    @classmethod
    def pick(
        cls, rng: np.random.Generator, *, old_fashioned: bool = False, finest: float = 1.5, widest: float = 11
    ) -> Self:
        return cls(
            width=float(np.exp(rng.uniform(np.log(3.5 if old_fashioned else finest), np.log(widest)))),
            keeps_original=rng.random() < (0.15 if old_fashioned else 0.35),
            nib=rng.normal(0.5, 0.4) if rng.random() < (0.7 if old_fashioned else 0.05) else None,
            slant=rng.normal(0.33, 0.22) if old_fashioned else rng.normal(0.02, 0.15),
            stretch=float(np.exp(rng.normal(-0.1 if old_fashioned else 0, 0.16))),
        )

    def write(self, glyph: Glyph, height: float, rng: np.random.Generator) -> Ink:
        """The glyph about `height` pixels tall, cropped to its ink."""
        ink = self._pose(glyph, rng)
        if glyph.hairline:
            ink = self._trace(cv2.threshold(ink, 50, 255, cv2.THRESH_BINARY)[1])
        elif not self.keeps_original:
            ink = self._trace(thin(ink))
        ink = crop(ink)
        zoom = height / max(ink.shape[0], ink.shape[1] / 1.5)
        size = (max(1, round(ink.shape[1] * zoom)), max(1, round(ink.shape[0] * zoom)))
        return cv2.resize(ink, size, interpolation=cv2.INTER_AREA if zoom < 0.7 else cv2.INTER_LINEAR)

    def _pose(self, glyph: Glyph, rng: np.random.Generator) -> Ink:
        rows, columns = glyph.ink.shape
        turn = rng.normal(0, 0.08)
        rotation = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
        matrix = rotation @ [[self.stretch, -self.slant], [0, 1]] * HEIGHT / max(rows, columns)
        size = np.abs(matrix) @ [columns, rows] + self.width + 6
        shift = size / 2 - matrix @ [columns / 2, rows / 2]
        return cv2.warpAffine(glyph.ink, np.column_stack([matrix, shift]), (int(size[0]), int(size[1])))

    def _trace(self, path: Ink) -> Ink:
        width = self.width
        if self.nib is not None:
            half = np.array([np.cos(self.nib), np.sin(self.nib)]) * width * 0.45
            start, end = (6 - half).round().astype(int).tolist(), (6 + half).round().astype(int).tolist()
            path = cv2.dilate(path, cv2.line(np.zeros((13, 13), np.uint8), start, end, 1))
            width *= 0.35
        distance = cv2.distanceTransform(~path, cv2.DIST_L2, 3)
        return np.clip((width / 2 + 0.5 - distance) * 255, 0, 255).astype(np.uint8)


def crop(ink: Ink) -> Ink:
    left, top, width, height = cv2.boundingRect(cv2.threshold(ink, 40, 255, cv2.THRESH_BINARY)[1])
    return ink[top : top + height, left : left + width] if width else ink


def thin(ink: Ink) -> Ink:
    """The centre lines of the strokes (Zhang and Suen's thinning)."""
    # A high threshold keeps small loops open; the faint parts of pale strokes need the low one.
    local_peak = cv2.dilate(ink, np.ones((7, 7), np.uint8))
    path: Array = ((ink > 60) & (ink > local_peak * np.float32(0.6))).astype(np.uint8)
    for _ in range(5):
        for table in _thinning_tables():
            path = cv2.bitwise_and(path, cv2.LUT(cv2.filter2D(path, -1, _NEIGHBOUR_BITS), table))
    return path * np.uint8(255)


def stamp(page: Ink, ink: Ink, left: float, top: float) -> None:
    """Add ink to a page, dropping what falls outside it."""
    x, y = round(left), round(top)
    area = page[max(y, 0) : max(y + ink.shape[0], 0), max(x, 0) : max(x + ink.shape[1], 0)]
    part = ink[max(-y, 0) :, max(-x, 0) :][: area.shape[0], : area.shape[1]]
    np.maximum(area, part, out=area)


@cache
def _thinning_tables() -> list[Array]:
    """For each pattern of eight neighbours, whether a pixel survives the first and the second pass."""
    ring = np.arange(256)[:, None] >> np.arange(8) & 1
    on_edge = (np.roll(ring, -1, axis=1) > ring).sum(axis=1) == 1
    removable = on_edge & (ring.sum(axis=1) >= 3) & (ring.sum(axis=1) <= 6)
    north, east, south, west = ring[:, ::2].T
    sides = [east & south & (north | west), north & west & (east | south)]
    return [(~(removable & (side == 0))).astype(np.uint8) for side in sides]
