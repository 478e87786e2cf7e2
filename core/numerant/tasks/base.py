"""What every task can do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, Literal, NamedTuple, TypeVar

from numerant.answers import Status
from numerant.arrays import Array, Ink, Picture, Probabilities, Size
from numerant.errors import InvalidInput, NumerantError
from numerant.preprocessing import Preprocessing
from numerant.settings import Settings
from numerant.tasks.number.rules import NO_RULES, Rules

TaskName = Literal["digit", "number", "finder"]
Run = Callable[[Ink], Probabilities]  # a network, on a stack of images of one shape
Prepared = TypeVar("Prepared")
Answer = TypeVar("Answer")

FOREIGN = "?"  # the label of writing that is no digit, and no part of a number


@dataclass(frozen=True)
class Query:
    """What a caller asks about an image."""

    threshold: float | None = None
    explain: bool = False
    rules: Rules = NO_RULES
    digits_only: bool = False
    column: bool = False  # it is one cell among others, and they will be judged together

    def __post_init__(self) -> None:
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise InvalidInput(f"Got the threshold {self.threshold}; it must be from 0 to 1.")


class ModelVersion(NamedTuple):
    """The version that an answer comes from."""

    model: str
    version: str
    threshold: float

    def status(self, confidence: float, query: Query) -> Status:
        return "ok" if confidence >= (self.threshold if query.threshold is None else query.threshold) else "uncertain"


@dataclass(frozen=True)
class Task(ABC, Generic[Prepared, Answer]):
    preprocessing: Preprocessing
    side: int  # the height of what the network sees
    alphabet: str

    name: ClassVar[TaskName]
    reads: ClassVar[str]  # in words, for messages
    route: ClassVar[str]
    draft_side: ClassVar[int]  # a JPEG is decoded at a reduced size, while both sides stay above this
    reads_lines: ClassVar[bool] = False  # pictures of any size, column by column; else squares of one symbol

    @classmethod
    def can_read(cls, samples_of: TaskName) -> bool:
        """Whether it can learn from, and be scored on, what was labelled for that task."""
        return samples_of == cls.name

    @staticmethod
    @abstractmethod
    def default_model(settings: Settings, shape: tuple[int, ...]) -> str:
        """The name that answers pictures of this shape, when a caller names none."""

    @property
    @abstractmethod
    def takes(self) -> str:
        """Its kind of input. Only a version with the same can stand in for this one."""

    @abstractmethod
    def fits(self, output: Probabilities) -> bool:
        """Whether a network's output for one image has the shape that this task reads."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]:
        """Of an image that is stored or trained on."""

    @abstractmethod
    def prepare(self, picture: Picture, size: Size | None = None) -> Prepared:
        """`size` is that of the original, which `picture` may be a reduced copy of."""

    @abstractmethod
    def answer(self, run: Run, origin: ModelVersion, asked: Sequence[tuple[Prepared, Query]]) -> list[Answer]:
        """Run the network on all of them together, and judge each result."""

    @abstractmethod
    def batch(self, origin: ModelVersion, answers: Iterable[Answer | NumerantError], query: Query) -> object:
        """The reply to a batch, in which each error is an invalid item."""

    @abstractmethod
    def as_sample(self, picture: Picture) -> Ink | None:
        """What the network sees, in `shape`; None if the picture is bare."""

    def as_samples(self, pictures: Iterable[Picture]) -> Iterator[Ink | None]:
        return map(self.as_sample, pictures)

    @abstractmethod
    def transcribe(self, run: Run, samples: Ink) -> tuple[Array, Array]:
        """Each sample's text, which is empty for a blank, and the confidence in it."""

    @staticmethod
    def label_as_json(label: str) -> int | str:
        return label

    @staticmethod
    def agrees(label: str, text: str) -> bool:
        """Whether a reading is right."""
        return label == text
