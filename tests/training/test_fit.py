import jax
import numpy as np
import onnx
import pytest
from scipy.special import expit, softmax

from helpers import ROOT, TEN, TINY, data_file, fonts
from numerant.errors import TrainingFailed
from numerant.registry.session import Session
from numerant.registry.storage import unpack
from numerant.tasks import DigitTask
from numerant_training import pipeline
from numerant_training.datasets.built_in import published
from numerant_training.datasets.samples import Samples
from numerant_training.engine import checkpoint
from numerant_training.engine.export.assembly import export
from numerant_training.engine.fit import fit
from numerant_training.engine.network import Network
from numerant_training.engine.objective import Objective
from numerant_training.engine.optimisers import focused
from numerant_training.evaluation.calibration import temperature
from numerant_training.recipes import cookbook
from numerant_training.recipes.schema import Recipe

DIGITS = Samples.seen_by(DigitTask("scale-only", 8), *published.bundled_digits(), "digits")
TRAIN, VALIDATION = DIGITS[:600], DIGITS[600:900]
EVERY_LAYER = [
    {"kind": "conv", "channels": 6, "activation": "tanh"},
    {"kind": "conv", "channels": 6, "size": [1, 3], "dilation": 2, "residual": True, "batch_norm": True},
    {"kind": "conv", "channels": 6, "dilation": 2, "residual": True},
    {"kind": "pool", "mode": "max"},
    {"kind": "enlarge"},
    {"kind": "pool", "mode": "mean"},
    {"kind": "upsample"},
    {"kind": "conv", "channels": 12, "size": [2, 3], "activation": "none"},
    {"kind": "batch_norm", "activation": "relu"},
    {"kind": "pool", "mode": "mean"},
    {"kind": "dense", "units": 20, "activation": "sigmoid", "batch_norm": True},
]


def fitted(train=TRAIN, options=None, **keys):
    return fit(Network(Recipe(**keys), (8, 8), TEN), train, VALIDATION, **(options or {}))


@pytest.mark.parametrize("loss", ["cross_entropy", "logistic"])
def test_the_exported_file_computes_what_was_trained(loss):
    amounts = {"l1": 0.01, "l2": 0.01, "dropout": 0.1, "distortions": {"rotation": 5, "elastic": 0.2}}
    result = fitted(layers=EVERY_LAYER, loss=loss, epochs=15, inputs="centered", regularization=amounts)
    logits = result.validation_logits

    exported = Session(export(result.network.recipe, [result], VALIDATION))(VALIDATION.images)

    by_sum = expit(logits) / expit(logits).sum(axis=1, keepdims=True)
    calibrated = softmax(logits / temperature(TEN, logits, VALIDATION.labels), axis=1)
    np.testing.assert_allclose(exported, by_sum if loss == "logistic" else calibrated, atol=1e-4)
    assert result.kept.validation_accuracy > 0.5


@pytest.mark.parametrize("screen", [None, {"layers": [{"kind": "conv", "channels": 2}], "epochs": 1}])
def test_int8_changes_little_and_needs_only_standard_operators(screen):
    layers = [{"kind": "conv", "channels": 16, "batch_norm": True}, *EVERY_LAYER[3:]]

    def exported(int8):
        recipe = Recipe(layers=layers, epochs=10, screen=screen, int8=int8, deskew=True)
        parts = [fit(Network(each, (8, 8), TEN), TRAIN, VALIDATION) for each in recipe.networks()]
        return export(recipe, parts, VALIDATION)

    floats, integers = exported(False), exported(True)

    assert b"QLinearConv" in integers and b"QLinearConv" not in floats
    assert integers == exported(True)
    assert [opset.domain for opset in onnx.load_from_string(integers).opset_import] == [""]
    assert 0 < np.abs(Session(integers)(VALIDATION.images) - Session(floats)(VALIDATION.images)).mean() < 0.003


def test_a_screen_answers_when_sure_and_leaves_the_rest_to_the_committee():
    recipe = Recipe(**TINY, members=[{}, {"epochs": 12}], screen={"layers": [], "sure": 0.9})
    *members, screen = parts = [fit(Network(each, (8, 8), TEN), TRAIN, VALIDATION) for each in recipe.networks()]

    def run(recipe, networks):
        return Session(export(recipe, networks, VALIDATION))(VALIDATION.images)

    first, second = run(Recipe(), [screen]), run(Recipe(), members)
    sure = first.max(axis=1) >= 0.9
    assert 0 < sure.mean() < 1
    np.testing.assert_allclose(run(recipe, parts), np.where(sure[:, None], first, second), atol=1e-5)


def test_calibration_undoes_overconfidence():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 3, (20_000, 10))
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)  # drawn from softmax(logits)

    assert temperature(TEN, 2.5 * logits, labels.astype(str)) == pytest.approx(2.5, abs=0.1)


def test_early_stopping_ends_the_run_and_restores_the_best_weights():
    result = fitted(TRAIN[:40], **TINY | {"epochs": 2000}, regularization={"patience": 15})

    losses = [epoch.validation_loss for epoch in result.history]
    assert result.kept.epoch == np.argmin(losses) == len(losses) - 16
    restored = -np.log(softmax(result.validation_logits, axis=1)[range(300), VALIDATION.labels.astype(int)]).mean()
    assert restored == pytest.approx(min(losses), rel=1e-4)


@pytest.mark.parametrize("kind", ["cg", "lbfgs", "muon"])
def test_the_other_optimisers_learn(kind):
    result = fitted(**TINY | {"epochs": 40}, optimizer={"kind": kind, "learning_rate": 0.02})

    assert result.kept.train_accuracy > 0.98


def test_a_focused_epoch_repeats_the_hardest_quarter_and_still_shows_others():
    difficulty = np.random.default_rng(0).permutation(1000)

    shown = np.bincount(focused(difficulty, 0.5, np.random.default_rng(1)), minlength=1000)

    assert shown.sum() == 1000
    assert set(shown[difficulty >= 750]) == {2, 3}
    assert set(shown[difficulty < 750]) == {0, 1}


def test_focus_masters_the_hard_samples_sooner():
    def hardest_losses(focus):
        result = fitted(**TINY | {"epochs": 20}, optimizer={"learning_rate": 0.01, "focus": focus})
        _, losses = Objective(result.network, len(TRAIN)).measure(result.weights, TRAIN)
        return np.sort(losses)[-20:].mean()

    assert hardest_losses(0.7) < 0.6 * hardest_losses(0)


@pytest.mark.parametrize("focus", [0, 0.5])
def test_an_interrupted_run_resumes_to_the_same_weights(registry, monkeypatch, focus):
    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN_SAVES", 0)
    keys = {**TINY, "regularization": {"dropout": 0.2}, "optimizer": {"focus": focus}}
    saved, seen = checkpoint.Checkpoint(registry.storage, "checkpoints/test"), []

    def interrupt(epoch):
        if epoch.epoch == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fitted(options={"checkpoint": saved, "on_epoch": interrupt}, **keys)
    resumed = fitted(options={"checkpoint": saved, "on_epoch": seen.append}, **keys)

    assert [epoch.epoch for epoch in seen] == [5, 6, 7, 8]
    jax.tree.map(np.testing.assert_array_equal, resumed.weights, fitted(**keys).weights)


def test_the_same_recipe_and_seed_give_the_same_file(settings):
    def onnx_hash(seed):
        recipe = Recipe(**TINY, seed=seed, regularization={"dropout": 0.2, "distortions": {"shift": 0.5}})
        return pipeline.train(recipe, "same", settings, promote="never").card.files["model.onnx"]

    assert onnx_hash(1) == onnx_hash(1) != onnx_hash(2)


def test_a_run_that_diverges_says_so_and_publishes_nothing(settings, registry):
    with pytest.raises(TrainingFailed, match=r"diverged.*learning_rate"):
        pipeline.train(Recipe(**TINY, optimizer={"kind": "sgd", "learning_rate": 1e6}), "wild", settings)

    assert "wild" not in registry.names()


def test_the_parts_of_a_data_set_share_no_image(settings):
    dataset = pipeline.Run(cookbook.built_in()["sigmoid8-plain"], settings).dataset

    hashes = [set(part.hashes().tolist()) for part in (dataset.train, dataset.validation, dataset.test)]
    assert len(set.union(*hashes)) == sum(map(len, hashes)) == 1797
    assert len(dataset.test) == 719


@pytest.mark.parametrize(("name", "least"), [("sigmoid8-l2", 0.95), ("sigmoid28-gd", 0.85)])
def test_reference_recipes_reach_their_reference_accuracy(settings, name, least):
    if "28" in name:
        data_file("mnist")

    assert pipeline.train(cookbook.built_in()[name], name, settings).card.evaluation.accuracy > least


def test_a_line_model_trains_and_publishes_on_the_same_loop(settings, registry):
    data_file("train"), fonts()
    layers = [{"kind": "conv", "channels": 8, "size": 4, "stride": 4, "padding": "valid"}]
    _, recipe = cookbook.find("numbers", {"layers": layers, "epochs": 1, "data.scenes": 200, "data.train_samples": 600})

    card = pipeline.train(recipe, "lines", settings).card

    assert card.curves.validation_loss[1] < card.curves.validation_loss[0]
    assert registry.load("lines").run(np.zeros((1, 40, 400), np.uint8)).shape == (1, 100, len(card.alphabet) + 1)


def test_a_format_1_line_model_is_fine_tuned_from_its_own_weights_and_keeps_its_alphabet(settings, registry):
    data_file("train"), fonts()
    registry.install_shipped(ROOT / "tests" / "format-1")
    old = registry.card("numbers", registry.versions("numbers")[0])
    keys = {"epochs": 1, "optimizer.learning_rate": 1e-4, "data.scenes": 200, "data.train_samples": 200}
    _, recipe = cookbook.find("numbers", keys | {"parent": "numbers", "parent_version": old.version})
    from_scratch = pipeline.train(cookbook.find("numbers", keys)[1], "scratch", settings, promote="never").card

    card = pipeline.train(recipe, "lines", settings, promote="never").card

    assert (card.parent, card.alphabet, card.preprocessing) == (old.title, "0123456789.,-?", "line-1")
    assert card.curves.validation_accuracy[0] > from_scratch.curves.validation_accuracy[0] + 0.1


def test_weights_are_stored_by_name(settings, registry):
    card = pipeline.train(Recipe(**TINY), "named", settings).card

    arrays = unpack(registry.file(card, "weights.npz"))

    assert {name: array.shape for name, array in arrays.items()} == {
        "0/layers.0/weights": (64, 24),
        "0/layers.0/bias": (24,),
        "0/output/weights": (24, 10),
        "0/output/bias": (10,),
    }
