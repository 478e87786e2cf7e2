import numpy as np
import pytest
from scipy.special import softmax

from helpers import TINY
from numerant.errors import TrainingFailed
from numerant.registry.session import Session
from numerant_training import pipeline
from numerant_training.engine.steps import Mode
from numerant_training.evaluation.calibration import temperature
from numerant_training.recipes.schema import Recipe

BOOSTED = {**TINY, "boosting": {"copies": 10}, "regularization": {"distortions": {"rotation": 10, "shift": 0.6}}}


def answers(fitted, samples):
    return np.asarray(fitted.network.apply(fitted.weights, samples.images, Mode())[0]).argmax(axis=1).astype(str)


def test_the_second_network_learns_what_the_first_gets_half_wrong_and_the_third_what_they_dispute(
    settings, monkeypatch
):
    shown, fit = [], pipeline.fit
    monkeypatch.setattr(pipeline, "fit", lambda *args, **keys: shown.append(args[1]) or fit(*args, **keys))
    run = pipeline.Run(Recipe(**BOOSTED), settings)

    first, second, third = run.fit(lambda event: None)

    assert np.array_equal(shown[0].images, run.dataset.train.images)
    assert (answers(first, shown[1]) != shown[1].labels).mean() == 0.5
    assert (answers(first, shown[2]) != answers(second, shown[2])).all()
    for samples in shown[1:]:  # distorted anew, and not the same few images over again
        assert len(np.setdiff1d(samples.hashes(), shown[0].hashes())) > len(shown[0]) / 2

    held_out = run.dataset.validation
    mean = sum(each.validation_logits for each in (first, second, third)) / 3
    expected = softmax(mean / temperature(run.head, mean, held_out.labels), axis=1)
    np.testing.assert_allclose(Session(run.export([first, second, third]))(held_out.images), expected, atol=1e-3)


def test_a_boosted_version_is_fine_tuned_as_a_committee(settings):
    parent = pipeline.train(Recipe(**BOOSTED), "boosted", settings).card
    run = pipeline.Run(Recipe(parent="boosted", epochs=1), settings)

    fitted = run.fit(lambda event: None, jobs=1)

    assert len(fitted) == 3
    assert fitted[0].history[0].validation_loss == pytest.approx(parent.curves.validation_loss[-1], rel=1e-4)


def test_a_first_network_that_makes_no_error_is_named_as_the_cause(settings):
    keys = {**TINY, "epochs": 60, "boosting": {}, "data": {"train_samples": 20}, "optimizer": {"learning_rate": 0.05}}

    with pytest.raises(TrainingFailed, match=r"misreads no training image.*distortions"):
        pipeline.Run(Recipe(**keys), settings).fit(lambda event: None)
