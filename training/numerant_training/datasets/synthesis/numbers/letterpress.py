"""Printed and typed entries: set symbol by symbol, in a modern face or an old one, and worn."""

import cv2
import numpy as np

from numerant.arrays import Array, Ink
from numerant_training.datasets.synthesis.fonts import OVERHANG, Fonts, sort_of
from numerant_training.datasets.synthesis.paper import clouds
from numerant_training.datasets.synthesis.pen import crop, stamp

OLD_SHARE = 0.55


def printed(text: str, size: float, fonts: Fonts, rng: np.random.Generator) -> Ink:
    """Cropped to its ink, with an 8 about `size` tall."""
    faces = fonts.old_faces if rng.random() < OLD_SHARE else fonts.printed
    face = faces[rng.integers(len(faces))]
    tall = len(crop(sort_of("8", face)))
    sorts = [sort_of("." if symbol == "·" else symbol, face) for symbol in text]
    page = np.zeros((len(sorts[0]), sum(sort.shape[1] for sort in sorts)), np.uint8)
    left, tracking, wobble = 0.0, tall * rng.uniform(-0.05, 0.12), tall * rng.choice([0, 0.01, 0.035])
    for symbol, sort in zip(text, sorts, strict=True):
        lift = tall * rng.uniform(0.35, 0.8) * (symbol == "·")
        stamp(page, sort, left, rng.normal(-lift, wobble))
        left += sort.shape[1] - 2 * OVERHANG + tracking
    ink = np.pad(crop(page), 2)
    ink = crop(_worn(ink, rng) if rng.random() < 0.5 else ink)
    wide = max(1, round(ink.shape[1] * size / tall * np.exp(rng.normal(-0.03, 0.1))))
    return cv2.resize(ink, (wide, max(1, round(len(ink) * size / tall))), interpolation=cv2.INTER_AREA)


def _worn(ink: Ink, rng: np.random.Generator) -> Ink:
    """Too much ink fills the corners, and too little loses the hairlines."""
    spread = cv2.GaussianBlur(ink, (0, 0), rng.uniform(0.5, 1.1))
    edge: Array = spread.max() * (rng.uniform(0.15, 0.45) + 0.25 * (clouds(ink.shape, 7, rng) - 0.5))
    return np.asarray(np.clip((spread - np.maximum(edge, 10)) * 4 + 40, 0, 255), np.uint8)
