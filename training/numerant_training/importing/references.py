"""The digits that an imported model is tried on. They come with Numerant, so nothing is downloaded."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from numerant.registry.card import Card
from numerant.registry.storage import unpack
from numerant.registry.versions import SAMPLES, SHIPPED
from numerant.tasks import DigitTask
from numerant.tasks.base import FOREIGN
from numerant_training.datasets.built_in.published import bundled_digits
from numerant_training.datasets.samples import Samples
from numerant_training.evaluation.reference_samples import ReferenceSamples

CLEAN_FOR_EACH_SCENE = 5


@dataclass(frozen=True)
class References:
    """Most models have trained on the clean digits, and some know them by heart. None has seen the scenes."""

    task: DigitTask
    clean: str  # the kind of the real digits
    fitting: Samples  # they settle the scale, the temperature and the threshold
    testing: Samples  # the gate's; the clean ones also give the card its figures
    everything: Samples  # with what is no digit, for the gate to try on a successor


def references_for(side: int) -> References:
    """For a file that reads squares of this side. Any but 8x8 is served as 28x28, and fitted to the file."""
    return _gathered("digits8", "digits") if side == 8 else _gathered("digits28", "mnist")


@cache
def _gathered(shipped: str, kind: str) -> References:
    # Not from the registry, where the name may stand for a model of the user's own.
    folder = max((SHIPPED / shipped).glob("*/card.json")).parent
    card = Card.model_validate_json((folder / "card.json").read_bytes())
    task = DigitTask(card.preprocessing, card.side)
    samples = ReferenceSamples.unpack(unpack((folder / SAMPLES).read_bytes()), card).reference
    if kind == "digits":
        samples = Samples.join(Samples.seen_by(task, *bundled_digits(), kind), samples)
    digits = _shuffled(samples[samples.labels != FOREIGN])
    fitting, testing = digits[::2], digits[1::2]
    clean, scenes = fitting.of_kind(kind), fitting[fitting.kinds != kind]
    fitting = _shuffled(Samples.join(clean, scenes[: len(clean) // CLEAN_FOR_EACH_SCENE]))
    return References(task, kind, fitting, testing, samples)


def _shuffled(samples: Samples) -> Samples:
    return samples[np.random.default_rng(0).permutation(len(samples))]
