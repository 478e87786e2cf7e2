"""Reading a user's data set, with an account of what was left out."""

from collections.abc import Iterable

import numpy as np

from numerant import limits
from numerant.errors import InvalidDataset, TooLarge
from numerant_training.datasets.samples import as_texts
from numerant_training.datasets.store import Pictures, for_storage
from numerant_training.datasets.uploads.entries import Entry, is_hidden, is_litter
from numerant_training.datasets.uploads.layouts import read_samples
from numerant_training.datasets.uploads.upload import LONGEST_NAME, Omissions, Sample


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
    return Pictures(pictures, as_texts(labels), *short), omissions
