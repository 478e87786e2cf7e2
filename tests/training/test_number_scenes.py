from collections import Counter

import numpy as np
import pytest

from numerant import Classifier
from numerant.tasks.number.task import ALPHABET
from numerant.tasks.number.values import same_value
from numerant_training.datasets.synthesis.hands import DrawnHand, Hand, Writers
from numerant_training.datasets.synthesis.numbers.scenes import number_scene
from numerant_training.datasets.synthesis.numbers.writing import Materials


@pytest.fixture(scope="module")
def materials(mnist):
    return Materials(Writers([Hand(mnist.images, mnist.labels.astype(int)), DrawnHand()], [0.8, 0.2], []), [], None, [])


def scenes(materials, seed, count):
    rng = np.random.default_rng(seed)
    return [number_scene(materials, rng) for _ in range(count)]


def test_scenes_hold_every_symbol_and_empty_fields_and_their_texts_are_what_they_show(materials, settings):
    pictures, texts = zip(*scenes(materials, 0, 700), strict=True)

    readings = Classifier(settings=settings).read_batch(pictures).readings

    assert set("".join(texts)) == set(ALPHABET)
    assert 0.02 < Counter(texts)[""] / len(texts) < 0.1
    assert np.mean([same_value(text, each.text) for text, each in zip(texts, readings, strict=True)]) > 0.7


def test_the_same_seed_gives_the_same_scenes(materials):
    first, second = ([(picture.tobytes(), text) for picture, text in scenes(materials, 1, 30)] for _ in range(2))

    assert first == second
