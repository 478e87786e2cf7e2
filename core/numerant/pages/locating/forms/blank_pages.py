"""Whether a page has nothing on it, like the back of a sheet that was scanned on both sides."""

from math import sqrt

import cv2
import numpy as np

from numerant.arrays import Array, Picture
from numerant.pages.geometry import components, ink_of, kernel, resized

PIXELS = 1_000_000  # a page is judged at about 100 dots an inch for A4, and the lengths below are in those pixels
SHARP_CONTRAST = 0.06  # a stroke is this much darker than the paper right beside it. What shows through is blurred,
BLURRED_CONTRAST = 0.14  # and fainter than this
GRAIN_FACTOR = 5  # a stroke also stands out this many times as much as the grain does
STROKE_WIDTH = 5
SPECK = 5  # no mark this short is writing
HOLE_WIDTHS = (14, 45)
MARGIN = 0.12  # the share of each side in which holes are punched
EDGE = 0.03  # and in which a scanner leaves the sheet's outline


def is_blank(picture: Picture) -> bool:
    """Grain, specks, show-through, punch holes and the sheet's edges are nothing. Any other mark, however faint, is."""
    (height, width), zoom = picture.shape, min(1, sqrt(PIXELS / picture.size))
    # Most pages have a mark in their middle, and a look at that alone is far quicker.
    middle = picture[height // 3 : height - height // 3, width // 3 : width - width // 3]
    if (_marks(resized(middle, zoom)[0])[1][1:, 2:4] > 2 * SPECK).any():
        return False
    labels, stats = _marks(resized(picture, zoom)[0])
    size = np.array(labels.shape[::-1])
    starts, sides, areas = stats[:, :2], stats[:, 2:4], stats[:, 4]
    longest, shortest = sides.max(axis=1), sides.min(axis=1)
    in_margin = ((starts + sides < MARGIN * size) | (starts > (1 - MARGIN) * size)).any(axis=1)
    is_disc = (shortest > 0.8 * longest) & (np.abs(areas / sides.prod(axis=1) - np.pi / 4) < 0.1)
    is_hole = in_margin & is_disc & (HOLE_WIDTHS[0] <= longest) & (longest <= HOLE_WIDTHS[1])
    left, top = np.ceil(EDGE * size).astype(int)
    is_edge = np.bincount(labels[top:-top, left:-left].ravel(), minlength=len(stats)) == 0
    is_edge &= (longest > MARGIN * size.min()) | ((starts == 0) | (starts + sides == size)).any(axis=1)
    return bool((is_hole | is_edge | (longest <= SPECK))[1:].all())


def _marks(grey: Picture) -> tuple[Array, Array]:
    smooth = cv2.GaussianBlur(grey, (3, 3), 0.6)
    strokes = cv2.morphologyEx(smooth, cv2.MORPH_BLACKHAT, kernel(STROKE_WIDTH, STROKE_WIDTH))
    faintest = max(SHARP_CONTRAST * np.median(smooth[::8, ::8]), GRAIN_FACTOR * np.median(strokes[::8, ::8]))
    marks = (strokes > faintest) | (ink_of(smooth, 2 * HOLE_WIDTHS[1]) > 255 * BLURRED_CONTRAST)
    return components(cv2.morphologyEx(marks.view(np.uint8), cv2.MORPH_CLOSE, kernel(3, 3)))
