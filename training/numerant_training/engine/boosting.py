"""Boosting by filtering: three networks in turn, each trained on images that those before it find hard."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import jax
import numpy as np
from jax import Array

from numerant import arrays
from numerant.errors import TrainingFailed
from numerant_training.datasets.samples import Samples
from numerant_training.engine.distortions import distort
from numerant_training.engine.fit import Fitted
from numerant_training.engine.steps import Mode, Weights

FILTERED_TOGETHER = 250

Fit = Callable[[int, Samples, Weights | None], Fitted]  # from a network's number, its samples and its starting weights


def fit_in_turn(fit: Fit, train: Samples) -> list[Fitted]:
    first = fit(0, train, None)
    second = fit(1, half_misread(first, train), first.weights)
    return [first, second, fit(2, disputed(first, second, train), first.weights)]


def half_misread(first: Fitted, train: Samples) -> Samples:
    """Samples of which the first network gets half wrong, so that the second cannot learn the same function."""
    parts, wanted = [], len(train) // 2
    for samples, [answers] in _answered([first], train):
        wrong = answers != first.network.head.targets(samples.labels)
        pairs = min(wrong.sum(), (~wrong).sum(), wanted)
        parts += [samples[wrong].spread(pairs), samples[~wrong].spread(pairs)]
        if not (wanted := wanted - pairs):
            break
    return _some(parts, "The first network misreads no training image")


def disputed(first: Fitted, second: Fitted, train: Samples) -> Samples:
    """Samples on which the first two networks disagree, and on which the third will have the casting vote."""
    parts, wanted = [], len(train)
    for samples, (one, other) in _answered([first, second], train):
        parts.append(samples[one != other].spread(wanted))
        if not (wanted := wanted - len(parts[-1])):
            break
    return _some(parts, "The first two networks agree on every training image")


def _answered(networks: list[Fitted], train: Samples) -> Iterator[tuple[Samples, list[arrays.Array]]]:
    """Freshly distorted copies of the training set, with each network's answers."""
    recipe = networks[0].network.recipe
    amounts = recipe.regularization.distortions

    @jax.jit
    def read(weights: list[Weights], images: Array, key: Array) -> tuple[Array, list[Array]]:
        images = distort(images, amounts, key).round()
        logits = (each.network.apply(own, images, Mode())[0] for each, own in zip(networks, weights, strict=True))
        return images.astype(np.uint8), [each.argmax(axis=1) for each in logits]

    weights, starts = jax.device_put([each.weights for each in networks]), range(0, len(train), FILTERED_TOGETHER)
    for copy in range(recipe.boosting.copies if recipe.boosting and amounts.active else 1):
        seed = np.random.default_rng([recipe.seed, len(networks), copy]).integers(2**31)
        keys = jax.random.split(jax.random.key(seed), len(starts))
        batches = [
            read(weights, train.images[at : at + FILTERED_TOGETHER], key) for at, key in zip(starts, keys, strict=True)
        ]
        images, answers = jax.tree.map(lambda *parts: np.concatenate(parts), *batches)
        yield replace(train, images=images), answers


def _some(parts: list[Samples], otherwise: str) -> Samples:
    if not len(samples := Samples.join(*parts)):
        raise TrainingFailed(
            f"{otherwise}, so boosting has nothing to teach the next. Add regularization.distortions, or lower epochs."
        )
    return samples
