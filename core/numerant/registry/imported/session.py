"""An imported file, ready to run as `Session` runs one of ours."""

import threading
import time

import numpy as np

from numerant.arrays import Array, Ink, Probabilities
from numerant.errors import CorruptVersion, InvalidModel, Unavailable
from numerant.registry.imported.sandbox import Sandbox
from numerant.registry.imported.tensors import IMAGES_TOGETHER, Tensors

PATIENCE = 3  # it met the limits on time when it was imported, but perhaps on a faster machine
PAUSE_SECONDS = 5  # so that a picture which ends the process cannot keep a core busy by being sent again and again


class ImportedSession:
    def __init__(self, title: str, file: bytes, tensors: Tensors) -> None:
        self._title, self._file, self._tensors = title, file, tensors
        self._sandbox, self._turn, self._paused_until = self._start(), threading.Lock(), 0.0

    def __call__(self, images: Ink) -> Probabilities:
        step = max(IMAGES_TOGETHER, self._tensors.batch or 0)  # other callers get a turn in between
        parts = [self._scores(images[start : start + step]) for start in range(0, len(images) or 1, step)]
        return self._tensors.probabilities(np.concatenate(parts))

    def _scores(self, images: Ink) -> Array:
        with self._turn:
            try:
                if not self._sandbox.usable:
                    if time.monotonic() < self._paused_until:
                        raise Unavailable(f"{self._title} has just failed. Try again in {PAUSE_SECONDS} seconds.")
                    self._sandbox = self._start()
                return self._tensors.raw_scores(self._sandbox, images)
            except InvalidModel as error:
                if not self._sandbox.usable:
                    self._paused_until = time.monotonic() + PAUSE_SECONDS
                raise CorruptVersion(f"{self._title} gave no answer. {error}") from None

    def _start(self) -> Sandbox:
        return Sandbox(self._file, patience=PATIENCE)
