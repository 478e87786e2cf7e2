"""Data sets that mix real handwriting with synthesised scenes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, cpu_count, delayed

from numerant.arrays import Array, Ink
from numerant.preprocessing import coarsen
from numerant.preprocessing.levels import stretch
from numerant.settings import Settings
from numerant.tasks import Task
from numerant.tasks.base import FOREIGN
from numerant_training.datasets.built_in import collected, other_hands, published
from numerant_training.datasets.built_in.collected import Collection
from numerant_training.datasets.samples import Dataset, Samples
from numerant_training.datasets.splits import hold_out
from numerant_training.datasets.synthesis.digits import digit_scene
from numerant_training.datasets.synthesis.hands import DrawnHand, Hand, PenPaths, Writers, glyph_of
from numerant_training.datasets.synthesis.pen import Pen
from numerant_training.datasets.synthesis.squared import freehand_squared_digit
from numerant_training.datasets.synthesis.strokes import Strokes, angular_digit, curved_digit, looped_digit
from numerant_training.recipes.schema import Data

MNIST_VALIDATION = 1 / 12  # 5,000 images
# How often scenes are written by each kind of hand.
HAND_SHARES = {"mnist": 34, "swiss": 14, "notary": 10, "bhmsds": 5, "hwd1000": 2.5, "fonts": 1.5, "print": 1}
DRAWN_SHARES = {"curved": 12, "traced": 9, "squared": 5, "looped": 3, "angular": 3}
VALIDATION_SCENES = 2500
SCENES_PER_SEED = 500  # fixed, so that the result does not depend on the number of cores

SEEDS_PER_SHARE = 100  # bounds what a process holds before it hands its scenes over

Stock = TypeVar("Stock")
Maker = Callable[[Stock, np.random.Generator], tuple[Ink | None, str]]


@dataclass(frozen=True)
class Sources:
    """One side of the split: real digits, and pictures of things that are not digits."""

    collections: list[Collection]
    non_digits: list[Array]
    pen_paths: Sequence[PenPaths] = ()

    def writers(
        self, hand_shares: Mapping[str, float] = HAND_SHARES, drawn_shares: Mapping[str, float] = DRAWN_SHARES
    ) -> Writers:
        drawn: dict[str, Sequence[Strokes]] = {
            "curved": [curved_digit],
            "traced": self.pen_paths,
            "squared": [freehand_squared_digit],
            "looped": [looped_digit],
            "angular": [angular_digit],
        }
        hands: list[Hand | DrawnHand] = [DrawnHand(strokes) for kind in drawn_shares for strokes in drawn[kind]]
        shares = [share / len(drawn[kind]) for kind, share in drawn_shares.items() for _ in drawn[kind]]
        for collection in (each for each in self.collections if each.name in hand_shares):
            for writer in np.unique(collection.writers):
                own = collection.where(collection.writers == writer)
                hands.append(Hand(own.pictures, own.labels))
                shares.append(hand_shares[collection.name] * len(own.labels) / len(collection.labels))
        return Writers(hands, shares, [glyph_of(picture) for picture in self.non_digits])

    def framed(self, task: Task[Any, Any]) -> Samples:
        parts = (Samples.seen_by(task, c.pictures, c.labels, c.name) for c in self.collections)
        return Samples.join(*parts).inked()

    def mnist_only(self) -> "Sources":
        return Sources(self.collections[:1], [])


def handwriting(data: Data, settings: Settings, task: Task[Any, Any]) -> Dataset:
    digits, numbers = split_sources(data, settings), collected.notary_numbers(settings).split(data.split_seed)
    fonts, paths = other_hands.fonts(), other_hands.pen_paths(settings)
    typed = [other_hands.font_digits(fonts.hand_like, "fonts"), other_hands.font_digits(fonts.printed, "print")]
    # Scenes of MNIST alone are a kind of their own, because only they may travel with a version.
    plain, make = min(data.scenes, VALIDATION_SCENES), partial(_framed_scene, task=task)
    parts = []
    for side, (real, count) in enumerate(zip(digits, (data.scenes - plain, plain), strict=True)):
        lifted, crops = other_hands.digits_within(numbers[side])
        hands = Sources([*real.collections, lifted, *typed], real.non_digits, paths[side])
        parts.append(
            Samples.join(
                Sources([*real.collections, crops], []).framed(task),
                synthesise(make, hands.writers, count, 2 * side, "scenes"),
                synthesise(make, real.mnist_only().writers, plain, 2 * side + 1, "mnist-scenes"),
            )
        )
    return Dataset(
        train=parts[0],
        validation=parts[1],
        test=Samples.seen_by(task, *published.mnist("test", settings), "mnist"),
        test_name="MNIST test set",
        credits=[published.MNIST_CREDIT, *collected.CREDITS, *other_hands.CREDITS],
        synthetic=("scenes", "mnist-scenes"),
        shareable=("mnist", "mnist-scenes"),
    )


def coarse_scenes(data: Data, settings: Settings) -> tuple[Samples, Samples]:
    """MNIST and drawn digits, written again with a bold pen on an 8x8 grid: training and validation parts."""
    train, validation = (Sources([part], []) for part in _mnist_parts(data, settings))
    return (
        synthesise(_coarse_digit, train.writers, data.scenes, 0, "mnist-8x8"),
        synthesise(_coarse_digit, validation.writers, min(data.scenes, 1000), 1, "mnist-8x8"),
    )


def synthesise(make: Maker[Stock], stock: Callable[[], Stock], count: int, stream: int, kind: str) -> Samples:
    """`stock` gathers what `make` works from, once in each process."""
    seeds = [(stream, number) for number in range(max(1, -(-count // SCENES_PER_SEED)))]
    jobs = min(cpu_count(), 1 + len(seeds) // 40)  # a second process pays only for a long run
    shares = np.array_split(seeds, jobs * -(-len(seeds) // (jobs * SEEDS_PER_SHARE)))
    parts = Parallel(jobs)(delayed(_synthesise)(make, stock, share.tolist(), kind) for share in shares)
    return Samples.join(*parts)[:count]


def _synthesise(make: Maker[Stock], stock: Callable[[], Stock], seeds: list[list[int]], kind: str) -> Samples:
    materials = stock()
    parts = []
    for seed in seeds:
        rng = np.random.default_rng(seed)
        made: list[tuple[Ink, str]] = []
        while len(made) < SCENES_PER_SEED:
            ink, label = make(materials, rng)
            if ink is not None:
                made.append((ink, label))
        images, labels = zip(*made, strict=True)
        parts.append(Samples.of(np.stack(images), labels, kind))
    return Samples.join(*parts)


def _framed_scene(writers: Writers, rng: np.random.Generator, task: Task[Any, Any]) -> tuple[Ink | None, str]:
    picture, label = digit_scene(writers, rng)
    return task.as_sample(picture), label


def _coarse_digit(writers: Writers, rng: np.random.Generator) -> tuple[Ink, str]:
    label = str(rng.integers(10)) if rng.random() > 0.06 else FOREIGN
    if label == FOREIGN and rng.random() < 0.4:
        return stretch(rng.random((8, 8)) ** rng.uniform(0.5, 4)), label
    glyph = writers.not_a_digit(rng) if label == FOREIGN else writers.pick(rng).write(int(label), rng)
    pen = Pen(rng.uniform(6, 12), rng.random() < 0.4, None, rng.normal(-0.05, 0.12), rng.uniform(0.85, 1.4))
    return coarsen(pen.write(glyph, 32, rng), 8), label


def _mnist_parts(data: Data, settings: Settings) -> tuple[Collection, Collection]:
    images, labels = published.mnist("train", settings)
    whole = Collection("mnist", list(images), labels, np.zeros(len(labels)))
    held = hold_out(labels, data.validation_share or MNIST_VALIDATION, data.split_seed)
    return whole.where(~held), whole.where(held)


def split_sources(data: Data, settings: Settings) -> tuple[Sources, Sources]:
    parts = [_mnist_parts(data, settings), *(each.split(data.split_seed) for each in collected.digits(settings))]
    others = collected.non_digits(settings)
    train, validation = zip(*parts, strict=True)
    for_training = [picture for index, picture in enumerate(others) if index % 10]
    return Sources(list(train), for_training), Sources(list(validation), others[::10])
