"""Published versions on users' data, leaving out whatever a version trained on."""

import numpy as np
from pydantic import Field

from numerant.arrays import Ink
from numerant.errors import Conflict
from numerant.registry.card import Evaluation
from numerant.registry.model import Model
from numerant.registry.versions import Registry
from numerant.settings import Settings
from numerant.tasks import TASKS
from numerant_training.datasets.samples import Samples
from numerant_training.datasets.store import Pictures
from numerant_training.evaluation.metrics import Comparison, Outcomes, compare, evaluate
from numerant_training.evaluation.reference_samples import ReferenceSamples
from numerant_training.recipes.planning import Outline


class Score(Evaluation):
    left_out: int = Field(default=0, description="Samples not counted, because the version trained on them.")


class VersionComparison(Comparison):
    dataset: str
    first: str
    second: str


def default_model(settings: Settings, data: Outline | None) -> str:
    """The model to score when none is named."""
    return TASKS[data.main_task if data else "digit"].default_model(settings, ())


def as_seen_by(model: Model, stored: Pictures) -> Samples:
    return Samples.seen_by(model.task, stored.pictures, stored.labels)


def score(registry: Registry, model: Model, stored: Pictures, dataset: str) -> Score:
    stored = stored.readable_by(model.task, dataset)
    (samples,), rows = _unseen(registry, [model], stored, dataset)
    evaluation = evaluate(Outcomes.of(model.task, model.run, samples), dataset)
    return Score(**dict(evaluation), left_out=len(stored.labels) - len(rows))


def mistakes(registry: Registry, model: Model, stored: Pictures, dataset: str) -> list[tuple[Ink, str, str, str]]:
    """Each misread image, with its label, what it was read as, and its name."""
    stored = stored.readable_by(model.task, dataset)
    (samples,), rows = _unseen(registry, [model], stored, dataset)
    outcomes = Outcomes.of(model.task, model.run, samples)
    return [
        (samples.images[at], str(samples.labels[at]), str(outcomes.answers[at]), str(stored.names[rows[at]]))
        for at in np.flatnonzero(~outcomes.right)
    ]


def compare_versions(
    registry: Registry, first: Model, second: Model, stored: Pictures, dataset: str
) -> VersionComparison:
    stored = stored.readable_by(first.task, dataset).readable_by(second.task, dataset)
    views, rows = _unseen(registry, [first, second], stored, dataset)
    right = (
        Outcomes.of(model.task, model.run, samples).right for model, samples in zip((first, second), views, strict=True)
    )
    result = compare(next(right), next(right), stored.names[rows])
    return VersionComparison(**dict(result), dataset=dataset, first=first.card.title, second=second.card.title)


def nothing_left(models: list[Model], dataset: str) -> Conflict:
    titles = " or ".join(model.card.title for model in models)
    return Conflict(f"All of {dataset!r} went into training {titles}; none is left to score.")


def _unseen(
    registry: Registry, models: list[Model], stored: Pictures, dataset: str
) -> tuple[list[Samples], np.ndarray]:
    views = [as_seen_by(model, stored) for model in models]
    masks = [
        ReferenceSamples.load(registry, model.card).lineage.unseen(view)
        for model, view in zip(models, views, strict=True)
    ]
    rows = np.flatnonzero(np.logical_and.reduce(masks))
    if not len(rows):
        raise nothing_left(models, dataset)
    return [view[rows] for view in views], rows
