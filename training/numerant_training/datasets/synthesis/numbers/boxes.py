"""Rows of boxes and combs: a symbol to a box, with crosses or blots in those that are not used."""

import cv2
import numpy as np

from numerant.arrays import Array, Ink
from numerant_training.datasets.synthesis import paper
from numerant_training.datasets.synthesis.chance import pick
from numerant_training.datasets.synthesis.numbers import texts
from numerant_training.datasets.synthesis.numbers.tables import dotted
from numerant_training.datasets.synthesis.numbers.writing import SIZE, Writer
from numerant_training.datasets.synthesis.pen import crop, stamp
from numerant_training.datasets.synthesis.squared import squared_digit

MANNERS = {"glyphs": 45, "traced": 12, "hurried": 8, "squared": 35}
FILLERS = {"cross": 3, "corners": 2.5, "dragged": 1.5, "blot": 4, "star": 1}
_GUIDE = np.array([[[0, 0], [0, 1]], [[1, 0], [1, 1]], [[0, 0], [1, 0]], [[0, 0.5], [1, 0.5]], [[0, 1], [1, 1]]]) - 0.5


def in_boxes(writer: Writer, *, empty: bool) -> tuple[Ink, Ink, str]:
    """The writing, the print and the text."""
    rng = writer.rng
    symbols = " " * int(rng.integers(1, 8)) if empty else _symbols(rng)
    height = SIZE * rng.uniform(1.15, 2.1)
    width = max(height * rng.uniform(0.62, 1.25), 0.95 * SIZE)
    style = pick({"joined": 4, "apart": 4.5, "comb": 1.5}, rng)
    pitch = width * (rng.uniform(1.07, 1.3) if style == "apart" else 1)
    left, top, right, bottom = SIZE * rng.uniform(-0.04, 0.45, 4)
    page = np.zeros((int(top + height + bottom), int(left + pitch * (len(symbols) - 1) + width + right)), np.uint8)
    printed, thickness = np.zeros_like(page), int(rng.choice([1, 1, 2, 2, 3]))
    guide = int(rng.integers(25, 130)) if writer.manner == "squared" and rng.random() < 0.55 else 0
    filler, dashed = pick(FILLERS, rng), rng.random() < 0.06
    box, stretch = np.array([width, height]), min(rng.uniform(0.8, 1.3), width / (0.75 * SIZE))
    for index, symbol in enumerate(symbols):
        corner = np.array([left + index * pitch, top])
        outline = corner + box * [[0, 0.65 * (style == "comb")], [0, 1], [1, 1], [1, 0.65 * (style == "comb")], [0, 0]]
        if dashed:
            for side in range(3 if style == "comb" else 4):
                dotted(printed, outline[side : side + 2], 1, 255, rng)
        else:
            paper.draw_lines(printed, outline[None, : 4 if style == "comb" else 5], thickness)
        centre, digit_box = corner + box / 2, np.array([0.6 * stretch, 1]) * SIZE
        for segment in _GUIDE if guide else ():
            dotted(printed, centre + segment * digit_box, 1, guide, rng)
        centre += rng.normal(0, 0.03 if guide else 0.07, 2) * SIZE
        if symbol == "x":
            _fill(page, filler, corner + box / 2 if filler == "corners" else centre, box, writer)
        elif symbol.isdigit() and writer.manner == "squared" and rng.random() < 0.85:
            pose = np.array([[1, rng.normal(0, 0.03)], [rng.normal(-0.02, 0.05), 1]])
            for stroke in squared_digit(symbol, rng):
                path = (stroke / [6, 10] - 0.5) * digit_box @ pose
                paper.draw_lines(page, centre + path[None], min(writer.thickness, 3), int(rng.integers(190, 256)))
        elif symbol != " ":
            ink = writer.write(symbol) if symbol.isdigit() else writer.mark(symbol)
            if ink.shape[1] > 1.05 * width:
                ink = cv2.resize(ink, (int(1.05 * width), len(ink)), interpolation=cv2.INTER_AREA)
            stamp(
                page,
                ink,
                centre[0] - ink.shape[1] / 2,
                centre[1] - len(ink) * (0.5 if symbol.isdigit() else rng.uniform(0.42, 0.62)),
            )
    # A black-and-white scanner drops pale boxes.
    dropped = rng.random() < 0.12 and pitch < 1.6 * SIZE and " " not in symbols.strip()
    return page, paper.fade(printed, 0 if dropped else rng.uniform(0.4, 1)), " ".join(symbols.split())


def _symbols(rng: np.random.Generator) -> str:
    """One for each box, with a space for an empty one."""
    kind = pick({"filled": 36, "digits": 36, "decimal": 16, "gap": 3, "letter": 3, "fraction": 3, "time": 2}, rng)
    if kind == "filled":
        count = int(rng.choice([2, 3, 3, 3, 4, 5]))
        used = texts.digits("1", rng) if rng.random() < 0.3 else texts.digits(str(count - 1), rng)
        used *= rng.random() > 0.12
        return used.rjust(count, "x") if rng.random() < 0.9 else used.ljust(count, "x")
    if kind == "gap":
        return f"{texts.digits('12', rng)} {texts.digits('12', rng)}"
    if kind == "letter":
        return "".join(rng.permutation([*texts.digits("123", rng), "?"]))
    text = (
        "-" * (rng.random() < 0.08) + texts.digits("1233345", rng) if kind == "digits" else texts.number_text(kind, rng)
    )
    spare = " " * int(rng.choice([0, 0, 0, 1, 2, 3])) if len(text) < 5 else ""
    return text + spare if rng.random() < 0.6 else spare + text


def _blot(writer: Writer) -> Ink:
    """Scrawled to and fro, or round and round until little paper shows."""
    rng, blot = writer.rng, np.zeros((SIZE * 2, SIZE * 2), np.uint8)
    if rng.random() < 0.35:
        path = rng.normal(0, SIZE * rng.uniform(0.06, 0.15), (24, 2))
        return crop(paper.draw_lines(blot, SIZE + path[None], int(rng.integers(3, 7))))
    radii = SIZE * rng.uniform(0.22, 0.62) * np.array([rng.uniform(0.5, 1.15), 1])
    turn = np.linspace(0, radii.max() * rng.uniform(4, 9), 150)
    path = np.column_stack([np.cos(turn), np.sin(turn)]) * np.linspace(0, 1, 150)[:, None] * radii
    path = (path + rng.normal(0, rng.uniform(0.2, 1.2), path.shape)) @ [[1, 0], [rng.normal(-0.15, 0.2), 1]]
    return crop(paper.draw_lines(blot, SIZE + path[None], int(rng.integers(2, 4))))


def _fill(page: Ink, filler: str, centre: Array, box: Array, writer: Writer) -> None:
    rng = writer.rng
    if filler == "blot":
        blot = _blot(writer)
        stamp(page, blot, centre[0] - blot.shape[1] / 2, centre[1] - len(blot) / 2)
        return
    half = box * rng.uniform(0.42, 0.52) if filler == "corners" else SIZE * rng.uniform([0.25, 0.35], [0.48, 0.55])
    arms = np.array([[1, 1], [1, -1], [1.1, 0], [0, 1.1]][: int(rng.integers(3, 5)) if filler == "star" else 2]) * half
    lines = list(np.stack([-arms, 0 * arms, arms], axis=1) + rng.normal(0, [[1.3], [0.6], [1.3]], (len(arms), 3, 2)))
    if filler == "dragged":  # the pen stays down from one stroke to the next
        lines.append(np.array([lines[0][rng.choice([0, -1])], lines[1][rng.choice([0, -1])]]))
    elif rng.random() < 0.15:  # over a digit that was written by mistake
        lines += [(stroke / [6, 10] - 0.5) * [0.55 * SIZE, 0.9 * SIZE] for stroke in squared_digit("0", rng)]
    darkness = int(rng.integers(190, 256))
    for line in lines:
        paper.draw_lines(page, centre + line[None], min(writer.thickness, 3), darkness)
