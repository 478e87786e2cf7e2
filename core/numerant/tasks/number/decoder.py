"""The likeliest readings of some strips, given the rules of their fields."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from numerant.arrays import Array, Ink
from numerant.preprocessing.line import strip_width
from numerant.tasks.base import FOREIGN, Query, Run
from numerant.tasks.number import ctc
from numerant.tasks.number.rules import MOST_TRUST, TRUST
from numerant.tasks.number.values import alike

SURE = 0.97  # a strip that is less sure than this is read in the other poses too
POSES = ((0.8, 0.2), (1.25, -0.2))  # stretch and shear; a misreading seldom survives both
BARE = 0.5
WIDE_GAP = 18  # columns
OPEN_SEARCH = (8, 3e-4)  # the beam's width, and its floor
RULED_SEARCH = (32, 0.02 / MOST_TRUST)
ODD_SLASH = 0.05  # how usual a slash is at an end, or beside a long run of digits, compared with a 1 there
_ODD_SLASH = re.compile(r"(?<!\d)/|/(?!\d)|\d{5}/|/\d{5}")
_REPEATS = re.compile(r"([ ?])\1+")  # which say no more than one does
Searched = tuple[Array, dict[str, float]]  # a lattice, and its likeliest texts


class Candidate(NamedTuple):
    text: str
    confidence: float
    broken: str | None  # the rule that it does not fit


@dataclass(frozen=True)
class Decoded:
    candidates: list[Candidate]  # the best first
    lattice: Array  # of the strip as it is
    blank: bool


def decode(run: Run, alphabet: str, strips: Sequence[Ink], queries: Sequence[Query]) -> list[Decoded]:
    """All strips share the first inference calls, and the doubtful ones share the second."""
    lattices = _run_by_width(run, strips)
    first = [_search(lattice, alphabet, query) for lattice, query in zip(lattices, queries, strict=True)]
    decoded = [_weigh([each], query) for each, query in zip(first, queries, strict=True)]
    doubtful = [row for row, each in enumerate(decoded) if not _settled(each)]
    others = iter(_run_by_width(run, [_posed(strips[row], *pose) for row in doubtful for pose in POSES]))
    for row in doubtful:
        posed = [_search(next(others), alphabet, queries[row]) for _ in POSES]
        decoded[row] = _weigh([first[row], *posed], queries[row])
    return decoded


def _settled(decoded: Decoded) -> bool:
    best = decoded.candidates[0]
    return best.confidence >= SURE and not best.broken


def _search(lattice: Array, alphabet: str, query: Query) -> Searched:
    search = RULED_SEARCH if query.rules.given else OPEN_SEARCH
    return lattice, ctc.beam_search(_with_gaps(lattice, alphabet), alphabet, *search)


def _weigh(poses: list[Searched], query: Query) -> Decoded:
    """A text's evidence is its mean probability over the poses. Texts that say the same pool theirs."""
    rules, lattices = query.rules, [lattice for lattice, _ in poses]
    pools: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for _, texts in poses:
        for text, odds in texts.items():
            text = _REPEATS.sub(r"\1", text).strip()
            if query.digits_only:  # a mark that is left out must not count against the confidence
                text = "".join(symbol for symbol in text if symbol.isdigit() or symbol == FOREIGN)
            pools[alike(text)][text] += odds / len(lattices)

    found = []
    for pool in pools.values():
        # An empty field breaks no rule, and gains from none.
        spellings = [Candidate(text, odds, rules.broken_by(text) if text else None) for text, odds in pool.items()]
        best = max(spellings, key=lambda each: (not each.broken, each.confidence))
        found.append(Candidate(best.text, sum(pool.values()), best.broken))
    if rules.given:
        found = _with_rules(found, rules.trust)
    else:
        found.sort(key=lambda each: -each.confidence * _usualness(each.text))
    found = found or [Candidate(FOREIGN, 0.0, None)]
    return Decoded(found, lattices[0], not found[0].text and all(ctc.bareness(each) > BARE for each in lattices))


def _with_gaps(lattice: Array, alphabet: str) -> Array:
    """The network cannot see across a very wide gap, so it would join the numbers on either side."""
    if " " not in alphabet or len(lattice) <= WIDE_GAP:
        return lattice
    written = np.flatnonzero(lattice[:, -1] < 0.5)
    middles = ((written[1:] + written[:-1]) // 2)[np.diff(written) > WIDE_GAP]
    if len(middles):
        lattice = lattice.copy()
        lattice[middles] = np.arange(lattice.shape[1]) == alphabet.index(" ")
    return lattice


def _usualness(text: str) -> float:
    """It only ranks readings. A 1 that is picked over a slash keeps its own low confidence."""
    return ODD_SLASH if "/" in text and _ODD_SLASH.search(text) else 1


def _with_rules(found: list[Candidate], trust: float) -> list[Candidate]:
    """Bayes' rule. A list may pick a reading that has little evidence, but cannot make it sure."""

    def weight(candidate: Candidate, trust: float) -> float:
        return candidate.confidence * (trust if candidate.text and not candidate.broken else 1)

    unsearched = max(0, 1 - sum(each.confidence for each in found))
    total = unsearched + sum(weight(each, TRUST) for each in found)
    ranked = sorted(found, key=lambda each: -weight(each, trust) * _usualness(each.text))
    return [Candidate(each.text, weight(each, TRUST) / total, each.broken) for each in ranked]


def _run_by_width(run: Run, strips: Sequence[Ink]) -> list[Array]:
    """Padding would change the answers a little, so only strips of one width are stacked."""
    rows_by_width = defaultdict(list)
    for row, strip in enumerate(strips):
        rows_by_width[strip.shape[1]].append(row)
    lattices: dict[int, Array] = {}
    for rows in rows_by_width.values():
        lattices.update(zip(rows, run(np.array([strips[row] for row in rows])), strict=True))
    return [lattices[row] for row in range(len(strips))]


def _posed(strip: Ink, stretch: float, shear: float) -> Ink:
    height, width = strip.shape
    wide = strip_width(width * stretch)
    return cv2.warpAffine(strip, np.array([[wide / width, shear, -shear * height / 2], [0, 1, 0]]), (wide, height))
