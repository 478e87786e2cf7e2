"""Tell a field's writing from its print, with the help of the unfilled form where that is known."""

import cv2
import numpy as np

from numerant.arrays import Array, Ink, Picture
from numerant.pages.cutting import Cut
from numerant.pages.geometry import components, ink_of, kernel
from numerant.pages.marks import BARE, Writing, measure, writing_mask

STROKE = 6  # pixels: fewer are noise
HEIGHT = 48  # ink is measured at about this many pixels to a field


def writing_in(field: Cut) -> Writing:
    """With no blank, an upright line may be a box's or a 1. So it keeps a field from being bare, but is not plain."""
    ink = _ink(field.picture)
    height, width = ink.shape
    level, upright = (
        cv2.dilate(cv2.morphologyEx(cv2.dilate(ink, kernel(3, 3)), cv2.MORPH_OPEN, run, borderValue=(0,)), kernel(3, 3))
        for run in (kernel(min(width * 3 // 4, 2 * height), 1), kernel(1, height * 2 // 3))
    )
    ink = cv2.subtract(ink, cv2.add(level, level))
    if measure(_inside(writing_mask(ink), field)).bare:
        return BARE
    return measure(_inside(writing_mask(cv2.subtract(ink, cv2.add(upright, upright))), field))._replace(bare=False)


def without_print(field: Cut, blank: Picture, rub_out: bool) -> tuple[Cut, Writing]:
    """`blank` is the same cut of the unfilled form. Rules stay, since the reader knows them, and words go."""
    ink, printed = _ink(field.picture), _ink(blank)
    slack = max(2, round(0.05 * min(ink.shape)))
    marks, printed = writing_mask(ink), _laid_on(ink, printed, slack)
    is_print = cv2.dilate(writing_mask(printed), kernel(2 * slack + 1, 2 * slack + 1)) > 0
    # Blur and shadow spread a little further than the print itself, but only faintly.
    beside = cv2.dilate(is_print.view(np.uint8), kernel(2 * slack + 1, 2 * slack + 1)) > 0
    written = marks * ~(is_print | (beside & (marks == 1)))
    writing = measure(_inside(written, field))
    if writing.bare or not rub_out:
        return field, writing
    # Only whole marks go. Rubbing out the print where writing crosses it would cut the strokes.
    labels, stats = components(marks > 0)
    count = len(stats)
    goes = np.bincount(labels[written > 0], minlength=count) < STROKE
    goes &= np.bincount(labels[is_print], minlength=count) > 0.8 * stats[:, cv2.CC_STAT_AREA]
    goes &= stats[:, cv2.CC_STAT_HEIGHT] < 0.7 * len(ink)
    goes[0] = False
    erased = cv2.dilate(goes[labels].view(np.uint8), kernel(3, 3)) * (goes[labels] | (labels == 0))
    erased = cv2.resize(erased, field.picture.shape[::-1], interpolation=cv2.INTER_NEAREST)
    side = len(field.picture) // 3 | 1
    paper = cv2.morphologyEx(cv2.blur(field.picture, (5, 5)), cv2.MORPH_CLOSE, kernel(side, side))
    return field._replace(picture=np.where(erased, paper, field.picture)), writing


def _ink(picture: Picture) -> Ink:
    if (zoom := 1.5 * HEIGHT / min(picture.shape)) < 1:
        picture = cv2.resize(picture, None, fx=max(zoom, 0.5), fy=max(zoom, 0.5), interpolation=cv2.INTER_AREA)
    return ink_of(picture, max(15, round(0.8 * min(picture.shape))))


def _inside(marks: Array, field: Cut) -> Array:
    margin = round(field.margin * len(marks) / len(field.picture))
    return marks[margin : len(marks) - margin, margin : marks.shape[1] - margin]


def _laid_on(ink: Ink, printed: Ink, slack: int) -> Ink:
    wider = cv2.copyMakeBorder(printed, slack, slack, slack, slack, cv2.BORDER_REPLICATE)
    scores = cv2.matchTemplate(wider, ink, cv2.TM_CCORR)
    scores[slack, slack] = 1.05 * scores[slack, slack] + 1
    x, y = cv2.minMaxLoc(scores)[3]
    return wider[y : y + len(ink), x : x + ink.shape[1]]
