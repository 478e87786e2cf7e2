"""A piece of a made page while it is being drawn, with the truth about it."""

import cv2
import numpy as np

from numerant.arrays import Array
from numerant.tasks.finder import CORE, Flag, size_code
from numerant_training.datasets.synthesis.pages.fillers import Entry

FINER = 1.5  # a sheet is drawn this much larger than the finder sees it
SIDE = 456
RULE_WIDTH = 4  # pixels, in the truth


class Sheet:
    def __init__(self) -> None:
        # Ink by pen, ink by press, the tint of the paper, and white print.
        self.pen, self.press, self.tint, self.white = np.zeros((4, SIDE, SIDE), np.uint8)
        self.flags, self.sizes, self.across, self.down = np.zeros((4, SIDE, SIDE), np.uint8)

    def put(self, entry: Entry, left: float, middle: float, darkness: float = 1, *, white: bool = False) -> None:
        height, width = entry.ink.shape
        x, y = round(left), round(middle - height / 2)
        layer = self.white if white else self.pen if entry.by_hand else self.press
        place = layer[_within(x, y, x + width, y + height)]
        if not place.size:
            return
        ink = entry.ink[max(0, -y) :, max(0, -x) :][: len(place), : place.shape[1]]
        np.maximum(place, cv2.convertScaleAbs(ink, alpha=darkness), out=place)
        reach = max(CORE * entry.size, 1.5 * FINER)
        inset = min(CORE * entry.size, width / 2 - reach)
        self.flags[_within(x - 2 * reach, middle - reach, x + width + 2 * reach, middle + reach)] |= int(Flag.TELLING)
        core = _within(x + inset, middle - reach, x + width - inset, middle + reach)
        self.flags[core] = Flag.ENTRY | Flag.WORDY * entry.wordy | Flag.BY_HAND * entry.by_hand
        self.sizes[core] = size_code(max(height, 0.7 * entry.size) / FINER)

    def mark_rule(self, path: Array) -> None:
        wide, tall = np.ptp(path, axis=0)
        points = [(8 * path).astype(np.int32)]
        cv2.polylines(self.across if wide > tall else self.down, points, False, 1, RULE_WIDTH, cv2.LINE_8, 3)

    def shade(self, box: tuple[float, float, float, float], darkness: int) -> None:
        self.tint[_within(*box)] = darkness


def _within(left: float, top: float, right: float, bottom: float) -> tuple[slice, slice]:
    return np.s_[max(0, round(top)) : max(0, round(bottom)), max(0, round(left)) : max(0, round(right))]
