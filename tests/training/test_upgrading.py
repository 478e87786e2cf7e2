"""Fine-tunes of a model that is older than some of today's symbols."""

from pathlib import Path

import numpy as np
import pytest

from fields import written
from numerant import Classifier
from numerant.errors import InvalidRecipe
from numerant.tasks.number.task import ALPHABET
from numerant_training import pipeline
from numerant_training.datasets.store import DatasetStore, Pictures
from numerant_training.engine.alphabets import with_alphabet
from numerant_training.engine.steps import Weights
from numerant_training.evaluation import summary
from numerant_training.recipes import cookbook

LABELS = [f"{sign}{number}{unit}" for number in range(20, 25) for sign, unit in (("+", ""), ("", "°"), ("", "%"))]


@pytest.fixture
def old(settings, registry, ten):
    """A released model with neither signs nor units, and a data set that has both."""
    registry.install_shipped(Path(__file__).parents[1] / "format-1")
    pictures = [written(label.strip("+°%"), ten, seed) for seed, label in enumerate(LABELS)]
    stored = Pictures(pictures, np.array(LABELS), np.arange(len(LABELS)).astype(str), np.full(len(LABELS), ""))
    info = summary.describe("signs", stored, Classifier(settings=settings).model_for)
    DatasetStore(registry.storage).add(info, stored)
    return registry.card("numbers", registry.versions("numbers")[0])


def prepared(old, settings, **keys):
    keys = {"base": "fine-tune-numbers", "dataset": "signs", "parent_version": old.version, "epochs": 1, **keys}
    return pipeline.Run(cookbook.build(keys), settings)


def test_a_fine_tune_keeps_its_parents_alphabet_and_learns_other_symbols_as_foreign(old, settings):
    run = prepared(old, settings)

    assert run.plan.task.alphabet == old.alphabet == "0123456789.,-?"
    assert run.head.targets(np.array(["+21", "21°", '"'])).tolist() == [[13, 2, 1], [2, 1, 13], [13, 14, 14]]
    assert len(run.inherited.reference)


def test_an_upgrade_has_todays_alphabet_reads_as_before_and_leaves_frozen_layers_alone(old, settings, registry, ten):
    run = prepared(old, settings, upgrade=True, frozen_layers=2, **{"optimizer.learning_rate": 1e-5})

    card, files = run.bundle(fitted := run.fit(lambda event: None), "upgraded", "v1")
    registry.publish(card, files)

    assert card.alphabet == ALPHABET
    assert not len(run.inherited.reference)  # whose labels have `?` for the new symbols
    assert Classifier("upgraded", "v1", settings=settings).read(written("4072", ten)).text == "4072"
    (parent,) = pipeline.unpack_weights(registry.file(old, "weights.npz"), prepared(old, settings).networks)
    steps = [at for at, values in enumerate(parent.learned) if "weights" in values][:3]
    same = [np.array_equal(parent.learned[at]["weights"], fitted[0].weights.learned[at]["weights"]) for at in steps]
    assert same == [True, True, False]


def test_an_upgrade_cannot_change_the_height_of_the_strip(old, settings):
    with pytest.raises(InvalidRecipe, match="the height of what it sees"):
        prepared(old, settings, upgrade=True, preprocessing="line-3")


def test_a_new_symbol_starts_just_behind_the_foreign_one_and_the_blank_stays_last():
    output = {"weights": np.array([[1.0, 2.0, 3.0]]), "bias": np.array([10.0, 20.0, 30.0])}

    (grown, _), _ = with_alphabet(Weights([output, {}], [{}, {}]), "7?", "7+?")

    assert grown["weights"].tolist() == [[1, 2, 2, 3]]
    assert grown["bias"].tolist() == [10, 18, 20, 30]
