"""Pictures of one digit, or of something that must not be taken for one."""

import cv2
import numpy as np

from numerant.arrays import Ink, Picture
from numerant.tasks.base import FOREIGN
from numerant_training.datasets.synthesis import paper
from numerant_training.datasets.synthesis.chance import pick
from numerant_training.datasets.synthesis.hands import Writers
from numerant_training.datasets.synthesis.pen import Glyph, Pen, crop, stamp
from numerant_training.datasets.synthesis.strokes import HEIGHT, ring

SETTINGS = {"drawing": 0.23, "thumbnail": 0.11, "photo": 0.17, "ruled": 0.17, "boxed": 0.06, "crowded": 0.26}
SUBJECTS = {"digit": 74, "circled": 2, "foreign": 15, "several": 6, "noise": 0.5, "nothing": 2.5}


def digit_scene(writers: Writers, rng: np.random.Generator) -> tuple[Picture, str]:
    """A picture and its label, which is a digit or FOREIGN."""
    setting = pick(SETTINGS, rng)
    old_fashioned = setting == "crowded" and rng.random() < 0.7
    pen = Pen.pick(rng, old_fashioned=old_fashioned, widest=14 if setting == "drawing" else 11)
    hand = writers.pick(rng)
    size = rng.uniform(22, 60) if setting == "crowded" else float(np.exp(rng.uniform(np.log(17), np.log(70))))

    def write(glyph: Glyph) -> Ink:
        return pen.write(glyph, size, rng)

    def any_digit() -> Ink:
        return write(hand.write(int(rng.integers(10)), rng))

    label, subject = FOREIGN, "digit" if setting == "crowded" else pick(SUBJECTS, rng)
    if subject in ("digit", "circled"):
        label = str(rng.integers(10))
        ink = write(hand.write(int(label), rng))
        ink = _circled(ink, pen.width, rng) if subject == "circled" and setting != "thumbnail" else ink
    elif subject == "foreign":
        ink = write(writers.not_a_digit(rng))
    elif subject == "several":
        ink = _side_by_side([any_digit() for _ in range(rng.choice([2, 2, 2, 3]))], size, rng)
    elif subject == "noise":
        return _noise(rng), label
    else:
        ink = _smudge(int(size), rng)

    if setting == "thumbnail":
        return _thumbnail(ink, rng), label
    page, left, top = _place(ink, size, 0.4 if setting == "crowded" else rng.choice([0.25, 0.6, 1.1]), rng)
    if setting == "drawing":
        return ~page, label
    if setting == "crowded":
        _crowd(page, (left, top, *ink.shape[::-1]), [any_digit(), any_digit(), any_digit()], pen.slant, rng)
    printed = _print(setting, page.shape, (left, top, *ink.shape[::-1]), size, rng)
    return paper.photograph(page, printed, size, rng), label


def _place(ink: Ink, size: float, looseness: float, rng: np.random.Generator) -> tuple[Ink, int, int]:
    left, right, top, bottom = (int(margin) for margin in size * looseness * rng.uniform(0.05, 1, 4))
    spare = max(0, int(0.55 * size) - ink.shape[1]) // 2  # nobody crops a 1 to its stem
    return np.pad(ink, ((top, bottom), (left + spare, right + spare))), left + spare, top


def _side_by_side(inks: list[Ink], size: float, rng: np.random.Generator) -> Ink:
    gap = size * (rng.uniform(0, 0.4) if rng.random() < 0.65 else rng.uniform(0.4, 1.5))
    row = np.zeros((int(size * 1.15) + 1, int(sum(ink.shape[1] + gap for ink in inks) - gap) + 1), np.uint8)
    left = 0.0
    for ink in inks:
        stamp(row, ink, left, rng.uniform(0, 0.15 * size))
        left += ink.shape[1] + gap
    return row


def _circled(ink: Ink, pen_width: float, rng: np.random.Generator) -> Ink:
    page = np.pad(ink, max(ink.shape))
    radii = np.maximum(np.array(ink.shape[::-1]) * rng.uniform(0.62, 0.95, 2), len(ink) * rng.uniform(0.45, 0.9))
    path = np.array(page.shape[::-1]) / 2 + ring(radii, rng) + rng.normal(0, 0.04 * len(ink), 2)
    return crop(paper.draw_lines(page, path[None], max(1, round(pen_width * len(ink) / HEIGHT * 0.8))))


def _smudge(size: int, rng: np.random.Generator) -> Ink:
    """Fibres, stains and rubbings-out, which are all that an empty cell has."""
    shape = (size, size)
    blotches = paper.clouds(shape, int(rng.integers(3, 9)), rng) * paper.clouds(shape, int(rng.integers(8, 24)), rng)
    return np.asarray(255 * (blotches - rng.uniform(0.1, 0.6)).clip(0, 1) * rng.uniform(0, 0.7)).astype(np.uint8)


def _crowd(page: Ink, box: tuple[int, ...], others: list[Ink], slant: float, rng: np.random.Generator) -> None:
    """Add what a crop from a dense page catches: parts of neighbours, a full stop, the line above."""
    left, top, width, height = box
    before, after, above = others
    overlaps = height * (rng.uniform(-0.2, 0.05, 2) + 0.7 * max(slant, 0))  # slanted digits tuck in
    if rng.random() < 0.55:
        edge = min(left + overlaps[0], 0.85 * before.shape[1])
        stamp(page, before, edge - before.shape[1], top + rng.normal(0, 0.12 * height))
    if rng.random() < 0.5:
        edge = max(left + width - overlaps[1], page.shape[1] - 0.7 * after.shape[1])
        stamp(page, after, edge, top + rng.normal(0, 0.12 * height))
    elif rng.random() < 0.6:
        stop = (int(left + width + height * rng.uniform(-0.15, 0.2)), int(top + height * rng.uniform(0.7, 1)))
        cv2.circle(page, stop, max(1, round(height * rng.uniform(0.03, 0.08))), 255, -1, cv2.LINE_AA)
    if rng.random() < 0.2:
        row = top - len(above) * rng.uniform(0.95, 1.2) if rng.random() < 0.5 else top + 1.05 * height
        stamp(page, above, rng.uniform(-0.3, 0.8) * page.shape[1], row)


def _print(setting: str, shape: paper.Shape, box: tuple[int, ...], size: float, rng: np.random.Generator) -> Ink:
    left, top, width, height = box
    printed: Ink = np.zeros(shape, np.uint8)
    if setting == "ruled" or (setting == "crowded" and rng.random() < 0.3):
        spacing = size * (np.exp(rng.uniform(np.log(0.22), np.log(1.6))) if setting == "ruled" else 1.5)
        tilt = rng.normal(0, 0.05) + (np.pi / 2 if rng.random() < (0.1 if setting == "ruled" else 0.5) else 0)
        rules = paper.ruled(shape, max(spacing, 7), tilt, rng, grid=rng.random() < 0.3)
        printed = paper.fade(rules, rng.uniform(0.15, 0.9))
    elif setting == "boxed":
        centre = np.array([left + width / 2, top + height / 2]) + rng.normal(0, 0.07 * size, 2)
        sides = np.maximum([width, height], 0.65 * size) * rng.uniform(1.1, 2, 2)
        printed = paper.fade(paper.boxed(shape, centre, sides, rng), rng.uniform(0.4, 1))
    elif rng.random() < 0.12:  # an underline, or the end of one
        ends = np.array([[left - rng.uniform(0, size), top + height], [left + width + size / 3, top + height]])
        ends[:, 1] += size * (rng.uniform(0.06, 0.3) + rng.normal(0, 0.03, 2))
        paper.draw_lines(printed, ends[None], darkness=int(rng.integers(60, 220)))
    return cv2.max(printed, paper.specks(shape, size, rng)) if rng.random() < 0.25 else printed


def _thumbnail(ink: Ink, rng: np.random.Generator) -> Picture:
    """A few pixels a side with little or no margin, as postal and form scanners cut digits."""
    ink = cv2.dilate(ink, np.ones((1 + int(len(ink) * rng.uniform(0, 0.07)),) * 2, np.uint8))
    side = int(max(ink.shape) * (1 if rng.random() < 0.6 else rng.uniform(1, 1.5)))
    page = np.zeros((side, side), np.uint8)
    stamp(page, ink, (side - ink.shape[1]) / 2, (side - ink.shape[0]) / 2)
    pixels = int(rng.integers(13, 29))
    return cv2.resize(page, (pixels, pixels), interpolation=cv2.INTER_AREA)


def _noise(rng: np.random.Generator) -> Picture:
    side = int(rng.choice([28, 28, 40, 64, 100]))
    field = paper.clouds((side, side), int(rng.choice([6, 12, side, side])), rng)
    field = field > rng.uniform(0.5, 0.95) if rng.random() < 0.4 else np.clip(field, 0, 1)
    return (255 * field).astype(np.uint8)
