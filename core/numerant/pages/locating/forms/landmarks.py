"""The words and the tables of a reference, by which each of its fields is known."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from numerant.arrays import Array, Ink
from numerant.pages.geometry import Box, components, kernel
from numerant.pages.locating.forms.alignment import FAINT, STRONG, InkMap

# Lengths are in the pixels of an ink map.
RULE = 25  # a straight run of ink this long is a rule
LONG_RULE = 60  # and one this long is surely no row of letters
WORD_GAP = 7
WORD_HEIGHTS = (5, 30)
WORD_FILL = 0.35  # the share of its box that a word takes up. A lone stroke takes less, and has its like anywhere.
LONG_WORD = 1.6  # times its height. A shorter one may be a tick, a bubble or a digit, which differ from sheet to sheet.
SLACK = 4  # how far a landmark may be from its place
HEADING_REACH = 60  # above a field or its table


class Layers(NamedTuple):
    letters: Array  # their strokes, without the dark band that every word makes
    near_rules: Array  # 1 on or beside a rule, even a faint one

    @classmethod
    def of(cls, ink: Ink, darkness: Ink) -> "Layers":
        smooth = cv2.GaussianBlur(darkness.astype(np.float32), (5, 5), 0.9)
        near = cv2.dilate(_rules(ink, RULE), kernel(2 * SLACK - 1, 2 * SLACK - 1)) > FAINT
        return cls(smooth - cv2.blur(smooth, (WORD_GAP + 2, 1)), near.view(np.uint8))


class Landmarks:
    """A frame is a table or a box that holds a field. Words and frames are boxes, and are named by their index."""

    def __init__(self, reference: InkMap, fields: Sequence[Box]) -> None:
        self.fields, self.layers = np.reshape(fields, (-1, 4)), Layers.of(reference.ink, reference.darkness)
        self.words = _words(reference, fields)
        self.is_long = np.ptp(self.words[:, ::2], axis=1) > LONG_WORD * np.ptp(self.words[:, 1::2], axis=1)
        rules = (_rules(reference.ink, RULE) > STRONG).view(np.uint8)
        outlines = cv2.findContours(rules, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)[0]
        outlines = [each for each in outlines if cv2.contourArea(each, oriented=True) < -(RULE**2)]  # and no holes
        frames = _boxes(np.reshape([cv2.boundingRect(each) for each in outlines], (-1, 4)).astype(int))
        inset = (self.fields[:, None, 2:] - self.fields[:, None, :2]) / 4
        starts, ends = self.fields[:, None, :2] + inset, self.fields[:, None, 2:] - inset
        holds = ((frames[:, :2] < starts) & (ends < frames[:, 2:])).all(axis=2)
        self.frames, self.frames_of = frames[holds.any(axis=0)], holds[:, holds.any(axis=0)]
        self.outlines = [_drawn(outlines[at]) for at in np.flatnonzero(holds.any(axis=0))]
        self.in_line = overlaps(self.fields, self.words)
        self.labels = [self._labels(at) for at in range(len(fields))]

    def _labels(self, at: int) -> list[int]:
        """The nearest word to the left and the nearest above, or else the nearest of all."""
        field, words, beside = self.fields[at], self.words, self.in_line[at]
        top = self.frames[self.frames_of[at], 1].min(initial=field[1])
        left = np.flatnonzero(beside[:, 1] & (words[:, 0] < field[0]))
        above = np.flatnonzero(beside[:, 0] & (words[:, 1] < field[1]) & (words[:, 3] > top - HEADING_REACH))
        labels = [int(each[words[each, end].argmax()]) for each, end in ((left, 2), (above, 3)) if len(each)]
        gaps = np.maximum(words[:, :2] - field[2:], field[:2] - words[:, 2:]).clip(0).sum(axis=1)
        return labels or gaps.argsort()[:1].tolist()


def overlaps(boxes: Array, others: Array) -> Array:
    """(boxes, others, 2): whether they share a column, and a row."""
    shared = np.minimum(boxes[:, None, 2:], others[:, 2:]) - np.maximum(boxes[:, None, :2], others[:, :2])
    return np.asarray(shared > SLACK)


def _words(reference: InkMap, fields: Sequence[Box]) -> Array:
    rules = cv2.dilate(cv2.max(_rules(reference.ink, LONG_RULE), _upright(reference.ink, RULE)), kernel(3, 3))
    text = (cv2.subtract(reference.ink, rules) > STRONG).view(np.uint8)
    for left, top, right, bottom in fields:
        text[top:bottom, left:right] = 0
    stats = components(cv2.morphologyEx(text, cv2.MORPH_CLOSE, kernel(WORD_GAP, 1)))[1][1:]
    widths, heights, areas = stats[:, 2:].T
    is_word = (np.minimum(widths, heights) >= WORD_HEIGHTS[0]) & (heights <= WORD_HEIGHTS[1])
    words = _boxes(stats[is_word & (areas > WORD_FILL * widths * heights)])
    return np.asarray((words + np.array([-1, -1, 1, 1])).clip(0, np.tile(reference.size, 2)))


def _rules(ink: Ink, length: int) -> Ink:
    level = cv2.morphologyEx(cv2.dilate(ink, kernel(1, 2)), cv2.MORPH_OPEN, kernel(length | 1, 1))
    return cv2.max(level, _upright(ink, length))


def _upright(ink: Ink, length: int) -> Ink:
    return cv2.morphologyEx(cv2.dilate(ink, kernel(2, 1)), cv2.MORPH_OPEN, kernel(1, length | 1))


def _drawn(outline: Array) -> Array:
    left, top, width, height = cv2.boundingRect(outline)
    return cv2.drawContours(np.zeros((height, width), np.uint8), [outline], 0, (1,), offset=(-left, -top))


def _boxes(stats: Array) -> Array:
    return np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:4]])
