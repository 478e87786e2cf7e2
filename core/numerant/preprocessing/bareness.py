"""Tell a bare cell from one with a digit in it, before framing stretches its grain into ink."""

import cv2

from numerant.arrays import Ink, Picture
from numerant.preprocessing.levels import quantile, square

RIM = 0.1  # of the shorter side, where rules and the tails of neighbours lie
PLAIN = 14  # of 255: a darkening that is ink even in a short stroke
FAINT = 4  # and one that is ink only in a long stroke
SHORTEST = 6  # pixels


def without_rim(picture: Picture) -> Picture:
    rim = int(RIM * min(picture.shape))
    return picture[rim : -rim or None, rim : -rim or None]


def holds_a_stroke(writing: Ink, grain: int, *, close_crop: bool) -> bool:
    """Grain makes marks that are faint and short. A pen's are dark, or at least long."""
    side = min(writing.shape)
    smooth = cv2.GaussianBlur(writing, (3, 3), 0.8)
    if close_crop:
        return _has_mark(smooth, FAINT + grain, min(side / 2, SHORTEST), 0)
    inner = without_rim(smooth)
    if _has_mark(inner, PLAIN + grain / 2, max(SHORTEST, side / 10), side / 4):
        return True
    fine = cv2.morphologyEx(inner, cv2.MORPH_TOPHAT, square(max(7, side // 8 | 1)))  # stains are broad
    return _has_mark(fine, FAINT + 1.3 * quantile(fine, 0.8), side / 4, side / 2)


def _has_mark(ink: Ink, darkness: float, length: float, cut_length: float) -> bool:
    """A mark that runs out of the picture must have `cut_length`, or it is a neighbour's."""
    rows, columns = ink.shape
    marks = cv2.threshold(ink, darkness, 255, cv2.THRESH_BINARY)[1]
    for contour in cv2.findContours(marks, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(contour)
        cut = left == 0 or top == 0 or left + width == columns or top + height == rows
        if max(width, height) >= (max(length, cut_length) if cut else length):
            return True
    return False
