"""The one place where labels are parsed. What `7.0` means depends on its company, so they are parsed together."""

import re
from collections.abc import Sequence

from numerant import limits
from numerant.arrays import Picture
from numerant.errors import InvalidDataset
from numerant.inputs.pixels import SIDES
from numerant.tasks import DigitTask, NumberTask, TaskKind
from numerant.tasks.number.task import ALPHABET
from numerant_training.datasets.uploads.tables import number_of

WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
FIELD_SHAPE = 1.5  # width over height; a photo of one digit is seldom wider

_DIGIT_SHAPES = {(side, side) for side in SIDES.values()}
_KEPT_AS_TEXT = re.compile(r"""^(?:="(.*)"|'(.*))$""")  # how a spreadsheet is made to keep the zeros of 007
_TYPOGRAPHY = str.maketrans("\u2212\u2010\u2011\u2013\u2014\u2044X\u00b7\u00ba\u201d\u3003", '-----/x.°""')
_FULL_WIDTH = {0xFEE0 + ord(symbol): symbol for symbol in ALPHABET if "!" <= symbol <= "~"}  # East Asian keyboards


def parse(labels: Sequence[str], places: Sequence[str], pictures: Sequence[Picture]) -> list[str]:
    """Single digits if all of them can be, or if the pictures have room for no more. Otherwise, texts as typed."""
    wide = are_fields(pictures)
    digits = are_digit_sized(pictures) or all(is_digit(label, wide) for label in set(labels))
    return list(map(digit_of if digits else text_of, labels, places))


def task_of_one(label: str, picture: Picture) -> TaskKind:
    """For a correction, which has no company. On a wide picture, `7,0` is taken to be what is written."""
    wide = are_fields([picture])
    spelt_out = wide and len(text_in(label) or "") > 1
    return DigitTask if are_digit_sized([picture]) or (is_digit(label, wide) and not spelt_out) else NumberTask


def digit_in(cell: str) -> str | None:
    """`7`, `7.0` and `seven` are the same digit."""
    if (word := cell.strip().lower()) in WORDS:
        return str(WORDS.index(word))
    return str(int(value)) if (value := number_of(cell)) in range(10) else None


def is_digit(cell: str, wide: bool) -> bool:
    """`007` is a code, and so is `07` on a `wide` picture."""
    return digit_in(cell) is not None and not re.fullmatch(r"0\d+" if wide else r"0\d\d+", cell.strip())


def digit_of(cell: str, where: str) -> str:
    if digit := digit_in(cell):
        return digit
    raise InvalidDataset(
        f"{where}: the label {cell[:40]!r} is not a digit from 0 to 9. "
        "Images of 28x28 or 8x8, and models of single digits, take no other."
    )


def text_in(cell: str) -> str | None:
    """A number as it was typed, in the symbols that a model writes. It is empty for a blank field."""
    text = " ".join(_KEPT_AS_TEXT.sub(r"\1\2", cell.strip()).translate(_FULL_WIDTH).translate(_TYPOGRAPHY).split())
    return text if set(text) <= set(ALPHABET) else digit_in(cell)


def text_of(cell: str, where: str) -> str:
    if (text := text_in(cell)) is None:
        stranger = next(symbol for symbol in cell if not symbol.isspace() and text_in(f"0{symbol}:") is None)
        raise InvalidDataset(
            f"{where}: the label {cell[:40]!r} holds {stranger!r}. A label is made of 0-9 . , - + / : ° % and spaces, "
            'with x for a filler, " for a ditto and ? for other writing, or is empty for a blank field.'
        )
    if len(text) > limits.NUMBER_DIGITS:
        raise InvalidDataset(f"{where}: the label has {len(text):,} symbols; the limit is {limits.NUMBER_DIGITS}.")
    return text


PARSERS = {"digit": digit_of, "number": text_of}


def are_digit_sized(pictures: Sequence[Picture]) -> bool:
    return 2 * sum(picture.shape in _DIGIT_SHAPES for picture in pictures) > len(pictures)


def are_fields(pictures: Sequence[Picture]) -> bool:
    return 2 * sum(picture.shape[1] >= FIELD_SHAPE * len(picture) for picture in pictures) > len(pictures)
