"""What stands in the cells and lines of a made page."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from numerant.arrays import Ink
from numerant_training.datasets.synthesis.chance import pick
from numerant_training.datasets.synthesis.pages.scripts import SIZE, Script, Signs, mixed
from numerant_training.datasets.synthesis.paper import draw_lines

LETTERS = "eeeeeeetttttaaaaaooooiiiinnnnssssrrrhhllldddcuumwfgyppbvkjxz"
MARKS: dict[str, list[list[tuple[float, float]]]] = {  # strokes, in digits' heights
    "dash": [[(0, 0), (1, 0)]],
    "ditto": [[(0.1, 0), (0, 0.4)], [(0.35, 0), (0.25, 0.4)]],
    "tick": [[(0, 0.5), (0.25, 0.9), (0.9, 0)]],
    "cross": [[(0, 0), (0.7, 0.8)], [(0.7, 0), (0, 0.8)]],
    "slash": [[(0, 1), (1.2, 0)]],
    "tally": [*([(x, 0.0), (x, 1.0)] for x in (0.1, 0.35, 0.6, 0.85)), [(0, 0.2), (1, 0.8)]],
}
MARK_SHARES = {"dash": 5, "ditto": 2, "tick": 1.5, "cross": 1, "slash": 1.5, "tally": 1}


class Entry(NamedTuple):
    ink: Ink  # cropped, and at the size that it has on the page
    size: float  # of the digits of its line
    wordy: bool
    by_hand: bool


@dataclass(frozen=True)
class Materials:
    type: list[Signs]
    hand_like: list[Signs]
    ideographs: list[Signs]
    capitals: Signs  # real letters
    hands: list[Signs]  # real digits, by writer
    numbers: list[list[Ink]]  # real whole numbers, by their source


@dataclass(frozen=True)
class Filler:
    """One writer, or one font."""

    script: Script
    size: float
    by_hand: bool
    slant: float
    stretch: float
    real: list[Ink]  # whole numbers, to use in place of the script's
    ideographs: Signs | None

    @classmethod
    def of(cls, materials: Materials, size: float, rng: np.random.Generator, *, by_hand: bool) -> "Filler":
        def any_of(choices: list[Signs]) -> Signs:
            return choices[rng.integers(len(choices))]

        ideographs = any_of(materials.ideographs) if materials.ideographs and rng.random() < 0.12 else None
        if not by_hand:
            font = any_of(materials.type)
            script = Script(font, font, 0.12 * rng.random() ** 3)
            return cls(script, size, False, 0, np.exp(rng.normal(-0.04, 0.12)), [], ideographs)
        font = any_of(materials.hand_like)
        digits = any_of(materials.hands) if rng.random() < 0.85 else font
        others = mixed(materials.capitals, font) if rng.random() < 0.3 else font
        script = Script(digits, others, rng.uniform(-0.04, 0.12) + 0.45 * rng.random() ** 3, rng.uniform(0.02, 0.08))
        real = materials.numbers[rng.integers(len(materials.numbers))] if rng.random() < 0.35 else []
        slant = rng.normal(0.05, 0.13) + 0.8 * rng.random() ** 5
        return cls(script, size, True, slant, np.exp(rng.normal(-0.05, 0.2)), real, ideographs)

    def sized(self, share: float) -> "Filler":
        return replace(self, size=self.size * share)

    def number(self, form: str, rng: np.random.Generator) -> Entry:
        """Each 9 of `form` stands for a digit."""
        if self.real and form.strip("9") == "" and len(form) > 1:
            return self._entry(self.real[rng.integers(len(self.real))], rng)
        form = form[1:] if len(form) > 1 and form[0] in "9-+" and rng.random() < 0.25 else form
        text = "".join(str(rng.choice((1, int(rng.integers(10))), p=(0.12, 0.88))) if s == "9" else s for s in form)
        whole, _, raised = text.partition("^")
        ink = self.script.write(whole or "0", rng)
        if raised:
            small = cv2.resize(self.script.write(raised, rng), None, fx=0.55, fy=0.55, interpolation=cv2.INTER_AREA)
            small = np.pad(small, ((0, len(ink)), (3, 0)))[: len(ink)]
            small[min(len(ink) - 2, 19) :][:2, 3:] = 255 * (rng.random() < 0.6)
            ink = np.hstack([ink, small])
        return self._entry(ink, rng)

    def words(self, letters: int, rng: np.random.Generator) -> Entry:
        if self.ideographs:
            text = "".join(map(chr, rng.choice(_IDEOGRAPHS, max(1, letters // 2))))
            return self.sized(0.85)._entry(Script(self.ideographs, self.ideographs).write(text, rng), rng, wordy=True)
        drawn = rng.integers(len(LETTERS), size=letters).tolist()
        spaces = 1 + int(rng.random() < 0.3)
        gaps = (rng.random(letters) < 0.2) & (np.arange(letters) % 2 == 0)
        text = "".join(" " * bool(gap) * spaces + LETTERS[at] for at, gap in zip(drawn, gaps, strict=True)).strip()
        text = (text, text.title(), text.capitalize(), text.upper())[rng.integers(4)]
        text += str(rng.choice(("", ".", ":", " (m)", "/s"), p=(0.8, 0.1, 0.04, 0.03, 0.03)))
        return self._entry(self.script.write(text, rng), rng, wordy=True)

    def mark(self, kind: str, rng: np.random.Generator) -> Entry:
        ink = np.zeros((2 * SIZE, 6 * SIZE), np.uint8)
        wide = np.exp(rng.uniform(-0.9, 1.3)) if kind in ("dash", "slash") else 1
        thickness = int(rng.integers(1, 4))
        for stroke in MARKS[kind]:
            points = np.array(stroke) * (wide, 1) + rng.normal(0, 0.04 * self.by_hand, (len(stroke), 2))
            draw_lines(ink, SIZE * points[None] + SIZE / 3, thickness)
        left, top, width, height = cv2.boundingRect(ink)
        return self._entry(ink[top : top + height, left : left + width], rng, wordy=kind == "tally")

    def _entry(self, ink: Ink, rng: np.random.Generator, *, wordy: bool = False) -> Entry:
        size, slant = self.size, self.slant
        if self.by_hand:
            size, slant = size * np.exp(rng.normal(0, 0.08)), slant + rng.normal(0, 0.05)
            ink = _wavering(ink, rng) if wordy else ink
            height, width = ink.shape
            tilt = rng.normal(0, min(0.05, 0.15 * SIZE / width))
            pose = np.array([[1, -slant, max(0, slant) * height], [tilt, 1, max(0, -tilt) * width]])
            ink = cv2.warpAffine(ink, pose, (width + int(abs(slant) * height) + 2, height + int(abs(tilt) * width) + 2))
            left, top, width, height = cv2.boundingRect(ink)
            ink = ink[top : top + max(height, 1), left : left + max(width, 1)]
        shape = max(2, round(ink.shape[1] * size / SIZE * self.stretch)), max(2, round(len(ink) * size / SIZE))
        shrinks = size < 0.6 * SIZE
        ink = cv2.resize(ink, shape, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
        return Entry(ink, size, wordy, self.by_hand)


def _wavering(ink: Ink, rng: np.random.Generator) -> Ink:
    """No two letters of a hand are alike, as those of a font are."""
    ink = cv2.copyMakeBorder(ink, 4, 4, 4, 4, cv2.BORDER_CONSTANT, value=(0,))
    height, width = ink.shape
    shifts = rng.standard_normal((3, 2 + width // 14, 2), np.float32) * np.float32(rng.uniform(1, 2.8))
    places = cv2.resize(shifts, (width, height)) + np.indices((width, height), np.float32).T
    return cv2.remap(ink, places, None, cv2.INTER_LINEAR)


_IDEOGRAPHS = [ord(each) for each in "物理実験記録数次平均時間温度電圧位置名前日月年合計単表番号学生長高量値差率測定"]


def number_form(rng: np.random.Generator) -> str:
    whole, point = "9" * int(rng.integers(1, 4)), pick({".": 5, ",": 3, "·": 2, ". ": 0.4, ", ": 0.6}, rng)
    decimal = whole + point + "9" * int(rng.integers(1, 4))
    forms = {"9": 2.5, "99": 3, "999": 2, "9999": 1, "999999": 0.4, decimal: 6, f"-{decimal}": 0.7, f"+{decimal}": 0.3}
    rare = ("·99", "99%", "99°", "99:99", "99/9/99", "99,999", "99^99", "9 999", "(99)", "99-99", "9/99")
    return pick(forms | dict.fromkeys(rare, 0.2), rng)


def struck(entry: Entry, rng: np.random.Generator) -> Entry:
    height, width = entry.ink.shape
    turns = int(rng.integers(2, 9))
    path = np.column_stack([np.arange(turns) % 2 * width, rng.uniform(0.15, 0.85, turns) * height])
    return entry._replace(ink=draw_lines(entry.ink.copy(), path[None], 1 + int(entry.size > 22)))
