"""The finder is a recipe like any other."""

import jax.numpy as jnp
import numpy as np

from helpers import data_file, fonts
from numerant.tasks import FinderTask, Query
from numerant.tasks.finder import Flag
from numerant_training.engine.losses import page_map
from numerant_training.pipeline import train
from numerant_training.recipes import cookbook
from numerant_training.recipes.schema import Recipe


def label_with(*cores):
    label = np.zeros((20, 40, 2), np.uint8)
    for left, right in cores:
        label[8:11, left:right, 0] = Flag.ENTRY
    return label


def test_a_map_that_joins_two_entries_is_wrong_though_nearly_all_its_places_are_right():
    truth = label_with((2, 18), (20, 38))

    assert FinderTask.agrees(truth, label_with((3, 17), (21, 36)))
    assert not FinderTask.agrees(truth, label_with((2, 38)))


def test_kind_and_size_count_only_within_an_entry():
    label, logits = label_with((2, 18))[None], np.zeros((1, 8, 20, 40), np.float32)
    outside, inside = logits.copy(), logits.copy()
    outside[:, 3:, 0, 0] = inside[:, 3:, 9, 5] = 9

    plain, off_it, on_it = (float(page_map(jnp.asarray(each), label)[0]) for each in (logits, outside, inside))

    assert plain == off_it < on_it


def test_a_small_finder_trains_on_made_pages_and_maps_a_page_of_any_size(settings, registry):
    data_file("train/field-sheets"), fonts()
    layers = [{"kind": "conv", "channels": 8, "stride": 2}] * 2
    recipe = cookbook.built_in()["finder"].model_dump() | {"layers": layers, "epochs": 2, "data": {"scenes": 24}}

    card = train(Recipe(**recipe), "small", settings, promote="always").card

    assert card.curves.train_loss[-1] < card.curves.train_loss[0]
    assert registry.load("small").answer_one(np.full((90, 301), 200, np.uint8), None, Query()).entry.shape == (45, 151)
