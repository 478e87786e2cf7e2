"""Letters written one by one, from real hands; and type bent until it passes for a hand."""

from dataclasses import replace

import cv2
import numpy as np

from numerant.arrays import Ink
from numerant_training.datasets.synthesis.paper import clouds, draw_lines
from numerant_training.datasets.synthesis.pen import Glyph, Pen, stamp, thin
from numerant_training.datasets.synthesis.text.typesetting import BASELINE, CAPITAL, LINE
from numerant_training.datasets.synthesis.text.wording import one_of

Glyphs = dict[str, list[Glyph]]
SHORT, DESCENDING = "acemnorsuvwxz", "gjpqy"
# Strokes in capitals' heights, from the baseline up.
SIGNS = {
    "+": [[(0, 0.5), (0.6, 0.5)], [(0.3, 0.2), (0.3, 0.8)]],
    "-": [[(0, 0.5), (0.5, 0.5)]],
    "/": [[(0, -0.1), (0.5, 1.1)]],
    "*": [[(0, 0.6), (0.4, 1)], [(0, 1), (0.4, 0.6)], [(-0.05, 0.8), (0.45, 0.8)]],
}


def written(text: str, glyphs: Glyphs, rng: np.random.Generator) -> Ink:
    """LINE rows tall, as a line of type is."""
    pen = Pen.pick(rng, finest=2.5, widest=8)
    pen = replace(pen, stretch=pen.stretch * rng.uniform(0.7, 1))  # letters in words are narrower than in boxes
    page, left = np.zeros((LINE, 3 * CAPITAL * (len(text) + 1)), np.uint8), 4.0
    spacing = rng.uniform(-0.04, 0.25) - 0.5 * abs(pen.slant)
    for symbol in text:
        if symbol == " ":
            left += CAPITAL * rng.uniform(0.7, 1.2)
            continue
        if symbol in SIGNS:
            size, raised = CAPITAL * rng.uniform(0.75, 1.3), rng.uniform(-0.1, 0.45) * (symbol != "/")
            strokes = np.array(SIGNS[symbol]) + rng.normal(0, 0.035, np.shape(SIGNS[symbol]))
            left += 3 + CAPITAL * 0.5 * abs(pen.slant)
            strokes = strokes * [size, -size] + [left, BASELINE - CAPITAL * raised]
            draw_lines(page, strokes, max(1, round(pen.width * CAPITAL / 56)))
            left = strokes[..., 0].max() + 4
            continue
        height = CAPITAL * rng.lognormal(0, 0.08) * (0.62 if symbol in SHORT else 1)
        ink = pen.write(one_of(glyphs[symbol], rng), height, rng)
        stamp(page, ink, left, BASELINE - len(ink) + rng.normal(0, 1) + 0.38 * CAPITAL * (symbol in DESCENDING))
        left += max(3, ink.shape[1] + CAPITAL * rng.normal(spacing, 0.05))
    start, _, width, _ = cv2.boundingRect(page)
    return page[:, start : start + max(1, width)]


def unsteady(ink: Ink, rng: np.random.Generator) -> Ink:
    """Leaning and wavering, and perhaps gone over with a plain pen."""
    ink = np.pad(ink, ((0, 0), (CAPITAL, CAPITAL)))
    rows, columns = np.indices(ink.shape, np.float32)
    across, down = (rng.uniform(2, 6.5) * (clouds(ink.shape, int(rng.integers(3, 7)), rng) - 0.5) for _ in range(2))
    slant = np.float32(rng.normal(0.08, 0.2))
    ink = cv2.remap(ink, columns + across + slant * (rows - BASELINE), rows + down, cv2.INTER_LINEAR)
    if rng.random() < 0.5:
        ink = cv2.dilate(thin(ink), np.ones((2, 2), np.uint8))
    left, _, width, _ = cv2.boundingRect(ink)
    return ink[:, left : left + max(1, width)]
