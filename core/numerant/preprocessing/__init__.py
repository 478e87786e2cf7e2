"""Pictures to what a network sees. Training and prediction share these functions.

A model's card names its preprocessing, so what a name does is part of the stored format: a change
in behaviour needs a new name.
"""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import cv2
import numpy as np

from numerant.arrays import Array, Ink, Picture
from numerant.preprocessing.digit import DIGIT_SIZE, SIDE, frame_cell, frame_digit, is_framed
from numerant.preprocessing.field import frame_field
from numerant.preprocessing.levels import stretch, stretch_stack
from numerant.preprocessing.line import Line, frame_line
from numerant.preprocessing.text import frame_text

Preprocessing = Literal["scale-only", "frame-1", "frame-2", "frame-3", "line-1", "line-2", "line-3", "text-1", "page-1"]


class LineFraming(NamedTuple):
    frame: Callable[[Picture], Line | None]
    height: int
    sample_width: int  # of a strip that is stored or trained on


LINE_FRAMINGS: dict[Preprocessing, LineFraming] = {
    "line-1": LineFraming(frame_line, 32, 144),
    "line-2": LineFraming(frame_field, 40, 192),
    "line-3": LineFraming(partial(frame_field, to_scale=True), 40, 192),
    "text-1": LineFraming(frame_text, 24, 192),
}


def normalise(picture: Picture, preprocessing: Preprocessing, side: int) -> Ink | None:
    """One digit as (side, side) ink, or None if the picture is blank."""
    if picture.shape == (side, side):
        return normalise_stack(picture[None], preprocessing)[0]
    framed = _framed(picture, preprocessing)
    return framed if framed is None or side == SIDE else coarsen(framed, side)


def normalise_stack(pictures: Array, preprocessing: Preprocessing) -> list[Ink | None]:
    """As `normalise`, for pictures that have the network's size already. A clean digit needs no framing."""
    inks, contrasts = stretch_stack(pictures)
    as_they_are = preprocessing == "scale-only" or inks.shape[1] != SIDE
    results: list[Ink | None] = []
    for row, has_contrast in enumerate(contrasts):
        ink = inks[row]
        if as_they_are:
            results.append(ink if has_contrast else None)
        else:
            results.append(ink if is_framed(ink) else _framed(pictures[row], preprocessing))
    return results


def _framed(picture: Picture, preprocessing: Preprocessing) -> Ink | None:
    if preprocessing in ("frame-2", "frame-3"):
        return frame_cell(picture, drawings=preprocessing == "frame-3")
    return frame_digit(picture)


def coarsen(framed: Ink, side: int) -> Ink:
    """A framed digit as optdigits would have it: bold, and filling the height of a small square."""
    left, top, width, height = cv2.boundingRect((framed > 96).view(np.uint8))
    zoom = 4 * side / max(height, width * 4 / 3, DIGIT_SIZE / 2)
    middle = 2 * side - 0.5
    shift = [middle - zoom * (left + (width - 1) / 2), middle - zoom * (top + (height - 1) / 2)]
    large = cv2.warpAffine(framed, np.column_stack([zoom * np.eye(2), shift]), (4 * side, 4 * side))
    bold = cv2.dilate(cv2.threshold(large, 110, 255, cv2.THRESH_BINARY)[1], np.ones((1, 3), np.uint8))
    return stretch(cv2.resize(bold, (side, side), interpolation=cv2.INTER_AREA))
