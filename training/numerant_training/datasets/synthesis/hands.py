"""The glyphs that scenes are written with."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from numerant.arrays import Array, Ink, Picture
from numerant.preprocessing.levels import TINY
from numerant_training.datasets.synthesis.doodles import doodle
from numerant_training.datasets.synthesis.pen import Glyph, crop
from numerant_training.datasets.synthesis.strokes import Strokes, curved_digit, hairlines


class Hand:
    """Real digits by one writer, or by a crowd whose members are not known apart."""

    def __init__(self, pictures: Sequence[Picture] | Array, labels: Array) -> None:
        self._glyphs = [glyph_of(picture) for picture in pictures]
        self._by_digit = [np.flatnonzero(labels == digit) for digit in range(10)]

    def write(self, digit: int, rng: np.random.Generator) -> Glyph:
        own = self._by_digit[digit]
        return self._glyphs[own[rng.integers(len(own))]] if len(own) else DrawnHand().write(digit, rng)


@dataclass(frozen=True)
class DrawnHand:
    strokes: Strokes = curved_digit

    def write(self, digit: int, rng: np.random.Generator) -> Glyph:
        return Glyph(hairlines(self.strokes(str(digit), rng)), hairline=True)


@dataclass(frozen=True)
class PenPaths:
    """One writer's real strokes."""

    by_digit: list[list[list[Array]]]  # then by sample, then by stroke

    def __call__(self, symbol: str, rng: np.random.Generator) -> list[Array]:
        samples = self.by_digit[int(symbol)]
        return samples[rng.integers(len(samples))]


@dataclass(frozen=True)
class Writers:
    hands: list[Hand | DrawnHand]
    shares: list[float]  # how often each hand is picked
    letters: list[Glyph]

    def pick(self, rng: np.random.Generator) -> Hand | DrawnHand:
        bounds = np.cumsum(self.shares)
        return self.hands[int(bounds.searchsorted(rng.random() * bounds[-1]))]

    def not_a_digit(self, rng: np.random.Generator) -> Glyph:
        if self.letters and rng.random() < 0.72:
            return self.letters[rng.integers(len(self.letters))]
        return Glyph(hairlines(doodle(rng)), hairline=True)


def glyph_of(picture: Picture) -> Glyph:
    """Lift the strokes off clean paper."""
    ink: Ink = ~picture if picture.mean() > 127 else picture
    ink = cv2.normalize(ink, np.empty_like(ink), 0, 255, cv2.NORM_MINMAX)
    if max(ink.shape) > TINY:  # a scan: even out the pen's pressure
        ink = cv2.addWeighted(ink, 2, ink, 0, -40)
    return Glyph(np.ascontiguousarray(crop(ink)))
