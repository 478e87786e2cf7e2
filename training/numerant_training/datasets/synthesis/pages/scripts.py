"""The hands and type that made pages are filled in with."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from numerant.arrays import Ink, Picture
from numerant.pages.geometry import components, ink_of, kernel
from numerant_training.datasets.synthesis.hands import PenPaths
from numerant_training.datasets.synthesis.paper import draw_lines
from numerant_training.datasets.synthesis.pen import crop

SIZE = 28  # pixels: the height of a digit, before an entry is scaled to its page
LINE = 2 * SIZE
BASELINE = 40


class Sign(NamedTuple):
    ink: Ink  # LINE tall, standing on BASELINE
    left: int  # from the pen's place to that of the ink
    advance: float


Signs = Callable[[str, np.random.Generator], Sign]


@dataclass(frozen=True)
class Script:
    digits: Signs
    others: Signs
    spacing: float = 0  # added between signs, in digits' heights
    wobble: float = 0  # of spacing and baseline, likewise

    def write(self, text: str, rng: np.random.Generator) -> Ink:
        """Cropped to its ink."""
        signs = [(self.digits if symbol.isdigit() else self.others)(symbol, rng) for symbol in text]
        line = np.zeros((2 * LINE, 3 * SIZE * (len(text) + 2)), np.uint8)
        x = float(SIZE)
        for symbol, sign, (dx, dy) in zip(text, signs, rng.normal(0, self.wobble * SIZE, (len(text), 2)), strict=True):
            joined = symbol.isalpha()  # letters keep to their font, in which they may be joined up
            left, top = max(0, int(x) + sign.left), SIZE + int(0.4 * dy if joined else dy)
            place = line[top : top + LINE, left : left + sign.ink.shape[1]]
            np.maximum(place, sign.ink[: len(place), : place.shape[1]], out=place)
            x += sign.advance + (0 if joined else self.spacing * SIZE + dx)
        left, top, width, height = cv2.boundingRect(line[:, : int(x) + 2 * SIZE])
        return line[top : top + max(height, 1), left : left + max(width, 1)]


def type_of(font: Path) -> Signs:
    return lambda symbol, rng: _typed(font, symbol)


def digits_of(pictures: Sequence[Sequence[Ink]]) -> Signs:
    """`pictures` holds one writer's examples of each digit, cropped to their ink."""
    signs = [[_standing(each, SIZE * (0.85 + at % 7 / 20)) for at, each in enumerate(own)] for own in pictures]
    return lambda symbol, rng: signs[int(symbol)][rng.integers(len(signs[int(symbol)]))]


def letters_of(pictures: Mapping[str, Sequence[Ink]]) -> Signs:
    """Capitals, whatever the case that is asked for."""
    signs = {letter: [_standing(each, 0.9 * SIZE) for each in own] for letter, own in pictures.items()}
    signs = {letter: [each._replace(advance=each.advance + 3) for each in own] for letter, own in signs.items()}
    return lambda symbol, rng: signs[symbol.upper()][rng.integers(len(signs[symbol.upper()]))]


def mixed(letters: Signs, others: Signs) -> Signs:
    return lambda symbol, rng: (letters if symbol.isalpha() else others)(symbol, rng)


def traced(paths: PenPaths, rng: np.random.Generator, examples: int = 12) -> list[list[Ink]]:
    """A writer's digits, drawn from the paths of their pen."""
    thickness = int(rng.integers(2, 7))

    def drawn(digit: int) -> Ink:
        ink = np.zeros((70, 120), np.uint8)
        for stroke in paths(str(digit), rng):
            draw_lines(ink, 5 * stroke[None] + 10, thickness)
        return crop(ink)

    return [[drawn(digit) for _ in range(examples)] for digit in range(10)]


def lifted(cell: Picture) -> Ink | None:
    """The number in a real cell, SIZE tall, without the rules and the neighbours' strokes. None if they touch it."""
    ink = ink_of(cell, 15)
    ink = cv2.subtract(ink, np.full_like(ink, min(255, np.median(ink) + 6)))
    if (darkest := np.quantile(ink, 0.99)) < 30:
        return None
    height, width = ink.shape
    strokes = (ink > 0.25 * darkest).view(np.uint8)
    labels, stats = components(strokes)
    starts, sizes, areas = stats[:, :2], stats[:, 2:4], stats[:, 4]
    inside = (starts > 0).all(axis=1) & (starts + sizes < (width, height)).all(axis=1) & (areas > 3)
    middle = labels[height // 3 : -height // 3, width // 4 : -width // 4]
    if not inside[middle[middle > 0]].all() or not middle.any():
        return None
    inside &= np.abs(starts[:, 1] + sizes[:, 1] / 2 - height / 2) < 0.27 * height
    inside &= (sizes[:, 0] < 4 * sizes[:, 1]) & (sizes[:, 1] < 8 * sizes[:, 0])
    own = cv2.dilate(inside[labels].view(np.uint8), kernel(3, 3))
    left, top, width, height = cv2.boundingRect(own)
    if height < 14:
        return None
    ink = cv2.convertScaleAbs((ink * own)[top : top + height, left : left + width], alpha=255 / darkest)
    return np.asarray(cv2.resize(ink, (max(2, round(width * SIZE / height)), SIZE), interpolation=cv2.INTER_AREA))


def _standing(ink: Ink, height: float) -> Sign:
    size = int(np.clip(ink.shape[1] * height / len(ink), 3, 1.3 * SIZE)), round(height)
    small = cv2.resize(ink, size, interpolation=cv2.INTER_AREA)
    small = cv2.convertScaleAbs(small, alpha=255 / max(int(small.max()), 1))
    return Sign(np.pad(small, ((BASELINE - size[1], LINE - BASELINE), (0, 0))), 0, max(size[0], 0.25 * SIZE))


@cache
def _typed(font: Path, symbol: str) -> Sign:
    face = _face(font)
    page = Image.new("L", (4 * SIZE, LINE))
    ImageDraw.Draw(page).text((SIZE, BASELINE), symbol, 255, face, anchor="ls")
    left, _, width, _ = cv2.boundingRect(ink := np.asarray(page))
    return Sign(ink[:, left : left + max(width, 1)], left - SIZE if width else 0, face.getlength(symbol))


@cache
def _face(font: Path) -> ImageFont.FreeTypeFont:
    top = ImageFont.truetype(font, 100).getbbox("8H", anchor="ls")[1]
    return ImageFont.truetype(font, round(-100 * SIZE / top), layout_engine=ImageFont.Layout.BASIC)
