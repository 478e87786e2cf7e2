"""Labels often give a value and not the writing: `28` for `28,0`, or a point for a comma."""

import re
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

import numpy as np

from numerant.arrays import Array
from numerant.errors import InvalidDataset
from numerant.preprocessing.field import unpadded
from numerant.registry.model import Model
from numerant.tasks.number import ctc, values
from numerant_training.datasets.samples import Samples, as_texts

# How much each kind of spelling is believed beforehand, where the label as typed has 1. A mark that someone
# took the trouble to type is nearly always there, however faint.
AS_LONG, SHORTER = 0.5, 0.001
BEAM, FLOOR = 8, 1e-3


@lru_cache(maxsize=4096)
def spellings(label: str) -> tuple[str, ...]:
    """The usual ways to write a label's value, the label first. A code, a date or a fraction has only one."""
    if not (match := re.fullmatch(r"(-?)(0|[1-9]\d*|)(?:[.,](\d+))?", label)) or not values.meanings(label):
        return (label,)
    sign, whole, typed = match[1], match[2] or "0", match[3] or ""
    part, found = typed.rstrip("0"), [label]
    for mark, grouping in (".,", ",."):
        tails = [mark + each for each in (typed, part, part.ljust(1, "0"), part.ljust(2, "0")) if each]
        tails += [] if part else ["", mark, f"{mark}-"]
        heads = [whole, re.sub(r"(?<=\d)(?=(\d{3})+$)", grouping, whole), whole.lstrip("0")]
        found += [sign + head + tail for head in heads for tail in tails]
    return tuple(text for text in dict.fromkeys(found) if values.same_value(label, text))


def as_written(samples: Samples, reader: Model) -> Samples:
    """With each label in the spelling that `reader` finds likeliest, so that training on it drops no mark.

    A label that is too long for its strip has no finite loss, so that sample is left out.
    """
    texts, fits = [], []
    for image, label in zip(samples.images, samples.labels.tolist(), strict=True):
        lattice = reader.run(unpadded(image)[None])[0]
        texts.append(likeliest(label, lattice, reader.task.alphabet))
        fits.append(_columns_needed(texts[-1]) <= len(lattice))
    if not any(fits):
        raise InvalidDataset("The labels have more symbols than their images have room for.")
    return replace(samples, labels=as_texts(texts))[np.array(fits)]


def likeliest(label: str, lattice: Array, alphabet: str) -> str:
    usual = spellings(label)
    if len(usual) == 1 or not set(label) <= set(alphabet):
        return label
    # What the reader proposes may hold more, such as fillers and leading zeros.
    proposed = [text for text in ctc.beam_search(lattice, alphabet, BEAM, FLOOR) if values.same_value(label, text)]

    def belief(text: str) -> float:
        prior = 1 if text == label else AS_LONG if len(text) >= len(label) else SHORTER
        return prior * ctc.text_probability(lattice, text, alphabet)

    return max((text for text in (*usual, *proposed) if set(text) <= set(alphabet)), key=belief)


def _columns_needed(text: str) -> int:
    """A blank parts two of a kind."""
    return len(text) + sum(first == second for first, second in pairwise(text))
