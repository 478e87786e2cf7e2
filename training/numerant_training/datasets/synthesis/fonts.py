"""Printed and hand-like type, from Debian's free fonts."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from string import ascii_lowercase

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from numerant.arrays import Ink
from numerant_training.datasets.synthesis.pen import crop

SIZE = 44  # gives digits of about 30 pixels
OVERHANG = 8  # pixels on each side of a symbol, into which italics lean
PRINTED = ("Liberation*.ttf", "DejaVuS*.ttf", "C059-*.otf", "URWBookman-*.otf", "URWGothic-*.otf", "P052-*.otf")
# Of old books and typewriters. The Garamonds and the Goudy have old-style figures.
OLD_FACES = (
    *("OldStandard-*.ttf", "EBGaramond??-Regular.otf", "EBGaramond12-Italic.otf", "GoudyBookletter1911.otf"),
    *("Century-Catalogue.ttf", "cmunrm.ttf", "cmunbx.ttf", "cmunti.ttf", "cmuntt.ttf", "LinLibertine_R.otf"),
    *("GNUTypewriter.ttf", "Courier Prime.otf", "NimbusMonoPS-Regular.otf"),
)
HAND_LIKE = (
    *("ComicNeue-Regular.*", "dkg.ttf", "Breip.ttf", "BecauseWe*.otf", "DancingScript-Regular.*", "Humor-Sans.ttf"),
    *("KaushanScript*", "Kristi.ttf", "Rufscript*.ttf", "Delphine.ttf", "SteveHand.ttf", "TomsonTalks.ttf"),
    *("YuseiMagic*", "KleeOne-Regular.*", "setofont.ttf", "Ecolier-court.ttf", "Z003-*.otf"),
)


@dataclass(frozen=True)
class Fonts:
    printed: list[Path]
    hand_like: list[Path]
    old_faces: list[Path]

    @classmethod
    def find(cls, folder: Path) -> "Fonts":
        kinds = (PRINTED, HAND_LIKE, OLD_FACES)
        return cls(*(sorted(f for name in names for f in folder.rglob(name)) for names in kinds))

    def typeset(self, text: str, size: float, rng: np.random.Generator, *, by_hand: bool = False) -> Ink:
        """Cropped to its ink, with digits and capitals about `size` tall."""
        choices = self.hand_like if by_hand else self.printed
        font = choices[rng.integers(len(choices))]
        ink, zoom = lettering(text, font), size / len(lettering("8", font))
        wide = max(1, round(ink.shape[1] * zoom * np.exp(rng.normal(0, 0.1))))
        return cv2.resize(ink, (wide, max(1, round(len(ink) * zoom))), interpolation=cv2.INTER_AREA)


def lettering(text: str, font: Path) -> Ink:
    page = Image.new("L", (SIZE * (len(text) + 2), 2 * SIZE))
    ImageDraw.Draw(page).text((SIZE // 2, SIZE // 3), text, 255, _loaded(font))
    return np.ascontiguousarray(crop(np.asarray(page)))


@cache
def sort_of(symbol: str, font: Path) -> Ink:
    """One symbol with the room that its face gives it, on a strip whose baseline all symbols share."""
    face = _loaded(font)
    page = Image.new("L", (round(face.getlength(symbol)) + 2 * OVERHANG, 2 * SIZE))
    ImageDraw.Draw(page).text((OVERHANG, 1.4 * SIZE), symbol, 255, face, "ls")
    return np.asarray(page)


def word(rng: np.random.Generator) -> str:
    """Letters, with at least one that no digit resembles."""
    letters = [*rng.choice(list(ascii_lowercase), rng.integers(1, 7)), rng.choice(list("adefhkmnprtuvwy"))]
    text = "".join(rng.permutation(letters))
    return str(rng.choice([text, text.capitalize(), text.upper()])) + str(rng.choice(["", "", "", ":", "."]))


@cache
def _loaded(font: Path) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(font, SIZE, layout_engine=ImageFont.Layout.BASIC)
