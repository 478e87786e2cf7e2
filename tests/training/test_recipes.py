import tomllib

import numpy as np
import pytest

from numerant.errors import InvalidRecipe
from numerant_training.datasets.store import DatasetStore
from numerant_training.recipes import cookbook
from numerant_training.recipes.planning import plan


@pytest.mark.parametrize("name", cookbook.built_in())
def test_a_built_in_recipe_fits_its_data_and_survives_a_trip_through_toml(name, registry):
    recipe = cookbook.built_in()[name]
    store = DatasetStore(registry.storage)
    store.add_feedback(np.eye(28, dtype=np.uint8), "1")

    plan(recipe, registry, store.outline)

    assert recipe.description
    assert cookbook.build(tomllib.loads(cookbook.to_toml(recipe))) == recipe


@pytest.mark.parametrize("name", ["digits8", "digits28", "finder", "text"])
def test_a_shipped_model_was_made_by_the_recipe_of_its_name(name, registry):
    assert cookbook.build(registry.card(name).recipe) == cookbook.built_in()[name]


def test_the_shipped_numbers_was_finished_by_its_recipe(registry):
    inherited = {"parent_version": None}

    assert cookbook.build(registry.card("numbers").recipe | inherited) == cookbook.built_in()["numbers-settle"]


def test_overrides_change_only_the_keys_that_they_name():
    recipe = cookbook.build({"base": "sigmoid8-dropout", "regularization": {"l1": 3}, "layers.0.units": 7})

    amounts = recipe.regularization
    assert (amounts.l1, amounts.l2, amounts.dropout) == (3, 0.2, 0.2)
    assert (recipe.layers[0].units, recipe.layers[0].activation) == (7, "sigmoid")


def test_a_file_is_found_whatever_the_case_of_its_name(tmp_path):
    (tmp_path / "RECIPE.TOML").write_text("epochs = 7")

    name, recipe = cookbook.find(str(tmp_path / "RECIPE.TOML"))

    assert (name, recipe.epochs) == ("recipe", 7)


def test_a_key_may_be_a_path_with_no_base():
    assert cookbook.build({"regularization.l2": 3}) == cookbook.build({"regularization": {"l2": 3}})


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"regularization": {"dropuot": 0.1}}, "Did you mean regularization.dropout"),
        ({"l2": 0.1}, "Did you mean regularization.l2"),
        ({"regularization": {"dropout": 1}}, "regularization.dropout: Input should be less than 1"),
        ({"base": "nope"}, "There are: .*regularized8"),
        ({"epochs": 10**7}, "epochs"),
        ({"members": [{}] * 36}, "members"),
        ({"layers": [{"kind": "dense", "units": 10_000}] * 2}, "parameters; the limit"),
        ({"layers": [{"kind": "dense", "units": 4000}] * 2, "optimizer.kind": "lbfgs"}, "limit for lbfgs"),
        ({"layers": [{"kind": "dense", "units": 5}, {"kind": "pool"}]}, "layers.1 .*needs an image"),
        ({"layers": [{"kind": "pool", "size": 9}]}, "does not fit"),
        ({"dataset": "mnist", "layers": [{"kind": "conv", "channels": 64}], "optimizer": {"kind": "cg"}}, "batch"),
        ({"optimizer": {"kind": "cg"}, "regularization": {"dropout": 0.1}}, "steady loss"),
        ({"optimizer": {"focus": 0.5, "batch_size": "full"}}, "focus needs shuffled minibatches"),
        ({"projection": {"components": 65}}, "more than the 64 pixels"),
        ({"projection": {}, "layers": [{"kind": "recurrent", "units": 5}]}, "takes no projection"),
        ({"svm": {}, "layers": [{"kind": "conv", "channels": 64}]}, "4,096 features; the limit"),
        ({"base": "mlp-six", "regularization": {"distortions": {"elastic": 0}}, "optimizer.kind": "swarm"}, "steady"),
        ({"base": "mlp800", "data.train_samples": 100, "optimizer.kind": "swarm"}, "swarm has .* the limit"),
        ({"base": "numbers", "members": [{"deskew": True}]}, "columns apart"),
        ({"base": "numbers", "boosting": {}}, "columns apart"),
        ({"boosting": {}, "members": [{}, {}]}, "makes its own three networks"),
        ({"pretraining": {}}, "conv layers, and there is none"),
        ({"base": "lenet4", "convex": {}}, "takes no layers"),
        ({"base": "deep-convex", "inputs": "centered"}, "default inputs"),
        ({"base": "deep-convex", "regularization.dropout": 0.1}, "no regulariser but its ridge"),
        ({"base": "deep-convex", "epochs": 30}, "parameters; the limit"),
        ({"base": "numbers", "looks": True}, "columns apart"),
        ({"layers": [{"kind": "conv", "channels": 4, "residual": True}]}, "must keep its shape"),
        ({"dataset": "numbers", "data.scenes": 10}, "reads single digits, but 'numbers' holds whole numbers"),
        ({"parent": "numbers"}, "whole numbers"),
        ({"regularization.distillation": 1}, "needs a parent"),
    ],
)
def test_a_bad_recipe_is_refused_with_the_cause(keys, cause, registry):
    with pytest.raises(InvalidRecipe, match=cause):
        plan(cookbook.build(keys), registry, DatasetStore(registry.storage).outline)
