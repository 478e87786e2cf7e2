"""The `numbers` data set: scenes of fields, and real numbers from notaries' registers."""

from functools import partial
from typing import Any

import numpy as np

from numerant.arrays import Ink
from numerant.settings import Settings
from numerant.tasks import NumberTask, Task
from numerant_training.datasets.built_in import collected, other_hands, published
from numerant_training.datasets.built_in.collected import Collection
from numerant_training.datasets.built_in.synthetic import Sources, split_sources, synthesise
from numerant_training.datasets.samples import Dataset, Samples
from numerant_training.datasets.synthesis.fonts import Fonts
from numerant_training.datasets.synthesis.hands import PenPaths
from numerant_training.datasets.synthesis.numbers.scenes import number_scene
from numerant_training.datasets.synthesis.numbers.writing import Materials
from numerant_training.recipes.schema import Data

HAND_SHARES = {"mnist": 0.27, "swiss": 0.26, "notary": 0.22, "bhmsds": 0.06, "hwd1000": 0.04, "fonts": 0.05}
DRAWN_SHARES = {"curved": 0.08, "looped": 0.015, "angular": 0.005}
HELD_OUT_SCENES = 2000
LONGEST_TEXT = 12
MOST_SQUEEZE = 1.25
# Only scenes made from MNIST, the notaries' numbers and drawn paths may travel with a version.
SCENES, OPEN_SCENES, REAL = "numbers", "open-numbers", "notary-numbers"


def load(data: Data, settings: Settings, task: Task[Any, Any]) -> Dataset:
    assert isinstance(task, NumberTask)
    digits, real = split_sources(data, settings), collected.notary_numbers(settings).split(data.split_seed)
    fonts, paths = other_hands.fonts(), other_hands.pen_paths(settings)
    typed = [other_hands.font_digits(fonts.hand_like, "fonts")], list[Collection]()
    make, few = partial(_scene, task=task, data=data), min(data.scenes // 2, HELD_OUT_SCENES)
    parts = []
    for side, (count, open_count) in enumerate([(data.scenes - few, few), (few, few // 4)]):
        within, _ = other_hands.digits_within(real[side])
        every = Sources([*digits[side].collections, within, *typed[side]], digits[side].non_digits)
        some = Sources([digits[side].collections[0], within], [])
        parts.append(
            Samples.join(
                Samples.seen_by(task, real[side].pictures, real[side].labels, REAL),
                synthesise(make, partial(_materials, every, real[side], paths[side], fonts), count, 2 * side, SCENES),
                _coarse(synthesise(make, partial(_materials, some, real[side]), open_count, 2 * side + 1, OPEN_SCENES)),
            )
        )
    images, labels = published.mnist("test", settings)
    test = Sources([Collection("mnist", list(images), labels, np.zeros(len(labels)))], [])
    return Dataset(
        train=parts[0],
        validation=parts[1],
        test=synthesise(make, partial(_materials, test), few, 4, OPEN_SCENES),
        test_name="fields synthesised from MNIST's test set and drawn digits",
        credits=[published.MNIST_CREDIT, *collected.CREDITS, *other_hands.CREDITS],
        synthetic=(SCENES, OPEN_SCENES),
        shareable=(OPEN_SCENES,),
    )


def _materials(
    sources: Sources, real: Collection | None = None, paths: list[PenPaths] | None = None, fonts: Fonts | None = None
) -> Materials:
    numbers = list(zip(real.pictures, real.labels.tolist(), strict=True)) if real else []
    return Materials(sources.writers(HAND_SHARES, DRAWN_SHARES), paths or [], fonts, numbers)


def _scene(materials: Materials, rng: np.random.Generator, task: NumberTask, data: Data) -> tuple[Ink | None, str]:
    picture, text = number_scene(materials, rng, data.careful, data.sums)
    line = task.prepare(picture).line
    # CTC needs up to two columns, of four pixels each, for a symbol.
    if line and len(text) <= LONGEST_TEXT and 8 * len(text) <= line.ink.shape[1] <= MOST_SQUEEZE * task.shape[1]:
        return task.padded(line.ink), text
    return None, text


def _coarse(samples: Samples) -> Samples:
    """In 16 shades, which take a third of the room in a version."""
    return Samples((samples.images / 17).round().astype(np.uint8) * np.uint8(17), samples.labels, samples.kinds)
