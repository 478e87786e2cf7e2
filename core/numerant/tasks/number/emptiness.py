"""Whether a field in which the network finds nothing is really empty."""

from typing import Literal

import cv2
import numpy as np

from numerant.arrays import Ink
from numerant.preprocessing.line import Line
from numerant.tasks.number.decoder import Decoded

SLANTS = (12, 75)  # degrees from level; rules lie outside these


def emptiness(line: Line, decoded: Decoded) -> Literal["blank", "struck"] | None:
    if decoded.candidates[0].text or not line.alone:
        return None
    if not line.faint and _is_struck(line.ink):
        return "struck"
    # Stains leave the network unsure, but it sees them magnified.
    return "blank" if (decoded.blank or line.faint) and line.may_be_bare else None


def _is_struck(strip: Ink) -> bool:
    """A long slanted stroke, which the network reads through as it does a rule."""
    length = 0.7 * len(strip)
    runs = cv2.HoughLinesP((strip > 128).view(np.uint8), 1, np.pi / 60, int(0.7 * length), None, length, 1)
    if runs is None:
        return False
    across, down = np.abs(np.diff(runs.reshape(-1, 2, 2), axis=1)).T
    slants = np.degrees(np.arctan2(down, across))
    return bool(((slants > SLANTS[0]) & (slants < SLANTS[1])).any())
