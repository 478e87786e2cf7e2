"""A piece of a page as a camera or a scanner gives it, and the map of what is on it."""

import cv2
import numpy as np

from numerant.arrays import Array, Picture
from numerant.tasks.finder import PATCH, STRIDE, Flag
from numerant_training.datasets.synthesis.chance import pick
from numerant_training.datasets.synthesis.pages import dirt
from numerant_training.datasets.synthesis.pages.blocks import BLOCKS, Scribe
from numerant_training.datasets.synthesis.pages.fillers import Filler, Materials
from numerant_training.datasets.synthesis.pages.sheet import FINER, SIDE, Sheet
from numerant_training.datasets.synthesis.paper import clouds


def page_scene(materials: Materials, rng: np.random.Generator) -> tuple[Picture, Array]:
    """The map is (rows, columns, 2): each place's flags, and the size code of the entry there."""
    size = FINER * float(np.clip(np.exp(rng.normal(np.log(14.5), 0.38)), 6.5, 44))
    hand = Filler.of(materials, size, rng, by_hand=True)
    font = Filler.of(materials, max(size * rng.uniform(0.55, 1), 5.5 * FINER), rng, by_hand=False)
    scribe = Scribe(sheet := Sheet(), hand, font, rng)
    _lay_out(scribe)
    dirt.soil(scribe)
    light = _light(sheet, rng)
    flags = sheet.flags | sheet.across * np.uint8(Flag.ACROSS) | sheet.down * np.uint8(Flag.DOWN)
    for side in rng.integers(4, size=rng.choice(3, p=(0.74, 0.19, 0.07))):  # the edges of the paper
        depth = SIDE if rng.random() < 0.1 else int(rng.uniform(45, 200))
        np.rot90(light, side)[:depth], np.rot90(flags, side)[:depth] = dirt.desk(rng)[:depth], 0
        np.rot90(light, side)[depth - rng.integers(4) : depth] *= rng.uniform(0.6, 1)  # its shadow

    bent = _bending(rng)
    seen = cv2.remap(_focused(light, size, rng), bent, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    coarse = cv2.resize(bent, (PATCH // STRIDE,) * 2)
    truth = cv2.remap(np.dstack([flags, sheet.sizes]), coarse, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
    return _turned(_exposed(seen, rng), truth, int(pick({"0": 76, "1": 4, "2": 16, "3": 4}, rng)))


def _lay_out(scribe: Scribe) -> None:
    rng, size = scribe.rng, scribe.hand.size
    top, paper = (
        rng.uniform(-60, 20) if rng.random() < 0.55 else rng.uniform(20, 190),
        pick({"plain": 7.5, "squared": 1.5, "lined": 1}, rng),
    )
    left = rng.uniform(-40, 30) if rng.random() < 0.6 else rng.uniform(30, 170)
    while top < SIDE - 40:
        block = "table" if paper != "plain" else pick({"table": 7, "prose": 2, "questions": 1.3}, rng)
        top = BLOCKS[block](scribe, left + rng.normal(0, 8), top, paper) + size * (0.3 + 5 * rng.random() ** 2)
        if paper != "plain":
            break


def _light(sheet: Sheet, rng: np.random.Generator) -> Array:
    """The share of the light that each pixel gives back."""
    pen: Array = sheet.pen
    if (weight := rng.random()) < 0.15:
        pen = cv2.dilate(pen, np.ones((2, 2), np.uint8))
    elif weight < 0.35:  # a finer pen
        pen = cv2.addWeighted(pen, 0.4, cv2.erode(pen, np.ones((2, 2), np.uint8)), 0.8, 0)
    pressure = 1 - 0.65 * rng.random() ** 2 * clouds(pen.shape, int(rng.integers(4, 90)), rng)
    written = pen * pressure * np.float32((0.22 + 0.78 * rng.random() ** 0.7) / 255)
    printed = sheet.press * np.float32(rng.uniform(0.5, 1) / 255)
    tint = cv2.subtract(sheet.tint, sheet.white) * np.float32(1 / 255)
    return np.asarray((1 - written) * (1 - printed) * (1 - tint), np.float32)


def _focused(light: Array, size: float, rng: np.random.Generator) -> Array:
    return cv2.GaussianBlur(light, (0, 0), 0.55 + min(0.075 * size, 1.6) * rng.random() ** 3)


def _bending(rng: np.random.Generator) -> Array:
    """Where on the sheet each pixel of the picture lies."""
    steps = (np.arange(PATCH) - PATCH / 2) * FINER
    points = np.stack(np.meshgrid(steps, steps), axis=-1)
    angle, shear = (
        rng.normal(0, 0.012 if rng.random() < 0.7 else 0.1),
        rng.normal(0, 0.012 if rng.random() < 0.8 else 0.07),
    )
    points = points @ np.array([[np.cos(angle), np.sin(angle)], [shear - np.sin(angle), np.cos(angle)]])
    points[..., 1] += rng.normal(0, 8) * rng.random() ** 2 * np.sin(steps / rng.uniform(70, 200) + rng.uniform(0, 7))
    return np.asarray(points + SIDE / 2, np.float32)


def _exposed(light: Array, rng: np.random.Generator) -> Picture:
    shape = light.shape
    if rng.random() < 0.12:  # a photocopy, or a scanner's "document" setting
        light = np.clip((light - 0.95) * rng.uniform(1.5, 4) + 1.03, 0, 1)
    light = light * (1 - 0.35 * rng.random() ** 2 * clouds(shape, int(rng.integers(2, 5)), rng))
    if rng.random() < 0.1:  # the shadow of a hand or a phone
        light *= 1 - rng.uniform(0.15, 0.55) * np.clip((clouds(shape, 2, rng) - 0.5) * rng.uniform(4, 60), 0, 1)
    if rng.random() < 0.3:  # stains
        light *= 1 - 0.15 * rng.random() ** 2 * clouds(shape, int(rng.integers(6, 90)), rng) ** 3
    light += rng.standard_normal(shape, np.float32) * np.float32(0.035 * rng.random() ** 3)
    if rng.random() < 0.04:  # what is left of dithering, once the page has been shrunk
        light -= cv2.GaussianBlur((rng.random(shape) < rng.uniform(0.01, 0.15)).astype(np.float32), (3, 3), 0.5) * 0.4
    if rng.random() < 0.25:
        amount = rng.uniform(0.3, 1.2)
        light = cv2.addWeighted(light, 1 + amount, cv2.GaussianBlur(light, (0, 0), rng.uniform(1, 2)), -amount, 0)
    picture: Picture = np.clip(light * rng.uniform(110, 270), 0, 255).astype(np.uint8)
    if rng.random() < 0.3:
        packed = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 95))])[1]
        picture = np.asarray(cv2.imdecode(packed, cv2.IMREAD_GRAYSCALE))
    return picture


def _turned(picture: Picture, truth: Array, quarters: int) -> tuple[Picture, Array]:
    flags = truth[..., 0]
    if quarters % 2:
        across, down = (flags & np.uint8(each) > 0 for each in (Flag.ACROSS, Flag.DOWN))
        flags[across != down] ^= np.uint8(Flag.ACROSS | Flag.DOWN)
    flags |= np.uint8(Flag.SIDEWAYS * (quarters % 2) | Flag.INVERTED * (quarters // 2))
    return np.ascontiguousarray(np.rot90(picture, quarters)), np.rot90(truth, quarters)
