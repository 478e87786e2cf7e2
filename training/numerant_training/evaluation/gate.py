"""Whether a new version may go live. An experiment must never quietly make the service worse."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from numerant.arrays import Array
from numerant.errors import Conflict, NotFound
from numerant.preprocessing import Preprocessing
from numerant.registry.card import Card
from numerant.registry.versions import Pointer, Registry
from numerant.tasks.base import FOREIGN
from numerant.tasks.digit import DIGITS
from numerant_training.datasets.samples import Samples
from numerant_training.evaluation.alignment import share_read
from numerant_training.evaluation.metrics import SIGNIFICANCE, Outcomes, chance_of_lead
from numerant_training.evaluation.reference_samples import ReferenceSamples
from numerant_training.heads import HEADS

Promote = Literal["if_better", "never", "always"]
BELIEVABLE = 0.5  # of new data, a sound model reads at least this share of the symbols as they are labelled


@dataclass(frozen=True)
class Verdict:
    promoted: bool
    reason: str


@dataclass(frozen=True)
class Published:
    card: Card
    verdict: Verdict


class Marks(NamedTuple):
    """How a version did on each of some samples."""

    right: Array
    share_read: Array  # of the label's symbols. Hard numbers are often wrong as a whole, but seldom in most of those
    unseen: Array  # whether it never trained on it


class Candidate:
    """A version that is being compared."""

    def __init__(self, registry: Registry, card: Card) -> None:
        self.samples, self.model = ReferenceSamples.load(registry, card), registry.load(card.model, card.version)

    def score(self, samples: Samples, made_by: Preprocessing) -> Marks:
        task = self.model.task
        if made_by != task.preprocessing:
            samples = Samples.seen_by(task, samples.images, samples.labels)
        outcomes = Outcomes.of(task, self.model.run, samples)
        doubted = (samples.labels == FOREIGN) & (outcomes.confidence < self.model.card.threshold)
        texts = zip(samples.labels.tolist(), outcomes.answers.tolist(), strict=True)
        shares = np.array([share_read(label, answer, task.agrees) for label, answer in texts])
        return Marks(outcomes.right | doubted, np.where(doubted, 1, shares), self.samples.lineage.unseen(samples))


@dataclass(frozen=True)
class PairedScores:
    """Which samples each of two versions got right, of those that neither trained on."""

    new: Array
    old: Array
    labels: Array
    new_share: float = 1  # of the symbols, that each reads as they are labelled
    old_share: float = 1

    @classmethod
    def of(cls, new: Candidate, old: Candidate, samples: Samples, made_by: Preprocessing) -> "PairedScores":
        ours, theirs = new.score(samples, made_by), old.score(samples, made_by)
        fair = ours.unseen & theirs.unseen
        shares = (float(each.share_read[fair].mean()) if fair.any() else 1 for each in (ours, theirs))
        return cls(ours.right[fair], theirs.right[fair], samples.labels[fair], *shares)

    @property
    def won(self) -> bool:
        return chance_of_lead(int((self.new & ~self.old).sum()), int((self.old & ~self.new).sum())) < SIGNIFICANCE

    def lost(self, margin: float) -> bool:
        """Whether the new version's errors pass the old one's, and this share more, by more than chance."""
        losses, wins = int((self.old & ~self.new).sum()), int((self.new & ~self.old).sum())
        return chance_of_lead(max(0, losses - int(margin * (~self.old).sum())), wins) < SIGNIFICANCE

    def __str__(self) -> str:
        return (
            f"of {len(self.new):,} images that neither trained on, "
            f"the new version misreads {(~self.new).sum():,} and the old one {(~self.old).sum():,}"
        )


def decide(registry: Registry, card: Card, validation: Samples, promote: Promote) -> Verdict:
    """Apply the policy to a published version, and make it live if it passes."""
    if promote == "never":
        return Verdict(False, "Not promoted, as asked.")
    current = registry.pointer(card.model)
    if current and current.version == card.version:
        return Verdict(True, "It is live already.")
    try:
        if promote == "always":
            verdict = Verdict(True, "Promoted without a comparison, as asked.")
        else:
            verdict = _judge(registry, card, current, validation)
        if verdict.promoted:
            registry.replace(card.model, current, card.version)
    except (Conflict, NotFound) as error:
        return Verdict(False, f"Not promoted: {error}")
    return verdict


def _judge(registry: Registry, card: Card, current: Pointer | None, validation: Samples) -> Verdict:
    if current:
        rival, title = registry.card(card.model, current.version), f"the live version, {current.version}"
    elif card.parent:
        rival, title = registry.card(*card.parent.split("/")), f"its parent, {card.parent}"
    else:
        return Verdict(True, f"It is the first version of {card.model!r}.")
    if rival.as_task().takes != card.as_task().takes:
        return Verdict(False, f"Not promoted: it reads another kind of input than {title}.")

    new, old = Candidate(registry, card), Candidate(registry, rival)
    for kind in np.unique(old.samples.reference.kinds).tolist():
        pair = PairedScores.of(new, old, old.samples.reference.of_kind(kind), rival.preprocessing)
        if pair.lost(HEADS[card.task].forgetting if card.parent else 0):
            return Verdict(False, f"Not promoted: on the {kind!r} reference set it is worse than {title}: {pair}.")

    pair = PairedScores.of(new, old, validation, card.preprocessing)
    if current is None:
        if pair.new_share < BELIEVABLE:
            return Verdict(
                False,
                "Not promoted: it gets under half of the held-out digits right, so the images may be transposed or "
                f"mislabelled. Compared with {title}: {pair}.",
            )
        if pair.new.sum() < pair.old.sum():
            return Verdict(False, f"Not promoted: it makes more errors than {title}: {pair}.")
        return Verdict(True, f"It is the first version of {card.model!r}, and holds up against {title}: {pair}.")
    if not pair.won:
        return Verdict(False, f"Not promoted: it does not beat {title}, by more than chance: {pair}.")
    if missing := sorted(map(int, set(DIGITS) - set("".join(pair.labels.tolist())))):
        return Verdict(False, f"Not promoted: the held-out data has no {missing}, so it cannot vouch for every digit.")
    if rival.evaluation.accuracy > (1 + BELIEVABLE) / 2 and pair.old_share < BELIEVABLE:
        return Verdict(
            False,
            f"Not promoted: {title}, agrees with only {pair.old_share:.0%} of the labels' digits, so the images may be "
            "transposed or mislabelled. If they are right, promote it yourself.",
        )
    return Verdict(True, f"It beats {title}, by more than chance: {pair}. It is no worse on the reference set.")
