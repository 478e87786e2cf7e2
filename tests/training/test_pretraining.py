from dataclasses import replace

import jax
import numpy as np
import pytest

from helpers import TEN
from numerant.errors import TrainingFailed
from numerant.tasks import DigitTask
from numerant_training.datasets.built_in import published
from numerant_training.datasets.samples import Samples
from numerant_training.engine.classic.pretraining import sparse_autoencoder, sparse_dictionary
from numerant_training.engine.fit import fit
from numerant_training.engine.network import Network
from numerant_training.recipes.schema import Recipe

DIGITS = Samples.seen_by(DigitTask("scale-only", 8), *published.bundled_digits(), "digits")
TRAIN, VALIDATION = DIGITS[:300], DIGITS[300:400]
CAUSES = np.linalg.qr(np.c_[np.ones(16), np.random.default_rng(0).normal(size=(16, 6))])[0][:, 1:].astype("f")


def mixtures(count):
    """Patches of 16 values, each made of a few of six causes."""
    rng = np.random.default_rng(1)
    return (rng.uniform(0.5, 1.5, (count, 6)) * (rng.random((count, 6)) < 0.2)).astype("f") @ CAUSES.T


def network(layers=({"kind": "conv", "channels": 6},), **keys):
    return Network(Recipe(layers=layers, epochs=2, **keys), (8, 8), TEN)


def pretrained(net, train=TRAIN):
    return net.solved("before", net.initial_weights(), train)


def test_a_dictionary_finds_the_causes_that_patches_are_made_of():
    atoms = sparse_dictionary(mixtures(8000), 10, 0.2, seed=0)

    assert np.abs(CAUSES.T @ atoms).max(axis=1).min() > 0.95


def test_an_autoencoder_gives_each_cause_a_unit_that_is_silent_without_it():
    patches = mixtures(2000)

    weights, bias = sparse_autoencoder(patches, 16, 0.1, "relu", np.random.default_rng(0))

    code = np.maximum(patches @ weights + bias, 0)
    assert (code > 0.02).mean() < 0.25  # half of a random encoder's units answer to any mixture
    alive = code[:, code.std(axis=0) > 0.01]
    assert np.corrcoef((patches @ CAUSES).T, alive.T)[:6, 6:].max(axis=1).min() > 0.95


def test_every_convolution_gets_its_filters_without_the_labels():
    net = network([{"kind": "conv", "channels": 4}] * 2, pretraining={})
    relabelled = replace(TRAIN, labels=np.roll(TRAIN.labels, 1))

    weights = pretrained(net)

    jax.tree.map(np.testing.assert_array_equal, weights, pretrained(net, relabelled))
    pairs = zip(net.names, weights.learned, net.initial_weights().learned, strict=True)
    changed = [name for name, now, before in pairs if now and (now["weights"] != before["weights"]).any()]
    assert changed == ["layers.0", "layers.1"]


@pytest.mark.parametrize("frozen", [True, False])
def test_training_starts_from_the_learnt_filters_and_leaves_only_frozen_ones_alone(frozen):
    net = network(pretraining={"frozen": frozen}, optimizer={"weight_decay": 0.1})

    before, after = (
        (weights.learned[0] | weights.fixed[0])["weights"].ravel()
        for weights in (pretrained(net), fit(net, TRAIN, VALIDATION).weights)
    )

    assert np.array_equal(before, after) == frozen
    assert np.corrcoef(before, after)[0, 1] > 0.95


def test_an_svm_on_a_dictionary_takes_no_gradient_step_and_sees_both_signs_of_each_atom():
    result = fit(network(pretraining={"method": "dictionary", "frozen": True}, svm={}), TRAIN, VALIDATION)

    filters = result.weights.fixed[0]["weights"]
    np.testing.assert_array_equal(filters[..., :3], -filters[..., 3:])
    assert [epoch.epoch for epoch in result.history] == [0]


def test_a_dictionary_of_single_pixels_is_refused_with_the_cause():
    with pytest.raises(TrainingFailed, match="larger size"):
        pretrained(network([{"kind": "conv", "channels": 2, "size": 1}], pretraining={"method": "dictionary"}))


def test_blank_images_are_refused_with_the_cause():
    with pytest.raises(TrainingFailed, match="Every patch is the same"):
        pretrained(network(pretraining={}), replace(TRAIN, images=np.zeros_like(TRAIN.images)))
