"""The `line-2` and `line-3` preprocessing: level the paper, trim what is surely not writing, and scale the rest.

It makes no search for the line. Rules, boxes and parts of the cells around stay in the strip, and the network is
trained to read through them. `line-3` also keeps a small entry small, since size is all that tells a ditto from 11.
"""

from dataclasses import replace
from math import ceil, sqrt

import cv2
import numpy as np

from numerant.arrays import Array, Ink, Picture
from numerant.inputs.images import to_bytes
from numerant.preprocessing.levels import darkness, ink_is_light, minus, morph, quantile, shrink, square
from numerant.preprocessing.line import Line
from numerant.preprocessing.rules import level_rules

HEIGHT = 40
WIDEST = 1280  # twenty digits fit, even in widely spaced boxes
WIDTH_STEP = 16  # strips of one width share an inference call
MARGIN = 4  # bare columns at each end of a strip
FIELD_PIXELS = 96 * 256  # a larger picture is searched at a reduced size, and then looked at closer
SEARCH_PIXELS = 240 * 320
FAINTEST = 3  # of 255: the least darkening that can be ink
STAIN = 18  # of 255: a field with nothing darker than this is faint
PAGE_SIDE = 200  # pixels: a smaller picture is one field
LEGIBLE = 7  # pixels: the height of the smallest writing that can be read
SHORT_ENTRY = 2.2  # width over height: a ditto or two digits are narrower than this
MOST_MAGNIFIED = 1.4  # a short entry's share of the strip's height, over its share of the field's
LEAST_SHOWN = 0.3  # of the strip's height, however small the entry is
_LIFT = (255 * np.linspace(0, 1, 256) ** 0.82).round().astype(np.uint8)  # pencil must show beside a black rule

Box = tuple[int, int, int, int]  # left, top, right, bottom


def frame_field(picture: Picture, closer_looks: int = 2, *, to_scale: bool = False) -> Line | None:
    """The picture as a strip, or None if it is bare."""
    source = to_bytes(picture)
    grey, factor = shrink(source, SEARCH_PIXELS if closer_looks == 2 else FIELD_PIXELS * 2)
    ink = _levelled(grey)
    grain = quantile(ink, 0.5)
    ink = minus(ink, grain)
    smooth = cv2.GaussianBlur(ink, (3, 3), 0.8)
    if (darkest := cv2.minMaxLoc(smooth)[1]) < FAINTEST:
        return None
    marks = _marks(smooth, grain)
    left, top, right, bottom = _around(marks, ink.shape, to_scale and len(source) <= PAGE_SIDE and closer_looks == 2)
    if closer_looks and factor > 1 and bottom - top < 1.2 * HEIGHT and 2 * (bottom - top) < len(ink):
        slack = (bottom - top) // 4
        x, y = max(0, factor * (left - slack)), max(0, factor * (top - slack))
        closer = frame_field(source[y : factor * (bottom + slack), x : factor * (right + slack)], closer_looks - 1)
        return closer and replace(closer, to_picture=closer.to_picture + np.array([[0, 0, x], [0, 0, y]]))

    strip, (across, down), above = _scaled(ink[top:bottom, left:right], grain)
    to_picture = np.array([[1 / across, 0, left - MARGIN / across], [0, 1 / down, top - above / down]]) * factor
    # The network cannot see writing that the strip has no room for, such as a whole page's.
    heights = marks[:, 3] - marks[:, 1]
    lost = int(((heights >= 2) & (heights * factor >= LEGIBLE) & (heights * down < LEGIBLE)).sum())
    lost *= min(source.shape) > PAGE_SIDE and darkest > 8 * FAINTEST
    page = lost >= 40 and right - left < 2 * (bottom - top)
    return Line(
        strip, to_picture, alone=not page, may_be_bare=lost < 6 and not _has_lone_stroke(strip), faint=darkest < STAIN
    )


def unpadded(sample: Ink) -> Ink:
    """A stored strip, without the bare columns that brought it to the common width."""
    left, _, wide, _ = cv2.boundingRect(sample)
    return sample[:, : _padded_width(left + wide)]


def _padded_width(used: int) -> int:
    return max(3, ceil((used + MARGIN) / WIDTH_STEP)) * WIDTH_STEP


def _has_lone_stroke(strip: Ink) -> bool:
    """Whether an upright stroke stands clear of the top and the bottom, as a plain 1 does and a rule does not."""
    _, top, width, height, _ = cv2.connectedComponentsWithStats((strip > 70).view(np.uint8))[2][1:].T
    clear = (top > 1) & (top + height < HEIGHT - 1)
    return bool((clear & (height > HEIGHT / 2) & (width < height / 2)).any()) and len(top) < 3


def _levelled(grey: Picture) -> Ink:
    """Light ink must prove itself twice, since the insides of dark boxes pass for it."""
    reach = min(max(9, min(grey.shape) // 2), 61) | 1
    paper = morph(grey, cv2.MORPH_CLOSE, reach)
    usual = cv2.blur(grey, (reach, reach))
    lighter, darker = (cv2.norm(cv2.subtract(*pair)) for pair in ((grey, usual), (usual, grey)))
    if lighter > 1.25 * darker and ink_is_light(grey, paper, reach):
        return darkness(~grey, morph(~grey, cv2.MORPH_CLOSE, reach))
    return darkness(grey, paper)


def _marks(ink: Ink, grain: int) -> Array:
    """The boxes (N, 4) of all that stands out from the grain and is no rule. Faint marks count: they may be pencil."""
    if min(ink.shape) < 12:
        return np.zeros((0, 4), int)
    writing = cv2.addWeighted(ink, 1, _rules(ink), -1.6, 0)
    floor = max(FAINTEST + 1.2 * grain, 0.16 * cv2.minMaxLoc(writing)[1])
    stats = cv2.connectedComponentsWithStats(cv2.threshold(writing, floor, 255, cv2.THRESH_BINARY)[1])[2][1:]
    return np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:4]])


def _rules(ink: Ink) -> Ink:
    height, width = ink.shape
    if min(height, width) > 130:  # a photo, whose rules may be tilted
        fine = cv2.morphologyEx(ink, cv2.MORPH_TOPHAT, square(max(5, min(height, width) // 14 | 1)))
        return cv2.max(level_rules(fine), cv2.transpose(level_rules(cv2.transpose(fine))))
    bold = cv2.dilate(ink, square(3))
    across = np.ones((1, max(width * 2 // 3, min(height, width)) | 1), np.uint8)
    down = np.ones((height * 9 // 10 | 1, 1), np.uint8)
    lines = (cv2.morphologyEx(bold, cv2.MORPH_OPEN, run, borderValue=(0,)) for run in (across, down))
    return cv2.max(*lines)


def _around(marks: Array, shape: tuple[int, ...], to_scale: bool) -> Box:
    """The part that holds every mark but lone specks, with room for what may have been taken for a rule."""
    height, width = shape
    heights = marks[:, 3] - marks[:, 1]
    tallest = int(heights.max(initial=0))
    if tallest < 5 or (tallest < 0.2 * height and height <= 130 and tallest < 1.5 * LEGIBLE):
        return 0, 0, width, height
    large = marks[(heights >= 0.3 * tallest) | (marks[:, 2] - marks[:, 0] >= 0.5 * tallest)]
    if height <= 130 and len(large) > 2 and (large[:, 2] - large[:, 0] < 0.5 * tallest).all():
        return 0, 0, width, height  # a comb's teeth, which would pass for ones if they filled the strip
    start, end = large[:, :2].min(axis=0), large[:, 2:].max(axis=0)
    reach = np.array([1.2, 0.35]) * (end[1] - start[1])  # points and dashes lie beside the digits
    near = marks[((marks[:, 2:] > start - reach) & (marks[:, :2] < end + reach)).all(axis=1)]
    (left, top), (right, bottom) = near[:, :2].min(axis=0).tolist(), near[:, 2:].max(axis=0).tolist()
    tall = bottom - top
    above = max(ceil(0.16 * tall), (24 - tall) // 2)
    # A 1 that fills a close crop looks like a rule, so such a crop keeps its whole width.
    beside = width if tall > 0.55 * height and width < 8 * height else ceil(0.6 * tall)
    if to_scale and right - left < SHORT_ENTRY * tall:
        above = max(above, ceil((min(height / MOST_MAGNIFIED, tall / LEAST_SHOWN) - tall) / 2))
        beside = max(beside, above)
    return max(0, left - beside), max(0, top - above), min(width, right + beside), min(height, bottom + above)


def _scaled(ink: Ink, grain: int) -> tuple[Ink, tuple[float, float], int]:
    """The strip, its zoom across and down, and the bare rows above it."""
    height, width = ink.shape
    # Writing in a squarish cell is small and needs more columns; in a long line it is large.
    stretch = min(max(sqrt(2.6 * height / width), 0.85), 1.4)
    zoom = min(HEIGHT / height, (WIDEST - 2 * MARGIN) / (stretch * width))
    rows, columns = max(1, round(height * zoom)), max(1, round(width * zoom * stretch))
    if zoom < 0.4:  # or a fine pen's points would fade away
        ink = cv2.dilate(ink, square(2))
    small = cv2.resize(ink, (columns, rows), interpolation=cv2.INTER_AREA if zoom < 0.8 else cv2.INTER_LINEAR)
    # The floor keeps the grain of bare paper from being stretched into ink.
    gain = 255 / max(quantile(small, 0.997), 0.7 * cv2.minMaxLoc(small)[1], 16 + 2 * grain)
    strip = np.zeros((HEIGHT, _padded_width(MARGIN + columns)), np.uint8)
    above = (HEIGHT - rows) // 2
    strip[above : above + rows, MARGIN : MARGIN + columns] = cv2.LUT(cv2.convertScaleAbs(small, alpha=gain), _LIFT)
    return strip, (columns / width, rows / height), above
