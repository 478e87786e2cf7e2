"""Read the text in cells, and pick from a list the entry that a cell says."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from heapq import nlargest
from operator import itemgetter

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from numerant.arrays import Ink
from numerant.pages.cutting import Cut
from numerant.pages.models import PageModels
from numerant.registry.model import Model
from numerant.settings import TEXT_MODEL
from numerant.tasks import NumberTask
from numerant.tasks.base import FOREIGN
from numerant.tasks.number import ctc

SURE_TEXT = 0.9
MOST_TEXTS = 16
LEAST_TEXT = 1e-4  # the probability below which the search drops one

NEAR_MISSES = 6  # choices that are weighed although no reading spells them
LEAST_DOUBT = 0.01  # the network is never surer than this of its best text
LETTERS = 30  # a misread letter becomes one of about this many others
OFF_LIST = 0.1  # the odds that a cell says something that is not among the choices
LETTER_CHANCE = 0.25  # that such a text has a given letter next, since names resemble each other
LISTED = 10  # how much more usual a choice is than a text that nearly spells it

_UNREAD = re.compile(r"\?[? ]*\?")
_UNSAID = re.compile(r"[\s'\u2019\u0300-\u036f]|(?<!\d)[.,]|[.,](?!\d)")  # spaces, accents, and points outside numbers
_TWINS = str.maketrans("01\u0131łøđ", "oiilod")


def read_texts(models: PageModels, cuts: Sequence[Cut]) -> list[dict[str, float]]:
    """For each cell, its likely texts with their probabilities, the best first.

    Lines are joined with spaces. `?` stands for writing that cannot be read, and the empty text for none.
    """
    if not cuts:
        return []
    model = models.named(TEXT_MODEL).doing(NumberTask)
    lines = (model.task.prepare(each.picture).line for each in cuts)
    return [_texts(model, line.ink) if line else {"": 1.0} for line in lines]


def _texts(model: Model, strip: Ink) -> dict[str, float]:
    texts: dict[str, float] = defaultdict(float)
    for text, odds in ctc.beam_search(model.run(strip[None])[0], model.task.alphabet, MOST_TEXTS, LEAST_TEXT).items():
        texts[unicodedata.normalize("NFC", _UNREAD.sub(FOREIGN, " ".join(text.split())))] += odds
    return dict(nlargest(MOST_TEXTS, texts.items(), key=itemgetter(1))) or {FOREIGN: 0.0}


def choose(texts: dict[str, float], choices: Sequence[str]) -> list[tuple[str, float]]:
    """The choices that the texts come nearest to, each with its probability, the best first.

    What these leave of 1 is the chance that the cell says none of them. Case, accents and spaces only decide between
    choices that differ in nothing else. A choice that no text spells may come first, but is never sure. A cell that is
    empty or cannot be read at all gives none.
    """
    by_key, keys = _index(tuple(choices))
    read: dict[str, float] = defaultdict(float)
    for text, odds in texts.items():
        read[key_of(text)] += odds
    unread = read.pop("", 0) + read.pop(FOREIGN, 0)
    if not (read and keys):
        return []
    best = max(read, key=read.__getitem__)
    spelt = [key for key in read if key in by_key]
    doubt, unlisted = (max(0, 1 - odds) + LEAST_DOUBT for odds in (read[best], sum(read[key] for key in spelt)))
    near = process.extract(best, keys, scorer=Levenshtein.distance, limit=NEAR_MISSES)
    slip = doubt / LETTERS
    weights = {
        key: sum(odds * slip ** Levenshtein.distance(text, key) for text, odds in read.items())
        for key in dict.fromkeys([*spelt, *(key for key, _, _ in near)])
    }
    stranger = OFF_LIST * unlisted * min(1, len(keys) * LETTER_CHANCE ** min(len(best), 100))
    total = sum(weights.values()) + stranger + unread * OFF_LIST * bool(unread > read[best])

    ranked = []
    for key, weight in weights.items():
        # The cell may also hold a text that is not listed and only resembles this one: Jon, where the list has Jan.
        itself = LISTED * read.get(key, 0) + doubt
        odds = weight / total * itself / (itself + OFF_LIST * unlisted)
        ranked += [(choice, odds * share) for choice, share in _shares(by_key[key], texts).items()]
    return sorted(ranked, key=itemgetter(1), reverse=True)


def _shares(twins: list[str], texts: dict[str, float]) -> dict[str, float]:
    """Of choices with one key, such as `a` and `A`."""
    if len(twins) == 1:
        return {twins[0]: 1.0}
    weights = {
        twin: sum(odds * LEAST_DOUBT ** Levenshtein.distance(text, twin) for text, odds in texts.items()) + 1e-30
        for twin in twins
    }
    return {twin: weight / sum(weights.values()) for twin, weight in weights.items()}


@lru_cache(maxsize=64)
def _index(choices: tuple[str, ...]) -> tuple[dict[str, list[str]], list[str]]:
    by_key = defaultdict(list)
    for choice in dict.fromkeys(choices):
        by_key[key_of(choice)].append(choice)
    return dict(by_key), list(by_key)


def key_of(text: str) -> str:
    """The same for texts that a cell cannot be trusted to tell apart."""
    return _UNSAID.sub("", unicodedata.normalize("NFKD", text.casefold())).translate(_TWINS)
