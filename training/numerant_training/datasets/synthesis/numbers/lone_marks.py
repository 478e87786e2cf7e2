"""Marks that stand for no digit: dittos, dashes, slashes, ticks, guard strokes, punch holes and specks."""

import cv2
import numpy as np

from numerant.arrays import Array, Ink
from numerant_training.datasets.synthesis import paper
from numerant_training.datasets.synthesis.chance import pick
from numerant_training.datasets.synthesis.numbers.cursive import draw_paths
from numerant_training.datasets.synthesis.numbers.writing import SIZE, Writer
from numerant_training.datasets.synthesis.pen import crop
from numerant_training.datasets.synthesis.strokes import spline

SLASH_SLANTS = (10, 48)  # degrees from level; a steeper stroke may be a 1
GUARD_LENGTHS = (1.4, 3.2)  # digit heights
MINUS_LENGTHS = (0.45, 1.7)


def ditto(writer: Writer) -> Ink:
    """Two short strokes, straight or curved like commas. It has the room of a digit, which keeps its scale."""
    rng = writer.rng
    length, lean, bow = rng.uniform(0.22, 0.6), rng.normal(0.15, 0.3), rng.normal(0.03, 0.07)
    width = min(_pen(writer) * rng.uniform(0.9, 1.5), length * SIZE / 2.2)
    apart = max(length * rng.uniform(0.3, 0.8), (width + 2.5) / SIZE)
    strokes = []
    for place in (0, apart):
        slant = lean + rng.normal(0, 0.1)
        stroke = np.array([[slant / 2, -0.5], [bow, 0], [-slant / 2, 0.5]]) * length * rng.uniform(0.75, 1.15)
        strokes.append(spline(3) @ stroke + [place, rng.normal(0, 0.1 * length)])
    if rng.random() < 0.08:  # the pen stays down
        strokes.append(np.array([strokes[0][-1], strokes[1][0]]))
    elif rng.random() < 0.06:  # between two dashes
        reach = rng.uniform(0.5, 1.2)
        strokes += [
            np.array([[start, 0], [start + reach, rng.normal(0, 0.04)]]) for start in (-0.3 - reach, apart + 0.3)
        ]
    return _in_a_digits_room(crop(draw_paths([stroke * SIZE for stroke in strokes], width, rng)), rng)


def dash(writer: Writer) -> Ink:
    return _in_a_digits_room(_stroke(writer.rng.uniform(0.4, 2.2), writer.rng.normal(1, 3), writer), writer.rng)


def slash(writer: Writer) -> Ink:
    rng = writer.rng
    slant = rng.uniform(*SLASH_SLANTS)
    length = min(rng.uniform(0.7, 1.7) / np.sin(np.radians(slant)), 4.5)
    return _stroke(length, slant if rng.random() < 0.8 else -slant, writer)


def guard(writer: Writer) -> Ink:
    return _stroke(writer.rng.uniform(*GUARD_LENGTHS), writer.rng.normal(0, 2.5), writer)


def minus(writer: Writer) -> Ink:
    return _stroke(writer.rng.uniform(*MINUS_LENGTHS), writer.rng.normal(1, 5), writer)


def tick(writer: Writer) -> Ink:
    rng = writer.rng
    start, end = rng.uniform([-0.45, -0.5], [-0.12, -0.15]), rng.uniform([0.35, -1.2], [1.1, -0.65])
    path = np.array([start, [0, 0], end * [0.42, 0.5] + rng.normal(0, 0.04, 2), end])
    path = spline(4) @ path if rng.random() < 0.3 else path
    return crop(draw_paths([path * SIZE * [1 if rng.random() < 0.93 else -1, 1]], _pen(writer), rng))


def punch_hole(rng: np.random.Generator) -> Ink:
    """A true circle: dark all over, or only at its rim, or where its edge throws a shadow."""
    radius = SIZE * rng.uniform(0.45, 0.85)
    y, x = np.ogrid[-SIZE:SIZE, -SIZE:SIZE]

    def disc(radius: float, across: float = 0, down: float = 0) -> Array:
        return np.asarray(np.clip(radius - np.hypot(x - across, y - down), 0, 1))

    rim = rng.uniform(1, 3.5)
    match pick({"dark": 4, "rim": 4, "shadow": 2}, rng):
        case "dark":
            hole = disc(radius)
        case "rim":
            hole = disc(radius) - disc(radius - rim) * rng.uniform(0.8, 1)
        case _:
            hole = disc(radius) * (1 - rng.uniform(0.6, 1) * disc(radius - 1, *rng.normal(0, rim, 2)))
    return crop((255 * hole).astype(np.uint8))


def speck(writer: Writer) -> Ink:
    """One touch of a pen, or a crumb of toner."""
    path = writer.rng.normal(0, 0.03, (3, 2)) * SIZE
    return _in_a_digits_room(crop(draw_paths([path], writer.rng.uniform(1, 3), writer.rng)), writer.rng)


def with_specks(ink: Ink, rng: np.random.Generator) -> Ink:
    """Dirt is finer or paler than a point, and the digits leave it no room."""
    page = np.zeros((3 * len(ink), 3 * ink.shape[1]), np.uint8)
    for _ in range(rng.integers(1, 4)):
        start = rng.uniform([0, 0.2], 1) * page.shape[::-1]
        touch = np.array([[start, start + rng.normal(0, 1.3, 2)]])
        paper.draw_lines(page, touch, int(rng.integers(1, 4)), int(rng.integers(100, 256)))
    return cv2.max(ink, cv2.resize(page, ink.shape[::-1], interpolation=cv2.INTER_AREA))


def _pen(writer: Writer) -> float:
    return writer.pen.width * SIZE / 56


def _stroke(length: float, slant: float, writer: Writer) -> Ink:
    """`length` is in digit heights, and `slant` in degrees, rising to the right."""
    rng, turn = writer.rng, np.radians(slant)
    path = np.column_stack([np.linspace(0, length, 4), rng.normal(0, 0.012 * length + 0.005, 4)])
    turned = spline(4) @ path @ np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    return crop(draw_paths([turned * SIZE], _pen(writer) * rng.uniform(0.9, 1.4), rng))


def _in_a_digits_room(ink: Ink, rng: np.random.Generator) -> Ink:
    spare, beside = max(0, SIZE - len(ink)), max(0, SIZE // 2 - ink.shape[1] // 2)
    above = round(spare * rng.beta(2.5, 2.5))
    return np.pad(ink, ((above, spare - above), (beside, beside)))
