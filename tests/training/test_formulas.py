"""Gradients and updates, against the textbook formulas worked in NumPy."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.special import expit, softmax

from helpers import TEN
from numerant.tasks.number import ctc
from numerant_training.datasets.samples import Samples
from numerant_training.engine import losses
from numerant_training.engine.distortions import distort, smooth_noise
from numerant_training.engine.fit import fit
from numerant_training.engine.network import Network
from numerant_training.engine.objective import Objective
from numerant_training.engine.regularisers import dropout, l1_penalty
from numerant_training.recipes.schema import Distortions, Recipe

RNG = np.random.default_rng(0)
DATA = Samples.of(RNG.integers(0, 256, (12, 3, 3), np.uint8), RNG.integers(0, 10, 12), "")
X, M = DATA.images.reshape(12, 9) / 255, 12


def network(**keys):
    layers = [{"kind": "dense", "units": 5, "activation": "sigmoid"}]
    return Network(Recipe(layers=layers, init_range=0.5, **keys), (3, 3), TEN)


def flat(learned):
    return [np.float64(values[name]) for values in learned if values for name in ("weights", "bias")]


def backpropagate(w1, b1, w2, b2, loss="cross_entropy", l2=0, l1=0, label_smoothing=0, mask=1, rows=slice(None)):
    x = X[rows]
    targets = np.eye(10)[DATA.labels[rows].astype(int)] * (1 - label_smoothing) + label_smoothing / 10
    hidden = expit(x @ w1 + b1)
    z = (hidden * mask) @ w2 + b2
    out = softmax(z, axis=1) if loss == "cross_entropy" else expit(z)
    outer = (out - targets) * (out * (1 - out) if loss == "squared_error" else 1) / len(x)
    inner = (outer @ w2.T) * mask * hidden * (1 - hidden)

    def penalty(w):
        return l2 / M * w + l1 / (2 * M) * np.sign(w)

    return [x.T @ inner + penalty(w1), inner.sum(0), (hidden * mask).T @ outer + penalty(w2), outer.sum(0)]


def gradient(net, key):
    weights = net.initial_weights()
    found, _ = jax.grad(Objective(net, M), has_aux=True)(*weights, DATA.images, DATA.labels.astype(int), key)
    return flat(weights.learned), flat(found)


@pytest.mark.parametrize("loss", ["squared_error", "logistic", "cross_entropy"])
@pytest.mark.parametrize("amounts", [{}, {"l2": 0.7}, {"l1": 0.4}, {"label_smoothing": 0.2}])
def test_the_gradient_is_that_of_backpropagation(loss, amounts):
    start, found = gradient(network(loss=loss, regularization=amounts), jax.random.key(0))

    for ours, expected in zip(found, backpropagate(*start, loss, **amounts), strict=True):
        np.testing.assert_allclose(ours, expected, atol=2e-6)


def test_dropout_scales_after_the_sigmoid_and_not_inside_its_derivative():
    key = jax.random.key(3)
    mask = np.asarray(dropout(jnp.ones((M, 5)), 0.6, jax.random.fold_in(jax.random.split(key)[1], 2)))

    start, found = gradient(network(regularization={"dropout": 0.4}), key)

    np.testing.assert_allclose(np.unique(mask), [0, 1 / 0.6], rtol=1e-6)
    for ours, expected in zip(found, backpropagate(*start, mask=mask), strict=True):
        np.testing.assert_allclose(ours, expected, atol=2e-6)


def test_dropout_keeps_the_expected_value():
    dropped = dropout(jnp.ones(100_000), 0.8, jax.random.key(0))

    assert (float(dropped.mean()), float((dropped == 0).mean())) == pytest.approx((1, 0.2), abs=0.01)


def test_l1_pulls_equally_and_leaves_zeros_and_biases_alone():
    layer = {"weights": jnp.array([3.0, -0.1, 0.0]), "bias": jnp.array([5.0])}

    (found,) = jax.grad(l1_penalty)([layer], 2.0, 10)

    np.testing.assert_allclose(found["weights"], [0.1, -0.1, 0])
    np.testing.assert_array_equal(found["bias"], [0])


@pytest.mark.parametrize(("kind", "batch"), [("sgd", "full"), ("sgd", 4), ("momentum", 4), ("adamw", 6)])
def test_updates_follow_their_formulas(kind, batch):
    optimizer = {"kind": kind, "learning_rate": 0.1, "batch_size": batch, "shuffle": False, "weight_decay": 0.3}
    net = network(epochs=3, optimizer=optimizer, regularization={"l2": 0.5})
    values = flat(net.initial_weights().learned)
    first, second = [0] * 4, [0] * 4
    size = M if batch == "full" else batch
    for step, start in enumerate(list(range(0, M, size)) * 3, 1):
        for i, g in enumerate(backpropagate(*values, l2=0.5, rows=slice(start, start + size))):
            if kind == "adamw":
                first[i], second[i] = 0.9 * first[i] + 0.1 * g, 0.999 * second[i] + 0.001 * g**2
                change = first[i] / (1 - 0.9**step) / (np.sqrt(second[i] / (1 - 0.999**step)) + 1e-8)
                change = change + (0.3 * values[i] if i % 2 == 0 else 0)
            else:
                change = first[i] = g + (0.9 * first[i] if kind == "momentum" else 0)
            values[i] = values[i] - 0.1 * change

    for ours, expected in zip(flat(fit(net, DATA, DATA).weights.learned), values, strict=True):
        np.testing.assert_allclose(ours, expected, atol=5e-5)


def test_distortions_move_ink_as_far_as_asked():
    dot = np.zeros((500, 21, 21), np.uint8)
    dot[:, 10, 10] = 255

    moved = np.asarray(distort(dot, Distortions(shift=3), jax.random.key(0)))
    offsets = (moved.sum(axis=1) @ np.arange(21)) / 255 - 10

    assert (offsets.min(), offsets.max()) == pytest.approx((-3, 3), abs=0.1)
    np.testing.assert_array_equal(distort(dot, Distortions(), jax.random.key(0)), dot)


def test_the_elastic_field_has_unit_variance_and_gaussian_smoothness():
    field = np.asarray(smooth_noise((3000, 28, 28), 4, jax.random.key(0)))

    assert field.std() == pytest.approx(1, abs=0.03)
    assert (field[:, 14, 12] * field[:, 14, 16]).mean() == pytest.approx(np.exp(-1 / 4), abs=0.06)


def test_ctc_sums_over_every_alignment():
    lattice, alphabet = RNG.dirichlet(np.full(4, 0.5), 5), "13."
    chances = {}
    for alignment in itertools.product(range(4), repeat=5):
        text = "".join(alphabet[symbol] for symbol, _ in itertools.groupby(alignment) if symbol < 3)
        chances[text] = chances.get(text, 0) + lattice[range(5), alignment].prod()

    assert ctc.beam_search(lattice, alphabet, beam=1000, floor=0) == pytest.approx(chances)
    for text in ["", "3", "33", "1.3"]:
        target = jnp.array([[*map(alphabet.index, text), *[3] * (4 - len(text))]])
        assert ctc.text_probability(lattice, text, alphabet) == pytest.approx(chances[text])
        assert float(losses.ctc(jnp.log(lattice)[None], target, 0)[0]) == pytest.approx(
            -np.log(chances[text]), rel=1e-4
        )
