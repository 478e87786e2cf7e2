"""Train on what is sure, read again, and train on what is sure then."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from numerant.arrays import Ink
from numerant.pages.learning.learnt import Learnt
from numerant.pages.learning.lessons import Lesson, Trust
from numerant.pages.learning.report import Taught
from numerant.preprocessing.field import WIDTH_STEP
from numerant.registry.model import Model
from numerant.registry.versions import Registry
from numerant_training.datasets.samples import Samples
from numerant_training.datasets.spellings import likeliest
from numerant_training.engine.adapting import Adapter, most_symbols
from numerant_training.self_training.study import Study

SURE = (0.8, 0.9)  # in each round, the confidence from which a reading is taught. Learning makes a model surer
LEAST_LESSONS = 30
SHOWINGS = 2.5  # of a lesson in one round, on average
FEWEST_SHOWINGS, MOST_SHOWINGS = 320, 2400  # of all lessons in one round
SHARES: dict[Trust, float] = {"corrected": 2, "confirmed": 1.5, "sure": 1}  # of the showings
NOVELTY = 4  # further shares for a lesson that the network alone gave no chance, since that teaches it most
FITTING = 95  # per cent of the strips fit the one width that they are all given
NARROWEST = 64  # columns, so that some of the parent's samples fit
MOST_SQUEEZED = 1.5  # times that width


class Trained(NamedTuple):
    taught: Taught  # in the last round
    learnt: Learnt | None  # none if there was too little to learn from


def train(study: Study, registry: Registry, parent: Model, on_progress: Callable[[float], None]) -> Trained:
    """The study is left with the last round's readings."""
    width = _width([strip for _, strip in study.lessons(SURE[0])], parent)
    adapter, trained = None, Trained(Taught(), None)
    for number, sure in enumerate(SURE):
        spelt = ((_as_written(lesson, strip, parent), strip) for lesson, strip in study.lessons(sure))
        lessons = [(lesson, strip) for lesson, strip in spelt if _fits(lesson, strip, width, parent)]
        taught = Taught.model_validate(Counter(lesson.trust for lesson, _ in lessons))
        if len(lessons) < LEAST_LESSONS:
            return trained if trained.learnt else Trained(taught, None)
        on_progress(number / len(SURE))
        adapter = adapter or Adapter(registry, parent.card, width)
        images = np.array([_at_width(strip, width) for _, strip in lessons])
        samples = Samples.of(images, (lesson.text for lesson, _ in lessons), "stack")
        showings = int(np.clip(SHOWINGS * len(lessons), FEWEST_SHOWINGS, MOST_SHOWINGS))
        for done in adapter.train(samples, [_share(lesson) for lesson, _ in lessons], showings):
            on_progress((number + done) / len(SURE))
        trained = Trained(taught, learnt := Learnt.of(parent.card, adapter.onnx()))
        study.read_with(learnt.model())
    return trained


def _width(strips: Sequence[Ink], parent: Model) -> int:
    usual = np.percentile([strip.shape[1] for strip in strips] or [0], FITTING)
    return int(np.clip(np.ceil(usual / WIDTH_STEP) * WIDTH_STEP, NARROWEST, parent.task.shape[1]))


def _fits(lesson: Lesson, strip: Ink, width: int, parent: Model) -> bool:
    is_spellable = set(lesson.text) <= set(parent.task.alphabet) and len(lesson.text) <= most_symbols(width)
    return is_spellable and strip.shape[1] <= MOST_SQUEEZED * width


def _at_width(strip: Ink, width: int) -> Ink:
    if strip.shape[1] > width:
        return cv2.resize(strip, (width, len(strip)), interpolation=cv2.INTER_AREA)
    return np.pad(strip, [(0, 0), (0, width - strip.shape[1])])


def _as_written(lesson: Lesson, strip: Ink, parent: Model) -> Lesson:
    """A person may have typed `28` for `28,0`."""
    if lesson.trust != "corrected":
        return lesson
    return lesson._replace(text=likeliest(lesson.text, parent.run(strip[None])[0], parent.task.alphabet))


def _share(lesson: Lesson) -> float:
    return SHARES[lesson.trust] * (1 + NOVELTY * (1 - lesson.chance_in(lesson.evidence)))
