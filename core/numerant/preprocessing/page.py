"""A page as the finder sees it."""

import cv2
import numpy as np

from numerant.arrays import Ink, Picture

PAPER = 64  # the level that paper is given, which leaves room below it for white print on a dark band
_SHRINK, _WINDOW = 8, 9  # the paper is the median of 72 pixels each way
_DARKNESS = 1 - np.arange(256) / 128
# The root lifts pencil and faint rules, beside which black ink needs no more contrast.
_LEVELS = (PAPER + 230 * np.sign(_DARKNESS) * (np.sqrt(np.abs(_DARKNESS) + 0.04) - 0.2)).clip(0, 255).astype(np.uint8)


def level_page(picture: Picture) -> Ink:
    """How much darker each pixel is than the paper around it, whatever the light."""
    height, width = picture.shape
    small = cv2.resize(cv2.blur(picture, (3, 3)), (-(-width // _SHRINK), -(-height // _SHRINK)))
    paper = cv2.resize(np.maximum(cv2.medianBlur(small, _WINDOW), 24), (width, height))
    return cv2.LUT(cv2.divide(picture, paper, scale=128), _LEVELS)
