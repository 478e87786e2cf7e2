"""Pictures of one field: on a canvas, on paper, on a cheque, in a table, cut close, in boxes, or real and seen anew."""

from functools import partial

import cv2
import numpy as np

from numerant.arrays import Ink, Picture
from numerant.tasks.number.values import DITTO
from numerant_training.datasets.synthesis import paper
from numerant_training.datasets.synthesis.chance import pick
from numerant_training.datasets.synthesis.fonts import word
from numerant_training.datasets.synthesis.numbers import boxes, camera, texts
from numerant_training.datasets.synthesis.numbers.additions import beside
from numerant_training.datasets.synthesis.numbers.entries import entry
from numerant_training.datasets.synthesis.numbers.tables import cut_close, dotted, in_table
from numerant_training.datasets.synthesis.numbers.writing import SIZE, Materials, Writer
from numerant_training.datasets.synthesis.pen import stamp

SETTINGS = {"canvas": 7, "paper": 6, "cheque": 9, "table": 40, "close": 23, "boxes": 8, "real": 7, "prose": 0.8}
CROWDED_SHARE = 0.45  # of table cells
PRINTED_SHARE = 0.13  # of close cuts, beside the few that any setting has
EMPTY_SHARE = 0.05
SHORT_KINDS = texts.KINDS | {"whole": 48, "reading": 10, "decimal": 16, "sum": 1, "date": 1.5, "code": 2.5}
CROWDED_KINDS = SHORT_KINDS | {"whole": 30, "reading": 110}  # narrow columns are mostly of instruments' readings


def number_scene(
    materials: Materials, rng: np.random.Generator, careful_share: float = 0, sum_share: float = 0
) -> tuple[Picture, str]:
    """A picture and its text. A careful number is written digit by digit, with real digits."""
    setting, empty = pick(SETTINGS, rng), rng.random() < EMPTY_SHARE
    if setting == "real" and materials.real_numbers:
        picture, text = materials.real_numbers[rng.integers(len(materials.real_numbers))]
        return _seen_anew(picture, rng), text
    manner = "glyphs" if rng.random() < careful_share else pick(boxes.MANNERS, rng) if setting == "boxes" else None
    if sum_share and rng.random() < sum_share:
        setting, empty, manner = "cheque", False, "hurried" if rng.random() < 0.5 else None
    if setting == "close" and rng.random() < PRINTED_SHARE:
        manner = "type"
    crowded = setting == "table" and rng.random() < CROWDED_SHARE
    writer = Writer(materials, rng, manner, old_fashioned=crowded and rng.random() < 0.5)
    if setting == "boxes":
        page, printed, text = boxes.in_boxes(writer, empty=empty)
    elif setting in ("table", "real"):
        ink, text = entry(
            writer, pick(CROWDED_KINDS if crowded else SHORT_KINDS, rng), plain=crowded and rng.random() < 0.7
        )
        if crowded:  # squeezed to fit a narrow column
            ink = cv2.resize(ink, (max(1, round(ink.shape[1] * rng.uniform(0.68, 1.05))), len(ink)))
        page, printed = in_table(ink, partial(_neighbour, writer), rng, empty=empty, crowded=crowded)
        text = "" if empty else text
    elif setting == "close":
        ink, text = entry(writer, pick(SHORT_KINDS, rng))
        page, printed = cut_close(ink, partial(_neighbour, writer), rng)
    elif setting == "prose":
        page, printed, text = _prose(writer)
    else:
        of_money = setting == "cheque" and rng.random() < 0.75
        ink, text = entry(writer, "sum" if of_money else None, plain=of_money and rng.random() < 0.6)
        page = _with_margins(ink, 0.45 if setting == "cheque" else 1.2, rng)
        printed = _print(setting, page.shape, rng)
        if empty and setting != "canvas":
            page, text = np.zeros_like(page), ""
    if setting == "canvas" or (setting != "cheque" and rng.random() < 0.07):
        return _rendered(cv2.max(page, printed), rng), text
    if rng.random() < 0.15:
        printed = cv2.max(printed, paper.fade(paper.specks(page.shape, SIZE / 2, rng), rng.uniform(0.2, 0.7)))
    picture = camera.capture(page, printed, rng, sharp=text == DITTO)  # a blurred one is a speck
    return camera.as_cut(picture) if setting == "close" else picture, text


def _neighbour(writer: Writer) -> Ink:
    """Another number, since a copy of the entry would reward reading the wrong one."""
    return writer.write(texts.number_text("reading", writer.rng))


def _with_margins(ink: Ink, most: float, rng: np.random.Generator) -> Ink:
    top, bottom, left, right = (1 + int(margin) for margin in SIZE * most * rng.random(4) ** 2 * [1, 1, 1.5, 1.5])
    return np.pad(ink, ((top, bottom), (left, right)))


def _rendered(ink: Ink, rng: np.random.Generator) -> Picture:
    """As a canvas or a black-and-white scanner gives it."""
    ink = cv2.resize(ink, None, fx=(zoom := rng.uniform(1, 2.6)), fy=zoom)
    if rng.random() < 0.3:
        ink = cv2.threshold(ink, 0.3 * ink.max(), 255, cv2.THRESH_BINARY)[1]
    return cv2.bitwise_not(ink)


def _print(setting: str, shape: paper.Shape, rng: np.random.Generator) -> Ink:
    printed: Ink = np.zeros(shape, np.uint8)
    height, width = shape
    if setting == "paper" and rng.random() < 0.5:
        rules = paper.ruled(shape, SIZE * rng.uniform(0.4, 1.8), rng.normal(0, 0.03), rng, grid=rng.random() < 0.3)
        printed = paper.fade(rules, rng.uniform(0.1, 0.5))
    elif setting == "cheque":
        printed = paper.fade(paper.guilloche(shape, rng), rng.uniform(0.04, 0.26))
    if rng.random() < (0.1 if setting == "canvas" else 0.45):  # a line to write on
        ends = np.column_stack([[0, width], [height * rng.uniform(0.72, 1)] * 2]) + rng.normal(0, 0.7, (2, 2))
        if rng.random() < 0.25:
            dotted(printed, ends, int(rng.integers(1, 3)), int(rng.integers(90, 256)), rng)
        else:
            paper.draw_lines(printed, ends[None], 1, int(rng.integers(70, 256)))
    return printed


def _prose(writer: Writer) -> tuple[Ink, Ink, str]:
    """Several whole lines, or a number over lines of print. Neither is one number."""
    rng, fonts = writer.rng, writer.materials.fonts
    over_print = fonts is not None and rng.random() < 0.3
    count, pitch = int(rng.choice([4, 5] if over_print else [2, 2, 2, 3, 4, 7])), SIZE * rng.uniform(1.15, 1.7)
    page = np.zeros((int(pitch * count + SIZE / 2), int(SIZE * rng.uniform(0.9, 2.2) * max(count, 3))), np.uint8)
    typed = over_print or rng.random() < 0.3
    for row in range(count):
        if fonts and typed:
            line = fonts.typeset(" ".join(word(rng) for _ in range(count)), SIZE * 0.8, rng)
        else:
            line = writer.write(texts.quantity("1234", rng))
            line = beside(line, writer.write(texts.quantity("234", rng)), 1.5, 0.5) if count > 3 else line
        stamp(page, line, SIZE * rng.uniform(0.1, 0.8), SIZE / 4 + row * pitch)
    if over_print:
        ink = cv2.resize(writer.write(texts.quantity("23", rng)), None, fx=3, fy=3)
        stamp(page, ink, (page.shape[1] - ink.shape[1]) / 2, (len(page) - len(ink)) / 2)
    return page, np.zeros_like(page), "?"


def _seen_anew(picture: Picture, rng: np.random.Generator) -> Picture:
    """A real crop with another slant, stretch and pen, through another camera."""
    height, width = picture.shape
    stretch, shear = np.exp(rng.normal(0.05, 0.14)), rng.normal(0.1, 0.18)
    pose = np.array([[stretch, shear, -shear * height / 2 + 4], [0, 1, 0]])
    picture = cv2.warpAffine(picture, pose, (int(width * stretch) + 8, height), borderMode=cv2.BORDER_REPLICATE)
    if rng.random() < 0.3:
        picture = cv2.erode(picture, np.ones((2, 2), np.uint8))
    light = picture / np.float32(max(1, np.median(picture)))
    return camera.recapture(light ** np.float32(rng.uniform(0.6, 1.4)), 0.33 * height, rng)
