"""Pictures put together from real digits, or drawn. None of this shares code with the training scenes."""

from pathlib import Path

import cv2
import numpy as np

from numerant.inputs import images
from numerant_training.datasets.synthesis.pen import crop, stamp


def ink_of(file: Path) -> np.ndarray:
    return crop(~images.decode(file.read_bytes())[0])


def compose(inks: list[np.ndarray], layout: str, rng: np.random.Generator) -> np.ndarray:
    page, left = np.zeros((130, 100 * len(inks) + 40), np.uint8), 20
    for ink in inks:
        top = 65 - len(ink) / 2 + rng.uniform(-4, 4)
        if layout == "boxed":
            cv2.rectangle(page, (left, 15), (left + 90, 115), 255, 2)
            stamp(page, ink, left + 45 - ink.shape[1] / 2, top)
            left += 90
        else:
            stamp(page, ink, left, top)
            left += ink.shape[1] + int(rng.integers(6, 22) if layout == "spaced" else rng.integers(-4, 1))
    return ~page[:, : left + 20]


def circled(ink: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    side = 3 * max(ink.shape)
    page = np.zeros((side, side), np.uint8)
    stamp(page, ink, (side - ink.shape[1]) / 2, (side - len(ink)) / 2)
    axes = (max(ink.shape) * rng.uniform(0.65, 1.1, 2)).astype(int).tolist()
    return ~cv2.ellipse(page, (side // 2, side // 2), axes, rng.uniform(0, 180), 0, 360, 255, 3, cv2.LINE_AA)


def in_pencil(ink: np.ndarray, cell: np.ndarray, contrast: float, rng: np.random.Generator) -> np.ndarray:
    """Written in a real empty cell, taking the share `contrast` of its light."""
    zoom = len(cell) * rng.uniform(0.35, 0.65) / max(ink.shape)
    small = cv2.resize(ink, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    page = np.zeros_like(cell)
    stamp(page, small, *(np.subtract(cell.shape, small.shape) * rng.uniform(0.25, 0.75, 2))[::-1])
    return (cell * (1 - contrast * (page / page.max()))).astype(np.uint8)


def doodle(rng: np.random.Generator) -> np.ndarray:
    """A flower, a knot, a coil, a ladder or a random walk."""
    turn, count = np.linspace(0, 2 * np.pi, 300), int(rng.integers(3, 7))
    rungs = [np.array([[-0.5, y], [0.5, y]]) for y in np.linspace(-0.8, 0.8, count)]
    paths = [
        [np.abs(np.sin(count * turn / 2))[:, None] * np.column_stack([np.cos(turn), np.sin(turn)])],
        [np.column_stack([np.sin(count * turn + rng.uniform(0, 3)), np.sin((count - 1) * turn)])],
        [np.column_stack([turn / 2 + np.cos(count * turn) / 2, np.sin(count * turn)])],
        [np.array([[x, -1], [x, 1]]) for x in (-0.5, 0.5)] + rungs,
        [np.cumsum(rng.normal(0, 1, (25, 2)), axis=0)],
    ][rng.integers(5)]
    points, pose = np.concatenate(paths), np.eye(2) + rng.normal(0, 0.1, (2, 2))
    placed = [(path - points.mean(axis=0)) @ pose * 160 / np.ptp(points, axis=0).max() + 140 for path in paths]
    page = np.full((280, 280), 255, np.uint8)
    return cv2.polylines(page, [path.astype(np.int32) for path in placed], False, 0, int(rng.integers(3, 10)))
