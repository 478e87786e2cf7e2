"""Lines of writing in a cell, as it is cut from a scanned or photographed page."""

from collections.abc import Sequence

import cv2
import numpy as np

from numerant.arrays import Ink, Picture
from numerant_training.datasets.synthesis import paper
from numerant_training.datasets.synthesis.numbers.tables import dotted
from numerant_training.datasets.synthesis.pen import crop, stamp
from numerant_training.datasets.synthesis.text.typesetting import CAPITAL, LINE

CUT_HEIGHT = 52  # pixels: a page's cells are enlarged to about this


def paragraph(lines: Sequence[Ink], rng: np.random.Generator) -> Ink:
    """One under another, centred or flush left, and cropped to the ink."""
    pitch, share = CAPITAL * rng.uniform(1.4, 2.1), 0.5 * (rng.random() < 0.7)
    page = np.zeros((int(LINE + pitch * len(lines)), max(line.shape[1] for line in lines)), np.uint8)
    for row, line in enumerate(lines):
        stamp(page, line, share * (page.shape[1] - line.shape[1]), row * pitch)
    return crop(page)


def in_cell(ink: Ink, rng: np.random.Generator) -> tuple[Ink, Ink]:
    """The writing, with parts of its neighbours, and the rules."""
    tall, wide = ink.shape
    above, below, before, after = CAPITAL * (0.04 + rng.random(4) ** 1.3 * [1, 1, 1.6, 1.6])
    height, width = tall + above + below, max(wide + before + after, CAPITAL * rng.uniform(1, 2.5))
    margin = 0.1 * min(height, width) * (rng.random() > 0.05)
    shape = int(height + 2 * margin) + 1, int(width + 2 * margin) + 1
    page, rules = np.zeros(shape, np.uint8), np.zeros(shape, np.uint8)
    stamp(page, ink, margin + before, margin + above)
    for left, top in ((0, -1), (0, 1), (-1, 0), (1, 0)):
        if rng.random() < 0.15:
            shown = margin + rng.uniform(-3, 2)
            x = {-1: shown - wide, 0: rng.uniform(-0.5, 0.5) * wide, 1: shape[1] - shown}[left]
            stamp(page, ink, x, {-1: shown - tall, 0: margin + above, 1: shape[0] - shown}[top])

    share = 0.88 if rng.random() < 0.75 else 0.2
    thickness, darkness, dots = int(rng.choice([1, 1, 2, 2, 3])), int(rng.integers(90, 256)), rng.random() < 0.1
    for across, length in ((True, height), (False, width)):
        reach = np.array([0, shape[across]]) + margin * (rng.random(2) < 0.25) * [1, -1]
        for place in (margin + np.array([0, length]) + rng.normal(0, 1.2, 2))[rng.random(2) < share]:
            ends = np.column_stack([reach, place + rng.normal(0, 0.5, 2)])[:, :: 1 if across else -1]
            if dots and across:
                dotted(rules, ends, min(thickness, 2), darkness, rng)
            else:
                paper.draw_lines(rules, ends[None], thickness, darkness)
    foot = margin + above + tall
    if rng.random() < 0.05:  # an underline
        ends = np.array([[margin + before, foot], [margin + before + wide, foot]]) + np.array([0, rng.uniform(-3, 4)])
        paper.draw_lines(rules, ends[None], min(thickness, 2), darkness)
    if rng.random() < 0.15:
        stamp(rules, paper.fade(paper.specks(shape, CAPITAL, rng), rng.uniform(0.3, 1)), 0, 0)
    return page, rules


def scanned(writing: Ink, rules: Ink, smallest: float, rng: np.random.Generator) -> Picture:
    """The scanner sees a capital at least `smallest` pixels tall."""
    height, width = writing.shape
    tilt, capital = rng.normal(0, min(0.02, 0.07 * height / width)), smallest * (24 / smallest) ** rng.random() ** 0.8
    pose = np.array([[1, rng.normal(0, 0.025), 0], [tilt, 1, -tilt * width / 2]])
    size = [max(6, round(side * capital / CAPITAL)) for side in (width * rng.lognormal(0, 0.11), height)]
    writing, rules = (
        cv2.resize(cv2.warpAffine(each, pose, (width, height)), size, interpolation=cv2.INTER_AREA)
        for each in (writing, rules)
    )
    picture = paper.photograph(writing, rules, 1.2 * capital, rng)
    if capital > 12 and rng.random() < 0.12:  # a scan in black and white
        ink = cv2.GaussianBlur(cv2.max(writing, rules), (0, 0), 0.5)
        picture = cv2.threshold(ink, rng.uniform(0.25, 0.5) * ink.max(), 255, cv2.THRESH_BINARY_INV)[1]
    elif rng.random() < 0.2:  # sharpened, as phones do
        picture = cv2.addWeighted(picture, 1.8, cv2.GaussianBlur(picture, (0, 0), 1.3), -0.8, 0)
    zoom = max(1, CUT_HEIGHT / len(picture))
    how = cv2.INTER_CUBIC if zoom > 1.5 else cv2.INTER_LINEAR
    return cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=how)
