"""The `pages` data set: pieces of made pages, filled in with real numbers, and their maps."""

from string import ascii_uppercase
from typing import Any

import numpy as np

from numerant.preprocessing.page import level_page
from numerant.settings import Settings
from numerant.tasks import Task
from numerant.tasks.finder import PATCH, STRIDE
from numerant_training.datasets.built_in import collected, other_hands
from numerant_training.datasets.built_in.collected import Collection
from numerant_training.datasets.samples import Dataset, Samples
from numerant_training.datasets.synthesis.hands import glyph_of
from numerant_training.datasets.synthesis.pages import scripts
from numerant_training.datasets.synthesis.pages.fillers import Materials
from numerant_training.datasets.synthesis.pages.scenes import page_scene
from numerant_training.recipes.schema import Data

HELD_OUT_SCENES = 150
SCENES = "pages"
IDEOGRAPHIC_FONTS = ("KleeOne", "setofont", "YuseiMagic")
CREDITS = [
    *(credit for credit in collected.CREDITS if credit.startswith(("Swiss", "EMNIST"))),
    *other_hands.CREDITS,
    other_hands.FIELD_SHEETS_CREDIT,
]


def load(data: Data, settings: Settings, task: Task[Any, Any]) -> Dataset:
    train, held_out = _materials(data, settings)
    few = max(1, min(data.scenes // 10, HELD_OUT_SCENES))
    return Dataset(
        train=_scenes(train, data.scenes, 0),
        validation=_scenes(held_out, few, 1),
        test=_scenes(held_out, few, 2),
        test_name="pieces of made pages, by other writers",
        credits=CREDITS,
        synthetic=(SCENES,),
        shareable=(),
    )


def _materials(data: Data, settings: Settings) -> list[Materials]:
    """For training, and from other writers for validation."""
    fonts, rng = other_hands.fonts(), np.random.default_rng(0)
    printed, hand_like = ([scripts.type_of(font) for font in each] for each in (fonts.printed, fonts.hand_like))
    ideographs = [scripts.type_of(font) for font in fonts.hand_like if font.name.startswith(IDEOGRAPHIC_FONTS)]
    swiss = collected.swiss(settings).split(data.split_seed)
    cells = [each(settings).split(data.split_seed) for each in (collected.field_sheets, collected.notary_numbers)]
    letters = collected.letters(settings)
    capitals = scripts.letters_of(
        {
            letter: [glyph_of(each).ink for each in letters.where(letters.labels == letter).pictures]
            for letter in ascii_uppercase
        }
    )
    sides = []
    for side, paths in enumerate(other_hands.pen_paths(settings)):
        writers = [scripts.traced(each, rng) for each in paths] + 2 * _by_writer(swiss[side])
        numbers = [[ink for ink in map(scripts.lifted, each[side].pictures) if ink is not None] for each in cells]
        sides.append(
            Materials(printed, hand_like, ideographs, capitals, list(map(scripts.digits_of, writers)), numbers)
        )
    return sides


def _by_writer(digits: Collection) -> list[list[list[Any]]]:
    writers = [digits.where(digits.writers == writer) for writer in np.unique(digits.writers)]
    return [
        [[glyph_of(picture).ink for picture in own.where(own.labels == digit).pictures] for digit in range(10)]
        for own in writers
        if len(set(own.labels)) == 10
    ]


def _scenes(materials: Materials, count: int, stream: int) -> Samples:
    images = np.empty((count, PATCH, PATCH), np.uint8)
    maps = np.empty((count, PATCH // STRIDE, PATCH // STRIDE, 2), np.uint8)
    for at in range(count):
        picture, maps[at] = page_scene(materials, np.random.default_rng([stream, at]))
        images[at] = level_page(picture)
    return Samples(images, maps, np.full(count, SCENES))
