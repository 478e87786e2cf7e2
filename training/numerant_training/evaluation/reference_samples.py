"""`samples.npz`: the few samples that travel with a version."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from numerant.arrays import Array, Ink
from numerant.registry.card import Card
from numerant.registry.storage import pack
from numerant.registry.versions import Registry
from numerant.tasks.base import FOREIGN
from numerant_training.datasets.samples import Dataset, Lineage, Samples
from numerant_training.evaluation import sample_revisions
from numerant_training.evaluation.metrics import Outcomes
from numerant_training.heads import Head

_PARTS = ("reference", "rehearsal", "misread")
_COLUMNS = ("images", "labels", "kinds")


@dataclass(frozen=True)
class ReferenceSamples:
    reference: Samples  # never trained on: a successor must do no worse here
    rehearsal: Samples  # trained on: a fine-tune revises these so as not to forget
    misread: Samples  # from the test set
    misread_as: Array
    trained: Array  # hashes of the real images that this version and its ancestors trained on

    @classmethod
    def gather(cls, dataset: Dataset, tested: Outcomes, parent: "ReferenceSamples | None", head: Head) -> Self:
        def some(samples: Samples, most: int) -> Samples:
            kinds = np.unique(samples.kinds) if dataset.shareable is None else dataset.shareable
            return Samples.join(samples[:0], *(samples.of_kind(kind).spread(most) for kind in kinds))

        reference, rehearsal, trained = dataset.validation, dataset.train, dataset.real.hashes()
        if parent:
            reference, rehearsal = (
                Samples.join(parent.reference, reference),
                Samples.join(parent.rehearsal, rehearsal),
            )
            trained = np.concatenate([parent.trained, trained])
        reference = reference[~np.isin(reference.hashes(), trained)] if parent else reference
        wrong = np.array(tested.telling_mistakes(head.misread_samples) if head.misread_samples else [], int)
        return cls(
            some(reference, head.reference_samples),
            some(rehearsal, head.rehearsal_samples),
            dataset.test[wrong],
            tested.answers[wrong],
            np.unique(trained),
        )

    @classmethod
    def load(cls, registry: Registry, card: Card) -> Self:
        return cls.unpack(sample_revisions.newest(registry, card)[1], card)

    @classmethod
    def unpack(cls, arrays: dict[str, Array], card: Card) -> Self:
        if not arrays:
            none = Samples.of(np.zeros((0, *card.as_task().shape), np.uint8), [], "")
            return cls(none, none, none, none.labels, none.hashes())
        reference, rehearsal, misread = (
            Samples(arrays[f"{part}_images"], _texts(arrays[f"{part}_labels"], card), arrays[f"{part}_kinds"])
            for part in _PARTS
        )
        return cls(reference, rehearsal, misread, arrays["misread_as"], arrays["trained"])

    def pack(self) -> bytes:
        columns = {f"{p}_{c}": getattr(getattr(self, p), c) for p in _PARTS for c in _COLUMNS}
        return pack({**columns, "misread_as": self.misread_as, "trained": self.trained})

    def mistakes(self) -> list[tuple[Ink, str, str]]:
        """Each misread image, with its true text and what it was read as."""
        return list(zip(self.misread.images, self.misread.labels.tolist(), self.misread_as.tolist(), strict=True))

    @property
    def lineage(self) -> Lineage:
        return Lineage(np.concatenate([self.trained, self.rehearsal.hashes()]), self.reference.hashes())

    @property
    def count(self) -> int:
        return sum(len(getattr(self, part)) for part in _PARTS)

    def without(self, unwanted: Callable[[Samples], Array]) -> Self:
        """The hashes in `trained` stay: they show no image, and figures would be overstated without them."""
        kept = {part: ~unwanted(getattr(self, part)) for part in _PARTS}
        parts = {part: getattr(self, part)[rows] for part, rows in kept.items()}
        return replace(self, **parts, misread_as=self.misread_as[kept["misread"]])


def remove(registry: Registry, card: Card, unwanted: Callable[[Samples], Array]) -> int:
    """Take images out of a stored version, and count them. The version is whole after every step."""
    removed = 0
    while True:
        number, arrays = sample_revisions.newest(registry, card)
        before = ReferenceSamples.unpack(arrays, card)
        after = before.without(unwanted)
        if after.count == before.count:
            break
        if sample_revisions.create(registry, card, number + 1, after.pack()):
            removed += before.count - after.count
    if number:
        sample_revisions.drop_superseded(registry, card, number)
    return removed


def _texts(labels: Array, card: Card) -> Array:
    """Format 1 stored places in the alphabet. The place after its end was "not a digit", or a number's padding."""
    if labels.dtype.kind == "U" or labels.ndim > 2:  # texts, or maps
        return labels
    symbols = [*card.alphabet, FOREIGN if labels.ndim == 1 else ""]
    rows = labels[:, None] if labels.ndim == 1 else labels
    return np.array(["".join(symbols[place] for place in row) for row in rows.tolist()], str)
