"""What a field holds: a number, plain or with what people add to it, or something in its place.

Letters and other writing that is no number read as `?`.
"""

from collections.abc import Callable
from string import ascii_letters, ascii_uppercase

import numpy as np

from numerant.arrays import Ink
from numerant_training.datasets.synthesis.chance import pick
from numerant_training.datasets.synthesis.fonts import word
from numerant_training.datasets.synthesis.numbers import additions, lone_marks, texts
from numerant_training.datasets.synthesis.numbers.additions import beside, resized, stacked, struck, with_line
from numerant_training.datasets.synthesis.numbers.letterpress import printed
from numerant_training.datasets.synthesis.numbers.texts import quantity
from numerant_training.datasets.synthesis.numbers.writing import SIZE, Writer
from numerant_training.datasets.synthesis.paper import fade
from numerant_training.datasets.synthesis.pen import crop

Entry = tuple[Ink, str]  # ink cropped close, and its text

MARKED_NUMBERS = {
    "pair": 1.8,
    "circled": 1.6,
    "underlined": 1.3,
    "struck": 2.2,
    "corrected": 5,
    "guarded": 1.2,
    "negative": 4,
    "holed": 0.9,
    "lettered": 1.3,
    "bracketed": 0.7,
    "cents": 3,
    "noughts": 0.6,
    "mixed fraction": 1.2,
    "unit": 0.8,
    "label": 0.8,
}
NO_NUMBERS = {
    "ditto": 2.5,
    "dash": 1,
    "slash": 1.2,
    "tick": 0.6,
    "hole": 0.3,
    "speck": 0.5,
    "letters": 1.2,
    "word": 1.5,
    "capital": 2,
}
ENTRIES = {"plain": 76, "lookalike": 3, **MARKED_NUMBERS, **NO_NUMBERS}
TYPED = ("unit", "label", "word", "capital")
# Numbers that are easily taken for a ditto, a slash, a hole or a letter. They must be as well known as those are.
LOOKALIKES = {"11": 9, "1": 5, "0": 8, "8": 1.5, "5": 0.5, "6": 0.5, "4": 0.5, "111": 0.7, "10": 0.7, "00": 0.6}
UNITS = {"kg": 2, "cm": 2, "m": 1, "g": 1, "$": 2, "£": 1, "#": 1, "<": 1, ">": 1}
LETTERS = ascii_letters.translate(str.maketrans("", "", "lo")) + 2 * ascii_uppercase + "BBBDDGSSZ"
SPECKLED_SHARE = 0.12

_LONE_MARKS: dict[str, tuple[Callable[[Writer], Ink], str]] = {
    "ditto": (lone_marks.ditto, '"'),
    "dash": (lone_marks.dash, "-"),
    "slash": (lone_marks.slash, "/"),
    "tick": (lone_marks.tick, "?"),
    "speck": (lone_marks.speck, ""),
    "hole": (lambda writer: lone_marks.punch_hole(writer.rng), ""),
}


def entry(writer: Writer, kind: str | None = None, *, plain: bool = False) -> Entry:
    """`kind` is that of the number, should the entry be a plain one."""
    rng = writer.rng
    form = "plain" if plain else pick(ENTRIES, rng)
    if form in ("plain", "lookalike") or (form in TYPED and not writer.materials.fonts):
        text = pick(LOOKALIKES, rng) if form == "lookalike" else texts.number_text(kind or pick(texts.KINDS, rng), rng)
        ink = writer.write(text)
        return lone_marks.with_specks(ink, rng) if rng.random() < SPECKLED_SHARE else ink, text.translate(texts.READ_AS)
    if form in _LONE_MARKS:
        draw, text = _LONE_MARKS[form]
        return draw(writer), text
    return (_letters(form, writer), "?") if form in NO_NUMBERS else _marked(form, writer)


def _short_number(rng: np.random.Generator) -> str:
    return quantity("112223", rng) if rng.random() < 0.7 else texts.number_text("decimal", rng).lstrip("-")


def _marked(form: str, writer: Writer) -> Entry:
    rng = writer.rng
    text = quantity("1122233", rng) if form in ("cents", "noughts", "mixed fraction") else _short_number(rng)
    ink = writer.write(text)
    match form:
        case "pair":
            other = quantity("1223", rng)
            return beside(ink, writer.write(other), rng.uniform(1.05, 2.4), 0.5), f"{text} {other}"
        case "circled":
            return additions.circled(ink, writer), text
        case "underlined":
            return with_line(ink, 1 + rng.uniform(0.02, 0.25), writer), text
        case "struck":
            return struck(ink, writer), "?"
        case "corrected":
            return _with_mistake(ink, writer), text
        case "guarded":
            # A stroke that only comes before a number may be its sign, which must never be learnt as nothing.
            gap, level = rng.uniform(0.1, 0.6), rng.uniform(0.35, 0.8)
            ink = beside(lone_marks.guard(writer), ink, gap, level) if rng.random() < 0.5 else ink
            return beside(ink, lone_marks.guard(writer), gap, level), text
        case "negative":  # its sign may be long, low and far off
            return beside(lone_marks.minus(writer), ink, rng.uniform(0.08, 0.8), rng.uniform(0.35, 0.95)), f"-{text}"
        case "holed":
            pair = [lone_marks.punch_hole(rng), _often_paler(ink, rng)][:: 1 if rng.random() < 0.75 else -1]
            return beside(pair[0], pair[1], rng.uniform(0.1, 1.2), rng.uniform(-0.3, 1.3)), text
        case "lettered":
            letter, gap = crop(writer.mark("?")), rng.uniform(0.05, 0.4)
            if rng.random() < 0.4:
                return beside(letter, ink, gap, 1), f"?{text}"
            ink, other = beside(ink, letter, gap, 1), quantity("12", rng) * (rng.random() < 0.4)
            return beside(ink, writer.write(other), gap, 1) if other else ink, f"{text}?{other}"
        case "bracketed":
            bracket, gap = additions.bracket(writer), rng.uniform(0.05, 0.35)
            return beside(beside(bracket, ink, gap, 0.5), bracket[:, ::-1], gap, 0.5), f"?{text}?"
        case "cents":
            cents = "00" if rng.random() < 0.15 else texts.digits("2", rng)
            return _with_raised(ink, cents, writer, underlined=rng.random() < 0.5), f"{text}.{cents}"
        case "noughts":  # a round number whose last two digits climb
            text += pick({",": 2, ".": 2}, rng) + texts.digits("1", rng) if rng.random() < 0.7 else ""
            return _with_raised(writer.write(text), "00", writer, underlined=False), f"{text}00"
        case "mixed fraction":
            part = additions.small_fraction(writer)
            return (beside(ink, part, rng.uniform(0.05, 0.4), 0.5), f"{text}?") if rng.random() < 0.8 else (part, "?")
        case "unit":
            unit = pick(UNITS, rng)
            mark = _typed(unit, rng.uniform(0.75, 1.1), writer, by_hand=True)
            if not unit.isalpha():
                return beside(mark, ink, rng.uniform(0.05, 0.4), 0.5), f"?{text}"
            return beside(ink, mark, rng.uniform(0.03, 0.35), 0.8), f"{text}?"
        case _:
            label = _typed(word(rng)[-4:], rng.uniform(0.35, 0.8), writer, by_hand=False)
            return beside(label, ink, rng.uniform(0.3, 1.2), rng.uniform(0.5, 1)), f"?{text}"


def _with_mistake(correction: Ink, writer: Writer) -> Ink:
    """A struck number, with the correction above it, beside it or below it."""
    rng = writer.rng
    wrong = _short_number(rng)
    # A lone digit under a fine line looks like one that is meant, which must not be learnt as nothing.
    mistake = struck(writer.write(wrong), writer, boldly=len(wrong) == 1)
    correction = _often_paler(correction, rng)
    place = pick({"above": 10, "right": 7, "left": 1, "below": 1.5}, rng)
    if place in ("right", "left"):
        correction = resized(correction, rng.uniform(0.65, 1)) if rng.random() < 0.4 else correction
        first, second = (mistake, correction) if place == "right" else (correction, mistake)
        return beside(first, second, rng.uniform(0.05, 0.8), rng.uniform(-0.3, 0.9))
    correction = resized(correction, rng.uniform(0.55, 0.95))
    upper, lower = (correction, mistake) if place == "above" else (mistake, correction)
    return stacked(upper, lower, rng.uniform(-0.12, 0.22), rng.uniform(-0.1, 1.4))


def _with_raised(ink: Ink, digits: str, writer: Writer, *, underlined: bool) -> Ink:
    rng = writer.rng
    raised = resized(writer.write(digits), rng.uniform(0.4, 0.62))
    raised = with_line(raised, rng.uniform(1.1, 1.35), writer) if underlined else raised
    return beside(
        _often_paler(ink, rng) if underlined else ink, raised, rng.uniform(0.05, 0.3), rng.uniform(-0.45, 0.08)
    )


def _often_paler(ink: Ink, rng: np.random.Generator) -> Ink:
    """Or the network would learn that the darkest thing in a cell is the one to read."""
    return fade(ink, rng.uniform(0.4, 0.9)) if rng.random() < 0.35 else ink


def _letters(form: str, writer: Writer) -> Ink:
    rng = writer.rng
    if form == "capital":
        letters = rng.choice(list(LETTERS), rng.choice([1, 1, 1, 1, 2]))
        return _typed("".join(letters), 1, writer, by_hand=False)
    if form == "word":
        return _typed(word(rng), rng.uniform(0.7, 1.1), writer, by_hand=rng.random() < 0.6)
    ink = crop(writer.mark("?"))
    for _ in range(rng.choice([0, 0, 1, 1, 2])):
        ink = beside(ink, crop(writer.mark("?")), rng.uniform(0, 0.3), 1)
    return ink


def _typed(letters: str, share: float, writer: Writer, *, by_hand: bool) -> Ink:
    fonts = writer.materials.fonts
    assert fonts
    if by_hand:
        return fonts.typeset(letters, SIZE * share, writer.rng, by_hand=True)
    return printed(letters, SIZE * share, fonts, writer.rng)
