"""A cell cut from a ruled table, with whatever the cut takes in: rules, dotted lines and parts of its neighbours."""

from collections.abc import Callable

import cv2
import numpy as np

from numerant.arrays import Array, Ink
from numerant_training.datasets.synthesis import paper
from numerant_training.datasets.synthesis.numbers.writing import SIZE
from numerant_training.datasets.synthesis.pen import stamp

Neighbour = Callable[[], Ink]  # writing one takes as long as the rest of a scene, so it is left until it is needed


def in_table(
    ink: Ink, neighbour: Neighbour, rng: np.random.Generator, *, empty: bool, crowded: bool
) -> tuple[Ink, Ink]:
    """The writing and the print of the cut. If `empty`, `ink` only sets its scale."""
    tall, wide = ink.shape
    height = max(tall * rng.uniform(0.9, 1.3), SIZE * (rng.uniform(1.1, 2) if crowded else rng.uniform(1.2, 3.2)))
    width = max(wide + SIZE * rng.uniform(-0.15, 1), height * rng.uniform(0.8, 1.6 if crowded else 2.6))
    if rng.random() < 0.08:
        width += SIZE * rng.uniform(1, 5)
    # The cell runs from (0, 0) to (width, height).
    x, y = (width - wide) * rng.beta(2, 2), (height - tall) * rng.beta(2, 2) + rng.normal(0, 0.08 * SIZE)
    if crowded and rng.random() < 0.6:  # on the line, or through it
        y = height - tall + SIZE * rng.uniform(-0.2, 0.5)
    slack = rng.uniform(-0.05, [0.45, 0.75, 0.45, 0.75]) if crowded else rng.normal(0.04, 0.13, 4)
    cut = SIZE * rng.uniform(-0.14, 0.12, 4).clip([0, -1, 0, -1])  # a cut may shave the tops or the feet
    left, top = min(-SIZE * slack[0], x - cut[0]), min(-SIZE * slack[1], y - cut[1])
    right, bottom = max(width + SIZE * slack[2], x + wide + cut[2]), max(height + SIZE * slack[3], y + tall + cut[3])
    page = np.zeros((int(bottom - top) + 1, int(right - left) + 1), np.uint8)
    x, y, xs, ys = x - left, y - top, np.array([0, width]) - left, np.array([0, height]) - top

    if crowded or rng.random() < 0.15:
        _add_neighbours(page, neighbour(), (x, y, wide, tall), xs, 0.35 if empty else 0.78, rng)
    if not empty:
        if rng.random() < 0.1:  # the other side of the sheet shows through
            ghost = paper.fade(cv2.blur(neighbour()[:, ::-1], (3, 3)), rng.uniform(0.06, 0.2))
            stamp(page, ghost, *(rng.uniform(-0.3, 0.8, 2) * page.shape[::-1]))
        stamp(page, ink, x, y)
    return page, _rules(page.shape, xs, ys, crowded, rng)


def cut_close(ink: Ink, neighbour: Neighbour, rng: np.random.Generator) -> tuple[Ink, Ink]:
    """The writing and the print of a cut that follows the entry, whatever rules and neighbours it takes in."""
    tall, wide = ink.shape
    above, below, before, after = SIZE * rng.uniform(0.05, [0.55, 0.55, 0.9, 0.9]) * rng.uniform(0.4, 1.1)
    page = np.zeros((int(above + tall + below) + 1, int(before + wide + after) + 1), np.uint8)
    if rng.random() < 0.45:
        other = neighbour()
        for upper in np.flatnonzero(rng.random(2) < 0.7):
            shown = min((above if upper else below) + SIZE * rng.uniform(-0.35, 0.1), 0.45 * len(other))
            stamp(page, other, before + rng.normal(0, 0.4 * SIZE), shown - len(other) if upper else len(page) - shown)
        for left in np.flatnonzero(rng.random(2) < 0.45):
            shown = min((before if left else after) - SIZE * rng.uniform(0.2, 0.6), 0.25 * SIZE)
            stamp(page, other, shown - other.shape[1] if left else page.shape[1] - shown, above + rng.normal(0, 3))
    stamp(page, ink, before, above)
    if rng.random() < 0.12:
        grid = paper.ruled(page.shape, SIZE * rng.uniform(0.6, 1.6), rng.normal(0, 0.015), rng, grid=True)
        return page, paper.fade(grid, rng.uniform(0.15, 0.6))
    xs = before + np.array([0, wide]) + SIZE * rng.uniform(0, 1, 2) * [-1, 1]
    ys = above + np.array([0, tall]) + SIZE * rng.uniform([-0.05, -0.2], [0.9, 0.5]) * [-1, 1]
    return page, _rules(page.shape, xs, ys, False, rng) if rng.random() < 0.75 else np.zeros_like(page)


def dotted(printed: Ink, ends: Array, thickness: int, darkness: int, rng: np.random.Generator) -> None:
    pitch = thickness + rng.uniform(1.8, 5.5)
    length = float(np.linalg.norm(ends[1] - ends[0])) + 1e-6
    along = np.arange(rng.uniform(0, pitch), length, pitch)[:, None] + [0, rng.uniform(0, 0.55) * (pitch - thickness)]
    paper.draw_lines(printed, ends[0] + along[..., None] / length * (ends[1] - ends[0]), thickness, darkness)


def _add_neighbours(
    page: Ink, ink: Ink, box: tuple[float, ...], xs: Array, most: float, rng: np.random.Generator
) -> None:
    """No more than the share `most` of a neighbour's height shows, or it could be the number that was meant."""
    x, y, _, tall = box
    for above in (True, False):
        if rng.random() < (0.7 if above else 0.45):
            room = y if above else len(page) - y - tall
            shown = min(room + SIZE * rng.uniform(-0.45, 0.12), most * len(ink))
            other = np.roll(ink, int(rng.integers(ink.shape[1])), axis=1) if rng.random() < 0.5 else ink
            stamp(page, other, x + rng.normal(0, 0.3 * SIZE), shown - len(ink) if above else len(page) - shown)
    if rng.random() < 0.3:
        stamp(page, ink, min(xs[0] - 2, 0.4 * SIZE) - ink.shape[1], y + rng.normal(0, 0.2 * SIZE))
    if rng.random() < 0.3:
        stamp(page, ink, max(xs[1] + 2, page.shape[1] - 0.4 * SIZE), y + rng.normal(0, 0.2 * SIZE))


def _rules(shape: paper.Shape, xs: Array, ys: Array, crowded: bool, rng: np.random.Generator) -> Ink:
    printed: Ink = np.zeros(shape, np.uint8)
    tilt, bounded = rng.normal(0, 0.018), rng.random() < 0.25  # a lone box, whose sides end at its corners
    dots = rng.random() < (0.62 if crowded else 0.08)
    span_x, span_y = (xs, ys) if bounded else (np.array([0, shape[1]]), np.array([0, shape[0]]))
    for across, places, span in ((True, ys, span_x), (False, xs, span_y)):
        thickness = int(rng.choice([1, 1, 2, 2, 3] if across else [1, 2, 2, 3, 4, 5] if crowded else [1, 1, 2, 3]))
        darkness = rng.uniform(70, 300)
        for place in places[rng.random(2) < 0.85]:
            ends = np.column_stack(
                [span, place + (span - span.mean()) * (tilt + rng.normal(0, 0.006)) * (2 * across - 1)]
            )
            ends, shade = ends if across else ends[:, ::-1], int(min(255, darkness * rng.uniform(0.6, 1.2)))
            if across and dots:
                dotted(printed, ends, min(thickness, 2), shade, rng)
                continue
            paper.draw_lines(printed, ends[None], thickness, shade)
            if rng.random() < 0.08:  # a double rule
                outwards = np.sign(place - places.mean()) * (thickness + rng.uniform(2, 5))
                paper.draw_lines(printed, ends[None] + np.array([not across, across]) * outwards, 1, shade)
    if rng.random() < 0.12:  # a guide line, or a crease
        ends = rng.uniform(0.15, 0.9) + np.array([[-9, rng.normal(0, 0.1)], [9, 0]])
        ends = (ends if rng.random() < 0.7 else ends[:, ::-1]) * shape[::-1]
        printed = cv2.max(printed, paper.draw_lines(np.zeros_like(printed), ends[None], 1, int(rng.integers(20, 110))))
    return printed
