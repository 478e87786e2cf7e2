"""From a picture of a whole number to its text, its digits and their boxes."""

from itertools import pairwise

import cv2
import numpy as np

from numerant.answers import DigitInNumber, Reading
from numerant.arrays import Array, Picture
from numerant.errors import InvalidInput
from numerant.model import Model, data_url
from numerant.normalise.line import HEIGHT, Line, frame_line
from numerant.numbers import BLANK, SYMBOLS, alignment_of_length, path_confidence, runs, spell

DRAFT_SIDE = 400  # a number needs more of a photo's detail than a digit does
LONGEST = 40
FOREIGN = SYMBOLS.index("?")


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
    columns = model.run(line.ink[None])[0]
    if digits_only:  # a mark that is left out of the text must not count against the confidence
        columns[:, BLANK] += columns[:, 10:FOREIGN].sum(axis=1)
        columns[:, 10:FOREIGN] = 0

    found = runs(columns.argmax(axis=1))
    if not found and path_confidence(columns, []) > 0.5:
        return Reading("", 0.0, "blank", [], model.name, model.version, seen)
    if length and sum(symbol < 10 for symbol, _ in found) != length:
        found = runs(alignment_of_length(columns, length))
    path = [symbol for symbol, _ in found]
    confidence = round(path_confidence(columns, path), 6)

    scale = np.array(size) / picture.shape[::-1]
    boxes = _boxes(line, [(span.start + span.stop) / 2 / len(columns) for _, span in found])
    digits = [
        DigitInNumber(symbol, round(float(columns[span, symbol].max()), 6), _in_original(box, line, scale, size))
        for (symbol, span), box in zip(found, boxes, strict=True)
        if symbol < 10
    ]
    plain = line.alone and FOREIGN not in path and len(digits) == (length or max(len(digits), 1))
    text = spell(symbol for symbol in path if symbol < 10 or not digits_only)
    status = model.status(confidence, threshold) if plain else "uncertain"
    return Reading(text, confidence, status, digits, model.name, model.version, seen)


def _boxes(line: Line, centres: list[float]) -> list[tuple[int, int, int, int]]:
    """Cut the strip where there is least ink between two symbols, and fit a box to each piece."""
    strokes = (line.ink > 110).view(np.uint8)
    width, ink_down = strokes.shape[1], line.ink.sum(axis=0, dtype=float)
    xs = [centre * width for centre in centres]
    cuts = [0, *(_quietest(ink_down, before, after) for before, after in pairwise(xs)), width]
    boxes = []
    for x, start, stop in zip(xs, cuts, cuts[1:], strict=False):
        start, stop = max(start, int(x - 0.6 * HEIGHT)), min(max(stop, start + 1), int(x + 0.6 * HEIGHT))
        left, top, wide, tall = cv2.boundingRect(np.ascontiguousarray(strokes[:, start:stop]))
        boxes.append((start + left, top, start + left + wide, top + tall) if wide else (start, 0, stop, HEIGHT))
    return boxes


def _quietest(ink_down: Array, before: float, after: float) -> int:
    xs = np.arange(int(before), int(after) + 1).clip(max=len(ink_down) - 1)
    off_middle = np.abs(xs - (before + after) / 2) / (after - before)
    return int(xs[np.argmin(ink_down[xs] + 2000 * off_middle**2)])


def _in_original(box: tuple[int, int, int, int], line: Line, scale: Array, size: tuple[int, int]) -> list[int]:
    left, top, right, bottom = box
    corners = np.array([[left, top, 1], [right, top, 1], [left, bottom, 1], [right, bottom, 1]])
    corners = corners @ line.to_picture.T * scale
    start = np.floor(corners.min(axis=0)).clip(0, np.array(size) - 1)
    end = np.ceil(corners.max(axis=0)).clip(start + 1, size)
    return [int(value) for value in (*start, *end)]
