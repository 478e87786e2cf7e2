"""How an imported file takes its pixels and gives its scores."""

from typing import Literal

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from numerant.arrays import Array, Ink, Probabilities
from numerant.registry.imported.sandbox import Sandbox

Datatype = Literal["float32", "float64", "float16", "uint8", "int32", "int64"]
IMAGES_TOGETHER = 32
LEAST_PROBABILITY = 1e-9  # trees and neighbours give plain zeros, which have no logarithm


class Tensors(BaseModel):
    """How an imported file takes its pixels and gives its scores. It was all found by trying the file."""

    model_config = ConfigDict(frozen=True)

    input: str
    datatype: Datatype
    shape: list[int] = Field(description="Of one image.")
    batch: int | None = Field(description="The images in one call: null for any number, 0 if there is no such axis.")
    side: int = Field(description="Of the square that the file reads. A digit of another size is fitted to it.")
    padded: bool = Field(default=False, description="Whether it is fitted by a margin, and not by resizing.")
    transposed: bool = Field(default=False, description="Whether rows and columns are swapped, as in EMNIST's files.")
    scale: tuple[float, float] = Field(default=(0, 1), description="The values of bare paper and of full ink.")
    output: str
    scores: Literal["logits", "probabilities"] = "logits"
    temperature: float = Field(default=1, description="The divisor of the logits that calibrates its confidence.")

    def raw_scores(self, sandbox: Sandbox, images: Ink) -> Array:
        """Just as the file gives them. Shape: (len(images), 10)."""
        rows = self.batch or 1
        step = rows * max(1, IMAGES_TOGETHER // rows)
        parts = (self._run(sandbox, images[start : start + step]) for start in range(0, len(images), step))
        return np.concatenate([np.zeros((0, 10)), *parts])

    def logits(self, scores: Array) -> Array:
        """An image whose scores are not numbers gets ten equal ones, and so is never `ok`."""
        logits = np.log(scores.clip(LEAST_PROBABILITY)) if self.scores == "probabilities" else scores
        logits = np.where(np.isneginf(logits), np.finfo(np.float32).min, logits)  # the logarithm of a zero
        return np.where(np.isfinite(logits).all(axis=1, keepdims=True), logits, 0)

    def probabilities(self, scores: Array) -> Probabilities:
        logits = self.logits(scores) / self.temperature
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True), np.float32)

    def _run(self, sandbox: Sandbox, images: Ink) -> Array:
        count = len(images)
        rows = count if self.batch is None else self.batch or 1
        if spare := -count % rows:
            images = np.concatenate([images, np.zeros((spare, *images.shape[1:]), np.uint8)])
        feeds = self._values(images).reshape(-1, *[rows] * (self.batch != 0), *self.shape)
        return sandbox.scores(self.input, self.output, feeds, rows)[:count]

    def _values(self, images: Ink) -> Array:
        if self.padded:
            margin = (self.side - images.shape[1]) // 2
            images = np.pad(images, ((0, 0), (margin, margin), (margin, margin)))
        elif self.side != images.shape[1]:
            method = cv2.INTER_AREA if self.side < images.shape[1] else cv2.INTER_LINEAR
            images = np.array([cv2.resize(image, (self.side, self.side), interpolation=method) for image in images])
        paper, ink = self.scale
        values = (images.transpose(0, 2, 1) if self.transposed else images) * ((ink - paper) / 255) + paper
        sizes = [size for size in self.shape if size != 1]
        if len(sizes) == 3:  # grey, in each of three colours
            values = np.stack([values] * 3, axis=1 if sizes[0] == 3 else 3)
        # scikit-learn's digits are counts from 0 to 16, and a tree splits exactly on some of them.
        whole = "float" not in self.datatype or self.scale == (0, 16)
        return np.asarray(values.round() if whole else values, self.datatype)
