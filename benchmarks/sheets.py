"""Made-up paperwork of any size, written in MNIST's test digits, for timing."""

import io
from functools import cache

import cv2
import numpy as np
from PIL import Image

from benchmarks import rig

A4 = (1754, 1240)  # at 150 dots an inch
LEFT, TOP, WIDTH, HEIGHT = 180, 200, 100, 48  # of the table, and of a cell
COLUMNS = 10
NAMES = ("Bolts", "Washers", "Nuts", "Hinges", "Pins", "Brackets", "Screws")  # of the rows


@cache
def _digits() -> np.ndarray:
    return rig.mnist_test()[0]


def number(length: int, rng: np.random.Generator) -> np.ndarray:
    """Dark on white, and 40 pixels high."""
    inks = _digits()[rng.integers(len(_digits()), size=length), :, 3:-3]
    return ~cv2.resize(np.hstack(inks), (31 * length, 40), interpolation=cv2.INTER_CUBIC)


def boxes(cells: int) -> list[list[int]]:
    corners = ((LEFT + WIDTH * (cell % COLUMNS), TOP + HEIGHT * (cell // COLUMNS)) for cell in range(cells))
    return [[left, top, left + WIDTH, top + HEIGHT] for left, top in corners]


def blank(cells: int) -> np.ndarray:
    page = np.full(A4, 255, np.uint8)
    for text, y, scale in (("Stock count", 100, 2), ("Write one figure in each box", 160, 1), ("Signed", 1700, 1)):
        cv2.putText(page, text, (LEFT, y), cv2.FONT_HERSHEY_SIMPLEX, scale, 0, 2, cv2.LINE_AA)
    for at, box in enumerate(boxes(cells)):
        cv2.rectangle(page, box[:2], box[2:], 0, 2)
        if at % COLUMNS == 0:
            cv2.putText(page, NAMES[at // COLUMNS % len(NAMES)], (40, box[3] - 14), cv2.FONT_HERSHEY_SIMPLEX, 0.7, 0, 2)
    return page


def filled(cells: int, rng: np.random.Generator) -> np.ndarray:
    """A ruled table with a number in every cell, scanned a little askew."""
    page = blank(cells)
    for left, top, _, _ in boxes(cells):
        ink = number(rng.integers(1, 4), rng)
        page[top + 4 : top + 44, left + 4 : left + 4 + ink.shape[1]] = ink
    turn = cv2.getRotationMatrix2D((A4[1] / 2, A4[0] / 2), rng.uniform(-1.5, 1.5), 0.98)
    scan = cv2.GaussianBlur(cv2.warpAffine(page, turn, A4[::-1], borderValue=255), (0, 0), 0.7)
    return cv2.convertScaleAbs(scan, alpha=0.9, beta=12)


def definition(cells: int) -> dict:
    return {"fields": [{"name": f"f{at}", "box": box, "min": 0, "max": 999} for at, box in enumerate(boxes(cells))]}


def pdf(pages: int, cells: int, rng: np.random.Generator) -> bytes:
    first, *rest = (Image.fromarray(filled(cells, rng)) for _ in range(pages))
    first.save(buffer := io.BytesIO(), "PDF", save_all=True, append_images=rest, resolution=150, quality=60)
    return buffer.getvalue()
