"""Convolutional filters that are learnt from patches, without labels."""

import warnings
from dataclasses import dataclass
from math import prod
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from numerant import arrays
from numerant.errors import TrainingFailed
from numerant_training.engine.steps import ACTIVATIONS, Convolution, Initialiser, Solved, Values
from numerant_training.recipes.layers import pair
from numerant_training.recipes.schema import Pretraining

IMAGES, PATCHES = 2000, 50_000
MOST_VALUES = 50_000_000  # in those images, and in their patches, so that a wide layer gets fewer
BATCH_SIZE = 128
AUTOENCODER_STEPS, AUTOENCODER_RATE = 3000, 0.01


@dataclass(frozen=True)
class PretrainedConvolution(Convolution, Solved):
    """Its patches come from what the layers before it give, so a network is learnt one layer after another."""

    pretraining: Pretraining
    biases: bool
    seed: int

    stage = "before"

    @property
    def most_samples(self) -> int:
        return max(1, min(IMAGES, MOST_VALUES // prod(self.shape)))

    def learned(self, initialise: Initialiser) -> Values:
        return {} if self.pretraining.frozen else super().learned(initialise)

    def fixed(self) -> Values:
        def blank(shape: tuple[int, ...], outputs: int) -> Values:
            return {"weights": np.zeros(shape, np.float32), "bias": np.zeros(outputs, np.float32)}

        values = super().learned(blank) if self.pretraining.frozen else {}
        return {name: array for name, array in values.items() if self.biases or name != "bias"}

    def solve(self, inputs: arrays.Array, targets: arrays.Array) -> Values:
        rng, channels, sparsity = np.random.default_rng(self.seed), self.spec.channels, self.pretraining.sparsity
        patches = self._patches(inputs.reshape(-1, *self.shape), rng)
        mean = patches.mean(axis=0)
        if not (spread := np.sqrt(patches.var(axis=0).sum())):
            raise TrainingFailed("Every patch is the same, so pretraining has nothing to learn from.")
        patches = (patches - mean) / spread  # of unit length on average, so that one sparsity suits every layer
        if self.pretraining.method == "dictionary":
            atoms = sparse_dictionary(patches, -(-channels // 2), sparsity, self.seed)
            # With both signs, max pooling keeps each atom's least response as well as its greatest.
            weights, bias = np.hstack([atoms, -atoms])[:, :channels], np.zeros(channels, np.float32)
        else:
            weights, bias = sparse_autoencoder(patches, channels, sparsity, self.spec.activation, rng)
        gain = 1 / (patches @ weights).std()  # the next layer's starting weights expect a variance of 1
        return {
            "weights": gain / spread * weights.reshape(*pair(self.spec.size), -1, channels),
            "bias": gain * (bias - mean @ weights / spread),
        }

    def _patches(self, images: arrays.Array, rng: np.random.Generator) -> arrays.Array:
        """Windows from random places, as (patches, values) in the order of a filter's weights."""
        images = np.pad(images, [(0, 0), *((margin, margin) for margin in self.spec.margins), (0, 0)])
        windows = np.lib.stride_tricks.sliding_window_view(images, self.spec.span, (1, 2))[..., :: self.spec.dilation]
        count = min(PATCHES, MOST_VALUES // windows[0, 0, 0].size)
        places = tuple(rng.integers(length, size=count) for length in windows.shape[:3])
        return np.asarray(np.moveaxis(windows[places], 1, -1).reshape(count, -1))


def sparse_dictionary(patches: arrays.Array, atoms: int, sparsity: float, seed: int) -> arrays.Array:
    """Atoms (values, atoms) such that a sum of a few of them makes any patch, apart from its brightness."""
    from sklearn.decomposition import MiniBatchDictionaryLearning
    from sklearn.exceptions import ConvergenceWarning

    if patches.shape[1] == 1:
        raise TrainingFailed("A patch of one pixel has only its brightness. Give a dictionary's layer a larger size.")
    learner = MiniBatchDictionaryLearning(atoms, alpha=sparsity, max_iter=1, fit_algorithm="cd", random_state=seed)
    # The codes only steer the atoms, so they need not have quite settled.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return np.asarray(learner.fit(patches - patches.mean(axis=1, keepdims=True)).components_.T)


def sparse_autoencoder(
    patches: arrays.Array, units: int, sparsity: float, activation: str, rng: np.random.Generator
) -> tuple[arrays.Array, arrays.Array]:
    """The weights (values, units) and biases of an encoder, from whose sparse code a decoder rebuilds the patch."""
    encode = ACTIVATIONS.get(activation, jnp.asarray)
    rule = optax.adam(optax.linear_schedule(AUTOENCODER_RATE, 0, AUTOENCODER_STEPS))

    def cost(values: Values, batch: Array) -> Array:
        code = encode(batch @ values["weights"] + values["bias"])
        # With atoms of any length, the code could shrink to nothing and escape its penalty.
        atoms = values["atoms"] / jnp.linalg.norm(values["atoms"], axis=1, keepdims=True)
        rebuilt = code @ atoms + values["offset"]
        return (jnp.sum((rebuilt - batch) ** 2) / 2 + sparsity * jnp.sum(jnp.abs(code))) / len(batch)

    @jax.jit
    def learn(values: Values, patches: Array, batches: Array) -> Any:
        def step(state: tuple[Values, Any], rows: Array) -> tuple[tuple[Values, Any], None]:
            change, moments = rule.update(jax.grad(cost)(state[0], patches[rows]), state[1])
            return (optax.apply_updates(state[0], change), moments), None

        return jax.lax.scan(step, (values, rule.init(values)), batches)[0][0]

    size = patches.shape[1]
    atoms = rng.normal(0, size**-0.5, (units, size)).astype(np.float32)
    start = {"weights": atoms.T, "bias": np.zeros(units, "f"), "atoms": atoms, "offset": np.zeros(size, "f")}
    learnt = learn(start, patches, rng.integers(len(patches), size=(AUTOENCODER_STEPS, BATCH_SIZE)))
    return np.asarray(learnt["weights"]), np.asarray(learnt["bias"])
