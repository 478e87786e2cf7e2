import cv2
import jax
import numpy as np
import pytest
from scipy.special import softmax
from sklearn.decomposition import PCA
from sklearn.svm import SVC

from helpers import TEN, TINY
from numerant.errors import TrainingFailed
from numerant.registry.session import Session
from numerant.tasks import DigitTask
from numerant_training import pipeline
from numerant_training.datasets.built_in import published
from numerant_training.datasets.samples import Samples
from numerant_training.engine import checkpoint
from numerant_training.engine.classic.alignment import Alignment
from numerant_training.engine.export.assembly import export
from numerant_training.engine.fit import fit
from numerant_training.engine.network import Network
from numerant_training.engine.steps import Mode
from numerant_training.evaluation.calibration import temperature
from numerant_training.recipes.schema import Recipe

DIGITS = Samples.seen_by(DigitTask("scale-only", 8), *published.bundled_digits(), "digits")
TRAIN, VALIDATION = DIGITS[:600], DIGITS[600:900]
CONV = {"kind": "conv", "channels": 6, "stride": 2}
SWARM = {"kind": "swarm", "learning_rate": 0.3, "particles": 20}
DICTIONARY = {"method": "dictionary", "frozen": True}
OPTIONS = {
    "recurrent": {"layers": [{"kind": "recurrent", "units": 24}]},
    "recurrent over maps": {"layers": [CONV, {"kind": "recurrent", "units": 24}], "biases": False},
    "pca": {"projection": {"method": "pca", "components": 20}, "inputs": "centered"},
    "ica": {"projection": {"method": "ica", "components": 20}, "deskew": True},
    "width": {"width": 6},
    "deskew and width": {"deskew": True, "width": 5},
    "svm": {"layers": [CONV], "svm": {}},
    "random svm": {"layers": [CONV], "svm": {"features": "random"}},
    "swarm": {"layers": [], "optimizer": SWARM, "epochs": 150},
    "autoencoder": {"layers": [CONV, CONV], "pretraining": {}},
    "dictionary": {"layers": [CONV], "pretraining": DICTIONARY, "svm": {"gamma": 0.5}, "biases": False},
    "convex": {"layers": [], "convex": {"units": 60}, "epochs": 3, "deskew": True},
}


def fitted(train=TRAIN, options=None, **keys):
    recipe = Recipe(**{**TINY, "epochs": 15, "optimizer": {"learning_rate": 0.02}, **keys})
    return fit(Network(recipe, (8, 8), TEN), train, VALIDATION, **(options or {}))


def exported(result):
    return Session(export(result.network.recipe, [result], VALIDATION))


@pytest.mark.parametrize("keys", OPTIONS.values(), ids=OPTIONS)
def test_each_option_learns_and_its_file_computes_the_same(keys):
    result = fitted(**keys)
    logits, run = result.validation_logits, exported(result)

    calibrated = softmax(logits / temperature(TEN, logits, VALIDATION.labels), axis=1)
    np.testing.assert_allclose(run(VALIDATION.images), calibrated, atol=1e-3)
    assert result.kept.validation_accuracy > (0.5 if "optimizer" in keys else 0.8)
    assert np.isfinite(run(np.zeros((1, 8, 8), np.uint8))).all()


def test_deskewing_stands_a_leaning_stroke_upright():
    leaning, upright = np.zeros((2, 1, 28, 28), np.float32)
    leaning[0, range(9, 20), range(19, 8, -1)] = upright[0, 9:20, 14] = 255

    np.testing.assert_allclose(Alignment((28, 28), True, None).apply({}, leaning, Mode()), upright, atol=2)


@pytest.mark.parametrize(("before", "after"), [(20, 14), (10, 14), (3, 5)])
def test_widths_become_the_same_but_a_stroke_stays_thin(before, after):
    bar = np.zeros((1, 28, 28), np.float32)
    bar[0, 4:24, 14 - before // 2 :][:, :before] = 1

    assert Alignment((28, 28), False, 14).apply({}, bar, Mode())[0, 14].sum() == pytest.approx(after, abs=0.5)


def test_looks_average_the_logits_of_turned_and_resized_copies_and_are_calibrated_together():
    result, images = fitted(looks=True, deskew=True), VALIDATION.images.astype(np.float32)

    def logits_of(degrees, size):
        change = cv2.getRotationMatrix2D((3.5, 3.5), degrees, size)
        copies = np.stack([cv2.warpAffine(image, change, (8, 8)) for image in images])
        return result.network.apply(result.weights, copies, Mode())[0]

    logits = np.mean([logits_of(*look) for look in [(0, 1), (7, 1), (-7, 1), (0, 0.92), (0, 1.08)]], axis=0)
    calibrated = softmax(logits / temperature(TEN, logits, VALIDATION.labels), axis=1)
    np.testing.assert_allclose(exported(result)(VALIDATION.images), calibrated, atol=0.02)


def test_pca_inputs_are_scikit_learns_and_training_leaves_them_alone():
    result = fitted(projection={"components": 12})

    seen, _ = result.network.apply(result.weights, VALIDATION.images, Mode(), stop=1)

    train, validation = (part.images.reshape(-1, 64) / 255 for part in (TRAIN, VALIDATION))
    np.testing.assert_allclose(seen, PCA(12).fit(train).transform(validation), atol=0.02)


def test_more_components_than_the_images_have_is_refused():
    with pytest.raises(TrainingFailed, match=r"only 19 ways.*components"):
        fitted(TRAIN[:20], projection={"method": "ica", "components": 30})


@pytest.mark.parametrize("digits", [range(10), (3, 8)])
def test_the_exported_svm_answers_as_scikit_learns_does(digits):
    train = TRAIN[np.isin(TRAIN.labels.astype(int), digits)]
    features, unseen = (part.images.reshape(-1, 64) / 255 for part in (train, VALIDATION))
    theirs = SVC(C=3, gamma=2 / features.var(axis=0).sum()).fit(features, train.labels.astype(int)).predict(unseen)

    result = fitted(train, layers=[], svm={"c": 3, "gamma": 2, "features": "random"})
    ours = exported(result)(VALIDATION.images).argmax(axis=1)

    assert (ours == theirs).mean() >= 0.99  # they break a tied vote differently


def test_random_features_stay_as_they_began():
    result = fitted(**OPTIONS["random svm"])

    jax.tree.map(np.testing.assert_array_equal, result.weights.learned, result.network.initial_weights().learned)


def test_a_swarm_never_gives_up_its_best_and_resumes_to_the_same_weights(registry):
    keys = {"layers": [], "optimizer": SWARM}
    saved = {"checkpoint": checkpoint.Checkpoint(registry.storage, "checkpoints/swarm")}

    fitted(options=saved, epochs=5, **keys)
    resumed, whole = fitted(options=saved, epochs=12, **keys), fitted(epochs=12, **keys)

    assert (np.diff([epoch.train_loss for epoch in whole.history[1:]]) <= 0).all()
    jax.tree.map(np.testing.assert_array_equal, resumed.weights, whole.weights)


def test_a_member_may_have_its_own_width_and_slant():
    recipe = Recipe(deskew=True, members=[{}, {"width": 12}, {"deskew": False}])

    assert [(each.deskew, each.width) for each in recipe.networks()] == [(True, None), (True, 12), (False, None)]


@pytest.mark.parametrize(
    "keys",
    [
        {"deskew": True, "projection": {"components": 20}, "svm": {}, "looks": True},
        OPTIONS["dictionary"],
        OPTIONS["convex"],
    ],
    ids=["svm", "dictionary", "convex"],
)
def test_a_version_with_any_option_can_be_fine_tuned(keys, settings):
    parent = pipeline.train(Recipe(**TINY | keys), "classic", settings).card
    recipe = Recipe(parent="classic", epochs=2)

    child = pipeline.train(recipe, "tuned", settings).card

    assert child.curves.validation_loss[0] == pytest.approx(parent.curves.validation_loss[-1], rel=1e-4)
    assert child.evaluation.accuracy > 0.9
    assert child.recipe["looks"] == parent.recipe["looks"]
