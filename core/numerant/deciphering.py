"""From a strip of ink to its symbols. Prediction and evaluation share this."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from numerant.arrays import Array, Ink
from numerant.numbers import BLANK, FOREIGN, alignment_of_length, path_confidence, runs
from numerant.preprocessing.line import strip_width
from numerant.registry.model import Graph

SURE = 0.97  # a first look that is less sure than this is followed by the others
OTHER_LOOKS = ((0.8, 0.2), (1.25, -0.2))  # stretch and shear; a misreading seldom survives both
SYMBOL_COLUMNS = 6  # about as wide as a digit is tall


@dataclass(frozen=True)
class Deciphered:
    path: list[int]
    confidence: float
    spans: list[slice]  # of each symbol, in `columns`
    columns: Array  # of the look that found this path


def decipher(run: Graph, ink: Ink, length: int | None = None, digits_only: bool = False) -> Deciphered:
    """Each look proposes a path, and the one with the highest mean probability over all looks wins."""

    def look(view: Ink) -> Deciphered:
        columns = run(view[None])[0]
        if digits_only:  # a mark that is left out of the text must not count against the confidence
            columns[:, BLANK] += columns[:, 10:FOREIGN].sum(axis=1)
            columns[:, 10:FOREIGN] = 0
        found = runs(columns.argmax(axis=1))
        if length and (found or not is_empty(columns)) and sum(symbol < 10 for symbol, _ in found) != length:
            found = runs(alignment_of_length(columns, length))
        path = [symbol for symbol, _ in found]
        return Deciphered(path, path_confidence(columns, path), [span for _, span in found], columns)

    looks = [look(ink)]
    if looks[0].confidence >= SURE:
        return looks[0]
    looks += [look(_posed(ink, *pose)) for pose in OTHER_LOOKS]

    def agreed(one: Deciphered) -> Deciphered:
        odds = [each.confidence if each.path == one.path else path_confidence(each.columns, one.path) for each in looks]
        return Deciphered(one.path, sum(odds) / len(odds), one.spans, one.columns)

    proposals = {tuple(each.path): each for each in reversed(looks)}  # of equals, the first look's
    return max(map(agreed, proposals.values()), key=lambda each: each.confidence)


def is_empty(columns: Array) -> bool:
    """Whether each place is likelier bare than not. Over a whole row of boxes, small doubts would add up."""
    places = sliding_window_view(columns[:, BLANK], min(SYMBOL_COLUMNS, len(columns)))
    return bool(places.prod(axis=1).min() > 0.5)


def _posed(ink: Ink, stretch: float, shear: float) -> Ink:
    height, width = ink.shape
    wide = strip_width(width * stretch)
    return cv2.warpAffine(ink, np.array([[wide / width, shear, -shear * height / 2], [0, 1, 0]]), (wide, height))
