"""From the data set that a recipe names to training, validation and test parts."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from numerant.arrays import Array
from numerant.errors import InvalidDataset
from numerant.settings import Settings
from numerant.tasks import Task
from numerant_training.datasets.built_in import numbers, pages, published, synthetic, text
from numerant_training.datasets.samples import Dataset, Lineage, Samples
from numerant_training.datasets.splits import balanced, hold_out, hold_out_unseen
from numerant_training.datasets.store import DatasetStore
from numerant_training.recipes.schema import Recipe

VALIDATION_SHARE = 0.15
FEWEST_SAMPLES = 10

AnyTask = Task[Any, Any]


def load(recipe: Recipe, settings: Settings, store: DatasetStore, task: AnyTask, parent: Lineage | None) -> Dataset:
    """The validation and test parts hold no image that `parent` or its ancestors trained on."""
    built_in = _LOADERS.get(recipe.dataset)
    dataset = built_in(recipe, settings, task) if built_in else _uploaded(recipe, store, task, parent)
    if parent:
        validation, test = (unseen_part(part, parent, recipe) for part in (dataset.validation, dataset.test))
        dataset = replace(dataset, validation=validation, test=test)
    train, data = dataset.train, recipe.data
    if data.train_samples:
        train = train[balanced(train.labels.astype("U1"), data.train_samples, data.split_seed)]
    if data.label_noise:
        rng = np.random.default_rng(data.split_seed)
        spoiled = rng.random(len(train)) < data.label_noise
        drawn = rng.integers(10, size=len(train), dtype=np.int32).astype("U1")
        train = replace(train, labels=np.where(spoiled, drawn, train.labels))
    return replace(dataset, train=train)


def unseen_part(samples: Samples, parent: Lineage, recipe: Recipe) -> Samples:
    if not (unseen := parent.unseen(samples)).any():
        raise _nothing_unseen(recipe)
    return samples[unseen]


def _nothing_unseen(recipe: Recipe) -> InvalidDataset:
    return InvalidDataset(
        f"{recipe.parent}/{recipe.parent_version} or its ancestors trained on so much of {recipe.dataset!r} that "
        "too little is left to score a fine-tune on. Add new images, or name an earlier parent_version."
    )


def _digits(recipe: Recipe, settings: Settings, task: AnyTask) -> Dataset:
    samples = Samples.seen_by(task, *published.bundled_digits(), "digits")
    return _split(samples, recipe, "scikit-learn's digits", [published.OPTDIGITS_CREDIT])


def _optdigits(recipe: Recipe, settings: Settings, task: AnyTask) -> Dataset:
    samples = Samples.seen_by(task, *published.optdigits(settings), "optdigits")
    train, validation = _two_parts(samples, recipe.data.validation_share or VALIDATION_SHARE, recipe)
    test = Samples.seen_by(task, *published.bundled_digits(), "digits")
    dataset = Dataset(train, validation, test, "scikit-learn's digits, all", [published.OPTDIGITS_CREDIT])
    if not recipe.data.scenes:
        return dataset
    more_train, more_validation = synthetic.coarse_scenes(recipe.data, settings)
    return replace(
        dataset,
        train=Samples.join(train, more_train),
        validation=Samples.join(validation, more_validation),
        credits=[*dataset.credits, published.MNIST_CREDIT],
        synthetic=("mnist-8x8",),
        shareable=("mnist-8x8",),
    )


def _mnist(recipe: Recipe, settings: Settings, task: AnyTask) -> Dataset:
    samples, test = (Samples.seen_by(task, *published.mnist(part, settings), "mnist") for part in ("train", "test"))
    train, validation = _two_parts(samples, recipe.data.validation_share or synthetic.MNIST_VALIDATION, recipe)
    return Dataset(train, validation, test, "MNIST test set", [published.MNIST_CREDIT])


def _uploaded(recipe: Recipe, store: DatasetStore, task: AnyTask, parent: Lineage | None) -> Dataset:
    stored = store.read(recipe.dataset).readable_by(task, recipe.dataset)
    samples = Samples.seen_by(task, stored.pictures, stored.labels, recipe.dataset)
    inked = np.asarray(samples.images.any(axis=(1, 2)))
    samples, bundles = samples[inked], stored.bundles(samples.hashes())[inked]
    if len(samples) < FEWEST_SAMPLES:
        raise InvalidDataset(f"{recipe.dataset!r} has {len(samples)} usable images; training needs {FEWEST_SAMPLES}.")
    dataset = _split(samples, recipe, recipe.dataset, [], bundles)
    if parent and not parent.unseen(Samples.join(dataset.validation, dataset.test)).all():
        dataset = _split_again(samples, recipe, bundles, parent)
    return replace(dataset, bundles=dict(zip(samples.hashes().tolist(), bundles.tolist(), strict=True)))


def _split(
    samples: Samples,
    recipe: Recipe,
    name: str,
    credits: list[str],
    bundles: Array | None = None,
) -> Dataset:
    data = recipe.data
    tested = hold_out(samples.labels, data.test_share, data.split_seed, bundles)
    share = data.validation_share or VALIDATION_SHARE
    train, validation = _two_parts(samples[~tested], share, recipe, None if bundles is None else bundles[~tested])
    if not len(validation):
        raise InvalidDataset(
            f"{name} cannot be split: copies of an image and each group stay on one side, and there are too few. "
            "Add groups, or set data.test_share to 0."
        )
    if not tested.any():
        return Dataset(train, validation, validation, f"{name}, validation part", credits)
    return Dataset(train, validation, samples[tested], f"{name}, test part", credits)


def _split_again(samples: Samples, recipe: Recipe, bundles: Array, parent: Lineage) -> Dataset:
    """For data that has grown since an ancestor trained on part of it, as corrections do."""
    data, trained = recipe.data, ~parent.unseen(samples)
    if np.isin(bundles, bundles[trained]).all():  # no writer is new, so only copies can be kept together
        bundles = samples.hashes()
    share = data.test_share + (1 - data.test_share) * (data.validation_share or VALIDATION_SHARE)
    held = hold_out_unseen(samples.labels, share, data.split_seed, bundles, trained, parent.held_out(samples))
    if not held.any():
        raise _nothing_unseen(recipe)
    train, rest = samples[~held], samples[held]
    tested = hold_out(rest.labels, data.test_share / share, data.split_seed, bundles[held])
    if tested.all() or not tested.any():
        return Dataset(train, rest, rest, f"{recipe.dataset}, validation part")
    return Dataset(train, rest[~tested], rest[tested], f"{recipe.dataset}, test part")


def _two_parts(samples: Samples, share: float, recipe: Recipe, bundles: Array | None = None) -> tuple[Samples, Samples]:
    held = hold_out(samples.labels, share, recipe.data.split_seed, bundles)
    return samples[~held], samples[held]


_LOADERS: dict[str, Callable[[Recipe, Settings, AnyTask], Dataset]] = {
    "digits": _digits,
    "optdigits": _optdigits,
    "mnist": _mnist,
    "handwriting": lambda recipe, settings, task: synthetic.handwriting(recipe.data, settings, task),
    "numbers": lambda recipe, settings, task: numbers.load(recipe.data, settings, task),
    "text": lambda recipe, settings, task: text.load(recipe.data, settings, task),
    "pages": lambda recipe, settings, task: pages.load(recipe.data, settings, task),
}
