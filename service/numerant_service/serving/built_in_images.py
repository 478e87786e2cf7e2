"""The images that stand for a built-in data set when a version is scored on it."""

from collections.abc import Iterable

import numpy as np

from numerant.arrays import Picture
from numerant.errors import NotFound
from numerant.registry.versions import SHIPPED, Registry
from numerant.settings import Settings
from numerant.tasks.base import FOREIGN
from numerant_training.datasets.samples import as_texts
from numerant_training.datasets.store import Pictures
from numerant_training.evaluation.reference_samples import ReferenceSamples


def built_in_images(name: str, registry: Registry, settings: Settings) -> Pictures:
    from numerant_training.datasets.built_in import published  # most servers never score on these

    match name:
        case "digits":
            return _numbered(name, *published.bundled_digits())
        case "optdigits":
            return _numbered(name, *published.optdigits(settings))
        case "mnist":
            return _numbered(name, *published.mnist("test", settings))
    return _held_out(name, registry)


def _held_out(name: str, registry: Registry) -> Pictures:
    """Synthesising takes minutes and needs downloads, so these are the samples that a version held out of it."""
    versions = [(model, version) for model in registry.names() for version in reversed(registry.versions(model))]
    shipped = [each for each in versions if SHIPPED.joinpath(*each).exists()]
    for each in (*shipped, *versions):
        card = registry.card(*each)
        # A user's fine-tune also keeps its parent's samples, which may be of any data set.
        if (card.recipe or {}).get("dataset") == name and (each in shipped or not card.parent):
            samples = ReferenceSamples.load(registry, card).reference
            if len(samples := samples[samples.labels != FOREIGN]):
                return _numbered(name, samples.images, samples.labels)
    raise NotFound(f"No version keeps held-out images of {name!r}. Train one on it, or score on another data set.")


def _numbered(name: str, pictures: Iterable[Picture], labels: Iterable[object]) -> Pictures:
    texts = as_texts(labels)
    names = np.array([f"{name}[{row}]" for row in range(len(texts))])
    return Pictures(list(pictures), texts, names, np.full(len(texts), ""))
