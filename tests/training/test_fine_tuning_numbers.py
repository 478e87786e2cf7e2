from functools import partial

import jax.numpy as jnp
import numpy as np
import pytest

from fields import written
from helpers import TINY, copy_version
from numerant import Classifier
from numerant.errors import InvalidRecipe
from numerant.tasks.number.task import ALPHABET
from numerant_training import pipeline
from numerant_training.datasets.spellings import likeliest
from numerant_training.datasets.store import DatasetStore, Pictures
from numerant_training.engine.optimisers import fewer_widths
from numerant_training.engine.regularisers import distillation
from numerant_training.engine.steps import Mode
from numerant_training.engine.weights_file import unpack_weights
from numerant_training.evaluation import summary
from numerant_training.evaluation.reference_samples import ReferenceSamples
from numerant_training.recipes import cookbook, fine_tuning
from numerant_training.recipes.planning import plan

SMALL_LINE_NETWORK = {"loss": "ctc", "layers": [{"kind": "conv", "channels": 4, "size": 5, "stride": 4}], "epochs": 1}


def store(settings, registry, name, pictures, labels):
    stored = Pictures(pictures, np.array(labels), np.arange(len(labels)).astype(str), np.full(len(labels), ""))
    DatasetStore(registry.storage).add(summary.describe(name, stored, Classifier(settings=settings).model_for), stored)


def lattice(*columns):
    """Each column is a symbol, or the odds of a few. What is left over is the blank's."""
    odds = np.full((2 * len(columns), len(ALPHABET) + 1), 1e-6)
    for place, column in enumerate(columns):
        for symbol, share in ({column: 0.99} if isinstance(column, str) else column).items():
            odds[2 * place, ALPHABET.index(symbol)] = share
    odds[:, -1] = 1 - odds[:, :-1].sum(axis=1)
    return odds


@pytest.mark.parametrize(
    ("label", "seen", "taught"),
    [
        ("28", "28,0", "28,0"),
        ("28", "28", "28"),
        ("12.5", "12,5", "12,5"),
        ("0.5", ".5", ".5"),
        ("1900", "1,900", "1,900"),
        ("28", "x28", "x28"),
        ("28", ["2", {"3": 0.9, "8": 1e-4}, {",": 0.05}, "0"], "28,0"),  # though the parent reads 230
        ("28,0", ["2", "8", {",": 0.1}, {"0": 0.1}], "28,0"),  # though the parent reads 28
        ("28.0", "28", "28"),
        ("007", "7", "007"),
        ("007", "007,0", "007"),
        ("3/4", "34", "3/4"),
        ("", "0", ""),
    ],
)
def test_a_label_is_taught_as_the_spelling_of_its_value_that_is_written(label, seen, taught):
    assert likeliest(label, lattice(*seen), ALPHABET) == taught


def test_a_fine_tune_trains_on_what_is_written_and_is_scored_on_the_labels(settings, registry, ten):
    values = [str(number) for number in range(20, 40)]
    pictures = [written(f"{value},0", ten) for value in values] + [written("5", ten, seed) for seed in range(3)]
    store(settings, registry, "values", pictures, values + ["1" * 40] * 3)

    dataset = pipeline.Run(cookbook.build({"base": "fine-tune-numbers", "dataset": "values"}), settings).dataset

    assert {label[2:].replace(".", ",") for label in dataset.train.labels.tolist()} == {",0"}
    assert set(dataset.validation.labels.tolist()) <= {*values, "1" * 40}


@pytest.mark.parametrize(
    ("corrections", "keys", "model", "parent"),
    [
        (["1", "2"], {}, None, "digits28"),
        (["12", ""], {}, None, "numbers"),
        (["12", ""], {}, "my-numbers", "numbers"),
        (["1", "2"], {}, "my-numbers", "numbers"),
        (["1", "2"], {"parent": "my-numbers"}, None, "my-numbers"),
        (["1", "12"], {}, "new", "digits28"),
        (["1", "12", "13"], {}, "new", "numbers"),
        (["1", "12", "13"], {}, "digits28", "digits28"),
        (["1", "12", "13"], {"parent": "digits8"}, None, "digits8"),
    ],
)
def test_fine_tune_picks_its_parent_and_its_settings(corrections, keys, model, parent, registry, settings, ten):
    datasets = DatasetStore(registry.storage)
    registry.promote("my-numbers", copy_version(registry, "numbers", "my-numbers"))
    for image, label in zip(ten, corrections, strict=False):
        datasets.add_feedback(image, label)
    resolve = partial(fine_tuning.resolve, registry, datasets.outline, settings, model=model)

    name, recipe = cookbook.find("fine-tune", keys, resolve)

    assert plan(recipe, registry, datasets.outline).parent.model == parent
    assert name == ("fine-tune-numbers" if "numbers" in parent else "fine-tune")
    assert recipe.optimizer == cookbook.built_in()[name].optimizer


def test_a_recipe_file_on_fine_tune_starts_from_the_default_of_the_settings(registry, settings, ten, tmp_path):
    datasets, settings = DatasetStore(registry.storage), settings.model_copy(update={"numbers_model": "ours"})
    datasets.add_feedback(ten[0], "12")
    (tmp_path / "a.toml").write_text('base = "fine-tune"\nepochs = 9')
    resolve = partial(fine_tuning.resolve, registry, datasets.outline, settings, model=None)

    _, recipe = cookbook.find(str(tmp_path / "a.toml"), {}, resolve)

    assert (recipe.parent, recipe.epochs, recipe.loss) == ("ours", 9, "ctc")
    with pytest.raises(InvalidRecipe, match="holds whole numbers"):
        plan(cookbook.build({"base": "fine-tune"}), registry, datasets.outline)


def test_enough_held_out_fields_set_the_threshold_and_a_few_cannot_lower_it(settings, registry, ten):
    texts = [str(number) for number in range(100, 400)]
    pictures = [written(text, ten) for text in texts]
    for name, rows in {"first": slice(20), "few": slice(20, 40), "many": slice(40, None)}.items():
        store(settings, registry, name, pictures[rows], texts[rows])
    run = pipeline.Run(cookbook.build({**SMALL_LINE_NETWORK, "dataset": "first"}), settings)
    card, files = run.bundle(run.fit(lambda event: None), "small", "v1")
    registry.publish(card.model_copy(update={"threshold": 0.999}), files)

    def threshold(dataset):
        keys = {"parent": "small", "parent_version": "v1", "dataset": dataset, "epochs": 1}
        return pipeline.train(cookbook.build({"base": "fine-tune-numbers", **keys}), "small", settings).card.threshold

    assert threshold("many") < threshold("few") == 0.999


def test_distillation_is_the_scaled_divergence_of_softened_probabilities():
    teacher = 2 * jnp.log(jnp.array([[[0.9, 0.1], [0.5, 0.5]]]))

    expected = 4 * (0.9 * np.log(0.9 / 0.5) + 0.1 * np.log(0.1 / 0.5))
    np.testing.assert_allclose(distillation(jnp.zeros((1, 2, 2)), teacher), [expected], rtol=1e-5)


def test_distillation_keeps_a_fine_tune_near_its_parent_on_what_it_rehearses(settings, registry, ten):
    parent = pipeline.train(cookbook.build(TINY), "small", settings).card
    store(settings, registry, "lies", [np.roll(each, shift, 1) for each in ten for shift in (0, 3)], ["1"] * 20)
    images = ReferenceSamples.load(registry, parent).rehearsal.images

    def drift(strength):
        keys = {"parent": "small", "dataset": "lies", "epochs": 3, "regularization.distillation": strength}
        run = pipeline.Run(cookbook.build(keys), settings)
        (start,) = unpack_weights(registry.file(parent, "weights.npz"), run.networks)
        both = start, run.fit(lambda event: None)[0].weights
        return float(distillation(*(run.networks[0].apply(each, images, Mode())[0] for each in both)).mean())

    assert drift(10) < drift(0) / 4


def test_a_width_is_compiled_only_if_enough_strips_have_it():
    widths = np.repeat([64, 96, 128, 160, 192], [200, 3000, 1800, 100, 50])

    assert np.unique(fewer_widths(widths, epochs=4), return_counts=True)[1].tolist() == [3200, 1800, 150]
