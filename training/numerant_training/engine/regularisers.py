"""Penalties, dropout, label smoothing and distillation. Early stopping is in `fit`, distortions in `distortions`."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

Learned = list[dict[str, Any]]


def l2_penalty(learned: Learned, strength: float, samples: int) -> Array:
    """λ/(2m) · Σw². Biases are spared."""
    return strength / (2 * samples) * jnp.asarray(sum(jnp.sum(w**2) for w in _weights(learned)))


def l1_penalty(learned: Learned, strength: float, samples: int) -> Array:
    """λ/(2m) · Σ|w|. Written with the sign, because JAX's abs has slope 1 at zero."""
    return strength / (2 * samples) * jnp.asarray(sum(jnp.sum(w * jnp.sign(w)) for w in _weights(learned)))


def dropout(activations: Array, keep: float, key: Array) -> Array:
    """Zero each unit with probability 1 - `keep`. The shape is unchanged."""
    kept = jax.random.bernoulli(key, keep, activations.shape)
    # Scaling now keeps the expected value, so inference needs no correction.
    return jnp.where(kept, activations / keep, 0)


def smoothed_targets(labels: Array, classes: int, smoothing: float) -> Array:
    """(N,) labels to (N, classes) targets, with `smoothing` of each one spread evenly."""
    return jax.nn.one_hot(labels, classes) * (1 - smoothing) + smoothing / classes


def distillation(logits: Array, teacher: Array, temperature: float = 2) -> Array:
    """T² · KL(teacher ‖ student) at temperature T (Hinton et al. 2015), for each sample and over all its columns."""
    ours, theirs = (jax.nn.log_softmax(each / temperature) for each in (logits, teacher))
    return temperature**2 * (jnp.exp(theirs) * (theirs - ours)).reshape(len(logits), -1).sum(axis=1)


def _weights(learned: Learned) -> list[Array]:
    return [values["weights"] for values in learned if "weights" in values]
