"""Whether a picture holds a second sheet of the form, beside the one that is read."""

from collections.abc import Sequence

import cv2
import numpy as np

from numerant.arrays import Picture
from numerant.pages.geometry import bounds, corners_of, moved
from numerant.pages.locating.forms.alignment import STRONG, InkMap
from numerant.pages.locating.forms.placing import Placement, place_among

LEAST_INK = 0.25  # outside the sheet, as a share of that on it: less is not worth a search
MARGIN = 0.05  # of the picture, around that ink


def has_another_sheet(picture: Picture, placement: Placement, references: Sequence[InkMap]) -> bool:
    """The sheet's print is painted out, and what is left is placed like any page."""
    left, top, width, height = cv2.boundingRect((placement.reference.ink > STRONG).view(np.uint8))
    outline = placement.laid.to_page(corners_of((left, top, left + width, top + height)))
    inked = (placement.page.ink > STRONG).view(np.uint8)
    outside = cv2.fillConvexPoly(inked.copy(), outline.round().astype(np.int32), (0,))
    if (count := np.count_nonzero(outside)) <= LEAST_INK * (np.count_nonzero(inked) - count):
        return False
    to_picture = np.linalg.inv(placement.page.from_picture)
    paper = float(np.median(placement.page.grey))
    rest = cv2.fillConvexPoly(picture.copy(), moved(outline, to_picture).round().astype(np.int32), (paper,))
    ends = np.quantile(np.argwhere(outside)[:, ::-1], [0.02, 0.98], axis=0)
    ends += np.outer([-MARGIN, MARGIN], placement.page.size)
    left, top, right, bottom = bounds(moved(ends, to_picture), (picture.shape[1], len(picture)))
    return bool(place_among(references, InkMap(rest[top:bottom, left:right])))
