"""Taking in a user's data set: read all of it, or refuse all of it, and describe what came."""

from collections.abc import Iterable
from datetime import UTC, datetime

import numpy as np

from numerant import images, limits
from numerant.errors import InvalidDataset, TooLarge
from numerant.predict import ModelFor
from numerant_training.data.entries import Entry, is_litter
from numerant_training.data.layouts import Sample, read_samples
from numerant_training.data.store import DatasetInfo, DatasetStore, Doubt, Pictures, for_storage, side_for
from numerant_training.evaluation import Outcomes
from numerant_training.scoring import as_seen_by

STRONG_DOUBT = 0.99
LISTED_DOUBTS = 100
LONGEST_NAME = 120


def take_in(name: str, entries: Iterable[Entry], store: DatasetStore, model_for: ModelFor) -> DatasetInfo:
    pictures, unlisted = read(entries)
    return store.add(describe(name, pictures, model_for).model_copy(update={"unlisted": unlisted}), pictures)


def read(entries: Iterable[Entry]) -> tuple[Pictures, int]:
    """The samples, and how many image files no row of labels.csv asked for."""
    files = sorted((entry for entry in entries if not is_litter(entry)), key=lambda entry: str(entry).casefold())
    samples: list[Sample] = []
    pixels = 0
    for sample in read_samples(files):
        samples.append(sample._replace(picture=for_storage(sample.picture)))
        pixels += samples[-1].picture.size
        if pixels > limits.DATASET_PIXELS or len(samples) > limits.DATASET_SAMPLES:
            raise TooLarge(
                f"The data set is past the limit of {limits.DATASET_SAMPLES:,} images or "
                f"{limits.DATASET_PIXELS:,} stored pixels."
            )
    if not samples:
        raise InvalidDataset(
            "No labelled digits were found. Send a zip of images in folders 0 to 9 or with a labels.csv, "
            "an .npz, a pair of IDX files, or a CSV of pixels."
        )
    pictures, labels, names, groups = zip(*samples, strict=True)
    unlisted = {str(file) for file in files if file.suffix in images.SUFFIXES} - set(names)
    short = (np.array([text[-LONGEST_NAME:] for text in column]) for column in (names, groups))
    return Pictures(pictures, np.array(labels), *short), len(unlisted)


def describe(name: str, stored: Pictures, model_for: ModelFor) -> DatasetInfo:
    side = side_for(stored.pictures)
    model = model_for((side, side))
    samples = as_seen_by(model, stored)
    inked, outcomes = samples.inked(), Outcomes.of(model.run, samples)
    doubted = np.flatnonzero(~outcomes.right & (outcomes.confidence >= STRONG_DOUBT))
    surest = doubted[np.argsort(-outcomes.confidence[doubted], kind="stable")[:LISTED_DOUBTS]]
    return DatasetInfo(
        name=name,
        created=datetime.now(UTC),
        samples=len(samples),
        side=side,
        counts=np.bincount(stored.labels, minlength=10).tolist(),
        groups=len(set(stored.groups.tolist()) - {""}),
        duplicates=len(inked) - len({image.tobytes() for image in inked.images}),
        blanks=len(samples) - len(inked),
        doubted=len(doubted),
        doubts=[
            Doubt(
                sample=stored.names[row],
                label=stored.labels[row],
                predicted=int(outcomes.answers[row]),
                confidence=outcomes.confidence[row],
            )
            for row in surest
        ],
    )
