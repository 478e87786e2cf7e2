"""Whether a page's headings, labels and tables stand where the reference has them.

A page is laid over the reference as a whole, and so fits well even if a reprint has moved a table or swapped two
headings. Each landmark that is not in its place is therefore looked for along its row and its column.
"""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from numerant.arrays import Array
from numerant.pages.locating.forms.landmarks import SLACK, Landmarks, Layers, overlaps
from numerant.pages.locating.forms.placing import CLEAR_LEAD, Placement

SAME_WORD = 0.65  # the least correlation at which two pictures are of one word
SURELY_SAME_WORD = 0.8  # and at which they are not two hands' attempts at it
SPREAD = 0.15  # how far below the page's usual correlation that of one word may be
BETTER = 0.04  # a correlation that is higher by this is no chance
OTHER_WORD = 0.55  # of the page's usual correlation: less, and another word stands there
MISSING_OUTLINE = 0.05  # the share of its outline that a table may lack where it is found
SECTION_WORDS = 3  # so many that move together are a section of the page, and no swap
MOST_SECTIONS = 3

Offset = tuple[int, int]  # in the pixels of the reference's ink map
STILL: Offset = (0, 0)


class Section(NamedTuple):
    """The part of a page that a field is in."""

    placement: Placement
    doubt: str | None = None


def sections_of(landmarks: Landmarks, placement: Placement, is_blank: bool) -> list[Section]:
    """For each field. Unless the reference `is_blank`, a word of it may be someone's writing, and rightly absent."""
    whole = _Search(landmarks, placement, is_blank)
    words = {at: offset for at in whole.wanted if (offset := whole.word_elsewhere(at))}
    frames = {at: offset for at in range(len(landmarks.frames)) if (offset := whole.frame_elsewhere(at))}
    offsets = _shared([*frames.values()] * SECTION_WORDS + [*words.values()])
    moved = [_Search(landmarks, placement.shifted(offset), is_blank) for offset in offsets]
    swapped = _changed_places(landmarks.words, words)
    displaced = {at for at in words if is_blank or at in swapped or any(each.has_word(at) for each in moved)}
    is_unmistakable = cache(_Search.is_unmistakable)

    def section_of(field: int) -> Section:
        labels, in_line = landmarks.labels[field], landmarks.in_line[field]
        own_frames = np.flatnonzero(landmarks.frames_of[field]).tolist()

        def holds_it(search: _Search, offset: Offset) -> bool:
            # A heading may stay behind when its column moves down, but a row's label may not.
            across = int(abs(offset[1]) > abs(offset[0]))
            bound = (at for at in labels if at in displaced or (in_line[at, across] and whole.has_word(at)))
            return all(map(search.has_word, bound)) and all(map(search.has_frame, own_frames))

        own = whole
        if displaced.intersection(labels) or frames.keys() & own_frames:
            if not (fitting := [each for each, offset in zip(moved, offsets, strict=True) if holds_it(each, offset)]):
                return Section(placement, "Its heading, label or table is not where the form has it.")
            own = fitting[0]
        differs = (own is whole and in_line[swapped].any()) or (is_blank and any(map(own.is_replaced, labels)))
        # A page may fit nearly as well a row away, but then a label that has no like would not be there.
        is_known = placement.lead < CLEAR_LEAD and any(is_unmistakable(own, at) for at in labels)
        placed = replace(own.placement, lead=1) if is_known else own.placement
        return Section(placed, "A heading in its row or column is not the form's." if differs else None)

    return [section_of(field) for field in range(len(landmarks.fields))]


class _Search:
    """For landmarks, on a page that lies in one way."""

    def __init__(self, landmarks: Landmarks, placement: Placement, is_blank: bool) -> None:
        self.landmarks, self.placement, self._is_blank = landmarks, placement, is_blank
        laid, self.own = placement.laid, landmarks.layers
        self.seen = Layers.of(laid.ink, cv2.remap(placement.page.darkness, laid.places(), None, cv2.INTER_LINEAR))
        self.rules = self.seen.near_rules | ~laid.visible  # what the picture does not reach is not missing
        self.wanted = {*np.flatnonzero(landmarks.in_line.any(axis=(0, 2))).tolist()}.union(*landmarks.labels)
        self.scores = {at: self._score(at, STILL) for at in self.wanted}
        self.usual = float(np.quantile([*self.scores.values()] or [0], 0.8))

    def has_word(self, at: int) -> bool:
        return self.scores[at] >= max(SAME_WORD, self.usual - 2 * SPREAD)

    def is_unmistakable(self, at: int) -> bool:
        box, letters = self.landmarks.words[at], self.own.letters
        if self.scores[at] < SURELY_SAME_WORD or not self.landmarks.is_long[at]:
            return False
        word, others = _part(letters, box), letters.copy()
        others[box[1] : box[3], box[0] : box[2]] = 0
        likes = _along_row_and_column(others, word, box, cv2.TM_CCOEFF_NORMED)
        return all(_best(_part(others, box, offset, SLACK), word) < SAME_WORD for offset in likes)

    def is_replaced(self, at: int) -> bool:
        if self.usual < SURELY_SAME_WORD or self.scores[at] >= OTHER_WORD * self.usual:
            return False
        box = self.landmarks.words[at]
        has_ink = _part(self.seen.letters, box).std() > _part(self.own.letters, box).std() / 3
        return bool(has_ink and self.landmarks.is_long[at])

    def word_elsewhere(self, at: int) -> Offset | None:
        if self.scores[at] > max(self.usual - BETTER, SAME_WORD) or not (self._is_blank or self.landmarks.is_long[at]):
            return None
        box = self.landmarks.words[at]
        enough = max(SAME_WORD if self._is_blank else SURELY_SAME_WORD, self.usual - SPREAD, self.scores[at] + BETTER)
        for offset in _along_row_and_column(self.seen.letters, _part(self.own.letters, box), box, cv2.TM_CCOEFF_NORMED):
            if (score := self._score(at, offset)) >= enough:
                # The reference may have the same word there too.
                there = _best(_part(self.own.letters, box, offset, SLACK), _part(self.seen.letters, box, offset))
                if score > there + BETTER:
                    return offset
        return None

    def has_frame(self, at: int) -> bool:
        box, frame = self.landmarks.frames[at], self.landmarks.outlines[at]
        return bool(_rules_found(frame, self.rules, box, STILL) >= (1 - MISSING_OUTLINE) * frame.sum())

    def frame_elsewhere(self, at: int) -> Offset | None:
        """A table that is a row away still has most of its outline in place, but for one end."""
        box, frame = self.landmarks.frames[at], self.landmarks.outlines[at]
        length, one_end = np.count_nonzero(frame), 0.7 * min(frame.shape)
        if length - np.count_nonzero(frame & _part(self.rules, box)) < one_end:
            return None
        for offset in _along_row_and_column(self.seen.near_rules, frame, box, cv2.TM_CCORR):
            found, here, expected = (
                _rules_found(frame, rules, box, where)
                for rules, where in ((self.seen.near_rules, offset), (self.rules, STILL), (self.own.near_rules, offset))
            )
            # A like block that the reference has there too is not this one.
            if found >= max(here + one_end, expected + one_end, (1 - MISSING_OUTLINE) * length):
                return offset
        return None

    def _score(self, at: int, offset: Offset) -> float:
        box = self.landmarks.words[at]
        return _best(_part(self.seen.letters, box, offset, SLACK), _part(self.own.letters, box))


def _best(window: Array, word: Array) -> float:
    """The highest correlation, between pixels too: letters are only a few of those wide."""
    scores = cv2.matchTemplate(window, word, cv2.TM_CCOEFF_NORMED)
    return min(1.0, float(cv2.resize(scores, None, fx=3, fy=3, interpolation=cv2.INTER_LANCZOS4).max()))


def _rules_found(frame: Array, rules: Array, box: Array, offset: Offset) -> float:
    return float(cv2.matchTemplate(_part(rules, box, offset, SLACK), frame, cv2.TM_CCORR).max())


def _part(picture: Array, box: Array, offset: Offset = STILL, margin: int = 0) -> Array:
    middle = (box[:2] + box[2:] - 1) / 2 + offset
    return cv2.getRectSubPix(picture, (box[2:] - box[:2] + 2 * margin).tolist(), middle.tolist())


def _along_row_and_column(picture: Array, wanted: Array, box: Array, method: int) -> list[Offset]:
    """Where it fits best in each, if that is elsewhere. The better comes first."""
    left, top, right, bottom = box.tolist()
    reach, found = 2 * SLACK, []
    x, y = max(0, left - reach), max(0, top - reach)
    for strip, start in ((picture[y : bottom + reach], (0, y)), (picture[:, x : right + reach], (x, 0))):
        _, score, _, place = cv2.minMaxLoc(cv2.matchTemplate(strip, wanted, method))
        if not _agree(offset := (start[0] + place[0] - left, start[1] + place[1] - top), STILL):
            found.append((score, offset))
    return [offset for _, offset in sorted(found, reverse=True)]


def _agree(one: Offset, other: Offset) -> bool:
    return max(abs(one[0] - other[0]), abs(one[1] - other[1])) <= 2 * SLACK


def _shared(offsets: list[Offset]) -> list[Offset]:
    """The offsets that many landmarks share."""
    sections: list[Offset] = []
    while offsets and len(sections) < MOST_SECTIONS:
        largest = max(([other for other in offsets if _agree(each, other)] for each in set(offsets)), key=len)
        if len(largest) < SECTION_WORDS:
            break
        x, y = np.median(largest, axis=0).round().astype(int).tolist()
        sections.append((x, y))
        offsets = [each for each in offsets if each not in largest]
    return sections


def _changed_places(boxes: Array, offsets: dict[int, Offset]) -> list[int]:
    """The words that stand in one another's places. Writing is often found elsewhere by chance, but seldom so."""
    words = np.array([*offsets], int)
    arrived = boxes[words] + np.tile(np.reshape([*offsets.values()], (-1, 2)), 2)
    takes_place_of, kept = np.asarray(overlaps(arrived, boxes[words]).all(axis=2)), np.ones(len(words), bool)
    for _ in words:
        kept &= takes_place_of[kept].any(axis=0) & takes_place_of[:, kept].any(axis=1)
    return list(words[kept].tolist())
