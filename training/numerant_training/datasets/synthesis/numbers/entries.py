"""What a field holds: a plain number, or one with the marks that people add. What is no number reads as `?`."""

import cv2
import numpy as np

from numerant.arrays import Array, Ink
from numerant_training.datasets.synthesis import paper
from numerant_training.datasets.synthesis.chance import pick
from numerant_training.datasets.synthesis.fonts import word
from numerant_training.datasets.synthesis.numbers import texts
from numerant_training.datasets.synthesis.numbers.texts import quantity
from numerant_training.datasets.synthesis.numbers.writing import SIZE, Writer
from numerant_training.datasets.synthesis.pen import crop, stamp
from numerant_training.datasets.synthesis.strokes import ring

ENTRIES = {
    "plain": 81,
    "pair": 2.2,
    "circled": 2.2,
    "underlined": 1.5,
    "dash": 0.4,
    "struck": 2.6,
    "corrected": 1.3,
    "letter": 1.8,
    "unit": 1.6,
    "bracketed": 0.8,
    "raised": 1.7,
    "mixed fraction": 1.2,
    "label": 1,
    "word": 1.2,
}


def entry(writer: Writer, kind: str | None = None) -> tuple[Ink, str]:
    """Ink cropped close, and its text. `kind` is that of the number, should the entry be a plain one."""
    rng, fonts = writer.rng, writer.materials.fonts
    form = pick(ENTRIES, rng)
    if form == "plain" or (form in ("unit", "bracketed", "label", "word") and not fonts):
        text = texts.number_text(kind or pick(texts.KINDS, rng), rng)
        return writer.write(text), text.translate(texts.READ_AS)
    text = quantity("11223", rng) if rng.random() < 0.8 else texts.number_text("decimal", rng)
    ink = writer.write(text)

    def typed(letters: str, share: float, by_hand: bool = True) -> Ink:
        assert fonts
        return fonts.typeset(letters, SIZE * share, rng, by_hand=by_hand)

    match form:
        case "pair":
            other = quantity("1223", rng)
            return beside(ink, writer.write(other), rng.uniform(1.05, 2.4), 0.5), f"{text} {other}"
        case "circled":
            return _circled(ink, writer), text
        case "underlined":
            return _with_line(ink, 1 + rng.uniform(0.02, 0.25), writer), text
        case "dash":
            return np.pad(crop(writer.mark("-")), ((SIZE // 3,) * 2, (0, 0))), "-"
        case "struck":
            return _struck(ink, writer), "?"
        case "corrected":
            other = quantity("1223", rng)
            return beside(_struck(ink, writer), writer.write(other), rng.uniform(0.2, 0.9), 0.5), f"?{other}"
        case "letter":
            letter, gap, place = crop(writer.mark("?")), rng.uniform(0.05, 0.4), rng.integers(4)
            if place == 0:
                return letter, "?"
            if place == 1:
                return beside(letter, ink, gap, 1), f"?{text}"
            other = quantity("12", rng) * int(place == 2)
            ink = beside(ink, letter, gap, 1)
            return beside(ink, writer.write(other), gap, 1) if other else ink, f"{text}?{other}"
        case "unit":
            unit = pick({"%": 5, "°": 4, "kg": 1, "cm": 1, "$": 1, "+": 1, "#": 1, "<": 0.5, "°C": 1}, rng)
            mark = _degree_sign(writer) if unit == "°" else typed(unit.replace("°", "º"), rng.uniform(0.75, 1.1))
            if unit in "$+#<" and rng.random() < 0.7:
                return beside(mark, ink, rng.uniform(0.05, 0.4), 0.5), f"?{text}"
            return beside(ink, mark, rng.uniform(0.03, 0.35), 0 if unit == "°" else 0.7), f"{text}?"
        case "bracketed":
            bracket, gap = _bracket(writer), rng.uniform(0.05, 0.35)
            return beside(beside(bracket, ink, gap, 0.5), bracket[:, ::-1], gap, 0.5), f"?{text}?"
        case "raised":
            cents = resized(writer.write(texts.digits("2", rng)), rng.uniform(0.4, 0.6))
            cents = _with_line(cents, 1.2, writer) if rng.random() < 0.5 else cents
            return beside(ink, cents, rng.uniform(0.05, 0.3), rng.uniform(-0.4, 0.05)), f"{text}?"
        case "mixed fraction":
            part = _small_fraction(writer)
            return (beside(ink, part, rng.uniform(0.05, 0.4), 0.5), f"{text}?") if rng.random() < 0.8 else (part, "?")
        case "label":
            label = typed(word(rng)[-4:], rng.uniform(0.35, 0.8), by_hand=False)
            return beside(label, ink, rng.uniform(0.3, 1.2), rng.uniform(0.5, 1)), f"?{text}"
        case _:
            return typed(word(rng), rng.uniform(0.7, 1.1), by_hand=rng.random() < 0.5), "?"


def beside(first: Ink, second: Ink, gap: float, align: float) -> Ink:
    """`gap` is in digit heights. `align` is 0 for level tops and 1 for level feet."""
    drop = round((len(first) - len(second)) * align)
    top, start = max(0, -drop), first.shape[1] + round(gap * SIZE)
    page = np.zeros((max(top + len(first), top + drop + len(second)), start + second.shape[1]), np.uint8)
    stamp(page, first, 0, top)
    stamp(page, second, start, top + drop)
    return page


def resized(ink: Ink, zoom: float) -> Ink:
    """Smaller, but by the same pen."""
    size = (max(1, round(ink.shape[1] * zoom)), max(1, round(len(ink) * zoom)))
    bold = cv2.dilate(ink, np.ones((2, 2), np.uint8)) if zoom < 0.7 else ink
    return cv2.resize(bold, size, interpolation=cv2.INTER_AREA)


def _drawn_over(ink: Ink, paths: list[Array], writer: Writer) -> Ink:
    """`paths` are in shares of the ink's width and height."""
    room = SIZE + ink.shape[1] // 3
    page = np.pad(ink, room)
    for path in paths:
        paper.draw_lines(
            page, path[None] * ink.shape[::-1] + room, writer.thickness, int(writer.rng.integers(190, 256))
        )
    return crop(page)


def _with_line(ink: Ink, level: float, writer: Writer) -> Ink:
    ends = np.array([[-0.05, level], [1.05, level]]) + writer.rng.normal(0, [0.08, 0.03], (2, 2))
    return _drawn_over(ink, [ends], writer)


def _struck(ink: Ink, writer: Writer) -> Ink:
    rng, over = writer.rng, SIZE * 0.3 / ink.shape[1]
    style = pick({"level": 5, "slanted": 2, "crossed": 1, "scribbled": 2}, rng)
    if style == "scribbled":
        count = int(rng.integers(6, 16))
        zigzag = np.column_stack([np.linspace(0, 1, count), np.resize([0.1, 0.9], count)])
        return _drawn_over(
            ink, [(zigzag[:, ::-1] if rng.random() < 0.5 else zigzag) + rng.normal(0, 0.08, (count, 2))], writer
        )
    levels = {
        "level": [(0.5, 0.5)] * int(rng.choice([1, 1, 2, 3])),
        "slanted": [(0.95, 0.05)] * int(rng.integers(1, 3)),
    }
    heights = levels.get(style, [(0.95, 0.05), (0.05, 0.95)])
    lines = [np.array([[-over, a], [1 + over, b]]) + rng.normal(0, [over / 3, 0.09], (2, 2)) for a, b in heights]
    return _drawn_over(ink, lines, writer)


def _circled(ink: Ink, writer: Writer) -> Ink:
    rng = writer.rng
    radii = np.maximum(np.array(ink.shape[::-1]) * rng.uniform(0.62, 0.9, 2), SIZE * rng.uniform(0.6, 0.9))
    return _drawn_over(ink, [0.5 + (ring(radii, rng) + rng.normal(0, 1.2, 2)) / ink.shape[::-1]], writer)


def _degree_sign(writer: Writer) -> Ink:
    axes = (SIZE * writer.rng.uniform(0.09, 0.18, 2)).round().astype(int).tolist()
    page = np.zeros((SIZE, SIZE), np.uint8)
    return crop(cv2.ellipse(page, (SIZE // 2, SIZE // 2), axes, 0, 0, 360, 255, min(2, writer.thickness), cv2.LINE_AA))


def _bracket(writer: Writer) -> Ink:
    down = np.linspace(-1, 1, 9)
    path = np.column_stack([0.3 + writer.rng.uniform(0.15, 0.35) * down**2, 1 + down * writer.rng.uniform(0.55, 0.8)])
    return crop(paper.draw_lines(np.zeros((2 * SIZE, SIZE), np.uint8), path[None] * SIZE, writer.thickness))


def _small_fraction(writer: Writer) -> Ink:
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
