"""The `text-1` preprocessing: find the lines of writing in a cell, and lay them end to end in one low strip.

Each line fills the strip's height, so the network meets letters of one size and can be small.
"""

from math import ceil
from typing import NamedTuple

import cv2
import numpy as np

from numerant.arrays import Array, Ink, Picture
from numerant.inputs.images import to_bytes
from numerant.preprocessing.field import MARGIN, unpadded
from numerant.preprocessing.levels import darkness, minus, morph, quantile, shrink
from numerant.preprocessing.line import Line

HEIGHT = 24
LINE_HEIGHT = 20  # of the strip's rows, from the accents to the descenders
GAP = 10  # bare columns between two phrases
WIDEST = 4096
MOST_LINES = 40  # more would be squeezed past reading in any case
WORKING_PIXELS = 400 * 400
FAINTEST = 6  # of 255: the least darkening that can be ink
CLEAR_SKEW = 0.7  # of the shades: bold letters that fill a crop give less, and of either sign
INK_SHARE = 0.4  # of the darkest writing: anything darker is a mark
FAINT_SHARE = 0.2  # a line goes on for as long as it has letters this dark
LEGIBLE = 7  # pixels: nothing is enlarged more than writing of this height
RIM = 0.11  # of the picture's shorter side: a mark that is centred further out is a rule's or a neighbour's
# These are in heights of a usual mark, or of a line.
LETTER_HEIGHTS = (0.55, 2.3)  # below are accents and points; above are rules, and letters of two lines that touch
LEAST_LINE = 0.45  # of the tallest
ACCENT_REACH = 0.3
PHRASE_GAP = 1.3
TILTABLE = 5  # on a shorter phrase, tall letters outweigh the slope


class Phrase(NamedTuple):
    """Words that follow each other on one line. `top` and `bottom` hold at `left`."""

    left: float
    top: float
    right: float
    bottom: float
    slope: float

    @property
    def to_picture(self) -> Array:
        """From a position in its piece of the strip."""
        step = max(self.bottom - self.top, LEGIBLE) / LINE_HEIGHT
        middle = (self.top + self.bottom - 1 - step * (HEIGHT - 1)) / 2
        return np.array([[step, 0, self.left - step * MARGIN], [step * self.slope, step, middle]])

    def is_rule(self, reach: int, width: int) -> bool:
        """Whether it is one thin stroke at a side of the picture, as what is left of a broken rule is."""
        return self.right - self.left < (self.bottom - self.top) / 4 and min(self.left, width - self.right) < reach


def frame_text(picture: Picture) -> Line | None:
    """The picture as a strip, or None if it is bare. `to_picture` holds for the first phrase."""
    grey, factor = shrink(to_bytes(picture), WORKING_PIXELS)
    rim = int(RIM * min(grey.shape))
    inside = np.s_[rim : len(grey) - rim, rim : grey.shape[1] - rim]
    ink = _levelled(grey, inside)
    ink = minus(ink, grain := quantile(ink, 0.5))
    across, down = _rules(ink)
    writing = cv2.addWeighted(ink, 1, cv2.max(across, down), -1.3, 0)
    darkest = cv2.minMaxLoc(cv2.blur(writing, (2, 2))[inside])[1]
    if darkest < FAINTEST + grain:
        return None
    marks = _marks(writing > INK_SHARE * darkest, rim)
    if not len(marks):
        return None
    lines, faint = _lines(marks), _marks(writing > max(FAINT_SHARE * darkest, FAINTEST + 2 * grain), rim)
    phrases = [phrase for letters in lines for phrase in _phrases(letters, marks, faint)]
    phrases = [each for each in phrases if not each.is_rule(2 * rim, ink.shape[1])] or phrases
    shown = cv2.convertScaleAbs(cv2.subtract(ink, down), alpha=255 / darkest)
    strip = np.hstack([part for each in phrases for part in (_piece(shown, each), np.zeros((HEIGHT, GAP), np.uint8))])
    if strip.shape[1] > WIDEST:
        strip = np.asarray(cv2.resize(strip, (WIDEST, HEIGHT), interpolation=cv2.INTER_AREA))
    strip = unpadded(cv2.copyMakeBorder(strip, 0, 0, 0, 2 * HEIGHT, cv2.BORDER_CONSTANT, value=(0,)))
    return Line(strip, factor * phrases[0].to_picture, alone=len(lines) == 1)


def _levelled(grey: Picture, inside: tuple[slice, slice]) -> Ink:
    """Ink strays further from the local mean than paper does. In a close call, what lines the edge is paper.

    The edge alone would mislead, since a dark heading has white paper round it.
    """
    reach = min(max(9, min(grey.shape) // 2), 41) | 1
    middle = grey[inside].astype(np.float32)
    lighter = middle - cv2.blur(middle, (reach, reach))
    skew = np.mean(lighter * lighter * lighter) / max(float(np.mean(lighter * lighter)), 1) ** 1.5
    edge = np.median(np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]]))
    if skew > (CLEAR_SKEW if edge > middle.mean() else 0):
        grey = ~grey
    return darkness(grey, morph(grey, cv2.MORPH_CLOSE, reach))


def _rules(ink: Ink) -> tuple[Ink, Ink]:
    """Level ones and upright ones. In a close crop, letters are as tall as upright rules, so it has none."""
    height, width = ink.shape

    def runs(ink: Ink, length: float) -> Ink:
        bold = cv2.dilate(ink, np.ones((3, 1), np.uint8))  # for a slight tilt
        return cv2.morphologyEx(bold, cv2.MORPH_OPEN, np.ones((1, int(length) | 1), np.uint8), borderValue=(0,))

    across, down = runs(ink, min(0.75 * width, 2.5 * height)), cv2.transpose(runs(cv2.transpose(ink), 0.86 * height))
    strong = cv2.subtract(ink, across) > INK_SHARE * cv2.minMaxLoc(ink)[1]
    _, _, wide, tall, area = cv2.connectedComponentsWithStats(strong.view(np.uint8))[2][1:].T
    close = ((tall > 0.86 * height) & (wide > 0.4 * tall) & (area > 0.2 * wide * tall)).any()
    return across, np.zeros_like(ink) if close else down


def _marks(inked: Array, rim: int) -> Array:
    """For each: left, top, right, bottom and area."""
    _, _, stats, centres = cv2.connectedComponentsWithStats(inked.view(np.uint8))
    inside = ((centres >= rim) & (centres <= np.array(inked.shape[::-1]) - 1 - rim)).all(axis=1)
    marks: Array = stats[1:][inside[1:]]
    marks[:, 2:4] += marks[:, :2]
    return marks


def _lines(marks: Array) -> list[Array]:
    """The letters of each line, from the top down. Lines part where no letter has its middle."""
    heights = marks[:, 3] - marks[:, 1]
    order = heights.argsort()
    weights = marks[order, 4].cumsum()
    usual = heights[order][weights.searchsorted(weights[-1] / 2)]
    letters = marks[(heights >= LETTER_HEIGHTS[0] * usual) & (heights <= LETTER_HEIGHTS[1] * usual)]
    middles = (letters[:, 1] + letters[:, 3]) / 2
    order = middles.argsort()
    lines = np.split(letters[order], 1 + np.flatnonzero(np.diff(middles[order]) > 0.55 * usual))
    kept: list[Array] = []
    for line in sorted(lines, key=lambda line: -line[:, 4].sum())[:MOST_LINES]:
        top, bottom = line[:, 1].min(), line[:, 3].max()
        shared = [min(bottom, other[:, 3].max()) - max(top, other[:, 1].min()) for other in kept]
        if not kept or (max(shared) < 0.4 * (bottom - top) and bottom - top > LEAST_LINE * np.ptp(kept[0][:, [1, 3]])):
            kept.append(line)
        elif max(shared) > 0 and sum(rows > 0 for rows in shared) == 1:  # a raised sign, or a broken letter's tail
            kept[np.argmax(shared)] = np.vstack([kept[np.argmax(shared)], line])
    return sorted(kept, key=lambda line: line[:, 1].min())


def _phrases(letters: Array, marks: Array, faint: Array) -> list[Phrase]:
    """A line, without its wide gaps. The points and accents among `marks` join the letters that they are near."""
    top, bottom = letters[:, 1].min(), letters[:, 3].max()
    height = max(bottom - top, LEGIBLE)
    marks = np.vstack([marks, faint[faint[:, 3] - faint[:, 1] > LEAST_LINE * height]])
    middles = (marks[:, 1] + marks[:, 3]) / 2
    beside = marks[(middles > top - ACCENT_REACH * height) & (middles < bottom + ACCENT_REACH * height / 2)]
    beside = beside[beside[:, 0].argsort()]
    ends = np.maximum.accumulate(beside[:, 2])
    slope = _slope(letters) if np.ptp(letters[:, [0, 2]]) > TILTABLE * height else 0.0
    phrases = []
    for run in np.split(beside, 1 + np.flatnonzero(beside[1:, 0] - ends[:-1] > PHRASE_GAP * height)):
        left, right = run[0, 0], run[:, 2].max()
        if not ((letters[:, 0] >= left) & (letters[:, 2] <= right)).any():
            continue
        small = (run[:, 3] - run[:, 1] < LEAST_LINE * height) & (run[:, 2] - run[:, 0] < 0.6 * height)
        # The whole line sets the height, or a word such as "mm" would be taken for capitals.
        whole = np.vstack([letters, run[small & (run[:, 4] > 0.012 * height**2)]])
        drop = slope * ((whole[:, 0] + whole[:, 2]) / 2 - left)
        phrases.append(Phrase(left, (whole[:, 1] - drop).min(), right, (whole[:, 3] - drop).max(), slope))
    return phrases


def _slope(letters: Array) -> float:
    """Of the baseline: the median over all pairs that lie far apart, which descenders do not move."""
    across, feet = (letters[:, 0] + letters[:, 2]) / 2, letters[:, 3]
    order = across.argsort()[:: ceil(len(letters) / 40)]
    apart, lower = (np.subtract.outer(each[order], each[order]) for each in (across, feet))
    far = apart > np.ptp(across) / 3
    return float(np.median(lower[far] / apart[far])) if far.sum() > 5 else 0.0


def _piece(ink: Ink, phrase: Phrase) -> Ink:
    matrix = phrase.to_picture
    step = matrix[0, 0]
    width = ceil((phrase.right - phrase.left) / step) + 2 * MARGIN
    fine = min(4, ceil(step / 1.3))  # sampling alone would skip thin strokes
    matrix = matrix @ np.array([[1 / fine, 0, 0.5 / fine - 0.5], [0, 1 / fine, 0.5 / fine - 0.5], [0, 0, 1]])
    piece = cv2.warpAffine(ink, matrix, (width * fine, HEIGHT * fine), flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR)
    return piece if fine == 1 else cv2.resize(piece, (width, HEIGHT), interpolation=cv2.INTER_AREA)
