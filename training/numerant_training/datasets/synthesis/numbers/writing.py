"""One writer's ink for a text: from real digits, real pen strokes, drawn paths or type."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from numerant.arrays import Array, Ink, Picture
from numerant_training.datasets.synthesis import paper
from numerant_training.datasets.synthesis.chance import pick
from numerant_training.datasets.synthesis.fonts import Fonts
from numerant_training.datasets.synthesis.hands import PenPaths, Writers
from numerant_training.datasets.synthesis.numbers.cursive import write_cursive
from numerant_training.datasets.synthesis.numbers.letterpress import printed
from numerant_training.datasets.synthesis.numbers.punctuation import punctuation
from numerant_training.datasets.synthesis.pen import Pen, crop, stamp
from numerant_training.datasets.synthesis.squared import squared_digit

SIZE = 28  # the height of a digit, until the camera reduces it
MANNERS = {"hurried": 35, "traced": 15, "glyphs": 45, "squared": 1, "type": 5}


@dataclass(frozen=True)
class Materials:
    """All that scenes are made from. Any part but `writers` may be empty."""

    writers: Writers
    pen_paths: list[PenPaths]
    fonts: Fonts | None
    real_numbers: list[tuple[Picture, str]]


class Writer:
    def __init__(
        self, materials: Materials, rng: np.random.Generator, manner: str | None = None, *, old_fashioned: bool = False
    ) -> None:
        self.materials, self.rng, self.manner = materials, rng, manner or pick(MANNERS, rng)
        if (self.manner == "traced" and not materials.pen_paths) or (self.manner == "type" and not materials.fonts):
            self.manner = "glyphs"
        self.hand, self.pen = (
            materials.writers.pick(rng),
            Pen.pick(rng, old_fashioned=old_fashioned, finest=2, widest=8),
        )
        if rng.random() < 0.35 and not old_fashioned:  # a quick hand: wide or narrow, and often leaning
            self.pen = replace(self.pen, slant=rng.normal(0.12, 0.22), stretch=float(np.exp(rng.normal(0, 0.25))))
        self._paths = materials.pen_paths[rng.integers(len(materials.pen_paths))] if materials.pen_paths else None

    @property
    def thickness(self) -> int:
        return max(1, round(self.pen.width * SIZE / 56))

    def write(self, text: str) -> Ink:
        """Cropped to the ink."""
        rng, heights = self.rng, _heights(text, self.rng)
        if self.manner == "type" and self.materials.fonts:
            return printed(text, SIZE, self.materials.fonts, rng)
        if self.manner == "glyphs":
            marks = [self.mark(symbol, share) for symbol, share in zip(text, heights, strict=True)]
            return crop(_in_a_row(marks, self.pen.slant, rng))
        traced = {"traced": self._paths, "squared": squared_digit}.get(self.manner)
        return crop(write_cursive(text, heights, SIZE, rng, traced))

    def mark(self, symbol: str, share: float = 1) -> Ink:
        """One symbol on a strip twice SIZE tall, whose baseline lies seven tenths of the way down."""
        rng = self.rng
        if symbol.isdigit() or symbol == "?":
            glyph = self.materials.writers.not_a_digit(rng) if symbol == "?" else self.hand.write(int(symbol), rng)
            pen = replace(self.pen, width=min(self.pen.width / share, 10), stretch=self.pen.stretch / share**0.4)
            ink = pen.write(glyph, SIZE * share, rng)
            strip = np.zeros((2 * SIZE, ink.shape[1]), np.uint8)
            sink = max(0, len(ink) - SIZE) * (rng.uniform(0.4, 1) if symbol in "34579" else rng.uniform(0, 0.5))
            stamp(strip, ink, 0, SIZE * rng.normal(1.4, 0.05) - len(ink) + sink)
            return strip
        strip = np.zeros((2 * SIZE, 3 * SIZE), np.uint8)
        for path in punctuation(symbol, rng):
            leaning = path @ np.array([[1, 0], [-max(self.pen.slant, 0), 1]])
            bold = symbol in ".·:" and rng.random() < 0.6
            darkness = int(rng.integers(120 if symbol in ".·," else 200, 256))
            paper.draw_lines(strip, (leaning[None] + [0.7, 1.4]) * SIZE, self.thickness + bold, darkness)
        left, _, width, _ = cv2.boundingRect(strip)
        return strip[:, max(0, left - 1) : left + width + 1]


def _heights(text: str, rng: np.random.Generator) -> Array:
    """Of each symbol, as a share of the usual height."""
    heights = np.exp(rng.normal(0, 0.1, len(text)))
    if rng.random() < 0.3:  # many write zeros small
        heights[[symbol == "0" for symbol in text]] *= rng.uniform(0.5, 0.9)
    if rng.random() < 0.2:  # or give some digits long tails
        heights[[symbol in "345679" for symbol in text]] *= rng.uniform(1.1, 1.45)
    elif rng.random() < 0.1:  # or very long ones, as in East Asia
        heights[[symbol in "79" for symbol in text]] *= rng.uniform(1.35, 1.8)
    elif rng.random() < 0.25:  # or begin large and tail off
        heights *= np.linspace(rng.uniform(1, 1.25), rng.uniform(0.7, 1), len(text))
    return heights


def _in_a_row(marks: list[Ink], slant: float, rng: np.random.Generator) -> Ink:
    page = np.zeros((len(marks[0]), sum(mark.shape[1] + SIZE for mark in marks) + SIZE), np.uint8)
    spacing, drift = rng.choice([-0.02, 0.05, 0.1, 0.15, 0.22, 0.33, 0.48]), rng.normal(0, 0.025)
    joined = rng.random() < 0.14
    edge, left = np.full(len(page), -float(SIZE)), SIZE / 2
    for mark in marks:
        inked = mark > min(100, mark.max() // 2)
        rows = inked.any(axis=1)
        if not rows.any():
            continue
        # Slide it up to the ink before it, row by row, so that slanted digits tuck in as they do on paper.
        touch = (edge - inked.argmax(axis=1))[rows].max()
        least = -0.1 if rows.sum() > SIZE / 2.5 else 0.04  # a point that touched its digit would be lost
        left = max(left + 0.1 * SIZE, touch + SIZE * max(least, rng.normal(spacing, 0.06)))
        drop = drift * (left - page.shape[1] / 3)
        stamp(page, mark, left, drop)
        if joined and edge.max() > 0 and least < 0 and rng.random() < 0.6:  # the pen stays down
            row = int(rows.argmax() + rows.sum() * rng.choice([0.05, 0.2, 0.85]))
            ends = [[edge[row] - 2, row + drop + rng.normal(0, 2)], [left + inked[row].argmax() + 1, row + drop]]
            if edge[row] > left - SIZE / 2:
                paper.draw_lines(page, np.array([ends]), darkness=int(rng.integers(150, 256)))
        right = left + mark.shape[1] - inked[:, ::-1].argmax(axis=1)
        edge = np.where(rows, right, np.maximum(edge, left + mark.shape[1] * 0.6 - abs(slant) * SIZE * 0.6))
        left += max(0, 0.5 * mark.shape[1] - abs(slant) * SIZE)
    return page
