"""Reading a whole number."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from msgspec.structs import asdict, astuple, replace

from numerant.answers import DigitInNumber, Reading, Readings
from numerant.arrays import Array, Ink, Picture, Probabilities, Size
from numerant.errors import NumerantError
from numerant.inputs.images import data_url
from numerant.preprocessing import LINE_FRAMINGS
from numerant.preprocessing.field import HEIGHT, unpadded
from numerant.preprocessing.line import Line
from numerant.settings import Settings
from numerant.tasks.base import ModelVersion, Query, Run, Task, TaskName
from numerant.tasks.number import ctc, values
from numerant.tasks.number.boxes import symbol_boxes
from numerant.tasks.number.candidates import weigh
from numerant.tasks.number.columns import ColumnCell, read_column
from numerant.tasks.number.decoder import Decoded, decode
from numerant.tasks.number.emptiness import emptiness
from numerant.tasks.number.evidence import Evidence, OpenReading, judge

ALPHABET = '0123456789.,-/: x?+°%"'  # of a new model; a stored one has its own in its card
KEPT_TEXTS = 24  # of a cell, for its column to choose from
TRANSCRIBED_TOGETHER = 256


class Field(NamedTuple):
    line: Line | None
    scale: Array  # from the picture's pixels to the original's
    size: Size


@dataclass(frozen=True)
class NumberTask(Task[Field, Reading]):
    side: int = HEIGHT
    alphabet: str = ALPHABET

    name = "number"
    reads = "whole numbers"
    route = "/read"
    draft_side = 400  # a number needs more of a photo's detail than a digit does
    reads_lines = True

    @classmethod
    def can_read(cls, samples_of: TaskName) -> bool:
        return samples_of in (cls.name, "digit")  # any single digit is also a whole number

    @staticmethod
    def default_model(settings: Settings, shape: tuple[int, ...]) -> str:
        return settings.numbers_model

    @property
    def takes(self) -> str:
        return self.reads

    def fits(self, output: Probabilities) -> bool:
        return output.shape[1:] == (len(self.alphabet) + 1,)

    @property
    def shape(self) -> tuple[int, int]:
        return self.side, LINE_FRAMINGS[self.preprocessing].sample_width

    def prepare(self, picture: Picture, size: Size | None = None) -> Field:
        size = size or (picture.shape[1], picture.shape[0])
        return Field(LINE_FRAMINGS[self.preprocessing].frame(picture), np.divide(size, picture.shape[::-1]), size)

    def answer(self, run: Run, origin: ModelVersion, asked: Sequence[tuple[Field, Query]]) -> list[Reading]:
        inked = [(line.ink, query) for (line, _, _), query in asked if line]
        decoded = iter(decode(run, self.alphabet, [ink for ink, _ in inked], [query for _, query in inked]))
        return [self._judge(each, next(decoded) if each.line else None, origin, query) for each, query in asked]

    def batch(self, origin: ModelVersion, answers: Iterable[Reading | NumerantError], query: Query) -> Readings:
        model, version, _ = origin
        readings = [
            Reading("", None, 0.0, "invalid", [], [], model, version, str(each))
            if isinstance(each, NumerantError)
            else each
            for each in answers
        ]
        return Readings(model, version, _as_one_column(readings, origin, query) if query.column else readings)

    def as_sample(self, picture: Picture) -> Ink | None:
        line = self.prepare(picture).line
        return self.padded(line.ink) if line else None

    def padded(self, strip: Ink) -> Ink:
        """In `shape`. A longer strip is squeezed."""
        height, width = self.shape
        if strip.shape[1] > width:
            return cv2.resize(strip, (width, height), interpolation=cv2.INTER_AREA)
        return cv2.copyMakeBorder(strip, 0, 0, 0, width - strip.shape[1], cv2.BORDER_CONSTANT, value=(0,))

    def transcribe(self, run: Run, samples: Ink) -> tuple[Array, Array]:
        best = []
        for start in range(0, len(samples), TRANSCRIBED_TOGETHER):
            strips = [unpadded(sample) for sample in samples[start : start + TRANSCRIBED_TOGETHER]]
            best += [each.candidates[0] for each in decode(run, self.alphabet, strips, [Query()] * len(strips))]
        return np.array([each.text for each in best], str), np.array([each.confidence for each in best])

    @staticmethod
    def agrees(label: str, text: str) -> bool:
        return values.same_value(label, text)

    def _judge(self, field: Field, decoded: Decoded | None, origin: ModelVersion, query: Query) -> Reading:
        line, evidence = field.line, None
        if not (line and decoded) or (empty := emptiness(line, decoded)) == "blank":
            reading = Reading("", None, 0.0, "blank", [], [], origin.model, origin.version)
        elif empty == "struck":
            evidence = Evidence({}, [], "The field is struck through.")
            reading = judge(evidence, weigh({}, query.rules), origin, query)
        else:
            digits = self._digits(decoded.candidates[0].text, decoded.lattice, line, field)
            doubt = None if line.alone else "The picture holds more than one line of writing."
            evidence = Evidence(_likeliest(decoded.texts) if query.column else {}, digits, doubt)
            reading = judge(evidence, decoded.candidates, origin, query)
        reading.seen = data_url(line.ink) if line and query.explain else None
        return OpenReading(**asdict(reading), evidence=evidence) if query.column else reading

    def _digits(self, text: str, lattice: Array, line: Line, field: Field) -> list[DigitInNumber]:
        if not any(map(str.isdigit, text)):
            return []
        columns = ctc.peaks(lattice, text, self.alphabet)
        boxes = symbol_boxes(line, [(column + 0.5) / len(lattice) for column in columns], field.scale, field.size)
        return [
            DigitInNumber(int(symbol), round(float(lattice[column, int(symbol)]), 6), box)
            for symbol, column, box in zip(text, columns, boxes, strict=True)
            if symbol.isdigit()
        ]


def _likeliest(texts: dict[str, float]) -> dict[str, float]:
    return {text: round(texts[text], 7) for text in sorted(texts, key=texts.__getitem__, reverse=True)[:KEPT_TEXTS]}


def _as_one_column(readings: list[Reading], origin: ModelVersion, query: Query) -> list[Reading]:
    written = {at: each.evidence for at, each in enumerate(readings) if isinstance(each, OpenReading) and each.evidence}
    cells = [ColumnCell(weigh(evidence.texts, query.rules), row=at) for at, evidence in written.items()]
    column = read_column(cells)
    judged = [Reading(*astuple(each)[: len(Reading.__struct_fields__)]) for each in readings]
    for (at, evidence), candidates in zip(written.items(), column.candidates, strict=True):
        judged[at] = replace(judge(evidence, candidates, origin, query, column.notation), seen=readings[at].seen)
    return judged
