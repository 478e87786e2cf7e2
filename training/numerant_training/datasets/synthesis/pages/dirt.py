"""What is on a page, or beside it, that is neither writing nor a rule."""

import cv2
import numpy as np

from numerant.arrays import Array
from numerant_training.datasets.synthesis.pages.blocks import Scribe
from numerant_training.datasets.synthesis.pages.sheet import SIDE, Sheet
from numerant_training.datasets.synthesis.paper import clouds, draw_lines, fade, specks


def soil(scribe: Scribe) -> None:
    sheet, rng, size = scribe.sheet, scribe.rng, scribe.hand.size
    if rng.random() < 0.2:  # the other side shows through
        back = np.roll(np.maximum(fade(sheet.pen, 0.7), sheet.press)[:, ::-1], rng.integers(SIDE, size=2), (0, 1))
        back = cv2.GaussianBlur(back, (0, 0), rng.uniform(0.5, 2))
        np.maximum(sheet.pen, fade(back, rng.uniform(0.08, 0.33)), out=sheet.pen)
    if rng.random() < 0.1:
        _stamp(scribe)
    if rng.random() < 0.2:  # punch holes
        x, radius, filled = int(rng.uniform(0, SIDE)), int(size * rng.uniform(0.5, 0.95)), rng.random() < 0.35
        for y in range(int(rng.uniform(0, 150)), SIDE, int(size * rng.uniform(2.5, 8))):
            if not sheet.flags[max(0, y - radius) : y + radius, max(0, x - radius) : x + radius].any():
                cv2.circle(sheet.press, (x, y), radius, 255 * filled, -1, cv2.LINE_AA)
                cv2.circle(
                    sheet.press, (x, y), radius, int(rng.uniform(120, 255)), int(rng.integers(1, 4)), cv2.LINE_AA
                )
    if rng.random() < 0.03:  # a scanner's streak
        at = rng.uniform(0, SIDE)
        draw_lines(sheet.press, np.array([[(at, 0), (at + rng.normal(0, 8), SIDE)]]), 1, int(rng.uniform(50, 200)))
    if rng.random() < 0.1:  # a slip of the pen, a hair or a crease
        path = rng.uniform(0, SIDE, 2) + (rng.normal(0, 3, (14, 2)).cumsum(axis=0) + rng.choice((-9, 9), 2)).cumsum(
            axis=0
        )
        draw_lines(sheet.pen, path[None], 1, int(rng.uniform(50, 255)))
    for _ in range(rng.integers(5) if rng.random() < 0.35 else 0):
        np.maximum(sheet.press, specks((SIDE, SIDE), size, rng), out=sheet.press)


def _stamp(scribe: Scribe) -> None:
    rng, stamp = scribe.rng, Sheet()
    radius, middle = int(scribe.hand.size * rng.uniform(2.5, 5)), SIDE // 2
    for ring in (radius, int(radius * rng.uniform(0.7, 0.95))):
        cv2.circle(stamp.press, (middle, middle), ring, 255, int(rng.integers(1, 4)), cv2.LINE_AA)
    for line in (-1, 1):
        words = scribe.font.words(max(2, int(1.3 * radius / scribe.font.size)), rng)
        stamp.put(words, middle - words.ink.shape[1] / 2, middle + line * words.size)
    pose: Array = cv2.getRotationMatrix2D((middle, middle), rng.choice((-1, 1)) * rng.uniform(3, 50), 1)
    pose[:, 2] += rng.uniform(-150, 150, 2)
    ink = fade(cv2.warpAffine(stamp.press, pose, (SIDE, SIDE)), rng.uniform(0.3, 0.95))
    np.maximum(scribe.sheet.press, ink, out=scribe.sheet.press)


def desk(rng: np.random.Generator) -> Array:
    """The light from wood, cloth, noise, clutter or a scanner's lid, where the paper's is 1."""
    grain: Array = np.zeros((SIDE, SIDE), np.float32)
    for _ in range(rng.integers(1, 4)):
        cells = np.exp(rng.uniform(np.log(3), np.log(SIDE), 2)).astype(int)
        grain += cv2.resize(rng.standard_normal(cells, np.float32), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
    if rng.random() < 0.3:  # things with edges
        grain += 3 * (clouds(grain.shape, int(rng.integers(3, 20)), rng) > 0.5)
    if rng.random() < 0.35:  # threads, or the pores of wood
        for axis in range(rng.integers(1, 3)):
            cells = np.roll((rng.integers(90, 260), rng.integers(5, 30)), axis)
            threads = cv2.resize(rng.standard_normal(cells, np.float32), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
            grain += rng.choice((-3, -3, 3)) * (threads - rng.uniform(0, 1.3)).clip(0)
    turn = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), rng.uniform(0, 90) * rng.integers(2), 1)
    grain = cv2.warpAffine(grain, turn, (SIDE, SIDE), borderMode=cv2.BORDER_REFLECT)
    roughness = 0.3 * rng.random() ** 1.3 * (rng.random() < 0.7)
    return np.asarray(rng.uniform(0.03, 1.3) * (1 + roughness * grain), np.float32).clip(0, 1.4)
