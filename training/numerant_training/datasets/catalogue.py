"""From the data set that a recipe names to training, validation and test parts."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from numerant.arrays import Array, Picture
from numerant.errors import InvalidDataset
from numerant.preprocessing import Preprocessing
from numerant.settings import Settings
from numerant_training.datasets.built_in import published, synthetic
from numerant_training.datasets.samples import Dataset, Samples
from numerant_training.datasets.splits import balanced, hold_out, hold_out_unseen
from numerant_training.datasets.store import DatasetStore
from numerant_training.evaluation.reference_samples import Keepsakes
from numerant_training.recipes.schema import Recipe

VALIDATION_SHARE = 0.15
FEWEST_SAMPLES = 10

Labelled = tuple[Sequence[Picture] | Array, Array]


def load(recipe: Recipe, settings: Settings, store: DatasetStore, side: int, parent: Keepsakes | None) -> Dataset:
    """The validation and test parts hold no image that `parent` or its ancestors trained on."""
    built_in = _LOADERS.get(recipe.dataset)
    dataset = built_in(recipe, settings) if built_in else _uploaded(recipe, store, side, parent)
    if parent:
        validation, test = (unseen_part(part, parent, recipe) for part in (dataset.validation, dataset.test))
        dataset = replace(dataset, validation=validation, test=test)
    train, data = dataset.train, recipe.data
    if data.train_samples:
        train = train[balanced(train.labels.reshape(len(train), -1)[:, 0], data.train_samples, data.split_seed)]
    if data.label_noise:
        rng = np.random.default_rng(data.split_seed)
        spoiled = rng.random(len(train)) < data.label_noise
        train = replace(
            train, labels=np.where(spoiled, rng.integers(10, size=len(train), dtype=np.int32), train.labels)
        )
    return replace(dataset, train=train)


def unseen_part(samples: Samples, parent: Keepsakes, recipe: Recipe) -> Samples:
    if not (unseen := parent.unseen(samples)).any():
        raise _nothing_unseen(recipe)
    return samples[unseen]


def _nothing_unseen(recipe: Recipe) -> InvalidDataset:
    return InvalidDataset(
        f"{recipe.parent}/{recipe.parent_version} or its ancestors trained on so much of {recipe.dataset!r} that "
        "too little is left to score a fine-tune on. Add new images, or name an earlier parent_version."
    )


def _digits(recipe: Recipe, settings: Settings) -> Dataset:
    samples = _normalised(published.bundled_digits(), "digits", recipe, 8)
    return _split(samples, recipe, "scikit-learn's digits", "scale-only", [published.OPTDIGITS_CREDIT])


def _optdigits(recipe: Recipe, settings: Settings) -> Dataset:
    samples = _normalised(published.optdigits(settings), "optdigits", recipe, 8)
    train, validation = _two_parts(samples, recipe.data.validation_share or VALIDATION_SHARE, recipe)
    test = _normalised(published.bundled_digits(), "digits", recipe, 8)
    dataset = Dataset(train, validation, test, "scikit-learn's digits, all", "scale-only", [published.OPTDIGITS_CREDIT])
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


def _mnist(recipe: Recipe, settings: Settings) -> Dataset:
    samples, test = (_normalised(published.mnist(part, settings), "mnist", recipe, 28) for part in ("train", "test"))
    train, validation = _two_parts(samples, recipe.data.validation_share or synthetic.MNIST_VALIDATION, recipe)
    preprocessing = recipe.preprocessing or "scale-only"
    return Dataset(train, validation, test, "MNIST test set", preprocessing, [published.MNIST_CREDIT])


def _uploaded(recipe: Recipe, store: DatasetStore, side: int, parent: Keepsakes | None) -> Dataset:
    stored = store.read(recipe.dataset)
    preprocessing: Preprocessing = "scale-only" if side == 8 else recipe.preprocessing or "frame-1"
    samples = Samples.normalised(stored.pictures, stored.labels, recipe.dataset, preprocessing, side)
    inked = np.asarray(samples.images.any(axis=(1, 2)))
    samples, bundles = samples[inked], stored.bundles(samples.hashes())[inked]
    if len(samples) < FEWEST_SAMPLES:
        raise InvalidDataset(f"{recipe.dataset!r} has {len(samples)} usable images; training needs {FEWEST_SAMPLES}.")
    dataset = _split(samples, recipe, recipe.dataset, preprocessing, [], bundles)
    if parent and not parent.unseen(Samples.join(dataset.validation, dataset.test)).all():
        dataset = _split_again(samples, recipe, preprocessing, bundles, parent)
    return replace(dataset, bundles=dict(zip(samples.hashes().tolist(), bundles.tolist(), strict=True)))


def _split(
    samples: Samples,
    recipe: Recipe,
    name: str,
    preprocessing: Preprocessing,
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
        return Dataset(train, validation, validation, f"{name}, validation part", preprocessing, credits)
    return Dataset(train, validation, samples[tested], f"{name}, test part", preprocessing, credits)


def _split_again(
    samples: Samples, recipe: Recipe, preprocessing: Preprocessing, bundles: Array, parent: Keepsakes
) -> Dataset:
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
        return Dataset(train, rest, rest, f"{recipe.dataset}, validation part", preprocessing)
    return Dataset(train, rest[~tested], rest[tested], f"{recipe.dataset}, test part", preprocessing)


def _two_parts(samples: Samples, share: float, recipe: Recipe, bundles: Array | None = None) -> tuple[Samples, Samples]:
    held = hold_out(samples.labels, share, recipe.data.split_seed, bundles)
    return samples[~held], samples[held]


def _normalised(labelled: Labelled, kind: str, recipe: Recipe, side: int) -> Samples:
    return Samples.normalised(*labelled, kind, recipe.preprocessing or "scale-only", side)


_LOADERS: dict[str, Callable[[Recipe, Settings], Dataset]] = {
    "digits": _digits,
    "optdigits": _optdigits,
    "mnist": _mnist,
    "handwriting": lambda recipe, settings: synthetic.handwriting(recipe.data, settings),
    "numbers": lambda recipe, settings: synthetic.numbers(recipe.data, settings),
}
