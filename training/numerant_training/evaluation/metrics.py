"""Figures from answers. NumPy alone, because the web process scores feedback with this too."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import exp, lgamma, log, sqrt
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, Field

from numerant.arrays import Array
from numerant.registry.card import (
    ConfusedPair,
    ConfusedSymbols,
    CoveragePoint,
    DigitScores,
    Evaluation,
    SymbolConfusion,
)
from numerant.tasks import Task
from numerant.tasks.base import Run
from numerant_training.datasets.samples import Samples
from numerant_training.evaluation.alignment import NOTHING, aligned, misreadings
from numerant_training.heads import HEADS

THRESHOLDS = (0.0, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.93, 0.95, 0.96, 0.97, 0.98, 0.99, 0.995, 0.999)
LOWEST_THRESHOLD = 0.7  # a small validation set with no errors proves little
HIGHEST_THRESHOLD = 0.99
SIGNIFICANCE = 0.05
LISTED_CONFUSIONS = 10


@dataclass(frozen=True)
class Outcomes:
    """What a model said about each of some samples."""

    truths: Array
    answers: Array
    confidence: Array
    agrees: Callable[[str, str], bool] = Task.agrees
    symbols: str = ""  # what answers are spelt with, unless each is a class

    @classmethod
    def of(cls, task: Task[Any, Any], run: Run, samples: Samples) -> Self:
        return cls.judged(task, samples.labels, *task.transcribe(run, samples.images))

    @classmethod
    def judged(cls, task: Task[Any, Any], truths: Array, answers: Array, confidence: Array) -> Self:
        return cls(truths, answers, confidence, task.agrees, task.alphabet if HEADS[task.name].spells else "")

    @cached_property
    def symbol_pairs(self) -> Counter[tuple[str, str]]:
        """How often each symbol was read as each. A map has no symbols."""
        texts = zip(self.truths.tolist(), self.answers.tolist(), strict=True) if self.truths.ndim == 1 else ()
        return Counter(pair for truth, answer in texts for pair in aligned(truth, answer, self.agrees))

    def telling_mistakes(self, most: int) -> list[int]:
        """The rows of that many: enough to show each cell of the confusion matrix, and then the first."""
        wrong: list[int] = np.flatnonzero(~self.right).tolist()
        unshown = {row: set(misreadings(str(self.truths[row]), str(self.answers[row]), self.agrees)) for row in wrong}
        chosen: list[int] = []
        while len(chosen) < most and (unshown := {row: pairs for row, pairs in unshown.items() if pairs}):
            chosen.append(best := max(unshown, key=lambda row: len(unshown[row])))
            unshown = {row: pairs - unshown[best] for row, pairs in unshown.items()}
        return sorted(list(dict.fromkeys(chosen + wrong))[:most])

    @cached_property
    def right(self) -> Array:
        return np.array(list(map(self.agrees, self.truths, self.answers)), bool)

    def at(self, threshold: float) -> CoveragePoint:
        kept = self.confidence >= threshold
        error = float(1 - self.right[kept].mean()) if kept.any() else 0.0
        return CoveragePoint(threshold=threshold, coverage=float(kept.mean()), error=error)


class Comparison(BaseModel):
    """Two models on the same samples."""

    samples: int
    first_errors: int
    second_errors: int
    only_first_right: list[str] = Field(description="Samples that the first reads and the second misses.")
    only_second_right: list[str]
    p_value: float = Field(description="Of McNemar's exact test, two-sided.")
    significant: bool = Field(description="Whether the difference is more than chance explains, at 5%.")


def evaluate(outcomes: Outcomes, dataset: str) -> Evaluation:
    right, matrix = outcomes.right, confusion(outcomes)
    hits, support, claimed = matrix.diagonal(), matrix.sum(axis=1), matrix.sum(axis=0)
    precision, recall = hits / claimed.clip(1), hits / support.clip(1)
    f1 = 2 * hits / (support + claimed).clip(1)
    mistakes = matrix - np.diag(hits)
    worst = np.argsort(-mistakes, axis=None, kind="stable")[: min(LISTED_CONFUSIONS, np.count_nonzero(mistakes))]
    bins = (outcomes.confidence * 10).astype(int).clip(0, 9)
    return Evaluation(
        dataset=dataset,
        samples=len(right),
        accuracy=float(right.mean()),
        accuracy_interval=wilson_interval(int(right.sum()), len(right)),
        confusion_matrix=matrix.tolist(),
        per_class=[
            DigitScores(digit=d, support=support[d], precision=precision[d], recall=recall[d], f1=f1[d])
            for d in range(10)
        ],
        most_confused=[ConfusedPair(truth=i // 10, predicted=i % 10, count=mistakes.flat[i]) for i in worst],
        coverage=[outcomes.at(threshold) for threshold in THRESHOLDS],
        calibration_error=float(np.abs(np.bincount(bins, outcomes.confidence - right)).sum() / len(right)),
        exact_match=float((outcomes.truths == outcomes.answers).mean()) if outcomes.symbols else None,
        symbol_confusion=symbol_confusion(outcomes) if outcomes.symbols else None,
    )


def confusion(outcomes: Outcomes) -> Array:
    """Counts of (true digit, digit read). In a number, a dropped or added digit has no cell."""
    matrix = np.zeros((10, 10), int)
    for (meant, read), count in outcomes.symbol_pairs.items():
        if meant.isdigit() and read.isdigit():
            matrix[int(meant), int(read)] = count
    return matrix


def symbol_confusion(outcomes: Outcomes) -> SymbolConfusion:
    pairs = outcomes.symbol_pairs
    unknown = sorted({meant for meant, _ in pairs} - {*outcomes.symbols, NOTHING})  # to an older model
    symbols = [*outcomes.symbols, *unknown, NOTHING]
    mistakes = [
        ConfusedSymbols(truth=meant, predicted=read, count=count)
        for (meant, read), count in pairs.most_common()
        if meant != read
    ]
    written = sum(count for (meant, _), count in pairs.items() if meant != NOTHING)
    return SymbolConfusion(
        symbols=symbols,
        matrix=[[pairs[meant, read] for read in symbols] for meant in symbols],
        most_confused=mistakes[:LISTED_CONFUSIONS],
        error_rate=sum(each.count for each in mistakes) / max(1, written),
    )


def pick_threshold(outcomes: Outcomes, tolerated_error: float) -> float:
    candidates = (t for t in THRESHOLDS if LOWEST_THRESHOLD <= t < HIGHEST_THRESHOLD)
    return next((t for t in candidates if outcomes.at(t).error <= tolerated_error), HIGHEST_THRESHOLD)


def compare(first_right: Array, second_right: Array, names: Array) -> Comparison:
    only_first, only_second = names[first_right & ~second_right], names[second_right & ~first_right]
    p_value = min(1.0, 2 * chance_of_lead(*sorted((len(only_first), len(only_second)), reverse=True)))
    return Comparison(
        samples=len(first_right),
        first_errors=int((~first_right).sum()),
        second_errors=int((~second_right).sum()),
        only_first_right=only_first.tolist(),
        only_second_right=only_second.tolist(),
        p_value=p_value,
        significant=p_value < SIGNIFICANCE,
    )


def chance_of_lead(wins: int, losses: int) -> float:
    """How often a fair coin wins at least `wins` of `wins + losses` tosses."""
    tosses = wins + losses
    logs = (lgamma(tosses + 1) - lgamma(k + 1) - lgamma(tosses - k + 1) for k in range(wins, tosses + 1))
    return min(1.0, sum(exp(ways - tosses * log(2)) for ways in logs))


def wilson_interval(right: int, total: int, z: float = 1.959964) -> tuple[float, float]:
    centre = (right + z**2 / 2) / (total + z**2)
    spread = z * sqrt(right * (total - right) / total + z**2 / 4) / (total + z**2)
    return max(0.0, centre - spread), min(1.0, centre + spread)
