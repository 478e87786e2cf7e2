"""Labelled images, ready for a network, and the parts that a data set is split into."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from numerant.arrays import Array, Ink, Picture
from numerant.tasks import Task
from numerant.tasks.base import FOREIGN


@dataclass(frozen=True)
class Samples:
    images: Ink  # (N, height, width)
    labels: Array  # (N,) texts; "?" is what is not to be read, such as a letter or a scribble. Or N maps
    kinds: Array  # (N,) where each came from, such as "mnist" or "scenes"

    @classmethod
    def of(cls, images: Ink, labels: Iterable[object], kind: str) -> Self:
        texts = as_texts(labels)
        return cls(images, texts, np.full(len(texts), kind))

    @classmethod
    def seen_by(cls, task: Task[Any, Any], pictures: Iterable[Picture], labels: Array, kind: str = "") -> Self:
        """A blank picture stays, as an empty image, so that rows keep their places."""
        images = np.zeros((len(labels), *task.shape), np.uint8)
        for row, ink in enumerate(task.as_samples(pictures)):
            if ink is not None:
                images[row] = ink
        return cls.of(images, labels, kind)

    @classmethod
    def join(cls, *parts: "Samples") -> Self:
        columns = zip(*((part.images, part.labels, part.kinds) for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Array | slice) -> Self:
        return type(self)(self.images[rows], self.labels[rows], self.kinds[rows])

    @property
    def has_foreign(self) -> bool:
        return self.labels.ndim == 1 and FOREIGN in self.labels

    def spread(self, most: int) -> Self:
        """At most this many, taken evenly from start to end."""
        return self if len(self) <= most else self[np.linspace(0, len(self) - 1, most).astype(int)]

    def of_kind(self, *kinds: str) -> Self:
        return self[np.isin(self.kinds, kinds)]

    def inked(self) -> Self:
        return self[np.asarray(self.images.any(axis=(1, 2)))]

    def hashes(self) -> Array:
        """A short hash of each image, by which a version knows what it trained on."""
        digests = b"".join(hashlib.blake2b(image.tobytes(), digest_size=4).digest() for image in self.images)
        return np.frombuffer(digests, "<u4")


@dataclass(frozen=True)
class Lineage:
    """Hashes of the images that a version and its ancestors trained on, and of those that they were scored on."""

    trained: Array
    reserved: Array

    def unseen(self, samples: Samples) -> Array:
        return ~np.isin(samples.hashes(), self.trained)

    def held_out(self, samples: Samples) -> Array:
        return np.isin(samples.hashes(), self.reserved)


@dataclass(frozen=True)
class Dataset:
    train: Samples
    validation: Samples
    test: Samples
    test_name: str
    credits: list[str] = field(default_factory=list)
    synthetic: tuple[str, ...] = ()  # kinds that nobody can upload again, so need no hashes
    shareable: tuple[str, ...] | None = None  # kinds that a version may carry samples of; by default all
    bundles: dict[int, int] = field(default_factory=dict)  # by image hash: samples that no split may part

    @property
    def real(self) -> Samples:
        return self.train[~np.isin(self.train.kinds, self.synthetic)]

    @property
    def real_validation(self) -> Samples:
        """Scenes are made hard on purpose, so a threshold is set on real digits wherever there are any."""
        real = self.validation.of_kind(*np.setdiff1d(self.train.kinds, self.synthetic))
        return real if len(real) else self.validation

    def bundles_of(self, samples: Samples) -> Array:
        return np.array([self.bundles.get(each, each) for each in samples.hashes().tolist()])

    def fingerprint(self) -> str:
        return fingerprint(self.train.images, self.train.labels, self.validation.images, self.validation.labels)


def as_texts(labels: Iterable[object]) -> Array:
    return np.array([str(label) for label in (labels.tolist() if isinstance(labels, np.ndarray) else labels)], str)


def fingerprint(*arrays: Array) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return digest.hexdigest()
