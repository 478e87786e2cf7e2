"""Losses, one value for each sample."""

import jax
import jax.numpy as jnp
import optax
from jax import Array

from numerant_training.engine.regularisers import smoothed_targets
from numerant_training.recipes.schema import Loss

# Of each plane of a `PageMap`: everywhere, more within an entry, and more at an entry's ends.
MAP_WEIGHTS = (
    (1, 0.7, 1, 0, 0, 0, 0, 0),
    (0.5, 0, 0, 0.3, 0.15, 0.2, 0.2, 6),
    (1.5, 0, 0, 0, 0, 0, 0, 0),
)


def squared_error(logits: Array, targets: Array) -> Array:
    return jnp.sum((jax.nn.sigmoid(logits) - targets) ** 2, axis=-1) / 2


def logistic(logits: Array, targets: Array) -> Array:
    return jnp.sum(optax.sigmoid_binary_cross_entropy(logits, targets), axis=-1)


def cross_entropy(logits: Array, targets: Array) -> Array:
    return -jnp.sum(targets * jax.nn.log_softmax(logits), axis=-1)


def ctc(logits: Array, labels: Array, smoothing: float) -> Array:
    """Logits (N, columns, classes); labels (N, symbols), padded with the last class, which is the blank."""
    blank = logits.shape[-1] - 1
    padding = (labels == blank).astype(jnp.float32)
    loss: Array = optax.ctc_loss(logits, jnp.zeros(logits.shape[:2]), labels, padding, blank_id=blank)
    return (1 - smoothing) * loss - smoothing * jax.nn.log_softmax(logits).mean(axis=(1, 2))


def page_map(logits: Array, labels: Array) -> Array:
    """Logits (N, planes, H, W); labels (N, H, W, 2), of flags and a size code. Only an entry has a kind and a size."""
    flags = (labels[:, None, ..., 0] >> jnp.arange(8, dtype=jnp.uint8)[:, None, None] & 1).astype(jnp.float32)
    entry, telling = flags[:, :1], flags[:, -1:]
    targets = jnp.concatenate([flags[:, :-1], labels[:, None, ..., 1] / 255], axis=1)
    everywhere, at_entries, at_ends = jnp.array(MAP_WEIGHTS)[..., None, None]
    weights = everywhere + at_entries * entry + at_ends * telling
    return jnp.sum(weights * optax.sigmoid_binary_cross_entropy(logits, targets), axis=1).mean(axis=(1, 2))


def sample_losses(loss: Loss, logits: Array, labels: Array, smoothing: float = 0) -> Array:
    if loss == "ctc":
        return ctc(logits, labels, smoothing)
    if loss == "map":
        return page_map(logits, labels)
    formula = {"squared_error": squared_error, "logistic": logistic, "cross_entropy": cross_entropy}[loss]
    return formula(logits, smoothed_targets(labels, logits.shape[-1], smoothing))
