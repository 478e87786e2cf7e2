"""A loaded version: normalise, run the graph, and judge the answer."""

import base64
from collections.abc import Sequence

import numpy as np
import onnxruntime

from numerant.answers import Answer, Prediction, Status
from numerant.arrays import Ink, Picture, Probabilities
from numerant.errors import InvalidInput
from numerant.inputs.images import encode_png
from numerant.preprocessing import normalise
from numerant.registry.card import Card

RUN_TOGETHER = 128  # bounds the memory of one inference call
NO_OPINION = [0.1] * 10

Scores = list[float] | None  # ten probabilities, or None for a blank image


class Graph:
    """An ONNX file on one thread, which cannot spin while idle. More cores are for more processes."""

    def __init__(self, onnx: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # a plan is kept for every input shape, and ours vary
        options.enable_cpu_mem_arena = False  # it would keep its peak for good, and is no faster here
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(onnx, options, providers=["CPUExecutionProvider"])

    def __call__(self, images: Ink) -> Probabilities:
        if len(images) > RUN_TOGETHER:
            starts = range(0, len(images), RUN_TOGETHER)
            return np.concatenate([self(images[start : start + RUN_TOGETHER]) for start in starts])
        result: Probabilities = self._session.run(["probabilities"], {"pixels": images.astype(np.float32)})[0]
        return result


class Model:
    def __init__(self, card: Card, onnx: bytes) -> None:
        self.card, self.name, self.version = card, card.model, card.version
        self.run = Graph(onnx)

    def check_reads_digits(self) -> None:
        if self.card.reads_numbers:
            raise InvalidInput(f"The model {self.name!r} reads whole numbers: use /read, or another model.")

    def see(self, picture: Picture) -> Ink | None:
        self.check_reads_digits()
        return normalise(picture, self.card.preprocessing, self.card.side)

    def score(self, inks: Sequence[Ink | None]) -> list[Scores]:
        """One inference call for all that are not blank."""
        present = [ink for ink in inks if ink is not None]
        rows = iter(self.run(np.array(present)).astype(float).round(6).tolist() if present else ())
        return [None if ink is None else next(rows) for ink in inks]

    def prediction(self, scores: Scores, threshold: float | None, shown: Ink | None = None) -> Prediction:
        digit, confidence, status = self._judge(scores, threshold)
        return Prediction(digit, confidence, status, scores or NO_OPINION, self.name, self.version, data_url(shown))

    def answer(self, scores: Scores, threshold: float | None, shown: Ink | None = None) -> Answer:
        if shown is None:
            return Answer(*self._judge(scores, threshold))
        return Answer(*self._judge(scores, threshold), probabilities=scores, seen=data_url(shown))

    def status(self, confidence: float, threshold: float | None) -> Status:
        return "ok" if confidence >= (self.card.threshold if threshold is None else threshold) else "uncertain"

    def _judge(self, scores: Scores, threshold: float | None) -> tuple[int | None, float, Status]:
        if scores is None:
            return None, 0.0, "blank"
        confidence = max(scores)
        return scores.index(confidence), confidence, self.status(confidence, threshold)


def data_url(ink: Ink | None) -> str | None:
    return None if ink is None else "data:image/png;base64," + base64.b64encode(encode_png(ink)).decode()
