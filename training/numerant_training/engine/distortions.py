"""Random affine and elastic distortions, drawn afresh for every batch."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy.ndimage import map_coordinates

from numerant import arrays
from numerant_training.recipes.layers import Shape
from numerant_training.recipes.schema import Distortions


def distort(images: Array, amounts: Distortions, key: Array) -> Array:
    """Images (N, H, W), paper 0. Each output pixel reads from a displaced position."""
    count, height, width = images.shape
    affine_key, elastic_key = jax.random.split(key)
    turn, tall, wide, shear, down, right, chance = jax.random.uniform(affine_key, (7, count, 1, 1), minval=-1)
    y, x = centred_positions((height, width))

    cos, sin = jnp.cos(turn * np.radians(amounts.rotation)), jnp.sin(turn * np.radians(amounts.rotation))
    rows = (cos * y + sin * x) * (1 + tall * amounts.scale) + down * amounts.shift
    columns = (cos * x - sin * y) * (1 + wide * amounts.scale) + shear * amounts.shear * y + right * amounts.shift
    if amounts.elastic:
        field = amounts.elastic * smooth_noise((2, count, height, width), amounts.smoothness, elastic_key)
        rows, columns = rows + field[0], columns + field[1]

    chosen = (chance + 1) / 2 < amounts.share
    images, positions = images.astype(jnp.float32), (jnp.where(chosen, rows, y), jnp.where(chosen, columns, x))
    # XLA fuses nothing across a branch. Left to itself, it repeats all this work for each use of the result.
    return jnp.asarray(jax.lax.cond(chosen.any(), lambda: resample(images, *positions), lambda: images))


def centred_positions(shape: Shape) -> tuple[arrays.Array, arrays.Array]:
    """How far each row (H, 1) and each column (1, W) lies from the centre."""
    y, x = (np.arange(length, dtype=np.float32) - (length - 1) / 2 for length in shape)
    return y[:, None], x[None, :]


def resample(images: Array, rows: Array, columns: Array) -> Array:
    """Read each image bilinearly at positions (N, H, W), measured from its centre."""
    _, height, width = images.shape
    positions = [rows + (height - 1) / 2, columns + (width - 1) / 2]
    read = jax.vmap(partial(map_coordinates, order=1))
    return jnp.asarray(read(images, positions))


def smooth_noise(shape: tuple[int, ...], sigma: float, key: Array) -> Array:
    """Gaussian-smoothed noise of unit variance. One random knot every `sigma` pixels is as good as one a pixel."""
    bases = []
    for length in shape[-2:]:
        basis = np.exp(-0.5 * ((np.arange(length)[:, None] - np.arange(0, length + sigma, sigma)) / sigma) ** 2)
        bases.append((basis / np.linalg.norm(basis, axis=1, keepdims=True)).astype(np.float32))
    knots = jax.random.normal(key, (*shape[:-2], bases[0].shape[1], bases[1].shape[1]))
    return jnp.einsum("yi,...ij,xj->...yx", bases[0], knots, bases[1])
