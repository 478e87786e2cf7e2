"""Whether a new version may go live. An experiment must never quietly make the service worse."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, Field

from numerant.errors import Conflict, NotFound
from numerant.registry.card import Card
from numerant.registry.versions import Pointer, Registry
from numerant.tasks.digit import DIGITS
from numerant_training.datasets.samples import Samples
from numerant_training.evaluation.paired import ComparedVersion, PairedScores
from numerant_training.heads import HEADS

Promote = Literal["if_better", "never", "always"]
Outcome = Literal[
    "better",
    "worse",
    "inconclusive",
    "forgot",
    "suspect_labels",
    "missing_digits",
    "other_input",
    "first",
    "as_asked",
    "conflict",
]
BELIEVABLE = 0.5  # of new data, a sound model reads at least this share of the symbols as they are labelled


class Evidence(BaseModel):
    """The comparison that decided, on images that neither version trained on."""

    baseline: str = Field(description="`model/version`: the live one or, for a name's first version, its parent.")
    reference_set: str | None = Field(description="Which kind of the baseline's images; null for the validation part.")
    samples: int
    errors: int
    baseline_errors: int

    @classmethod
    def of(cls, pair: PairedScores, baseline: Card, reference_set: str | None = None) -> Self:
        return cls(
            baseline=baseline.title,
            reference_set=reference_set,
            samples=len(pair.labels),
            errors=pair.new.errors,
            baseline_errors=pair.old.errors,
        )


class Verdict(BaseModel):
    promoted: bool
    outcome: Outcome = Field(description="`worse` and `forgot` are evidence of harm; `inconclusive` is too little.")
    reason: str = Field(description="The same in a sentence, whose wording may change.")
    evidence: Evidence | None = None


@dataclass(frozen=True)
class Published:
    card: Card
    verdict: Verdict


def decide(registry: Registry, card: Card, validation: Samples, promote: Promote) -> Verdict:
    """Apply the policy to a published version, and make it live if it passes."""
    if promote == "never":
        return Verdict(promoted=False, outcome="as_asked", reason="Not promoted, as asked.")
    current = registry.pointer(card.model)
    if current and current.version == card.version:
        return _passed("as_asked", "It is live already.")
    try:
        if promote == "always":
            verdict = _passed("as_asked", "Promoted without a comparison, as asked.")
        else:
            verdict = _judge(registry, card, current, validation)
        if verdict.promoted:
            registry.replace(card.model, current, card.version)
    except (Conflict, NotFound) as error:
        return _refused("conflict", str(error))
    return verdict


def _judge(registry: Registry, card: Card, current: Pointer | None, validation: Samples) -> Verdict:
    if current:
        baseline, title = registry.card(card.model, current.version), f"the live version, {current.version}"
    elif card.parent:
        baseline, title = registry.card(*card.parent.split("/")), f"its parent, {card.parent}"
    else:
        return _passed("first", f"It is the first version of {card.model!r}.")
    if baseline.as_task().takes != card.as_task().takes:
        return _refused("other_input", f"it reads another kind of input than {title}.")

    new, old = ComparedVersion(registry, card), ComparedVersion(registry, baseline)
    for kind in np.unique(old.samples.reference.kinds).tolist():
        pair = PairedScores.of(new, old, old.samples.reference.of_kind(kind), baseline.preprocessing)
        if pair.lost(HEADS[card.task].forgetting if card.parent else 0):
            verdict = _refused("forgot", f"on the {kind!r} reference set it is worse than {title}: {pair}.")
            return verdict.model_copy(update={"evidence": Evidence.of(pair, baseline, kind)})

    pair = PairedScores.of(new, old, validation, card.preprocessing)
    verdict = as_successor(pair, title, baseline.evaluation.accuracy) if current else as_first(pair, title)
    return verdict.model_copy(update={"evidence": Evidence.of(pair, baseline)})


def as_first(pair: PairedScores, title: str) -> Verdict:
    """A name's first version replaces nothing, so only evidence of harm holds it back."""
    if pair.new.mean_share_read < BELIEVABLE:
        return _refused(
            "suspect_labels",
            "it gets under half of the held-out digits right, so the images may be transposed or mislabelled. "
            f"Compared with {title}: {pair}.",
        )
    if pair.finding == "worse":
        return _refused("worse", f"it is worse than {title}, by more than chance: {pair}.")
    how = f"beats {title}" if pair.finding == "better" else f"the held-out images cannot tell it from {title}"
    return _passed(pair.finding, f"It is the first version of its name, and {how}: {pair}.")


def as_successor(pair: PairedScores, title: str, live_accuracy: float) -> Verdict:
    """Callers rely on the live version, and a fine-tune may have forgotten a little, so a gain must be shown."""
    if pair.finding == "worse":
        return _refused("worse", f"it is worse than {title}, by more than chance: {pair}.")
    if pair.finding == "inconclusive":
        return _refused(
            "inconclusive",
            f"it does not beat {title}, by more than chance: {pair}. Nor is it shown to be worse, so more data may "
            "prove a gain.",
        )
    if pair.labels.ndim == 1 and (missing := sorted(map(int, set(DIGITS) - set("".join(pair.labels.tolist()))))):
        return _refused("missing_digits", f"the held-out data has no {missing}, so it cannot vouch for every digit.")
    if live_accuracy > (1 + BELIEVABLE) / 2 and pair.old.mean_share_read < BELIEVABLE:
        return _refused(
            "suspect_labels",
            f"{title}, agrees with only {pair.old.mean_share_read:.0%} of the labels' digits, so the images may be "
            "transposed or mislabelled. If they are right, promote it yourself.",
        )
    return _passed("better", f"It beats {title}, by more than chance: {pair}. It is no worse on the reference set.")


def _passed(outcome: Outcome, reason: str) -> Verdict:
    return Verdict(promoted=True, outcome=outcome, reason=reason)


def _refused(outcome: Outcome, why: str) -> Verdict:
    return Verdict(promoted=False, outcome=outcome, reason=f"Not promoted: {why}")
