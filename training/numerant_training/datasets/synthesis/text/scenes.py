"""Pictures of one cell with its text. Joined-up words, other scripts and sideways print read as `?`."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from numerant.arrays import Ink, Picture
from numerant.tasks.base import FOREIGN
from numerant_training.datasets.synthesis.chance import pick
from numerant_training.datasets.synthesis.numbers.writing import Materials, Writer
from numerant_training.datasets.synthesis.pen import crop
from numerant_training.datasets.synthesis.text import cells, wording
from numerant_training.datasets.synthesis.text.handwriting import Glyphs, unsteady, written
from numerant_training.datasets.synthesis.text.typesetting import CAPITAL, Style, TypeCase, worn
from numerant_training.datasets.synthesis.text.wording import Wording, one_of

TYPED = {"phrase": 60, "short": 12, "heading": 5, "other script": 4, "sideways": 0.7, "empty": 1}
WRITTEN = {"code": 38, "capitals": 10, "number": 17, "real number": 17, "joined": 14, "small letters": 4}
SMALL_LETTERS = "adefhmnrty"  # which are no digit's or capital's twin
SMALLEST_PRINT, SMALLEST_HAND = 5.5, 10  # pixels: the height of a capital
LEADER = re.compile(r"( ?\.){2,}$")


class Scene(NamedTuple):
    picture: Picture
    lines: list[str]
    # In pixels, where they are known.
    capital: float | None = None  # the height of one
    width: float = 0  # of the writing


@dataclass(frozen=True)
class Stock:
    wording: Wording
    type: TypeCase
    glyphs: Glyphs  # real letters and digits
    numbers: Materials


def typed_scene(stock: Stock, rng: np.random.Generator) -> Scene | None:
    """None if the font that was drawn lacks a letter."""
    kind, style = pick(TYPED, rng), Style.pick(stock.type.printed, rng)
    match kind:
        case "short":
            texts = [wording.code(rng) if rng.random() < 0.6 else wording.number(rng)]
        case "heading":
            texts = [stock.wording.phrase(1, rng) for _ in range(one_of((2, 2, 2, 3), rng))]
        case "other script":
            script = one_of([*stock.type.other_scripts, *{"han"} & set(stock.type.other_scripts)], rng)
            style = replace(Style.pick(stock.type.other_scripts[script], rng), small_capitals=False)
            texts = [" ".join(wording.foreign_word(script, rng) for _ in range(one_of((1, 1, 2), rng)))]
        case _:
            leader = one_of(("......", " . . .", " ....", "..", " .."), rng) * (rng.random() < 0.025)
            texts = [stock.wording.phrase(one_of((1, 3, 4, 6, 7, 9), rng), rng) + leader]
    lines = [line for text in texts if (line := style.set(text, rng)) is not None]
    if len(lines) < len(texts):
        return None
    ink = cells.paragraph(lines, rng)
    texts = [LEADER.sub("", text.upper() if style.small_capitals else text) for text in texts]
    if kind in ("other script", "sideways"):
        ink, texts = np.rot90(ink, one_of((1, 1, 3), rng)) if kind == "sideways" else ink, [FOREIGN]
    elif kind == "empty":
        ink, texts = np.zeros_like(ink), [""]
    return _seen(worn(np.ascontiguousarray(ink), rng) if rng.random() < 0.3 else ink, texts, SMALLEST_PRINT, rng)


def written_scene(stock: Stock, rng: np.random.Generator) -> Scene | None:
    if (kind := pick(WRITTEN, rng)) == "real number":
        picture, text = one_of(stock.numbers.real_numbers, rng)
        stretch = rng.lognormal(0, 0.12)
        return Scene(cv2.resize(picture, None, fx=stretch, fy=1 / stretch), [text])
    ink, text = _by_hand(kind, stock, rng)
    return None if ink is None else _seen(crop(ink), [text], SMALLEST_HAND, rng)


def _seen(ink: Ink, texts: list[str], smallest: float, rng: np.random.Generator) -> Scene:
    writing, rules = cells.in_cell(ink, rng)
    picture = cells.scanned(writing, rules, smallest, rng)
    down, across = np.divide(picture.shape, writing.shape)
    return Scene(picture, texts, CAPITAL * down, ink.shape[1] * across)


def _by_hand(kind: str, stock: Stock, rng: np.random.Generator) -> tuple[Ink | None, str]:
    words = " ".join(stock.wording.word(rng) for _ in range(one_of((1, 1, 1, 2), rng)))
    match kind:
        case "number":
            ink = Writer(stock.numbers, rng).write(text := wording.number(rng))
            zoom = min(1.2 * CAPITAL / len(ink), 1)
            return cv2.resize(ink, (max(1, round(ink.shape[1] * zoom)), round(len(ink) * zoom))), text
        case "joined":
            text = words.capitalize() if rng.random() < 0.5 else words
            typed = Style(one_of(one_of(stock.type.joined_hands, rng), rng)).set(text, rng)
            return None if typed is None else unsteady(typed, rng), FOREIGN
        case "small letters" if rng.random() < 0.4:
            return written(text := one_of(SMALL_LETTERS, rng), stock.glyphs, rng), text
        case "small letters":
            return written(words, stock.glyphs, rng) if len(words) > 3 and words.isascii() else None, FOREIGN
    text = wording.code(rng) if kind == "code" else words.upper()
    if text.isascii() and rng.random() < 0.75:
        return written(text, stock.glyphs, rng), text
    typed = replace(Style.pick(stock.type.block_hands, rng), shake=0.8, small_capitals=False).set(text, rng)
    return None if typed is None else unsteady(typed, rng), text
