"""Where one field lies on a page that has been placed, and whether all of it is in sight."""

from typing import NamedTuple

import cv2
import numpy as np

from numerant.arrays import Array
from numerant.pages.geometry import Box, Corners, bounds, corners_of, kernel, moved
from numerant.pages.locating.forms.alignment import FAINT, STRONG, correlation
from numerant.pages.locating.forms.placing import CLEAR_LEAD, MOST_STRAY_RULES, Placement

# Lengths are in the pixels of an ink map.
SURROUNDINGS = 22  # on each side of a field
SAME_SURROUNDINGS = 0.28  # the least correlation at which they count as found
LIKE_ROW = 0.35  # the correlation with the next row at which a field may be taken for its neighbour
EDGE_CUT = 0.12  # the share of a field, from its corners to its middle, that may lie outside the picture
OUTLINE_REACH = 0.3  # of a field's height: how far from its edge its outline may run
OUTLINE_SLACK = 1  # and how far from where the reference has it
FIRM_RULE = 100  # of 255: a fainter one comes and goes from sheet to sheet
COVERED = 0.4  # of a field's height: a gap this long in its outline can hide a digit

PARTLY_COVERED = "Part of its box is not to be seen, so something may cover it."


class PlacedField(NamedTuple):
    corners: Corners  # in the pixels of the page's picture
    doubt: str | None
    hidden: float  # the share of its outline's length that is not to be seen, or 0 if no gap could hide a digit


def place_field(placement: Placement, box: Array) -> PlacedField:
    """`box` is in the pixels of the reference's picture."""
    corners = moved(corners_of(box) - 0.5, placement.reference.from_picture)
    area = bounds(corners, placement.reference.size)
    shift, found = _by_surroundings(placement, area)
    corners, doubt = placement.to_page(corners + shift), None
    inner = moved(corners + EDGE_CUT * (corners.mean(axis=0) - corners), placement.page.from_picture)
    if (inner < -0.5).any() or (inner > placement.page.size).any():
        doubt = "The field runs off the edge of the picture."
    elif placement.lead < CLEAR_LEAD or (placement.stray_rules > MOST_STRAY_RULES and _has_like_rows(placement, area)):
        doubt = "The page fits the form in more than one way, so this may be another field's box."
    elif not found:
        doubt = "The print around the field was not found where it should be."
    return PlacedField(corners, doubt, _hidden(placement, area, shift))


def _has_like_rows(placement: Placement, area: Box) -> bool:
    left, top, right, bottom = area
    half, around = placement.reference.half, SURROUNDINGS // 2
    size = (right - left) // 2 + around, (bottom - top) // 2 + around
    middle = np.array([left + right, top + bottom]) / 4
    own = cv2.getRectSubPix(half, size, middle.tolist())
    beside = (middle + repeat.move[:2, 2] for repeat in placement.reference.repeats if repeat.is_row)
    return any(correlation(own, cv2.getRectSubPix(half, size, place.tolist())) > LIKE_ROW for place in beside)


def _by_surroundings(placement: Placement, area: Box) -> tuple[Array, bool]:
    """The shift that fits them best, too small to reach a neighbouring box, and whether they were found."""
    (left, top, right, bottom), reference, laid = area, placement.reference, placement.laid
    reach = int(np.clip(0.3 * min(right - left, bottom - top), 2, 8))
    for around in (SURROUNDINGS, 3 * SURROUNDINGS):
        x, y = max(0, left - around), max(0, top - around)
        wanted = cv2.GaussianBlur(reference.ink[y : bottom + around, x : right + around], (5, 5), 0)
        outside = laid.visible[y : bottom + around, x : right + around].copy()
        outside[top - y + 3 : max(0, bottom - y - 3), left - x + 3 : max(0, right - x - 3)] = False
        if np.count_nonzero(wanted[outside] > STRONG) > 2 * around:
            break
    else:
        return np.zeros(2), True  # with no print near it, the field is as well placed as the page
    height, width = wanted.shape
    middle = x + (width - 1) / 2, y + (height - 1) / 2
    seen = cv2.GaussianBlur(cv2.getRectSubPix(laid.ink, (width + 2 * reach, height + 2 * reach), middle), (5, 5), 0)
    # What is written in the field differs from sheet to sheet, so it has no say.
    wanted = np.where(outside, wanted - np.float32(wanted[outside].mean()), 0)
    scores = cv2.matchTemplate(seen.astype(np.float32), wanted, cv2.TM_CCORR)
    steps = np.arange(-reach, reach + 1)
    nearness = 1 - 0.12 * (steps**2 + steps[:, None] ** 2) / reach**2
    dx, dy = cv2.minMaxLoc(scores * nearness)[3]
    there = seen[dy : dy + height, dx : dx + width][outside].astype(np.float32)
    found = correlation(wanted[outside], there - there.mean()) >= SAME_SURROUNDINGS
    return found * (np.array([dx, dy]) - reach), found


def _hidden(placement: Placement, area: Box, shift: Array) -> float:
    """Whatever covers a digit, be it paper, a thumb or a fold, also covers the rules above and below it."""
    left, top, right, bottom = area
    height, width = bottom - top, right - left
    reach, run = max(3, round(OUTLINE_REACH * height)), max(5, round(0.6 * min(height, width, 2 * SURROUNDINGS)))

    def rules(ink: Array, y: int, offset: Array, thicker: int) -> Array:
        middle = np.array([left + right - 1, 2 * y - 1]) / 2 + offset
        band = cv2.getRectSubPix(ink, (width + 2 * run, 2 * reach), middle.tolist())
        band = cv2.dilate(band, kernel(1 + 2 * thicker, 2 + 2 * thicker))
        return np.asarray(cv2.morphologyEx(band, cv2.MORPH_OPEN, kernel(run | 1, 1))[:, run:-run])

    own = np.array([rules(placement.reference.ink, y, np.zeros(2), 0) for y in (top, bottom)])
    seen = np.array([rules(placement.laid.ink, y, shift, OUTLINE_SLACK) for y in (top, bottom)]) > FAINT
    # Of several rules, the field's own is the nearest to its edge.
    distances = np.where(own > FAINT, np.abs(np.arange(0.5 - reach, reach))[:, None], np.inf)
    wanted = (own > FIRM_RULE) & (distances <= distances.min(axis=1, keepdims=True) + 2)
    ruled, found = wanted.any(axis=1), (wanted & seen).any(axis=1)  # (top and bottom, width)
    ruled &= ruled.mean(axis=1, keepdims=True) > 0.5  # a shorter line is writing, or a neighbour's
    missing, digit = ruled & ~found, COVERED * min(height, width / 2)
    all_missing = missing.any(axis=0) & ~(ruled & found).any(axis=0)
    # What covers it may have a rule of its own, just where one of these was.
    if _has_run(all_missing, digit) or any(_has_run(each, 3 * digit) for each in missing):
        return float(missing.sum() / ruled.sum())
    return 0.0


def _has_run(marks: Array, length: float) -> bool:
    run = np.ones(max(1, round(length)))
    return bool((np.convolve(marks, run) >= len(run)).any())
