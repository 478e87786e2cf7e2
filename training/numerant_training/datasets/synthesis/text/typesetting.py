"""Lines of type, set letter by letter so that they can be spaced, shaken and worn as real print is."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from numerant.arrays import Ink
from numerant_training.datasets.synthesis.paper import clouds
from numerant_training.datasets.synthesis.pen import stamp
from numerant_training.datasets.synthesis.text.wording import one_of

EM = 32
CAPITAL = 22  # pixels: about the height of one
BASELINE, LINE = 36, 50  # rows of a line's picture
# Each family is picked as often as any other, so those that most forms are set in stand more than once.
PRINTED = (
    *("LiberationSans-[RB]*[rd].ttf", "LiberationSerif-[RB]*[rd].ttf") * 3,
    *("Liberation*.ttf", "NimbusSans-*.otf", "NimbusRoman-*.otf", "NimbusSansNarrow-*.otf", "NimbusMonoPS-*.otf"),
    *("Carlito-[RB]*[rd].ttf", "Carlito-*.ttf", "Caladea-*.ttf", "DejaVuSans*.ttf", "DejaVuSerif*.ttf", "C059-*.otf"),
    *("P052-*.otf", "URWBookman-*.otf", "URWGothic-*.otf", "OldStandard-*.ttf", "cmun[rb][mx].ttf", "cmun*.ttf"),
    *("Courier Prime*.otf", "GNUTypewriter.ttf", "OpenSans-*.ttf", "Roboto-[RMB]*.ttf", "RobotoCondensed-*.ttf"),
    *("PT*.ttf", "EBGaramond12-*.otf", "CharisSIL-*.ttf", "LeagueSpartan-[RMSB]*.otf", "ComicNeue-[RB]*.otf"),
)
BLOCK_HANDS = (
    *("ComicNeue-[RL]*.otf", "dkg.ttf", "Breip.ttf", "BecauseWe*.otf", "Humor-Sans.ttf", "TomsonTalks.ttf"),
    *("YuseiMagic*", "KleeOne-Regular.*", "setofont.ttf", "Chilanka-*.otf", "Rufscript*.ttf", "SteveHand.ttf"),
)
JOINED_HANDS = (
    *("DancingScript-*.otf", "Kristi.ttf", "Ecolier-court.ttf", "Havana-*.otf", "Joscelyn-*.otf", "dkg*.ttf"),
    *("Breip.ttf", "KaushanScript*"),
)
OTHER_SCRIPTS = {
    "cyrillic": ("Liberation*.ttf", "PT*.ttf", "DejaVuS*.ttf"),
    "greek": ("Liberation*.ttf", "DejaVuS*.ttf"),
    "hebrew": ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf"),
    "arabic": ("DejaVuSans.ttf", "Scheherazade-*.ttf"),
    "devanagari": ("Lohit-Devanagari.ttf",),
    **dict.fromkeys(("kana", "han"), ("DroidSansFallbackFull.ttf", "KleeOne-*.ttf", "setofont.ttf")),
}
Families = list[list[Path]]


class Sort(NamedTuple):
    """One piece of type. Its offsets are from the pen's place on the baseline."""

    ink: Ink
    left: int
    top: int
    advance: float


@dataclass(frozen=True)
class TypeCase:
    printed: Families
    block_hands: Families
    joined_hands: Families
    other_scripts: dict[str, Families]

    @classmethod
    def find(cls, folder: Path) -> "TypeCase":
        files = sorted(folder.rglob("*.[ot]tf"))

        def families(patterns: tuple[str, ...]) -> Families:
            return [found for pattern in patterns if (found := [file for file in files if file.match(pattern)])]

        scripts = {script: found for script, patterns in OTHER_SCRIPTS.items() if (found := families(patterns))}
        return cls(families(PRINTED), families(BLOCK_HANDS), families(JOINED_HANDS), scripts)


@dataclass(frozen=True)
class Style:
    font: Path
    tracking: float = 0  # pixels more between letters
    space: float = 1  # times the font's own
    shake: float = 0  # pixels, as of a typewriter's bars
    small_capitals: bool = False

    @classmethod
    def pick(cls, families: Families, rng: np.random.Generator) -> "Style":
        tracking = rng.uniform(1, 5) if rng.random() < 0.08 else rng.normal(0, 0.55)
        space = max(0.85, rng.lognormal(0.1, 0.25)) + max(0, tracking) / 3
        font, shake = one_of(one_of(families, rng), rng), rng.uniform(0.3, 0.8) * (rng.random() < 0.2)
        return cls(font, tracking, space, shake, rng.random() < 0.05)

    def set(self, text: str, rng: np.random.Generator) -> Ink | None:
        """LINE rows tall, and as wide as its ink. None if the font lacks a letter."""
        page, pen = np.zeros((LINE, 2 * EM * (len(text) + 1)), np.uint8), EM / 2
        if rng.random() < 0.5 and _sort(self.font, "ﬁ", EM):
            text = text.replace("fi", "ﬁ")
        for letter, (across, down) in zip(text, rng.normal(0, self.shake, (len(text), 2)).tolist(), strict=True):
            small = self.small_capitals and letter.islower()
            if not (sort := _sort(self.font, letter.upper() if small else letter, EM * 4 // 5 if small else EM)):
                return None
            stamp(page, sort.ink, pen + sort.left + across, BASELINE + sort.top + down)
            pen += sort.advance * (self.space if letter == " " else 1) + self.tracking
        left, _, width, _ = cv2.boundingRect(page)
        return page[:, left : left + width] if width else None


def worn(ink: Ink, rng: np.random.Generator) -> Ink:
    """With ink that has spread in some places and failed in others, as from old type or a copier."""
    soft = cv2.GaussianBlur(ink, (0, 0), rng.uniform(0.6, 1.1)).astype(np.float32)
    soft *= 1 + rng.uniform(0, 1.1) * (clouds(ink.shape, max(2, len(ink) // int(rng.integers(2, 7))), rng) - 0.5)
    edge = rng.uniform(0.13, 0.5) * soft.max()
    return np.asarray(cv2.convertScaleAbs(np.maximum(soft - 0.6 * edge, 0), alpha=255 / max(0.8 * edge, 1)))


@cache
def _sort(font: Path, letter: str, size: int) -> Sort | None:
    sort, missing = _cast(font, letter, size), _cast(font, "\U0010ffff", size)
    return sort if letter == " " or (sort.ink.any() and not np.array_equal(sort.ink, missing.ink)) else None


@cache
def _cast(font: Path, letter: str, size: int) -> Sort:
    face = _face(font, size)
    left, top, right, bottom = map(int, face.getbbox(letter, anchor="ls"))
    page = Image.new("L", (max(1, right - left), max(1, bottom - top)))
    ImageDraw.Draw(page).text((-left, -top), letter, 255, face, anchor="ls")
    return Sort(np.asarray(page), left, top, face.getlength(letter))


@cache
def _face(font: Path, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(font, size, layout_engine=ImageFont.Layout.BASIC)
