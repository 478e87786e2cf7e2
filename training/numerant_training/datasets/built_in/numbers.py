"""The `numbers` data set: scenes of fields, real numbers from notaries' registers, and real table cells."""

from collections.abc import Sequence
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
# Only scenes made from MNIST, the real numbers and drawn paths may travel with a version.
SCENES, OPEN_SCENES, REAL, CELLS = "numbers", "open-numbers", "notary-numbers", "field-sheets"
# The cells' labels are keyed values, which are wrong too often to set a threshold by. A kind of their own sees to that.
HELD_OUT_CELLS = "held-out-field-sheets"


def load(data: Data, settings: Settings, task: Task[Any, Any]) -> Dataset:
    assert isinstance(task, NumberTask)
    digits, real = split_sources(data, settings), collected.notary_numbers(settings).split(data.split_seed)
    cells = collected.field_sheets(settings).split(data.split_seed)
    fonts, paths = other_hands.fonts(), other_hands.pen_paths(settings)
    typed = [other_hands.font_digits(fonts.hand_like, "fonts")], list[Collection]()
    make, few = partial(_scene, task=task, data=data), min(data.scenes // 2, HELD_OUT_SCENES)
    parts = []
    for side, (count, open_count) in enumerate([(data.scenes - few, few), (few, few // 4)]):
        within, _ = other_hands.digits_within(real[side])
        every = Sources([*digits[side].collections, within, *typed[side]], digits[side].non_digits)
        some, whole = Sources([digits[side].collections[0], within], []), (real[side], cells[side])
        parts.append(
            Samples.join(
                Samples.seen_by(task, real[side].pictures, real[side].labels, REAL),
                Samples.seen_by(task, cells[side].pictures, cells[side].labels, (CELLS, HELD_OUT_CELLS)[side]).inked(),
                synthesise(make, partial(_materials, every, whole, paths[side], fonts), count, 2 * side, SCENES),
                _coarse(synthesise(make, partial(_materials, some, whole), open_count, 2 * side + 1, OPEN_SCENES)),
            )
        )
    images, labels = published.mnist("test", settings)
    test = Sources([Collection("mnist", list(images), labels, np.zeros(len(labels)))], [])
    return Dataset(
        train=parts[0],
        validation=parts[1],
        test=synthesise(make, partial(_materials, test), few, 4, OPEN_SCENES),
        test_name="fields synthesised from MNIST's test set and drawn digits",
        credits=[published.MNIST_CREDIT, *collected.CREDITS, *other_hands.CREDITS, other_hands.FIELD_SHEETS_CREDIT],
        synthetic=(SCENES, OPEN_SCENES),
        shareable=(OPEN_SCENES,),
    )


def _materials(
    sources: Sources, real: Sequence[Collection] = (), paths: list[PenPaths] | None = None, fonts: Fonts | None = None
) -> Materials:
    # Each collection is seen anew equally often, whatever its size.
    most = max((len(each.labels) for each in real), default=0)
    rows = [(each, row % len(each.labels)) for each in real for row in range(most)]
    numbers = [(each.pictures[row], str(each.labels[row])) for each, row in rows]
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
