"""Figures on corrections. They are asked for often and grow one at a time, so a version reads each only once."""

import hashlib
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from numerant.arrays import Array
from numerant.batches import ModelFor
from numerant.registry.model import Model
from numerant.registry.versions import Registry
from numerant_training.datasets.store import FEEDBACK, DatasetInfo, DatasetStore, Doubt, Pictures, side_for
from numerant_training.datasets.uploads.intake import LISTED_DOUBTS, STRONG_DOUBT
from numerant_training.evaluation.metrics import Outcomes, evaluate
from numerant_training.evaluation.reference_samples import Keepsakes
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
        stored = self._store.read(FEEDBACK)
        seen = self._see(model, stored)
        unseen = [row for row, each in enumerate(seen) if each.unseen]
        if not unseen:
            raise nothing_left([model], FEEDBACK)
        outcomes = _outcomes([seen[row] for row in unseen], stored.labels[unseen])
        return Score(**dict(evaluate(outcomes, FEEDBACK)), left_out=len(seen) - len(unseen))

    def describe(self, model_for: ModelFor) -> DatasetInfo:
        stored = self._store.read(FEEDBACK)
        side = side_for(stored.pictures)
        seen = self._see(model_for((side, side)), stored)
        inked, outcomes = [each.digest for each in seen if each.answer], _outcomes(seen, stored.labels)
        doubted = np.flatnonzero(~outcomes.right & (outcomes.confidence >= STRONG_DOUBT))
        surest = doubted[np.argsort(-outcomes.confidence[doubted], kind="stable")[:LISTED_DOUBTS]]
        return DatasetInfo(
            name=FEEDBACK,
            created=datetime.now(UTC),
            samples=len(seen),
            side=side,
            counts=np.bincount(stored.labels, minlength=10).tolist(),
            groups=0,
            duplicates=len(inked) - len(set(inked)),
            blanks=len(seen) - len(inked),
            doubted=len(doubted),
            doubts=[
                Doubt(
                    sample=stored.names[row],
                    label=stored.labels[row],
                    predicted=int(seen[row].answer),
                    confidence=seen[row].confidence,
                )
                for row in surest
            ],
        )

    def _see(self, model: Model, stored: Pictures) -> list[Seen]:
        names = stored.names.tolist()  # a correction is named for its pixels
        known = self._seen.pop((model.name, model.version), {})
        if fresh := [row for row, name in enumerate(names) if name not in known]:
            samples = as_seen_by(model, stored[fresh])
            outcomes = Outcomes.of(model.run, samples)
            unseen = Keepsakes.load(self._registry, model.card).unseen(samples)
            digests = [hashlib.blake2b(image.tobytes(), digest_size=16).digest() for image in samples.images]
            found = map(Seen, outcomes.answers.tolist(), outcomes.confidence.tolist(), unseen.tolist(), digests)
            known.update(zip((names[row] for row in fresh), found, strict=True))
        self._seen[model.name, model.version] = {name: known[name] for name in names}
        for oldest in list(self._seen)[:-REMEMBERED_VERSIONS]:
            del self._seen[oldest]
        return [known[name] for name in names]


def _outcomes(seen: list[Seen], labels: Array) -> Outcomes:
    answers, confidence = np.array([each.answer for each in seen]), np.array([each.confidence for each in seen])
    return Outcomes(labels.astype("U2"), answers, confidence)
