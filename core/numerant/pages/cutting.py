"""Cut a cell out of a page, and have it read."""

from collections.abc import Iterable, Iterator
from itertools import islice
from math import dist, sqrt
from typing import NamedTuple

import cv2
import numpy as np

from numerant.answers import Reading
from numerant.arrays import Array, Picture
from numerant.pages.geometry import Corners, corners_of, moved, scaling
from numerant.registry.model import ANSWERED_TOGETHER, Model
from numerant.tasks import Query

MARGIN = 0.1  # of a cell's shorter side, since writing strays over its rules
LEAST_HEIGHT = 44
MOST_PIXELS = 150_000


class Cut(NamedTuple):
    picture: Picture
    to_page: Array
    margin: int


def cut(picture: Picture, corners: Corners, size: tuple[int, int] | None = None) -> Cut:
    """A cell set upright, with a margin. `size` is its width and height without that; by default, as on the page."""
    a, b, c, d = corners.tolist()
    width, height = max(1, (dist(a, b) + dist(d, c)) / 2), max(1, (dist(a, d) + dist(b, c)) / 2)
    if size is None:
        zoom = min(max(1, LEAST_HEIGHT / height), sqrt(MOST_PIXELS / (width * height)), 4000 / max(width, height))
        size = max(4, round(width * zoom)), max(4, round(height * zoom))
    margin = round(MARGIN * min(size))
    inner = corners_of((0, 0, *size)) + margin - 0.5
    to_page = cv2.getPerspectiveTransform(inner.astype(np.float32), corners.astype(np.float32))
    # Sampling alone would skip thin strokes, so a large cell is drawn larger and then averaged.
    fine = min(4, max(1, round(height / size[1])))
    whole = size[0] + 2 * margin, size[1] + 2 * margin
    flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_CUBIC if size[1] > 1.5 * height else cv2.INTER_LINEAR)
    matrix, larger = to_page @ scaling(1 / fine, 1 / fine), (fine * whole[0], fine * whole[1])
    drawn = cv2.warpPerspective(picture, matrix, larger, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return Cut(drawn if fine == 1 else cv2.resize(drawn, whole, interpolation=cv2.INTER_AREA), to_page, margin)


def read_cuts(model: Model, asked: Iterable[tuple[Cut, Query]]) -> Iterator[Reading]:
    """In shared inference calls. The digits' boxes come back in the pixels of the picture that was cut."""
    asked = iter(asked)
    while chunk := list(islice(asked, ANSWERED_TOGETHER)):
        readings = model.answer([(model.task.prepare(each.picture), query) for each, query in chunk])
        for (each, _), reading in zip(chunk, readings, strict=True):
            if reading.digits:
                corners = moved(corners_of(np.array([digit.box for digit in reading.digits])), each.to_page)
                for digit, box in zip(
                    reading.digits, np.hstack([corners.min(1), corners.max(1)]).tolist(), strict=True
                ):
                    digit.box = box
            yield reading
