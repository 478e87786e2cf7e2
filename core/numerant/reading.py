"""From a picture of a whole number to its text, its digits and their boxes."""

from itertools import pairwise

import cv2
import numpy as np

from numerant.answers import DigitInNumber, Reading
from numerant.arrays import Array, Picture
from numerant.deciphering import decipher, is_empty
from numerant.errors import InvalidInput
from numerant.numbers import FOREIGN, spell
from numerant.preprocessing.line import HEIGHT, Line, frame_line
from numerant.registry.model import Model, data_url

DRAFT_SIDE = 400  # a number needs more of a photo's detail than a digit does
LONGEST = 40

Box = tuple[int, int, int, int]  # left, top, right, bottom


def read_number(
    model: Model,
    picture: Picture,
    size: tuple[int, int],
    *,
    length: int | None = None,
    digits_only: bool = False,
    threshold: float | None = None,
    explain: bool = False,
) -> Reading:
    """`size` is the (width, height) of the original, which `picture` may be a reduced copy of."""
    if not model.card.reads_numbers:
        raise InvalidInput(f"The model {model.name!r} reads single digits: use /predict, or another model.")
    if length is not None and not 1 <= length <= LONGEST:
        raise InvalidInput(f"Got the length {length}; it must be from 1 to {LONGEST} digits.")
    line = frame_line(picture)
    if line is None:
        return Reading("", 0.0, "blank", [], model.name, model.version)
    seen = data_url(line.ink) if explain else None
    found = decipher(model.run, line.ink, length, digits_only)
    path, confidence = found.path, round(found.confidence, 6)
    if not path and is_empty(found.columns):
        return Reading("", 0.0, "blank", [], model.name, model.version, seen)

    boxes = _boxes(line, [(span.start + span.stop) / 2 / len(found.columns) for span in found.spans])
    originals = _in_original(boxes, line, np.array(size) / picture.shape[::-1], size)
    digits = [
        DigitInNumber(symbol, round(max(found.columns[span, symbol].tolist()), 6), box)
        for symbol, span, box in zip(path, found.spans, originals, strict=True)
        if symbol < 10
    ]
    plain = line.alone and FOREIGN not in path and len(digits) == (length or max(len(digits), 1))
    text = spell(symbol for symbol in path if symbol < 10 or not digits_only)
    status = model.status(confidence, threshold) if plain else "uncertain"
    return Reading(text, confidence, status, digits, model.name, model.version, seen)


def _boxes(line: Line, centres: list[float]) -> list[Box]:
    """Cut the strip where there is least ink between two symbols, and fit a box to each piece."""
    strokes = (line.ink > 110).view(np.uint8)
    width, ink_down = strokes.shape[1], line.ink.sum(axis=0, dtype=float).tolist()
    xs = [centre * width for centre in centres]
    cuts = [0, *(_quietest(ink_down, before, after) for before, after in pairwise(xs)), width]
    boxes = []
    for x, start, stop in zip(xs, cuts, cuts[1:], strict=False):
        start, stop = max(start, int(x - 0.6 * HEIGHT)), min(max(stop, start + 1), int(x + 0.6 * HEIGHT))
        left, top, wide, tall = cv2.boundingRect(np.ascontiguousarray(strokes[:, start:stop]))
        boxes.append((start + left, top, start + left + wide, top + tall) if wide else (start, 0, stop, HEIGHT))
    return boxes


def _quietest(ink_down: list[float], before: float, after: float) -> int:
    middle, pull = (before + after) / 2, 2000 / (after - before) ** 2
    xs = range(int(before), min(int(after) + 1, len(ink_down)))
    return min(xs, key=lambda x: ink_down[x] + pull * (x - middle) ** 2)


def _in_original(boxes: list[Box], line: Line, scale: Array, size: tuple[int, int]) -> list[list[int]]:
    corners = np.reshape(boxes, (-1, 4))[:, [[0, 1], [2, 1], [0, 3], [2, 3]]]
    corners = (corners @ line.to_picture[:, :2].T + line.to_picture[:, 2]) * scale
    start = np.floor(corners.min(axis=1)).clip(0, np.array(size) - 1)
    end = np.ceil(corners.max(axis=1)).clip(start + 1, size)
    originals: list[list[int]] = np.hstack([start, end]).astype(int).tolist()
    return originals
