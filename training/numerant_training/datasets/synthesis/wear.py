"""Make real strips harder to read. A network that teaches itself only what it can read must find that hard to learn."""

import cv2
import numpy as np

from numerant.arrays import Array, Ink

# The share of strips that each befalls.
FADED, CROWDED, BLURRED, RESHADED = 0.7, 0.4, 0.3, 0.7
PATCHES = (3, 8)  # down and across a strip, each of which fades by its own amount


def worn(strips: Ink, rng: np.random.Generator) -> Ink:
    """Strips (N, height, width). Some get a part of another above or below them, as a neighbour would leave."""
    inks = strips.astype(np.float32) / 255
    return np.array([255 * _worn(ink, inks[rng.integers(len(inks))], rng) for ink in inks]).astype(np.uint8)


def _worn(ink: Array, neighbour: Array, rng: np.random.Generator) -> Array:
    height, width = ink.shape
    if rng.random() < FADED:
        ink = ink * cv2.resize(rng.uniform(0.25, 1.3, PATCHES), (width, height)).clip(0, 1)
    if rng.random() < CROWDED:
        is_rim = np.abs(np.linspace(-0.5, 0.5, height))[:, None] > rng.uniform(0.15, 0.4)
        strength = np.where(is_rim, rng.uniform(0.3, 1), rng.uniform(0, 0.25))  # in the middle it only shows through
        ink = np.maximum(ink, np.roll(neighbour, round(height * rng.uniform(0.35, 0.65)), axis=0) * strength)
    if rng.random() < BLURRED:
        ink = cv2.GaussianBlur(ink, (0, 0), rng.uniform(0.5, 1.2))
    return ink ** rng.uniform(0.6, 1.5) if rng.random() < RESHADED else ink
