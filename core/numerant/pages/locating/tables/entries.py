"""The entries on the finder's map of a page, and which is next to which."""

from typing import NamedTuple

import cv2
import numpy as np

from numerant.arrays import Array
from numerant.pages.geometry import components
from numerant.tasks.finder import CORE, STRIDE, PageMap, height_of

SURE, POSSIBLE = 0.5, 0.3  # of the map: an entry's core, and what may be a faint one
USUAL_SIZE = 16  # pixels: the height of the writing that the finder sees best


class Entries(NamedTuple):
    """Each is (N,). Places are in the pixels of the picture that was mapped."""

    left: Array
    top: Array
    right: Array
    bottom: Array
    wordy: Array
    by_hand: Array
    sure: Array

    def only(self, chosen: Array) -> "Entries":
        return Entries(*(values[chosen] for values in self))

    def transposed(self) -> "Entries":
        return self._replace(left=self.top, top=self.left, right=self.bottom, bottom=self.right)

    @property
    def total(self) -> int:
        return len(self.left)

    @property
    def x(self) -> Array:
        return np.asarray((self.left + self.right) / 2)

    @property
    def y(self) -> Array:
        return np.asarray((self.top + self.bottom) / 2)

    @property
    def height(self) -> Array:
        return np.asarray(self.bottom - self.top)

    @property
    def boxes(self) -> Array:
        return np.column_stack(self[:4])

    @property
    def size(self) -> float:
        """The usual height of the writing, and above all of the numbers."""
        heights = np.repeat(self.height, self.sure * np.where(self.wordy, 1, 3))
        return float(np.median(heights)) if len(heights) else USUAL_SIZE

    def within(self, box: Array) -> Array:
        return np.asarray((box[0] <= self.x) & (self.x < box[2]) & (box[1] <= self.y) & (self.y < box[3]))


def entries_on(page_map: PageMap) -> Entries:
    cores = _parted(page_map.entry > SURE)
    hazes, stats = components(page_map.entry > POSSIBLE)
    coreless = np.bincount(hazes[cores], minlength=len(stats)) == 0
    coreless[0] = False
    labels, stats = components(cores | coreless[hazes])
    on = np.nonzero(labels)

    def mean(values: Array) -> Array:
        return np.asarray(np.bincount(labels[on], values, len(stats))[1:] / stats[1:, cv2.CC_STAT_AREA])

    height, y = height_of(mean(page_map.size[on])), STRIDE * mean(on[0]) + 0.5
    left, right = STRIDE * stats[1:, 0] - 0.5, STRIDE * (stats[1:, 0] + stats[1:, 2]) - 0.5
    kinds = (mean(plane[on]) > SURE for plane in (page_map.wordy, page_map.by_hand, page_map.entry))
    found = Entries(left - CORE * height, y - height / 2, right + CORE * height, y + height / 2, *kinds)
    # The smallest true core is a square, of twice CORE each way.
    return found.only(stats[1:, cv2.CC_STAT_AREA] * STRIDE**2 > np.maximum(0.3 * (2 * CORE * height) ** 2, 8))


def _parted(cores: Array) -> Array:
    """Where rows are tight, the cores of two may touch. They are parted where they are narrowest."""
    labels, stats = components(cores)
    for at in np.flatnonzero(stats[:, cv2.CC_STAT_HEIGHT] > 1.7 * np.median(stats[:, cv2.CC_STAT_HEIGHT]))[1:]:
        left, top, width, height, _ = stats[at]
        area = np.s_[top : top + height, left : left + width]
        widths = (own := labels[area] == at).sum(axis=1)
        widest = np.minimum(np.maximum.accumulate(widths), np.maximum.accumulate(widths[::-1])[::-1])
        cores[area][own & (2 * widths < widest)[:, None]] = False
    return cores


def neighbours(entries: Entries, reach: float) -> Array:
    """(N, 2): each entry that has another within `reach` to its right, and that other. Transpose for those below."""
    if not entries.total:
        return np.zeros((0, 2), int)
    inset = np.column_stack([entries.right - entries.left, entries.height]) * (0.3, 0.15)
    origin = np.tile(entries.boxes[:, :2].min(axis=0), 2)
    boxes = ((entries.boxes + np.hstack([inset, -inset]) - origin) / STRIDE).astype(int)
    owners = np.full(boxes[:, :1:-1].max(axis=0) + 1, -1, np.int32)
    for at, (left, top, right, bottom) in enumerate(boxes.tolist()):
        owners[top : bottom + 1, left : right + 1] = at
    pairs, far = [], ((entries.right + reach - origin[0]) / STRIDE).astype(int)
    for at, (_, top, right, bottom) in enumerate(boxes.tolist()):
        ahead = owners[top : bottom + 1, right + 1 : far[at]].T
        if len(met := ahead[ahead >= 0]):
            pairs.append((at, met[0]))
    return np.reshape(pairs, (-1, 2)).astype(int)
