"""Two versions on the same samples: which is better, or whether there are too few to tell."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal, NamedTuple, Self

import numpy as np

from numerant.arrays import Array
from numerant.preprocessing import Preprocessing
from numerant.registry.card import Card
from numerant.registry.versions import Registry
from numerant.tasks.base import FOREIGN
from numerant_training.datasets.samples import Samples
from numerant_training.evaluation.alignment import share_read
from numerant_training.evaluation.metrics import SIGNIFICANCE, Outcomes, chance_of_lead
from numerant_training.evaluation.reference_samples import ReferenceSamples
from numerant_training.heads import HEADS

Finding = Literal["better", "worse", "inconclusive"]


class Marks(NamedTuple):
    """How a version did on each of some samples."""

    right: Array
    confidence: Array
    share_read: Array  # of the label's symbols. Hard numbers are often wrong as a whole, but seldom in most of those

    @property
    def errors(self) -> int:
        return int((~self.right).sum())

    @property
    def brier_scores(self) -> Array:
        """From 0 for an answer that is sure and right, to 2 for one that is sure and wrong."""
        return np.asarray(np.where(self.right, (1 - self.confidence) ** 2, 1 + self.confidence**2))

    @property
    def mean_share_read(self) -> float:
        return float(self.share_read.mean()) if len(self.share_read) else 1

    def of_rows(self, rows: Array) -> "Marks":
        return Marks(*(column[rows] for column in self))


class ComparedVersion:
    def __init__(self, registry: Registry, card: Card) -> None:
        self.samples, self.model = ReferenceSamples.load(registry, card), registry.load(card.model, card.version)

    def score(self, samples: Samples, made_by: Preprocessing) -> tuple[Marks, Array]:
        """With a mask of the samples that it never trained on."""
        task = self.model.task
        if made_by != task.preprocessing:
            samples = Samples.seen_by(task, samples.images, samples.labels)
        outcomes = Outcomes.of(task, self.model.run, samples)
        if HEADS[task.name].maps:  # they have no symbols, to be partly right in
            return Marks(outcomes.right, outcomes.confidence, outcomes.right), self.samples.lineage.unseen(samples)
        doubted = (samples.labels == FOREIGN) & (outcomes.confidence < self.model.card.threshold)
        texts = zip(samples.labels.tolist(), outcomes.answers.tolist(), strict=True)
        shares = np.array([share_read(label, answer, task.agrees) for label, answer in texts])
        marks = Marks(outcomes.right | doubted, np.where(doubted, 1, outcomes.confidence), np.where(doubted, 1, shares))
        return marks, self.samples.lineage.unseen(samples)


@dataclass(frozen=True)
class PairedScores:
    """On the samples that neither version trained on."""

    new: Marks
    old: Marks
    labels: Array

    @classmethod
    def of(cls, new: ComparedVersion, old: ComparedVersion, samples: Samples, made_by: Preprocessing) -> Self:
        (ours, new_to_ours), (theirs, new_to_theirs) = new.score(samples, made_by), old.score(samples, made_by)
        fair = new_to_ours & new_to_theirs
        return cls(ours.of_rows(fair), theirs.of_rows(fair), samples.labels[fair])

    @property
    def finding(self) -> Finding:
        return "better" if _beats(self.new, self.old) else "worse" if _beats(self.old, self.new) else "inconclusive"

    def lost(self, margin: float) -> bool:
        """Whether the new version's errors pass the old one's, and this share more, by more than chance."""
        losses = max(0, _only_right(self.old, self.new) - int(margin * self.old.errors))
        return chance_of_lead(losses, _only_right(self.new, self.old)) < SIGNIFICANCE

    def __str__(self) -> str:
        return (
            f"of {len(self.labels):,} images that neither trained on, "
            f"the new version misreads {self.new.errors:,} and the old one {self.old.errors:,}"
        )


def _beats(one: Marks, other: Marks) -> bool:
    """It makes fewer errors, and chance does not explain its lead in those or in the Brier scores.

    Among a few dozen samples only a handful are misread, but every one shows how sure each version was.
    """
    if one.errors >= other.errors:
        return False
    gains = other.brier_scores - one.brier_scores
    lead = gains.sum() / np.sqrt((gains**2).sum())  # about normal, if each gain could as well have been a loss
    by_errors = chance_of_lead(_only_right(one, other), _only_right(other, one))
    return min(by_errors, NormalDist().cdf(-lead)) < SIGNIFICANCE


def _only_right(one: Marks, other: Marks) -> int:
    return int((one.right & ~other.right).sum())
