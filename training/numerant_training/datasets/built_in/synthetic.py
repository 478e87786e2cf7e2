"""Data sets that mix real handwriting with synthesised scenes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
from joblib import Parallel, cpu_count, delayed

from numerant.arrays import Array, Ink
from numerant.numbers import BLANK, SYMBOLS
from numerant.preprocessing import coarsen, normalise
from numerant.preprocessing.levels import stretch
from numerant.preprocessing.line import frame_line
from numerant.settings import Settings
from numerant_training.datasets.built_in import collected, published
from numerant_training.datasets.built_in.collected import Collection
from numerant_training.datasets.samples import NOT_A_DIGIT, Dataset, Samples
from numerant_training.datasets.splits import hold_out
from numerant_training.datasets.synthesis.digits import digit_scene
from numerant_training.datasets.synthesis.hands import DrawnHand, Hand, Writers, glyph_of
from numerant_training.datasets.synthesis.numbers import number_scene
from numerant_training.datasets.synthesis.pen import Pen, stamp
from numerant_training.recipes.schema import Data

MNIST_VALIDATION = 1 / 12  # 5,000 images
HAND_SHARES = {"mnist": 0.42, "swiss": 0.2, "bhmsds": 0.08, "hwd1000": 0.03}
DRAWN_SHARE = 0.27
VALIDATION_SCENES = 2500
LINE_WIDTH = 144
LONGEST_TEXT = 12
SCENES_PER_SEED = 500  # fixed, so that the result does not depend on the number of cores

Maker = Callable[[Writers, np.random.Generator], tuple[Ink | None, int | Array]]


@dataclass(frozen=True)
class Sources:
    """One side of the split: real digits, and pictures of things that are not digits."""

    collections: list[Collection]
    non_digits: list[Array]

    def writers(self) -> Writers:
        hands: list[Hand | DrawnHand] = [DrawnHand()]
        shares = [DRAWN_SHARE]
        for collection in (each for each in self.collections if each.name in HAND_SHARES):
            for writer in np.unique(collection.writers):
                own = collection.where(collection.writers == writer)
                hands.append(Hand(own.pictures, own.labels))
                shares.append(HAND_SHARES[collection.name] * len(own.labels) / len(collection.labels))
        return Writers(hands, shares, [glyph_of(picture) for picture in self.non_digits])

    def framed(self) -> Samples:
        parts = (Samples.normalised(c.pictures, c.labels, c.name, "frame-1", 28) for c in self.collections)
        return Samples.join(*parts).inked()

    def mnist_only(self) -> "Sources":
        return Sources(self.collections[:1], [])


def handwriting(data: Data, settings: Settings) -> Dataset:
    train, validation = _sources(data, settings)
    # Scenes of MNIST alone are a kind of their own, because only they may travel with a version.
    plain = min(data.scenes, VALIDATION_SCENES)
    return Dataset(
        train=Samples.join(
            train.framed(),
            synthesise(_framed_scene, train, data.scenes - plain, 0, "scenes"),
            synthesise(_framed_scene, train.mnist_only(), plain, 1, "mnist-scenes"),
        ),
        validation=Samples.join(
            validation.framed(),
            synthesise(_framed_scene, validation, plain, 2, "scenes"),
            synthesise(_framed_scene, validation.mnist_only(), plain, 3, "mnist-scenes"),
        ),
        test=Samples.normalised(*published.mnist("test", settings), "mnist", "frame-1", 28),
        test_name="MNIST test set",
        preprocessing="frame-1",
        credits=[published.MNIST_CREDIT, *collected.CREDITS],
        synthetic=("scenes", "mnist-scenes"),
        shareable=("mnist", "mnist-scenes"),
    )


def numbers(data: Data, settings: Settings) -> Dataset:
    train, validation = _sources(data, settings)
    images, labels = published.mnist("test", settings)
    test = Sources([Collection("mnist", list(images), labels, np.zeros(len(labels)))], [])
    held_out, make = min(data.scenes, VALIDATION_SCENES), partial(_framed_number, careful_share=data.careful)
    return Dataset(
        train=synthesise(make, train, data.scenes, 0, "numbers"),
        validation=Samples.join(
            synthesise(make, validation, held_out, 1, "numbers"),
            synthesise(make, validation.mnist_only(), held_out // 5, 2, "mnist-numbers"),
        ),
        test=synthesise(make, test, held_out, 3, "mnist-numbers"),
        test_name="numbers synthesised from MNIST's test set and drawn digits",
        preprocessing="line-1",
        credits=[published.MNIST_CREDIT, *collected.CREDITS],
        synthetic=("numbers",),
        shareable=("mnist-numbers",),
    )


def coarse_scenes(data: Data, settings: Settings) -> tuple[Samples, Samples]:
    """MNIST and drawn digits, written again with a bold pen on an 8x8 grid: training and validation parts."""
    train, validation = (Sources([part], []) for part in _mnist_parts(data, settings))
    return (
        synthesise(_coarse_digit, train, data.scenes, 0, "mnist-8x8"),
        synthesise(_coarse_digit, validation, min(data.scenes, 1000), 1, "mnist-8x8"),
    )


def synthesise(make: Maker, sources: Sources, count: int, stream: int, kind: str) -> Samples:
    seeds = [(stream, number) for number in range(max(1, -(-count // SCENES_PER_SEED)))]
    jobs = min(cpu_count(), 1 + len(seeds) // 40)  # a second process pays only for a long run
    shares = [seeds[len(seeds) * job // jobs : len(seeds) * (job + 1) // jobs] for job in range(jobs)]
    parts = Parallel(jobs)(delayed(_synthesise)(make, sources, share, kind) for share in shares)
    return Samples.join(*parts)[:count]


def _synthesise(make: Maker, sources: Sources, seeds: list[tuple[int, int]], kind: str) -> Samples:
    writers = sources.writers()
    parts = []
    for seed in seeds:
        rng = np.random.default_rng(seed)
        made: list[tuple[Ink, int | Array]] = []
        while len(made) < SCENES_PER_SEED:
            ink, label = make(writers, rng)
            if ink is not None:
                made.append((ink, label))
        images, labels = zip(*made, strict=True)
        parts.append(Samples.of(np.stack(images), np.array(labels), kind))
    return Samples.join(*parts)


def _framed_scene(writers: Writers, rng: np.random.Generator) -> tuple[Ink | None, int]:
    picture, label = digit_scene(writers, rng)
    return normalise(picture, "frame-1", 28), label


def _framed_number(writers: Writers, rng: np.random.Generator, careful_share: float) -> tuple[Ink | None, Array]:
    """Padded to one width, so that the fit loop sees batches of one shape."""
    picture, text = number_scene(writers, rng, careful_share)
    label = np.array([SYMBOLS.index(symbol) for symbol in text] + [BLANK] * (LONGEST_TEXT - len(text)))
    line = frame_line(picture)
    if line is None or not line.alone or line.ink.shape[1] > 1.2 * LINE_WIDTH:
        return None, label
    height, width = line.ink.shape
    strip = np.zeros((height, LINE_WIDTH), np.uint8)
    ink = cv2.resize(line.ink, (min(width, LINE_WIDTH), height))
    # Often flush with an end, since in service a strip has no padding.
    stamp(strip, ink, (LINE_WIDTH - ink.shape[1]) * np.clip(rng.uniform(-1, 2), 0, 1), 0)
    return strip, label


def _coarse_digit(writers: Writers, rng: np.random.Generator) -> tuple[Ink, int]:
    label = int(rng.integers(10)) if rng.random() > 0.06 else NOT_A_DIGIT
    if label == NOT_A_DIGIT and rng.random() < 0.4:
        return stretch(rng.random((8, 8)) ** rng.uniform(0.5, 4)), label
    glyph = writers.not_a_digit(rng) if label == NOT_A_DIGIT else writers.pick(rng).write(label, rng)
    pen = Pen(rng.uniform(6, 12), rng.random() < 0.4, None, rng.normal(-0.05, 0.12), rng.uniform(0.85, 1.4))
    return coarsen(pen.write(glyph, 32, rng), 8), label


def _mnist_parts(data: Data, settings: Settings) -> tuple[Collection, Collection]:
    images, labels = published.mnist("train", settings)
    whole = Collection("mnist", list(images), labels, np.zeros(len(labels)))
    held = hold_out(labels, data.validation_share or MNIST_VALIDATION, data.split_seed)
    return whole.where(~held), whole.where(held)


def _sources(data: Data, settings: Settings) -> tuple[Sources, Sources]:
    parts = [_mnist_parts(data, settings), *(each.split(data.split_seed) for each in collected.digits(settings))]
    others = collected.non_digits(settings)
    train, validation = zip(*parts, strict=True)
    for_training = [picture for index, picture in enumerate(others) if index % 10]
    return Sources(list(train), for_training), Sources(list(validation), others[::10])
