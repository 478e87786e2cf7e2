"""Taking in a user's data set: read it, and describe what came and what was left out."""

from collections.abc import Iterable
from datetime import UTC, datetime

import numpy as np

from numerant import limits
from numerant.batches import ModelFor
from numerant.errors import InvalidDataset, TooLarge
from numerant_training.datasets.store import DatasetInfo, DatasetStore, Doubt, Pictures, for_storage, side_for
from numerant_training.datasets.uploads.entries import Entry, is_hidden, is_litter
from numerant_training.datasets.uploads.layouts import read_samples
from numerant_training.datasets.uploads.upload import LONGEST_NAME, Omissions, Sample
from numerant_training.evaluation.metrics import Outcomes
from numerant_training.evaluation.scoring import as_seen_by

STRONG_DOUBT = 0.99
LISTED_DOUBTS = 100


def take_in(name: str, entries: Iterable[Entry], store: DatasetStore, model_for: ModelFor) -> DatasetInfo:
    return store_read(name, *read(entries), store, model_for)


def store_read(
    name: str, pictures: Pictures, omissions: Omissions, store: DatasetStore, model_for: ModelFor
) -> DatasetInfo:
    account = {"unlisted": omissions.unlisted, "left_out": omissions.first, "left_out_count": omissions.count}
    return store.add(describe(name, pictures, model_for).model_copy(update=account), pictures)


def read(entries: Iterable[Entry]) -> tuple[Pictures, Omissions]:
    files, omissions = [], Omissions()
    for entry in sorted((entry for entry in entries if not is_litter(entry.path)), key=lambda e: str(e).casefold()):
        if is_hidden(entry.path):
            omissions.add(entry, "It is hidden: its name, or its folder's, starts with a dot or a tilde.")
        else:
            files.append(entry)
    samples: list[Sample] = []
    pixels = 0
    for sample in read_samples(files, omissions):
        samples.append(sample._replace(picture=for_storage(sample.picture)))
        pixels += samples[-1].picture.size
        if pixels > limits.DATASET_PIXELS or len(samples) > limits.DATASET_SAMPLES:
            raise TooLarge(
                f"The data set is past the limit of {limits.DATASET_SAMPLES:,} images or "
                f"{limits.DATASET_PIXELS:,} stored pixels."
            )
    if not samples:
        causes = "".join(f"{each.file}: {each.reason} " for each in omissions.first[:3])
        raise InvalidDataset(
            f"No labelled digits were found. {causes}Send a zip of images in folders 0 to 9 or with a labels.csv, "
            "an .npz, a pair of IDX files, or a CSV of pixels."
        )
    pictures, labels, names, groups = zip(*samples, strict=True)
    short = (np.array([text[-LONGEST_NAME:] for text in column]) for column in (names, groups))
    return Pictures(pictures, np.array(labels), *short), omissions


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
