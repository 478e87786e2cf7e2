"""Removing users' images from the samples that versions carry. Weights, figures and version names stay as they are."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from numerant.arrays import Array
from numerant.errors import CorruptVersion, InvalidInput, NotFound
from numerant.preprocessing import LINE_FRAMINGS
from numerant.registry.card import Card
from numerant.registry.storage import checked_name
from numerant.registry.versions import Registry
from numerant.tasks import DigitTask, NumberTask, Task
from numerant_training.datasets.samples import Samples
from numerant_training.datasets.store import BUILT_IN, FEEDBACK, DatasetStore
from numerant_training.evaluation.reference_samples import remove

RECORDS = "erasures"


class Erased(BaseModel):
    images: int = Field(default=0, description="How many copies were removed from versions.")
    versions: list[str] = Field(default=[], description="Each model/version that held some.")
    damaged: list[str] = Field(default=[], description="Versions that cannot be read, and may hold some. Delete them.")


class Erasure(BaseModel):
    """Which images must go. It is stored, for the sake of training runs that loaded them earlier."""

    dataset: str
    hashes: list[int] | None = None  # by default, all of its images

    def covers(self, samples: Samples) -> Array:
        covered: Array = samples.kinds == self.dataset
        return covered if self.hashes is None else covered & np.isin(samples.hashes(), self.hashes)


def erase_dataset(registry: Registry, name: str) -> Erased:
    """Delete a data set, if it is still there, and every version's samples of it. After a crash, call it again."""
    if checked_name(name, "data set") in BUILT_IN:
        raise InvalidInput(f"{name!r} is a built-in data set. Only uploads and {FEEDBACK!r} can be erased.")
    store = DatasetStore(registry.storage)
    stored = name in store.names()
    erased = _erase(registry, Erasure(dataset=name), lambda: store.purge(name))
    if not (stored or erased.versions or erased.damaged):
        raise NotFound(f"There is no data set {name!r}, and no version holds images of one.")
    return erased


def erase_correction(registry: Registry, identity: str) -> Erased:
    """Delete one correction, and every version's copy of its image. After a crash, call it again."""
    store = DatasetStore(registry.storage)
    one = store.correction(identity)
    tasks: list[Task[Any, Any]] = [DigitTask("scale-only", 8), DigitTask("scale-only", 28)]
    tasks += [DigitTask("frame-1", 28), DigitTask("frame-2", 28), DigitTask("frame-3", 28)]
    tasks += [NumberTask(name, framing.height) for name, framing in LINE_FRAMINGS.items()]
    views = [Samples.seen_by(task, one.pictures, one.labels) for task in tasks]
    erasure = Erasure(dataset=FEEDBACK, hashes=[int(view.hashes()[0]) for view in views])
    return _erase(registry, erasure, lambda: store.delete_correction(identity))


def recorded(registry: Registry) -> set[str]:
    """The erasures so far. A run notes them before it loads any image."""
    return set(registry.storage.keys(RECORDS))


def since(registry: Registry, known: set[str]) -> Callable[[Samples], Array]:
    """Picks out the samples that have been erased since `recorded` returned `known`."""
    records = filter(None, map(registry.storage.read, recorded(registry) - known))
    erasures = [Erasure.model_validate_json(record) for record in records]
    return lambda samples: np.any([np.zeros(len(samples), bool), *(each.covers(samples) for each in erasures)], axis=0)


def _erase(registry: Registry, erasure: Erasure, delete_source: Callable[[], None]) -> Erased:
    erased, visited = Erased(), set[str]()

    def sweep() -> None:
        for name in registry.names():
            for version in registry.versions(name):
                if (title := f"{name}/{version}") not in visited:
                    visited.add(title)
                    _erase_from(registry, title, erasure, erased)

    sweep()
    delete_source()
    # A run that starts after this record finds no such image. An earlier one either publishes in time for the
    # second sweep, or sees the record when it has published.
    registry.storage.write(f"{RECORDS}/{secrets.token_hex(8)}.json", erasure.model_dump_json().encode())
    sweep()
    return erased


def _erase_from(registry: Registry, title: str, erasure: Erasure, erased: Erased) -> None:
    try:
        card = registry.card(*title.split("/"))
        if _may_hold(registry, card, erasure.dataset) and (count := remove(registry, card, erasure.covers)):
            erased.images += count
            erased.versions.append(title)
    except (CorruptVersion, NotFound):
        if registry.has(*title.split("/")):
            erased.damaged.append(title)


def _may_hold(registry: Registry, card: Card, dataset: str) -> bool:
    """An upload may share its name with a kind of built-in sample, such as "scenes", so ancestry decides."""
    with suppress(CorruptVersion, NotFound):  # an ancestor that is gone may have trained on anything
        while (card.recipe or {}).get("dataset") != dataset:
            if not card.parent:
                return False
            card = registry.card(*card.parent.split("/"))
    return True
