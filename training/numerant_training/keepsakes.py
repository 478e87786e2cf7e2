"""`samples.npz`: the few samples that travel with a version."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from numerant.arrays import Array, Ink
from numerant.card import Card
from numerant.numbers import spell
from numerant.registry import Registry
from numerant.storage import pack, unpack
from numerant_training.data.samples import Dataset, Samples
from numerant_training.evaluation import Outcomes

FILENAME = "samples.npz"
REFERENCE_PIXELS = 1500 * 28 * 28  # of each kind
REHEARSAL_PIXELS = 2000 * 28 * 28
MOST_OF_A_KIND = 2000
MOST_MISREAD = 300
_PARTS = ("reference", "rehearsal", "misread")
_COLUMNS = ("images", "labels", "kinds")


@dataclass(frozen=True)
class Keepsakes:
    reference: Samples  # never trained on: a successor must do no worse here
    rehearsal: Samples  # trained on: a fine-tune revises these so as not to forget
    misread: Samples  # from the test set
    misread_as: Array
    trained: Array  # hashes of the real images that this version and its ancestors trained on

    @classmethod
    def gather(cls, dataset: Dataset, tested: Outcomes, parent: "Keepsakes | None") -> Self:
        def some(samples: Samples, pixels: int) -> Samples:
            kinds = np.unique(samples.kinds) if dataset.shareable is None else dataset.shareable
            most = min(MOST_OF_A_KIND, pixels // samples.images[0].size)
            return Samples.join(samples[:0], *(samples.of_kind(kind).spread(most) for kind in kinds))

        reference, rehearsal, trained = dataset.validation, dataset.train, dataset.real.hashes()
        if parent:
            reference, rehearsal = (
                Samples.join(parent.reference, reference),
                Samples.join(parent.rehearsal, rehearsal),
            )
            trained = np.concatenate([parent.trained, trained])
        reference = reference[~np.isin(reference.hashes(), trained)] if parent else reference
        wrong = np.flatnonzero(~tested.right)[: min(MOST_MISREAD, REFERENCE_PIXELS // dataset.test.images[0].size)]
        return cls(
            some(reference, REFERENCE_PIXELS),
            # Fine-tuning is for single digits, so a line model has nothing to rehearse.
            some(rehearsal, REHEARSAL_PIXELS if rehearsal.labels.ndim == 1 else 0),
            dataset.test[wrong],
            tested.answers[wrong],
            np.unique(trained),
        )

    @classmethod
    def load(cls, registry: Registry, card: Card) -> Self:
        arrays = unpack(registry.file(card, FILENAME))
        reference, rehearsal, misread = (Samples(*(arrays[f"{p}_{c}"] for c in _COLUMNS)) for p in _PARTS)
        return cls(reference, rehearsal, misread, arrays["misread_as"], arrays["trained"])

    def pack(self) -> bytes:
        columns = {f"{p}_{c}": getattr(getattr(self, p), c) for p in _PARTS for c in _COLUMNS}
        return pack({**columns, "misread_as": self.misread_as, "trained": self.trained})

    def mistakes(self) -> list[tuple[Ink, str, str]]:
        """Each misread image, with its true text and what it was read as."""
        truths = [spell(np.atleast_1d(label)) for label in self.misread.labels]
        return list(zip(self.misread.images, truths, self.misread_as.tolist(), strict=True))

    def unseen(self, samples: Samples) -> Array:
        return ~np.isin(samples.hashes(), self.trained)
