"""Data sets that mix real handwriting with synthesised scenes."""

from collections.abc import Callable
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
from numerant_training.datasets.built_in import collected, published
from numerant_training.datasets.built_in.collected import Collection
from numerant_training.datasets.samples import Dataset, Samples
from numerant_training.datasets.splits import hold_out
from numerant_training.datasets.synthesis.digits import digit_scene
from numerant_training.datasets.synthesis.hands import DrawnHand, Hand, Writers, glyph_of
from numerant_training.datasets.synthesis.pen import Pen
from numerant_training.recipes.schema import Data

MNIST_VALIDATION = 1 / 12  # 5,000 images
HAND_SHARES = {"mnist": 0.42, "swiss": 0.2, "bhmsds": 0.08, "hwd1000": 0.03}
DRAWN_SHARE = 0.27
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

    def writers(self, hand_shares: dict[str, float] = HAND_SHARES, drawn_share: float = DRAWN_SHARE) -> Writers:
        hands: list[Hand | DrawnHand] = [DrawnHand()]
        shares = [drawn_share]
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
    train, validation = split_sources(data, settings)
    # Scenes of MNIST alone are a kind of their own, because only they may travel with a version.
    plain, make = min(data.scenes, VALIDATION_SCENES), partial(_framed_scene, task=task)
    return Dataset(
        train=Samples.join(
            train.framed(task),
            synthesise(make, train.writers, data.scenes - plain, 0, "scenes"),
            synthesise(make, train.mnist_only().writers, plain, 1, "mnist-scenes"),
        ),
        validation=Samples.join(
            validation.framed(task),
            synthesise(make, validation.writers, plain, 2, "scenes"),
            synthesise(make, validation.mnist_only().writers, plain, 3, "mnist-scenes"),
        ),
        test=Samples.seen_by(task, *published.mnist("test", settings), "mnist"),
        test_name="MNIST test set",
        credits=[published.MNIST_CREDIT, *collected.CREDITS],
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
