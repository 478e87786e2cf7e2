"""Compare a field with the same field of the reference, mark by mark."""

from functools import cached_property

import cv2
import numpy as np

from numerant.arrays import Array, Ink, Picture
from numerant.pages.cutting import Cut
from numerant.pages.geometry import components, ink_of, kernel
from numerant.pages.marks import BARE, Writing, measure, writing_mask

HEIGHT = 72  # ink is measured at about this many pixels to a field and its margins
STROKE = 6  # pixels: fewer are noise
SLACK = 0.05  # of a field's height: how far its print may lie from the reference's
GLYPH = 0.11  # of a field's height: a lower mark is a dot or a dash
BLOT = 0.45  # a mark that is this thick, for its length, is a dot or a blot
CAPTION = (0.33, 0.45)  # of a field's height: print is lower than this at its left or right, and at its top or foot
CAPTION_BESIDE_WRITING = 0.7  # and it is lower than this share of the tallest mark
WORD = 2  # times as wide as it is high. Sheets may share one sign by chance, but not a word.
MISSING_STROKE = 0.2  # of a field's height
SAME_MARK = 0.8  # the share of a mark that must lie on another for the two to be one


class ReferenceField:
    """The marks that the reference has in a field, other than rules. Each of these is a mask.

    `glyphs` are those that are no dot or dash. The `caption` is the glyphs that are small and lie at the field's side.
    """

    def __init__(self, field: Cut) -> None:
        self.writing, ink = writing_in(field), _without_rules(_ink(field.picture), field, upright=0.9)
        size = np.array(_inside(ink, field).shape[::-1])
        labels, stats = components(writing_mask(ink) > 1)
        inside = np.bincount(_inside(labels, field).ravel(), minlength=len(stats))
        inside[0] = 0
        # In shares of the field's height, from its top left.
        starts, sides = (stats[:, :2] - (len(ink) - size[1]) / 2) / size[1], stats[:, 2:4] / size[1]
        heights, is_aside = sides[:, 1], np.abs((starts + sides / 2) * size[1] / size - 0.5) > 1 / 6
        is_own = inside >= np.maximum(STROKE, SAME_MARK * stats[:, cv2.CC_STAT_AREA])
        is_dot = _thicknesses(ink, labels) > BLOT * stats[:, 2:4].max(axis=1)
        is_glyph = is_own & ~is_dot & (heights >= max(GLYPH, STROKE / size[1]))
        is_small = ((heights[:, None] < CAPTION) & is_aside).any(axis=1)
        is_large = ~is_small & (inside >= STROKE) & (heights >= GLYPH)
        is_caption = is_glyph & is_small
        if is_large.any():  # a comma, a filler or a piece of a digit lies among the digits, or level with them
            first, last = starts[is_large].min(axis=0), (starts + sides)[is_large].max(axis=0)
            is_apart = (starts + sides < first - (GLYPH, 0)).any(axis=1) | (starts[:, 0] > last[0] + GLYPH)
            is_caption &= is_apart & is_aside[:, 1] & (heights < CAPTION_BESIDE_WRITING * heights[is_large].max())
        has_dash = (is_own & ~is_glyph & (sides[:, 0] > 2 * GLYPH)).any()
        self.marks, self.glyphs, self.caption = (is_own | is_large)[labels], is_glyph[labels], is_caption[labels]
        self.is_only_a_caption = bool(is_caption.any() and not is_large.any() and not has_dash)
        _, _, across, down = cv2.boundingRect(self.caption.view(np.uint8))
        self.is_only_a_word = self.is_only_a_caption and across > WORD * down


class Difference:
    """A page's field, laid on the reference's. Both are cut to one size."""

    def __init__(self, field: Cut, printed: Picture, reference: ReferenceField) -> None:
        self._field, self._reference = field, reference
        self._ink = ink = _ink(field.picture)
        self._slack = max(2, round(SLACK * min(ink.shape)))
        self._marks, printed = writing_mask(ink), _ink(printed)
        self._shift = _best_shift(ink, printed, self._slack)
        self._is_print = self._near(writing_mask(self._laid(printed)), self._slack)

    @cached_property
    def writing(self) -> Writing:
        """What the page has and the reference has not."""
        return measure(_inside(self._written, self._field))

    @cached_property
    def has_the_marks(self) -> bool:
        return self._has(self._reference.marks)

    @property
    def has_the_caption(self) -> bool:
        return bool(self._reference.caption.any()) and self._has(self._reference.caption)

    def rubbed_out(self) -> Cut:
        """Without the reference's letters and figures. Rules, dots and dashes stay, since writing has their like."""
        labels, stats = components(self._marks > 0)
        glyphs = self._laid(self._reference.glyphs.view(np.uint8))
        words = cv2.dilate(glyphs, kernel(len(glyphs) // 4 | 1, 2 * self._slack + 1)) > 0  # with their stops
        # Only whole marks go. Rubbing out the print where writing crosses it would cut the strokes.
        goes = np.bincount(labels[self._written > 0], minlength=len(stats)) < STROKE
        goes &= np.bincount(labels[self._is_print & words], minlength=len(stats)) > SAME_MARK * stats[:, 4]
        goes[0] = False
        picture = self._field.picture
        erased = cv2.dilate(goes[labels].view(np.uint8), kernel(3, 3)) * (goes[labels] | (labels == 0))
        erased = cv2.resize(erased, picture.shape[::-1], interpolation=cv2.INTER_NEAREST)
        side = len(picture) // 3 | 1
        paper = cv2.morphologyEx(cv2.blur(picture, (5, 5)), cv2.MORPH_CLOSE, kernel(side, side))
        return self._field._replace(picture=np.where(erased, paper, picture))

    @cached_property
    def _written(self) -> Array:
        # Blur and shadow spread a little further than the print itself, but only faintly.
        beside = self._near(self._is_print.view(np.uint8), self._slack)
        return np.asarray(self._marks * ~(self._is_print | (beside & (self._marks == 1))))

    def _has(self, marks: Array) -> bool:
        """Most of them, and no whole stroke is missing: two numbers in the same boxes have much in common too."""
        wanted = self._laid(marks.view(np.uint8)) > 0
        if not wanted.any():
            return True
        ink = cv2.dilate(self._ink * (self._marks > 0), kernel(3, 3))
        missing = wanted & (ink <= np.median(ink[wanted]) / 2)
        longest = components(missing)[1][1:, 2:4].max(initial=0)
        return bool(missing.sum() <= (1 - SAME_MARK) * wanted.sum() and longest < MISSING_STROKE * len(ink))

    def _laid(self, picture: Array) -> Array:
        (x, y), (height, width) = self._shift, self._marks.shape
        picture = cv2.resize(picture, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
        return np.pad(picture, self._slack, "edge")[y : y + height, x : x + width]

    @staticmethod
    def _near(marks: Array, reach: int) -> Array:
        return np.asarray(cv2.dilate(marks, kernel(2 * reach + 1, 2 * reach + 1)) > 0)


def writing_in(field: Cut) -> Writing:
    """With no blank, an upright line may be a box's or a 1. So it keeps a field from being bare, but is not plain."""
    ink = _ink(field.picture)
    if measure(_inside(writing_mask(_without_rules(ink, field)), field)).bare:
        return BARE
    return measure(_inside(writing_mask(_without_rules(ink, field, upright=0.8)), field))._replace(bare=False)


def _without_rules(ink: Ink, field: Cut, upright: float | None = None) -> Ink:
    """Level ones, and upright ones that are at least this share of the field's height."""
    height, width = ink.shape
    runs = [kernel(min(width * 3 // 4, 2 * height), 1)]
    runs += [kernel(1, round(upright * len(_inside(ink, field))))] if upright else []
    thick = cv2.dilate(ink, kernel(3, 3))
    for run in runs:
        rules = cv2.dilate(cv2.morphologyEx(thick, cv2.MORPH_OPEN, run, borderValue=(0,)), kernel(3, 3))
        ink = cv2.subtract(ink, cv2.add(rules, rules))
    return ink


def _thicknesses(ink: Ink, labels: Array) -> Array:
    """Of each mark, where it is thickest."""
    depths = cv2.distanceTransform((ink > ink.max() / 2).view(np.uint8), cv2.DIST_L2, 3)
    deepest = np.zeros(labels.max() + 1, np.float32)
    np.maximum.at(deepest, labels[labels > 0], depths[labels > 0])
    return 2 * deepest


def _ink(picture: Picture) -> Ink:
    if (zoom := HEIGHT / min(picture.shape)) < 1:
        picture = cv2.resize(picture, None, fx=max(zoom, 0.5), fy=max(zoom, 0.5), interpolation=cv2.INTER_AREA)
    return ink_of(picture, max(15, round(0.8 * min(picture.shape))))


def _inside(marks: Array, field: Cut) -> Array:
    margin = round(field.margin * len(marks) / len(field.picture))
    return marks[margin : len(marks) - margin, margin : marks.shape[1] - margin]


def _best_shift(ink: Ink, printed: Ink, slack: int) -> tuple[int, int]:
    scores = cv2.matchTemplate(np.pad(printed, slack, "edge"), ink, cv2.TM_CCORR)
    scores[slack, slack] = 1.05 * scores[slack, slack] + 1  # a tie goes to no shift
    x, y = cv2.minMaxLoc(scores)[3]
    return x, y
