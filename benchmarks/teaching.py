"""Can committee28 teach digits28? It needs `numerant train committee28` first, and scores validation data only."""

from dataclasses import replace
from pathlib import Path

import jax
import numpy as np

from benchmarks import rig
from numerant.registry.model import Graph
from numerant.registry.storage import Storage
from numerant.registry.versions import Registry
from numerant.settings import Settings
from numerant_training import pipeline
from numerant_training.datasets.samples import NOT_A_DIGIT, Dataset, Samples
from numerant_training.engine.distortions import distort
from numerant_training.engine.export.assembly import export
from numerant_training.recipes import cookbook

COPIES = 6  # distorted ones of each MNIST digit, among which the lessons are sought
LESSONS = 20_000
DRAWS = 3  # labels drawn from the teacher's odds for each lesson: on average, its soft targets
FINE_TUNE = {
    "parent": "digits28",
    "dataset": "handwriting",
    "data.scenes": 120_000,
    "epochs": 1,
    # No distortions: a lesson must be seen as the teacher saw it.
    "regularization.label_smoothing": 0.02,
    "optimizer": {"kind": "muon", "learning_rate": 0.0008, "batch_size": 128, "schedule": "one_cycle"},
}


def run(home: Path) -> None:
    settings = Settings(home=home)
    registry = Registry(Storage(settings))
    registry.install_shipped()
    student, teacher = registry.load("digits28").run, Registry(Storage(Settings())).load("committee28").run
    tuning = pipeline.Run(cookbook.build(FINE_TUNE), settings)
    plain, validation = tuning.dataset, tuning.dataset.validation

    rig.table("`digits28`", "MNIST", "Other real digits", "Scenes")
    _report("As shipped", student, plain)
    lessons = _lessons(plain.train.of_kind("mnist"), student, teacher)
    for title, train in {"With lessons": Samples.join(plain.train, lessons), "With none": plain.train}.items():
        tuning.dataset = replace(plain, train=train)
        _report(title, Graph(export(tuning.recipe, tuning.fit(lambda event: None), validation)), plain)


def _lessons(digits: Samples, student: Graph, teacher: Graph) -> Samples:
    """The distorted digits that the student doubts most, labelled by the teacher."""
    amounts = cookbook.built_in()["committee28"].regularization.distortions
    keys = jax.random.split(jax.random.key(0), COPIES)
    images = np.concatenate([np.asarray(distort(digits.images, amounts, key)).round().astype(np.uint8) for key in keys])
    belief = student(images)[np.arange(len(images)), np.tile(digits.labels, COPIES)]
    images = images[np.argsort(belief)[:LESSONS]]
    marks = (np.arange(DRAWS)[:, None] + np.random.default_rng(0).random(LESSONS)) / DRAWS
    labels = (teacher(images).cumsum(axis=1)[:, :-1] < marks[..., None]).sum(axis=2)
    return Samples.of(np.tile(images, (DRAWS, 1, 1)), labels.ravel(), "lessons")


def _report(title: str, model: Graph, dataset: Dataset) -> None:
    digits = dataset.validation[dataset.validation.labels != NOT_A_DIGIT]
    odds = model(digits.images)
    wrong, losses = odds.argmax(axis=1) != digits.labels, -np.log(odds[np.arange(len(digits)), digits.labels])
    mnist, scenes = digits.kinds == "mnist", np.isin(digits.kinds, dataset.synthetic)
    parts = (mnist, ~mnist & ~scenes, scenes)
    rig.row(title, *(f"{wrong[part].sum()} of {part.sum():,}; {losses[part].mean():.4f}" for part in parts))
