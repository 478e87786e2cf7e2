"""No writing may be lost because the finder missed it. So marks of a digit's size are looked for in the ink too."""

import cv2
import numpy as np

from numerant.arrays import Array, Ink, Picture
from numerant.pages.geometry import components, kernel
from numerant.pages.locating.tables.entries import Entries
from numerant.pages.locating.tables.rules import Rules
from numerant.preprocessing.page import PAPER

# In heights of the writing:
SHORTEST, TALLEST, WIDEST = 0.5, 2.5, 5
RULE = 2  # the shortest
RULE_REACH = 3  # pixels to each side of a rule that are taken for it
DARK = 0.45  # of the usual darkness of the writing
BAND = 21  # pixels, over which the ground of white print is dark
WHITE = 4  # a level below which a pixel is half as bright again as its ground, as white print on a band is


def with_leftovers(entries: Entries, grey: Picture, ink: Ink, across: Rules, down: Rules) -> Entries:
    """They are added as entries that are not sure, and so take no part in finding rows and columns."""
    size, written = entries.size, np.zeros(ink.shape, bool)
    boxes = entries.boxes.round().astype(int).clip(0).tolist()
    peaks = [ink[top:bottom, left:right].max(initial=0) for left, top, right, bottom in boxes]
    if not peaks:
        return entries
    for left, top, right, bottom in boxes:
        written[top:bottom, left:right] = True
    dark = ink > PAPER + DARK * (np.quantile(peaks, 0.25) - PAPER)
    # A rule that runs across is wiped, and a stroke that it cut is mended.
    level = _along(across.only(across.length > RULE * size), ink.shape)
    beside = cv2.morphologyEx((dark & ~level).view(np.uint8), cv2.MORPH_CLOSE, kernel(1, 2 * RULE_REACH + 3))
    upright = _along(down.only(down.length > RULE * size), ink.shape[::-1]).T
    white = (ink < WHITE) & (cv2.blur(grey, (BAND, BAND)) < 0.6 * np.quantile(grey[::8, ::8], 0.75))
    _, stats = components(((dark & beside.view(bool) & ~upright) | white) & ~written)
    left, top, width, height, _ = stats.T.astype(float)
    lone = (height > SHORTEST * size) & (height < TALLEST * size) & (width < WIDEST * size)
    lone[0] = False
    no = np.zeros(len(stats), bool)
    marks = Entries(left - 2, top - 1, left + width + 1, top + height, no, ~no, no).only(lone)
    return Entries(*map(np.concatenate, zip(entries, marks, strict=True)))


def _along(rules: Rules, shape: tuple[int, ...]) -> Array:
    mask = np.zeros(shape, bool)
    for start, end, at in np.column_stack(rules).round().astype(int).clip(0).tolist():
        mask[max(0, at - RULE_REACH) : at + RULE_REACH + 1, start:end] = True
    return mask
