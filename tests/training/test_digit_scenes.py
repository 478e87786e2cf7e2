from collections import Counter

import cv2
import numpy as np
import pytest

from helpers import data_file, fonts
from numerant import Classifier
from numerant.tasks import DigitTask
from numerant_training.datasets.built_in import synthetic
from numerant_training.datasets.synthesis import strokes
from numerant_training.datasets.synthesis.digits import digit_scene
from numerant_training.datasets.synthesis.doodles import doodle
from numerant_training.datasets.synthesis.hands import DrawnHand, Hand, Writers
from numerant_training.datasets.synthesis.pen import Glyph, Pen
from numerant_training.datasets.synthesis.squared import freehand_squared_digit
from numerant_training.recipes.schema import Data

FINE_PEN = Pen(width=3, keeps_original=False, nib=None, slant=0, stretch=1)


@pytest.fixture(scope="module")
def writers(mnist):
    return Writers([Hand(mnist.images, mnist.labels.astype(int)), DrawnHand()], [0.8, 0.2], [])


def scenes(writers, seed, count):
    rng = np.random.default_rng(seed)
    return [digit_scene(writers, rng) for _ in range(count)]


def drawn(glyph, rng):
    return ~np.pad(FINE_PEN.write(glyph, 80, rng), 30)


def test_scenes_hold_every_digit_and_some_that_are_none_and_their_labels_are_what_they_show(writers, settings):
    pictures, labels = zip(*scenes(writers, 0, 1000), strict=True)

    answers = list(zip(Classifier(settings=settings).predict_batch(pictures).predictions, labels, strict=True))

    assert set(labels) == set("0123456789?")
    assert 0.1 < Counter(labels)["?"] / len(labels) < 0.25
    assert np.mean([str(each.digit) == label for each, label in answers if label != "?"]) > 0.93
    assert np.mean([each.status == "ok" for each, label in answers if label == "?"]) < 0.05


def test_the_same_seed_gives_the_same_scenes(writers):
    first, second = ([(picture.tobytes(), label) for picture, label in scenes(writers, 1, 50)] for _ in range(2))

    assert first == second


@pytest.mark.parametrize(
    "style", [strokes.curved_digit, strokes.angular_digit, strokes.looped_digit, freehand_squared_digit]
)
def test_every_drawn_hand_writes_the_digit_that_it_is_asked_for(style, settings):
    rng, digits = np.random.default_rng(0), list(range(10)) * 20

    pictures = [drawn(DrawnHand(style).write(digit, rng), rng) for digit in digits]

    answers = Classifier(settings=settings).predict_batch(pictures).predictions
    assert np.mean([each.digit == digit for each, digit in zip(answers, digits, strict=True)]) > 0.96


def test_a_looped_hand_leaves_loops_where_a_plain_one_has_none():
    def share_with_a_hole(style):
        rng = np.random.default_rng(0)
        sevens = (strokes.hairlines(style("7", rng)) for _ in range(100))
        return np.mean(
            [cv2.connectedComponents(np.pad(~ink, 1, constant_values=255), None, 4)[0] > 2 for ink in sevens]
        )

    assert share_with_a_hole(strokes.looped_digit) > 0.5 > 5 * share_with_a_hole(strokes.curved_digit)


def test_doodles_do_not_pass_for_digits(settings):
    rng = np.random.default_rng(0)

    pictures = [drawn(Glyph(strokes.hairlines(doodle(rng)), hairline=True), rng) for _ in range(200)]

    assert sum(each.status == "ok" for each in Classifier(settings=settings).predict_batch(pictures).predictions) <= 6


def test_the_handwriting_set_validates_on_other_images_and_shares_only_mnist(settings):
    data_file("train/pen-paths.npz")
    fonts()

    dataset = synthetic.handwriting(Data(scenes=300), settings, DigitTask("frame-2", 28))

    assert {"mnist", "swiss", "notary-crops", "mnist-scenes"} <= set(dataset.train.kinds)
    assert np.isin(dataset.validation.hashes(), dataset.train.hashes()).mean() < 0.001  # 4-byte hashes can collide
    assert dataset.shareable == ("mnist", "mnist-scenes")
