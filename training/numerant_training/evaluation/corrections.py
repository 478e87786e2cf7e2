"""Figures on corrections. They are asked for often and grow one at a time, so a version reads each only once."""

from typing import NamedTuple

import numpy as np

from numerant.arrays import Array
from numerant.registry.model import Model
from numerant.registry.versions import Registry
from numerant_training.datasets.store import FEEDBACK, DatasetInfo, DatasetStore, Pictures
from numerant_training.evaluation import summary
from numerant_training.evaluation.metrics import Outcomes, evaluate
from numerant_training.evaluation.reference_samples import ReferenceSamples
from numerant_training.evaluation.scoring import Score, as_seen_by, nothing_left

REMEMBERED_VERSIONS = 8


class Seen(NamedTuple):
    """What a version makes of an image, whatever its label."""

    answer: str  # empty if it is blank
    confidence: float
    unseen: bool
    digest: bytes  # of the normalised image


class CorrectionScores:
    """Not for use from two threads at once."""

    def __init__(self, registry: Registry, store: DatasetStore) -> None:
        self._registry, self._store = registry, store
        self._seen: dict[tuple[str, str], dict[str, Seen]] = {}

    def score(self, model: Model) -> Score:
        stored = self._store.read(FEEDBACK).readable_by(model.task, FEEDBACK)
        seen = self._see(model, stored)
        unseen = [row for row, each in enumerate(seen) if each.unseen]
        if not unseen:
            raise nothing_left([model], FEEDBACK)
        outcomes = _outcomes(model, [seen[row] for row in unseen], stored.labels[unseen])
        return Score(**dict(evaluate(outcomes, FEEDBACK)), left_out=len(seen) - len(unseen))

    def side_by_side(self, models: list[Model]) -> tuple[int, list[int]]:
        """How many corrections none of these trained on, and how many of those each reads rightly."""
        stored = self._store.read(FEEDBACK).readable_by(models[0].task, FEEDBACK)
        views = [self._see(model, stored) for model in models]
        fair = np.all([[each.unseen for each in seen] for seen in views], axis=0)
        if not fair.any():
            raise nothing_left(models, FEEDBACK)
        outcomes = (_outcomes(model, seen, stored.labels) for model, seen in zip(models, views, strict=True))
        return int(fair.sum()), [int(each.right[fair].sum()) for each in outcomes]

    def describe(self, model_for: summary.DefaultModel) -> DatasetInfo:
        stored = self._store.read(FEEDBACK)
        seen = self._see(model := summary.reader_of(stored, model_for), stored)
        outcomes = _outcomes(model, seen, stored.labels)
        return summary.summarise(FEEDBACK, stored, outcomes, [each.digest for each in seen])

    def _see(self, model: Model, stored: Pictures) -> list[Seen]:
        names = stored.names.tolist()  # a correction is named for its pixels
        known = self._seen.pop((model.name, model.version), {})
        if fresh := [row for row, name in enumerate(names) if name not in known]:
            samples = as_seen_by(model, stored[fresh])
            outcomes = Outcomes.of(model.task, model.run, samples)
            unseen = ReferenceSamples.load(self._registry, model.card).lineage.unseen(samples)
            found = map(
                Seen, outcomes.answers.tolist(), outcomes.confidence.tolist(), unseen.tolist(), summary.digests(samples)
            )
            known.update(zip((names[row] for row in fresh), found, strict=True))
        self._seen[model.name, model.version] = {name: known[name] for name in names}
        for oldest in list(self._seen)[:-REMEMBERED_VERSIONS]:
            del self._seen[oldest]
        return [known[name] for name in names]


def _outcomes(model: Model, seen: list[Seen], labels: Array) -> Outcomes:
    answers, confidence = np.array([each.answer for each in seen]), np.array([each.confidence for each in seen])
    return Outcomes.judged(model.task, labels, answers, confidence)
