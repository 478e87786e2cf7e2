"""Pictures of a whole number in one hand: spaced, touching, in boxes, and on patterned paper."""

from dataclasses import replace

import cv2
import numpy as np

from numerant.arrays import Array, Ink, Picture
from numerant_training.datasets.synthesis import paper
from numerant_training.datasets.synthesis.cursive import write_cursive
from numerant_training.datasets.synthesis.hands import DrawnHand, Hand, Writers
from numerant_training.datasets.synthesis.pen import Pen, crop, stamp
from numerant_training.datasets.synthesis.punctuation import READ_AS, punctuation

SETTINGS = {"clean": 0.12, "photo": 0.12, "ruled": 0.14, "patterned": 0.42, "boxes": 0.14, "comb": 0.06}
CLOSINGS = {".": 0.28, "-": 0.18, ".-": 0.2, "._": 0.05, "=": 0.14, ",": 0.07, ",-": 0.04, "#": 0.04}
CURSIVE_SHARE = 0.55


def number_scene(writers: Writers, rng: np.random.Generator, careful_share: float = 0) -> tuple[Picture, str]:
    """A picture, and its text in the symbols of `numerant.numbers`.

    A careful number is written digit by digit, as in boxes. The others have the habits of sums on cheques.
    """
    setting = str(rng.choice(list(SETTINGS), p=list(SETTINGS.values())))
    in_cells = setting in ("boxes", "comb")
    careful = in_cells or (careful_share > 0 and rng.random() < careful_share)
    size, text = rng.uniform(24, 42), _text(rng, in_cells, careful)
    heights, hand = _heights(text, careful, rng), writers.pick(rng)
    pen = Pen.pick(rng, finest=2.2, widest=7.5)
    if not careful and rng.random() < 0.5:  # a quick hand: wide or narrow, and often leaning
        pen = Pen(pen.width, False, pen.nib, rng.normal(0.15, 0.25), float(np.exp(rng.normal(0.1, 0.25))))
    marks = (_mark(symbol, hand, writers, pen, size, share, rng) for symbol, share in zip(text, heights, strict=True))

    if in_cells:
        page, printed = _in_cells(list(marks), size, setting == "comb", rng)
    else:
        cursive = not careful and "?" not in text and rng.random() < CURSIVE_SHARE
        page = write_cursive(text, heights, size, rng) if cursive else _in_a_row(list(marks), size, pen.slant, rng)
        if rng.random() < 0.012:  # two lines that touch
            page = crop(page)
            page, text = np.vstack([page, np.roll(page, len(page), 1)]), "?"
        page = _crop_loosely(page, size, rng)
        printed = _print(setting, page.shape, size, rng)
    if rng.random() < 0.015 and setting != "clean":
        page, text = np.zeros_like(page), ""
    text = text.translate(READ_AS)
    if setting == "clean" or (in_cells and rng.random() < 0.4):
        return ~np.maximum(page, printed), text
    picture = paper.photograph(page, printed, size * 0.45, rng)
    if rng.random() < 0.05:  # the field is tinted, and the crop takes in the paler paper above it
        field = picture[int(len(picture) * rng.uniform(0.05, 0.4)) :]
        field[:] = paper.fade(field, rng.uniform(0.65, 0.9))
    return picture, text


def _text(rng: np.random.Generator, in_cells: bool, careful: bool) -> str:
    count = int(rng.choice(np.arange(1, 9), p=[0.04, 0.04, 0.08, 0.2, 0.27, 0.21, 0.11, 0.05]))
    symbols = [str(digit) for digit in rng.integers(10, size=min(count, 5) if in_cells else count)]
    if not careful and rng.random() < 0.5:  # Benford's law: sums and readings mostly start low, and not with 0
        symbols[0] = str(int(10 ** rng.random()))
    if rng.random() < 0.22:  # round sums, and runs of one digit
        run = int(rng.integers(2, 5))
        symbols[-run:] = ["0" if rng.random() < 0.8 else symbols[-1]] * len(symbols[-run:])
    if len(symbols) > 3 and rng.random() < 0.08:
        symbols[1:3] = [symbols[0]] * 2
    if rng.random() < 0.06:
        symbols[rng.integers(len(symbols))] = "?"
    if len(symbols) > 1 and rng.random() < (0.08 if careful else 0.4):
        symbols.insert(-min(len(symbols) - 1, rng.choice([1, 2, 3, 3])), rng.choice([".", ".", ","]))
    if rng.random() < (0.35 if in_cells else 0.06):
        symbols.insert(int(rng.choice([0, len(symbols), int(rng.integers(len(symbols)))])), " ")
    if rng.random() < 0.07:
        symbols.insert(0, "-")
    if not careful and rng.random() < 0.22:  # how a sum on a cheque is closed
        symbols.append(rng.choice(list(CLOSINGS), p=list(CLOSINGS.values())))
    return "".join(symbols)


def _heights(text: str, careful: bool, rng: np.random.Generator) -> Array:
    """Of each symbol, as a share of the usual height."""
    heights = np.exp(rng.normal(0, 0.11, len(text)))
    if rng.random() < 0.35:  # many write the zeros of a sum small
        heights[[symbol == "0" for symbol in text]] *= rng.uniform(0.45, 0.9)
    if not careful and rng.random() < 0.3:  # or begin large and tail off
        heights *= np.linspace(rng.uniform(1, 1.15), rng.uniform(0.7, 1), len(text))
        heights[0] *= rng.uniform(1, 1.4)
    return heights


def _mark(
    symbol: str, hand: Hand | DrawnHand, writers: Writers, pen: Pen, size: float, share: float, rng: np.random.Generator
) -> Ink:
    """One symbol on a strip twice `size` tall, whose baseline lies three quarters of the way down."""
    if symbol.isdigit() or symbol == "?":
        glyph = writers.not_a_digit(rng) if symbol == "?" else hand.write(int(symbol), rng)
        height = size * share
        pen = replace(pen, width=min(pen.width / share, 10), stretch=pen.stretch / share**0.4)
        ink = pen.write(glyph, height, rng)
        strip = np.zeros((int(2 * size), ink.shape[1]), np.uint8)
        stamp(strip, ink, 0, size * rng.normal(1.5, 0.05) - len(ink) + max(0, len(ink) - size) / 2)
        return strip
    strip = np.zeros((int(2 * size), int(2 * size)), np.uint8)
    if symbol == " ":
        return strip[:, : int(size * 0.5)]
    thickness = max(1, round(pen.width * size / 56))
    for path in punctuation(symbol, rng):
        paper.draw_lines(strip, (path[None] + [0.4, 1.5]) * size, thickness + (symbol == "." and rng.random() < 0.7))
    left, _, width, _ = cv2.boundingRect(strip)
    return strip[:, max(0, left - 1) : left + width + 1]


def _in_a_row(marks: list[Ink], size: float, slant: float, rng: np.random.Generator) -> Ink:
    page = np.zeros((len(marks[0]), int(sum(mark.shape[1] + size for mark in marks) + size)), np.uint8)
    spacing, drift = rng.choice([-0.02, 0.08, 0.14, 0.22, 0.36]), rng.normal(0, 0.025)
    joined = rng.random() < 0.16
    edge, left = np.full(len(page), -size), size / 2
    for mark in marks:
        inked = mark > 100
        rows = inked.any(axis=1)
        if not rows.any():
            edge, left = edge + mark.shape[1], left + mark.shape[1]
            continue
        # Slide it up to the ink before it, row by row, so that slanted digits tuck in as they do on paper.
        touch = (edge - inked.argmax(axis=1))[rows].max()
        left = max(left + 0.1 * size, touch + size * max(-0.1, rng.normal(spacing, 0.06)))
        drop = drift * (left - page.shape[1] / 3)
        stamp(page, mark, left, drop)
        if joined and edge.max() > 0 and rows.sum() > size / 2.5 and rng.random() < 0.6:  # the pen stays down
            row = int(rows.argmax() + rows.sum() * rng.choice([0.05, 0.2, 0.85]))
            ends = [[edge[row] - 2, row + drop + rng.normal(0, 2)], [left + inked[row].argmax() + 1, row + drop]]
            if edge[row] > left - size / 2:
                paper.draw_lines(page, np.array([ends]), darkness=int(rng.integers(150, 256)))
        right = left + mark.shape[1] - inked[:, ::-1].argmax(axis=1)
        edge = np.where(rows, right, np.maximum(edge, left + mark.shape[1] * 0.6 - abs(slant) * size * 0.6))
        left += max(0, 0.5 * mark.shape[1] - abs(slant) * size)
    return page


def _in_cells(marks: list[Ink], size: float, comb: bool, rng: np.random.Generator) -> tuple[Ink, Ink]:
    height = size * rng.uniform(1.15, 1.9)
    pitch = max(height * rng.uniform(0.6, 1.05), 0.9 * max(mark.shape[1] for mark in marks))
    gap = pitch * rng.uniform(0.08, 0.2) if rng.random() < 0.3 and not comb else 0
    margin = size * rng.uniform(0.02, 0.5)
    page = np.zeros((int(height + 2 * margin) + 1, int((pitch + gap) * len(marks) - gap + 2 * margin) + 1), np.uint8)
    printed, thickness = np.zeros_like(page), 1 + (rng.random() < 0.3)
    top, bottom = margin + (height * rng.uniform(0.5, 0.8) if comb else 0), margin + height
    for cell, mark in enumerate(marks):
        left = margin + cell * (pitch + gap)
        corners = [[left, top], [left, bottom], [left + pitch, bottom], [left + pitch, top], [left, top]]
        paper.draw_lines(printed, np.array([corners[:4] if comb else corners]), thickness)
        x, y = rng.normal(0, 0.07 * size, 2)
        stamp(page, mark, left + (pitch - mark.shape[1]) / 2 + x, margin + height / 2 - size + y)
    return page, paper.fade(printed, rng.uniform(0.35, 1))


def _crop_loosely(page: Ink, size: float, rng: np.random.Generator) -> Ink:
    top, bottom, left, right = (int(margin) for margin in size * rng.uniform(0, 1, 4) ** 2 * [0.6, 0.6, 0.8, 0.8])
    return np.pad(crop(page), ((top + 1, bottom + 1), (left + 1, right + 1)))


def _print(setting: str, shape: paper.Shape, size: float, rng: np.random.Generator) -> Ink:
    printed: Ink = np.zeros(shape, np.uint8)
    height, width = shape
    if setting == "ruled":
        rules = paper.ruled(shape, size * rng.uniform(0.4, 1.6), rng.normal(0, 0.03), rng, grid=rng.random() < 0.3)
        printed = paper.fade(rules, rng.uniform(0.15, 0.8))
    elif setting == "patterned":
        printed = paper.fade(paper.guilloche(shape, rng), rng.uniform(0.06, 0.36))
    if setting != "clean" and rng.random() < 0.45:  # the field's own edges
        below, above, side = (height * rng.uniform(0.72, 1), height * rng.uniform(0, 0.15), width - rng.uniform(0, 8))
        edges = np.array([[[0, below], [width, below]], [[0, above], [width, above]], [[side, 0], [side, height]]])
        shown = edges[rng.random(3) < [0.9, 0.25, 0.1]]
        paper.draw_lines(printed, shown + rng.normal(0, 0.7, shown.shape), 1, int(rng.integers(90, 256)))
    return cv2.max(printed, paper.fade(paper.specks(shape, size / 2, rng), 0.6)) if rng.random() < 0.1 else printed
