"""What people add to a number: strikes, rings, lines and brackets, and other writing beside or above it."""

import cv2
import numpy as np

from numerant.arrays import Array, Ink
from numerant_training.datasets.synthesis import paper
from numerant_training.datasets.synthesis.chance import pick
from numerant_training.datasets.synthesis.numbers.writing import SIZE, Writer
from numerant_training.datasets.synthesis.pen import crop, stamp
from numerant_training.datasets.synthesis.strokes import ring


def beside(first: Ink, second: Ink, gap: float, align: float) -> Ink:
    """`gap` is in digit heights. `align` is 0 for level tops and 1 for level feet."""
    drop = round((len(first) - len(second)) * align)
    top, start = max(0, -drop), max(0, first.shape[1] + round(gap * SIZE))
    page = np.zeros((top + max(len(first), drop + len(second)), max(first.shape[1], start + second.shape[1])), np.uint8)
    stamp(page, first, 0, top)
    stamp(page, second, start, top + drop)
    return page


def stacked(upper: Ink, lower: Ink, gap: float, align: float) -> Ink:
    """`gap` is in digit heights, and may be an overlap. `align` is 0 for level left edges and 1 for level right."""
    return np.ascontiguousarray(beside(upper.T, lower.T, gap, align).T)


def resized(ink: Ink, zoom: float) -> Ink:
    """Smaller, but by the same pen."""
    size = (max(1, round(ink.shape[1] * zoom)), max(1, round(len(ink) * zoom)))
    bold = cv2.dilate(ink, np.ones((2, 2), np.uint8)) if zoom < 0.7 else ink
    return cv2.resize(bold, size, interpolation=cv2.INTER_AREA)


def drawn_over(ink: Ink, paths: list[Array], writer: Writer, *, boldly: bool = False) -> Ink:
    """`paths` are in shares of the ink's width and height."""
    room = SIZE + ink.shape[1] // 3
    again = boldly or writer.rng.random() < 0.25  # later, and with a bolder pen
    page = np.pad(paper.fade(ink, writer.rng.uniform(0.45, 1)) if again else ink, room)
    for path in paths:
        darkness = int(writer.rng.integers(190, 256))
        paper.draw_lines(page, path[None] * ink.shape[::-1] + room, writer.thickness + again, darkness)
    return crop(page)


def with_line(ink: Ink, level: float, writer: Writer) -> Ink:
    ends = np.array([[-0.05, level], [1.05, level]]) + writer.rng.normal(0, [0.08, 0.03], (2, 2))
    return drawn_over(ink, [ends], writer)


def struck(ink: Ink, writer: Writer, *, boldly: bool = False) -> Ink:
    rng, over = writer.rng, SIZE * writer.rng.uniform(0.05, 0.4) / ink.shape[1]
    style = pick({"level": 5, "slanted": 2.5, "crossed": 1, "scribbled": 2}, rng)
    if style == "scribbled":
        count = int(rng.integers(6, 16))
        zigzag = np.column_stack([np.linspace(0, 1, count), np.resize([0.1, 0.9], count)])
        return drawn_over(
            ink, [(zigzag[:, ::-1] if rng.random() < 0.5 else zigzag) + rng.normal(0, 0.08, (count, 2))], writer
        )
    levels = {
        "level": [(0.5, 0.5)] * int(rng.choice([1, 1, 2, 3])),
        "slanted": [(0.95, 0.05)] * int(rng.integers(1, 3)),
    }
    heights = levels.get(style, [(0.95, 0.05), (0.05, 0.95)])
    lines = [np.array([[-over, a], [1 + over, b]]) + rng.normal(0, [over / 3, 0.09], (2, 2)) for a, b in heights]
    return drawn_over(ink, lines, writer, boldly=boldly)


def circled(ink: Ink, writer: Writer) -> Ink:
    rng = writer.rng
    radii = np.maximum(np.array(ink.shape[::-1]) * rng.uniform(0.62, 0.9, 2), SIZE * rng.uniform(0.6, 0.9))
    return drawn_over(ink, [0.5 + (ring(radii, rng) + rng.normal(0, 1.2, 2)) / ink.shape[::-1]], writer)


def bracket(writer: Writer) -> Ink:
    down = np.linspace(-1, 1, 9)
    path = np.column_stack([0.3 + writer.rng.uniform(0.15, 0.35) * down**2, 1 + down * writer.rng.uniform(0.55, 0.8)])
    return crop(paper.draw_lines(np.zeros((2 * SIZE, SIZE), np.uint8), path[None] * SIZE, writer.thickness))


def small_fraction(writer: Writer) -> Ink:
    rng = writer.rng
    over, under = (
        resized(writer.write(digit), rng.uniform(0.45, 0.65)) for digit in rng.choice(["12", "12", "14", "34"])
    )
    page = np.zeros((3 * SIZE, 3 * SIZE), np.uint8)
    aside = 0.3 * SIZE * (rng.random() < 0.5)  # with a slanted bar
    clear = 3 - aside / 3
    stamp(page, over, 1.5 * SIZE - over.shape[1] / 2 - aside, 1.5 * SIZE - len(over) - clear)
    stamp(page, under, 1.5 * SIZE - under.shape[1] / 2 + aside, 1.5 * SIZE + clear)
    half = np.array([0.33 * SIZE, -1.9 * aside])
    return crop(paper.draw_lines(page, 1.5 * SIZE + np.array([[-half, half]]), writer.thickness))
