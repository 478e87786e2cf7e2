"""What headings, names and codes say."""

from collections.abc import Sequence
from string import ascii_lowercase, ascii_uppercase, digits
from typing import TypeVar

import numpy as np

from numerant_training.datasets.synthesis.chance import pick
from numerant_training.datasets.synthesis.numbers.texts import number_text, quantity

Item = TypeVar("Item")

TOKENS = {"listed": 46, "made up": 17, "number": 14, "code": 9, "unit": 5, "jumble": 4, "sign": 5}
CASES = {"title": 36, "upper": 36, "lower": 28}
WORD_LENGTHS = (2, 2, 3, 3, 3, 4, 4, 4, 4, 5, 5, 5, 6, 6, 6, 7, 7, 8, 8, 9, 10, 11)
WRAPS = {"{}": 70, "{}.": 8, "{}:": 4, "{},": 3, "({})": 5, "[{}]": 0.8, "{}*": 0.6, "{};": 0.4, "{}'s": 0.5}
WRAPS |= {'"{}"': 0.5, "{}!": 0.2, "{})": 0.7, "({}": 0.7, "#{}": 0.4, "{}%": 0.5, "{}°": 0.5, "{}-": 0.8}
JOINS = {" ": 85, "-": 4, "/": 4, "_": 2, ".": 2, " - ": 1, " / ": 1, "'": 1, "=": 0.5, "+": 0.5, "@": 0.3}
UNITS = "mm cm m km g kg mg ml mL L s ms min h Hz kHz V mV A mA W °C °F % in ft lb oz ha m/s km/h"
ABBREVIATIONS = "a.m. p.m. No. N° pH Qty ID"
SIGNS = "&&##%%+-=<>*/$€£@°µΔ±½→§Σ"  # the last few are not in the alphabet, and read as ?
ONSETS = "b c d f g h j k l m n p r s t v w z b d k l m n r s t ch sch st tr br gr pl th qu gl zz ll tt ng sz x y"
VOWELS = "a e i o u a e i o u a e i o y ei ie ou au oo aa ia io ij"
ACCENTED = (
    *("éééèèêàâçîôùûëïœ", "áéíóúññ", "ããõççáéêóôí", "äöüäöüß", "àèìòù", "åäöæøå", "ąćęłłńóśźż", "čěřšžýůňáí"),
    *("çğışöü", "ăâîșț", "őűáéöü", "āēīūėšž", "ăâđđêôơưạảấầậắếềểễệịọốồộớờợụủứừữựỳ"),
)
SCRIPTS = {
    "cyrillic": "абвгдежзийклмнопрстуфхцчшщыьэюяилнтв",
    "greek": "αβγδεζηθικλμνξοπρστυφχψωςάέ",
    "hebrew": "".join(map(chr, range(0x5D0, 0x5EB))),
    "arabic": "".join(map(chr, range(0xFE8D, 0xFEF5))),  # the joined forms
    "devanagari": "".join(map(chr, range(0x915, 0x929))) + "ािीेाा",
    "kana": "".join(map(chr, [*range(0x3042, 0x3094), *range(0x30A2, 0x30F4)])),
    "han": "".join(map(chr, range(0x4E00, 0x9FA0, 9))) + "一二三十人大小日月年中上下工口分号名次数" * 20,
}
UNLIKE_LATIN = {"cyrillic": "бгджзийлпфцчшщыэюя", "greek": "γδθλξπσφψω"}
GRADE_SIGNS = ("", "", "+", "+", "-", "-", "*")


def one_of(items: Sequence[Item], rng: np.random.Generator) -> Item:
    return items[int(rng.random() * len(items))]


class Wording:
    def __init__(self, word_lists: Sequence[Sequence[str]]) -> None:
        self._by_length = {
            length: [some for words in word_lists if (some := [word for word in words if len(word) == length])]
            for length in set(WORD_LENGTHS)
        }

    def phrase(self, letters: int, rng: np.random.Generator) -> str:
        """At least this many characters long."""
        case, text = pick(CASES, rng), ""
        while len(text) < letters:
            token = pick(WRAPS, rng).format(self._token(case, rng))
            text += (pick(JOINS, rng) if text else "") + token
            case = "lower" if case == "title" and rng.random() < 0.5 else case
        return text

    def word(self, rng: np.random.Generator) -> str:
        return one_of(one_of(self._by_length[one_of(WORD_LENGTHS, rng)], rng), rng).lower()

    def _token(self, case: str, rng: np.random.Generator) -> str:
        match kind := pick(TOKENS, rng):
            case "number":
                return number(rng)
            case "code":
                return code(rng)
            case "unit":
                return one_of(f"{UNITS} {ABBREVIATIONS}".split(), rng)
            case "sign":
                return one_of(SIGNS, rng) + (quantity("123", rng) if rng.random() < 0.3 else "")
            case "jumble":
                word = "".join(one_of(ascii_lowercase, rng) for _ in range(rng.integers(1, 6)))
            case _:
                word = self.word(rng) if kind == "listed" else _made_up(rng)
        return word.upper() if case == "upper" else word.capitalize() if case == "title" else word


def number(rng: np.random.Generator) -> str:
    kinds = {"whole": 50, "decimal": 28, "grouped": 3, "date": 5, "time": 6, "fraction": 3, "code": 5}
    return number_text(pick(kinds, rng), rng)


def code(rng: np.random.Generator) -> str:
    """Such as B, B+, NE or A12."""
    letters = "".join(one_of(ascii_uppercase, rng) for _ in range(one_of((1, 1, 1, 1, 2, 2, 2, 3, 3, 4), rng)))
    match pick({"letters": 60, "grade": 16, "numbered": 18, "after": 4, "halves": 2}, rng):
        case "grade":
            return one_of((*"ABCDABCDEFO", "AB"), rng) + one_of(GRADE_SIGNS, rng)
        case "numbered":
            return letters[:2] + one_of(("", "", "", "-"), rng) + quantity("11223", rng)
        case "after":
            return one_of(digits[1:], rng) + one_of("ABCDEFHKMNPRTW", rng)
        case "halves":
            return f"{letters[0]}/{one_of(ascii_uppercase, rng)}"
        case _:
            return letters


def foreign_word(script: str, rng: np.random.Generator) -> str:
    letters = [one_of(SCRIPTS[script], rng) for _ in range(rng.integers(*(1, 5) if script == "han" else (3, 8)))]
    if script in UNLIKE_LATIN:
        letters[rng.integers(len(letters))] = one_of(UNLIKE_LATIN[script], rng)
    word = "".join(letters)
    return one_of((word, word.capitalize(), word.upper()), rng)


def _made_up(rng: np.random.Generator) -> str:
    """A name, or a word of some other language, with that language's accents."""
    sounds = [one_of(part.split(), rng) for _ in range(rng.integers(1, 4)) for part in (ONSETS, VOWELS)]
    sounds = [*sounds[int(rng.random() < 0.2) :], one_of(("", "", "", *"nrsltkm"), rng)]
    if rng.random() < 0.75:
        accented = one_of(ACCENTED, rng)
        for _ in range(rng.integers(1, 3)):
            sounds[rng.integers(len(sounds))] = one_of(accented, rng)
    return "".join(sounds)
