import unicodedata

import numpy as np
import pytest

from helpers import data_file, require
from numerant.pages.cutting import Cut
from numerant.pages.lettering import read_texts
from numerant.pages.models import PageModels
from numerant_training.datasets.built_in import collected
from numerant_training.datasets.built_in.other_hands import FONT_FOLDER
from numerant_training.datasets.synthesis.hands import DrawnHand, Writers, glyph_of
from numerant_training.datasets.synthesis.numbers.writing import Materials
from numerant_training.datasets.synthesis.text.scenes import Stock, typed_scene, written_scene
from numerant_training.datasets.synthesis.text.typesetting import Style, TypeCase
from numerant_training.datasets.synthesis.text.wording import ACCENTED, Wording
from numerant_training.datasets.text_alphabet import TEXT_ALPHABET

WORDS = ["of", "net", "plot", "count", "height", "remarks", "rainfall", "direction", "attendance", "temperature"]


@pytest.fixture(scope="module")
def type_case():
    found = TypeCase.find(FONT_FOLDER)
    require(found.printed and found.block_hands, "fonts")
    return found


def share_read(scene, stock, registry):
    rng = np.random.default_rng(0)
    scenes = [made for _ in range(150) if (made := scene(stock, rng))]
    readings = read_texts(PageModels(None, registry.load), [Cut(each.picture, np.eye(3), 0) for each in scenes])
    return np.mean([" ".join(each.lines) in list(texts)[:1] for each, texts in zip(scenes, readings, strict=True)])


def test_the_text_of_a_printed_scene_is_what_it_shows(type_case, registry):
    assert share_read(typed_scene, Stock(Wording([WORDS]), type_case, {}, None), registry) > 0.6


def test_the_text_of_a_written_scene_is_what_it_shows(type_case, registry, mnist, settings):
    data = data_file("train/emnist-letters.npz").parents[1]
    letters, glyphs = collected.letters(settings.model_copy(update={"data_path": [data]})), {}
    for pictures, labels in ((letters.pictures[::7], letters.labels[::7]), (mnist.images[:200], mnist.labels[:200])):
        for picture, label in zip(pictures, labels.tolist(), strict=True):
            glyphs.setdefault(label, []).append(glyph_of(picture))
    real = [(np.pad(image, 6), label) for image, label in zip(mnist.images, mnist.labels.tolist(), strict=True)]
    numbers = Materials(Writers([DrawnHand()], [1], []), [], None, real)
    hands = TypeCase([], type_case.block_hands, type_case.joined_hands or type_case.block_hands, {})

    assert share_read(written_scene, Stock(Wording([WORDS]), hands, glyphs, numbers), registry) > 0.5


def test_a_letter_that_a_font_lacks_is_never_set_as_its_empty_box(type_case):
    style, rng = Style(type_case.block_hands[0][0]), np.random.default_rng(0)

    assert style.set("Total", rng) is not None
    assert style.set("Total 分", rng) is None


def test_the_alphabet_spells_every_accented_letter_in_both_cases():
    letters = "".join(ACCENTED)

    assert set(unicodedata.normalize("NFD", letters + letters.upper())) <= set(TEXT_ALPHABET)
