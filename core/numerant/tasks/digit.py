"""Reading one digit."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from numerant.answers import Answer, Batch, Prediction
from numerant.arrays import Array, Ink, Picture, Probabilities, Size
from numerant.errors import NumerantError
from numerant.inputs.images import DRAFT_SIDE, data_url
from numerant.preprocessing import normalise, normalise_stack
from numerant.settings import Settings
from numerant.tasks.base import ModelVersion, Query, Run, Task

DIGITS = "0123456789"
NO_OPINION = [0.1] * 10
NORMALISED_TOGETHER = 128


class Framed(NamedTuple):
    ink: Ink | None


Prepared = Framed | Picture  # a picture of the network's size is small, and waits to be normalised with others


@dataclass(frozen=True)
class DigitTask(Task[Prepared, Prediction]):
    alphabet: str = DIGITS

    name = "digit"
    reads = "single digits"
    route = "/predict"
    draft_side = DRAFT_SIDE

    @staticmethod
    def default_model(settings: Settings, shape: tuple[int, ...]) -> str:
        return settings.digits8_model if shape == (8, 8) else settings.digits28_model

    @staticmethod
    def label_as_json(label: str) -> int:
        return int(label)

    @property
    def takes(self) -> str:
        return f"single digits at {self.side}x{self.side}"

    def fits(self, output: Probabilities) -> bool:
        return output.shape == (len(DIGITS),)

    @property
    def shape(self) -> tuple[int, int]:
        return self.side, self.side

    def prepare(self, picture: Picture, size: Size | None = None) -> Prepared:
        return picture if picture.shape == (self.side, self.side) else Framed(self.as_sample(picture))

    def answer(self, run: Run, origin: ModelVersion, asked: Sequence[tuple[Prepared, Query]]) -> list[Prediction]:
        inks = self._inks([prepared for prepared, _ in asked])
        inked = [ink for ink in inks if ink is not None]
        rows = iter(run(np.array(inked)).astype(float).round(6).tolist() if inked else ())
        model, version, _ = origin
        answers = []
        for ink, (_, query) in zip(inks, asked, strict=True):
            if ink is None:
                answers.append(Prediction(None, 0.0, "blank", NO_OPINION, model, version))
                continue
            confidence = max(odds := next(rows))
            status, seen = origin.status(confidence, query), data_url(ink) if query.explain else None
            answers.append(Prediction(odds.index(confidence), confidence, status, odds, model, version, seen))
        return answers

    def batch(self, origin: ModelVersion, answers: Iterable[Prediction | NumerantError], query: Query) -> Batch:
        items = [
            Answer(None, 0.0, "invalid", str(each))
            if isinstance(each, NumerantError)
            else Answer(
                each.digit, each.confidence, each.status, None, each.probabilities if each.seen else None, each.seen
            )
            for each in answers
        ]
        return Batch(origin.model, origin.version, items)

    def as_sample(self, picture: Picture) -> Ink | None:
        return normalise(picture, self.preprocessing, self.side)

    def as_samples(self, pictures: Iterable[Picture]) -> Iterator[Ink | None]:
        prepared = map(self.prepare, pictures)
        while some := list(islice(prepared, NORMALISED_TOGETHER)):
            yield from self._inks(some)

    def transcribe(self, run: Run, samples: Ink) -> tuple[Array, Array]:
        odds, inked = run(samples), samples.any(axis=(1, 2))
        return np.where(inked, odds.argmax(axis=1).astype("U1"), ""), odds.max(axis=1) * inked

    def _inks(self, prepared: list[Prepared]) -> list[Ink | None]:
        waiting = [each for each in prepared if type(each) is not Framed]
        inks = iter(normalise_stack(np.array(waiting), self.preprocessing) if waiting else ())
        return [each.ink if type(each) is Framed else next(inks) for each in prepared]
