"""A field's likely readings, and how context reweighs them. It never adds one that the network gave no chance."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from numerant.tasks.base import FOREIGN
from numerant.tasks.number.rules import RANGE, TRUST, Rules
from numerant.tasks.number.values import alike, is_empty

ODD_SLASH = 0.05  # how usual a slash is at an end, or beside a long run of digits, compared with a 1 there
LONE_SLASH = 0.3  # and alone, for nothing
_ODD_SLASH = re.compile(r"(?<!\d)/\d|\d/(?!\d)|\d{5}/|/\d{5}")


class Candidate(NamedTuple):
    text: str
    confidence: float
    broken: str | None = None  # the rule that it does not fit
    preference: float = 1  # evidence that may choose it, but cannot make it sure


def weigh(texts: Mapping[str, float], rules: Rules) -> list[Candidate]:
    """The best first. Texts that say the same pool their probabilities."""
    pools: dict[str, dict[str, float]] = defaultdict(dict)
    for text, odds in texts.items():
        text = rules.as_meant(text) if rules.given else text
        pool = pools[alike(text)]
        pool[text] = pool.get(text, 0) + odds

    found = []
    for pool in pools.values():
        text = max(pool, key=pool.__getitem__)
        if broken := rules.broken_by(text) if rules.given else None:
            text, broken = next(((other, None) for other in pool if not rules.broken_by(other)), (text, broken))
        usualness = LONE_SLASH if text == "/" else ODD_SLASH if "/" in text and _ODD_SLASH.search(text) else 1
        found.append(Candidate(text, sum(pool.values()), broken, usualness))
    if not found:
        return [Candidate(FOREIGN, 0.0)]
    return _with_rules(found, rules.trust) if rules.given else _ranked(found)


def reweighed(
    candidates: Sequence[Candidate], choosing: Sequence[float], trusting: Sequence[float], unlisted: float
) -> list[Candidate]:
    """By Bayes' rule: `choosing` ranks them, and `trusting` gives their confidence.

    `unlisted` is the probability of all other readings, times their weight.
    """
    total = unlisted + sum(each.confidence * weight for each, weight in zip(candidates, trusting, strict=True)) or 1
    return _ranked(
        [
            Candidate(text, confidence * trusted / total, broken, preference * chosen / trusted)
            for (text, confidence, broken, preference), chosen, trusted in zip(
                candidates, choosing, trusting, strict=True
            )
        ]
    )


def unlisted_share(candidates: Sequence[Candidate]) -> float:
    """The probability of the readings that the search left out."""
    return max(0.0, 1 - sum(each.confidence for each in candidates))


def _with_rules(found: list[Candidate], trust: float) -> list[Candidate]:
    # An empty field breaks no rule, and gains from none.
    fits = [not (each.broken or is_empty(each.text)) for each in found]
    trusting = [float(TRUST if fit else 1) for fit in fits]
    # A speck makes 2.5 of a 25 that is really out of range, so a range alone cannot overrule what seems to be written.
    favourite = max(range(len(found)), key=lambda at: found[at].confidence)
    if found[favourite].broken in RANGE:
        trusting[favourite] = TRUST
    return reweighed(found, [trust if fit else 1 for fit in fits], trusting, unlisted_share(found))


def _ranked(candidates: list[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda each: -each.confidence * each.preference)
