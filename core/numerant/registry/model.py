"""A loaded version: the one path from pictures to answers, for the service, the CLI and `Classifier` alike."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from math import inf
from typing import Any

import numpy as np

from numerant.arrays import Picture, Size
from numerant.errors import InvalidInput, NumerantError
from numerant.inputs.batches import Item
from numerant.registry.card import Card
from numerant.registry.imported.session import ImportedSession
from numerant.registry.session import Session
from numerant.tasks import Query, Task
from numerant.tasks.base import Run

ANSWERED_TOGETHER = 128


class Model:
    def __init__(self, card: Card, onnx: bytes) -> None:
        self.card, self.name, self.version = card, card.model, card.version
        self.task = card.as_task()
        self.run: Run = ImportedSession(card.title, onnx, card.tensors) if card.tensors else Session(onnx)
        self.origin = card.origin

    @cached_property
    def seconds_per_image(self) -> float:
        """Processor time on noise, which no screen answers alone. An imported file's cost may depend on the picture."""
        if self.card.tensors:
            return inf
        noise = np.random.default_rng(0).integers(256, size=(1, *self.task.shape), dtype=np.uint8)
        timings = []
        for _ in range(3):
            began = time.thread_time()
            self.run(noise)
            timings.append(time.thread_time() - began)
        return min(timings)

    def doing(self, kind: type[Task[Any, Any]]) -> "Model":
        """This model, if that is its task."""
        if type(self.task) is not kind:
            task = self.task
            raise InvalidInput(f"The model {self.name!r} reads {task.reads}: use {task.route}, or another model.")
        return self

    def answer(self, asked: Sequence[tuple[Any, Query]]) -> list[Any]:
        """For what the task has prepared. They share inference calls."""
        return self.task.answer(self.run, self.origin, asked)

    def answer_one(self, picture: Picture, size: Size | None, query: Query) -> Any:
        return self.answer([(self.task.prepare(picture, size), query)])[0]

    def answer_each(self, items: Iterable[Item], query: Query) -> Iterator[Any]:
        """Answers in order, with each bad item's error in its place. Only one large photo is held at a time."""
        prepare = self.task.prepare
        prepared = (item if isinstance(item, NumerantError) else (prepare(*item), query) for item in items)
        while chunk := list(islice(prepared, ANSWERED_TOGETHER)):
            answers = iter(self.answer([each for each in chunk if not isinstance(each, NumerantError)]))
            yield from (each if isinstance(each, NumerantError) else next(answers) for each in chunk)

    def batch(self, answers: Iterable[Any], query: Query) -> Any:
        """What `answer_each` gave, as the reply to a batch."""
        return self.task.batch(self.origin, answers, query)


ModelFor = Callable[[tuple[int, ...]], Model]  # the model that answers pictures of this shape


def choose_model(items: Iterator[Item], model_for: ModelFor) -> tuple[Model, Iterator[Item]]:
    """One model answers a whole batch: the 8x8 one only if every picture is 8x8."""
    looked_at: list[Item] = []
    shape: tuple[int, ...] = (28, 28)
    for item in items:
        looked_at.append(item)
        if not isinstance(item, NumerantError) and (shape := item[0].shape) != (8, 8):
            break
    return model_for(shape), chain(looked_at, items)
