"""A task's partner in training: its output layer, how labels become targets, and what a version keeps of its data."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from math import inf
from typing import Any, ClassVar, Self

import numpy as np

from numerant.arrays import Array
from numerant.tasks import Task
from numerant.tasks.base import FOREIGN
from numerant.tasks.finder import FinderTask, PageMap, as_label
from numerant.tasks.number import ctc
from numerant_training.recipes.layers import Conv, Dense, Shape


class Head(ABC):
    any_width: ClassVar[bool]  # whether the network takes images of any width, and answers column by column
    spells: ClassVar[bool]  # whether an answer is a run of symbols, so that one value has several spellings
    maps: ClassVar[bool] = False  # whether labels and answers are maps of the image, and not texts
    threshold_samples: ClassVar[float]  # held-out ones, from which a fine-tune may go below its parent's threshold
    forgetting: ClassVar[float]  # how many more errors, as a share, a fine-tune may make on its reference samples
    # The most samples of each kind that travel with a version.
    reference_samples: ClassVar[int]
    rehearsal_samples: ClassVar[int]
    misread_samples: ClassVar[int]

    @classmethod
    @abstractmethod
    def of(cls, task: Task[Any, Any], rejects: bool) -> Self:
        """`rejects` is whether the network learns from images of what it is not to read."""

    @property
    @abstractmethod
    def classes(self) -> int: ...

    @abstractmethod
    def output_layer(self, shape: Shape) -> Dense | Conv: ...

    @abstractmethod
    def targets(self, labels: Array) -> Array:
        """Texts, as the integers that the loss takes."""

    @abstractmethod
    def is_right(self, logits: Array, labels: Array) -> Array: ...

    @abstractmethod
    def confidence(self, odds: Array) -> Array:
        """For each sample, the probability of the network's own answer."""

    def answer_matrix(self) -> Array | None:
        """Takes the network's probabilities to those that the task reads, if they differ."""
        return None


@dataclass(frozen=True)
class ClassHead(Head):
    names: tuple[str, ...]

    any_width = spells = False
    threshold_samples = inf  # the threshold also turns away what is no digit, which users' samples do not show
    forgetting = 0.0
    reference_samples, rehearsal_samples, misread_samples = 1500, 2000, 300

    @classmethod
    def of(cls, task: Task[Any, Any], rejects: bool) -> Self:
        return cls(tuple(task.alphabet + FOREIGN * rejects))

    @classmethod
    def numbered(cls, classes: int) -> Self:
        return cls(tuple(map(str, range(classes))))

    @property
    def classes(self) -> int:
        return len(self.names)

    def output_layer(self, shape: Shape) -> Dense:
        return Dense(units=self.classes, activation="none")

    def targets(self, labels: Array) -> Array:
        """A label that has no class gets a number past the last, which no output answers to."""
        texts, rows = np.unique(labels, return_inverse=True)
        numbers = {name: number for number, name in enumerate(self.names)}
        return np.array([numbers.get(text, self.classes) for text in texts.tolist()], np.int32)[rows]

    def is_right(self, logits: Array, labels: Array) -> Array:
        return np.asarray(logits.argmax(axis=-1) == self.targets(labels))

    def confidence(self, odds: Array) -> Array:
        return np.asarray(odds.max(axis=1))

    def answer_matrix(self) -> Array | None:
        """Spreading "not a digit" over the digits lowers confidence and changes no answer."""
        kept = self.classes - 1
        return np.vstack([np.eye(kept), np.full(kept, 1 / kept)]) if self.names[-1] == FOREIGN else None


@dataclass(frozen=True)
class LineHead(Head):
    """Its last class is CTC's blank, which also pads the targets."""

    alphabet: str

    any_width = spells = True
    threshold_samples = 50
    forgetting = 0.2  # learning one hand well always costs a little on the hard scenes
    reference_samples, rehearsal_samples, misread_samples = 400, 2000, 100

    @classmethod
    def of(cls, task: Task[Any, Any], rejects: bool) -> Self:
        return cls(task.alphabet)

    @property
    def classes(self) -> int:
        return len(self.alphabet) + 1

    def output_layer(self, shape: Shape) -> Conv:
        return Conv(channels=self.classes, size=(shape[0], 1), padding="valid", activation="none")

    def spelt(self, label: str) -> str:
        """As nearly as this alphabet can write it."""
        return "".join(symbol if symbol in self.alphabet else FOREIGN * (symbol != " ") for symbol in label)

    def targets(self, labels: Array) -> Array:
        texts, rows = np.unique(labels, return_inverse=True)
        spelt = [self.spelt(text) for text in texts.tolist()]
        targets = np.full((len(spelt), max(1, *map(len, spelt))), len(self.alphabet), np.int32)
        for target, text in zip(targets, spelt, strict=True):
            target[: len(text)] = [self.alphabet.index(symbol) for symbol in text]
        return targets[rows]

    def is_right(self, logits: Array, labels: Array) -> Array:
        texts = (ctc.best_path(lattice, self.alphabet) for lattice in logits)
        return np.array([text == self.spelt(label) for text, label in zip(texts, labels.tolist(), strict=True)])

    def confidence(self, odds: Array) -> Array:
        return np.array(
            [ctc.text_probability(each, ctc.best_path(each, self.alphabet), self.alphabet) for each in odds]
        )


class MapHead(Head):
    """Its labels are the targets already. A version carries no samples, since they are large and can be made again."""

    any_width = spells = False
    maps = True
    threshold_samples, forgetting = inf, 0.0
    reference_samples = rehearsal_samples = misread_samples = 0

    @classmethod
    def of(cls, task: Task[Any, Any], rejects: bool) -> Self:
        return cls()

    @property
    def classes(self) -> int:
        return len(PageMap._fields)

    def output_layer(self, shape: Shape) -> Conv:
        return Conv(channels=4 * self.classes, size=1, activation="none")

    def targets(self, labels: Array) -> Array:
        return labels

    def is_right(self, logits: Array, labels: Array) -> Array:
        return np.array([FinderTask.agrees(*pair) for pair in zip(labels, map(as_label, logits + 0.5), strict=True)])

    def confidence(self, odds: Array) -> Array:
        return np.asarray(np.maximum(odds[:, 0], 1 - odds[:, 0]).mean(axis=(1, 2)))


HEADS: dict[str, type[Head]] = {"digit": ClassHead, "number": LineHead, "finder": MapHead}
