"""`samples.npz`: the few samples that travel with a version.

They are the one part of a version that can change, and only by losing images. What remains is created as the next
numbered revision, `samples-000001.npz`. The highest counts, and two writers cannot create the same one.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from math import prod
from typing import Self

import numpy as np

from numerant.arrays import Array, Ink
from numerant.errors import CorruptVersion
from numerant.numbers import spell
from numerant.registry.card import Card
from numerant.registry.storage import pack, unpack
from numerant.registry.versions import Registry
from numerant_training.datasets.samples import Dataset, Samples
from numerant_training.evaluation.metrics import Outcomes

FILENAME = "samples.npz"
REFERENCE_PIXELS = 1500 * 28 * 28  # of each kind
REHEARSAL_PIXELS = 2000 * 28 * 28
MOST_OF_A_KIND = 2000
MOST_MISREAD = 300
_REVISION = re.compile(r"/samples-(\d+)\.npz$")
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
            most = min(MOST_OF_A_KIND, pixels // prod(samples.images.shape[1:]))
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
        return cls.unpack(_newest(registry, card)[1])

    @classmethod
    def unpack(cls, arrays: dict[str, Array]) -> Self:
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
        return ~np.isin(samples.hashes(), np.concatenate([self.trained, self.rehearsal.hashes()]))

    def held_out(self, samples: Samples) -> Array:
        return np.isin(samples.hashes(), self.reference.hashes())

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
    storage, removed = registry.storage, 0
    while True:
        number, arrays = _newest(registry, card)
        before = Keepsakes.unpack(arrays)
        after = before.without(unwanted)
        if after.count == before.count:
            break
        if storage.create(_revision_key(card, number + 1), after.pack()):
            removed += before.count - after.count
    if number:
        _drop_superseded(registry, card, number)
    return removed


def _drop_superseded(registry: Registry, card: Card, newest: int) -> None:
    storage, folder = registry.storage, _folder(card)
    if FILENAME in card.files and registry.has(card.model, card.version):
        # Every writer makes this same card, so their order does not matter.
        files = {name: digest for name, digest in card.files.items() if name != FILENAME}
        storage.write(f"{folder}/card.json", card.model_copy(update={"files": files}).model_dump_json().encode())
    storage.delete(f"{folder}/{FILENAME}")
    for number in _revisions(registry, card):
        if number < newest:
            storage.delete(_revision_key(card, number))


def _newest(registry: Registry, card: Card) -> tuple[int, dict[str, Array]]:
    """A revision's number and contents. The file that the version was published with is number 0."""
    number = max(_revisions(registry, card), default=0)
    try:
        return number, _read_revision(registry, card, number) if number else unpack(registry.file(card, FILENAME))
    except CorruptVersion:
        if max(_revisions(registry, card), default=0) > number:  # superseded since the listing
            return _newest(registry, card)
        raise


def _read_revision(registry: Registry, card: Card, number: int) -> dict[str, Array]:
    data = registry.storage.read(_revision_key(card, number))
    try:
        return unpack(data or b"")
    except Exception:  # the archive's own checksums stand in for a hash in the card
        raise CorruptVersion(f"The samples of {card.model}/{card.version} are damaged.") from None


def _revisions(registry: Registry, card: Card) -> list[int]:
    found = (_REVISION.search(key) for key in registry.storage.keys(_folder(card)))
    return [int(match[1]) for match in found if match]


def _revision_key(card: Card, number: int) -> str:
    return f"{_folder(card)}/samples-{number:06}.npz"


def _folder(card: Card) -> str:
    return f"models/{card.model}/{card.version}"
