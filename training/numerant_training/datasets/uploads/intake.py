"""Reading a user's data set, with an account of what was left out."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from numerant import limits
from numerant.errors import InvalidDataset, TooLarge
from numerant_training.datasets.samples import as_texts
from numerant_training.datasets.store import Pictures, for_storage
from numerant_training.datasets.uploads import labels
from numerant_training.datasets.uploads.entries import Entry, is_hidden, is_litter
from numerant_training.datasets.uploads.labelling import unlabelled
from numerant_training.datasets.uploads.layouts import read_samples
from numerant_training.datasets.uploads.upload import LONGEST_NAME, Omissions, Sample

BearsOut = Callable[[Pictures], bool]  # whether the pictures show what their labels say


def read(entries: Iterable[Entry], bears_out: BearsOut = lambda pictures: False) -> tuple[Pictures, Omissions]:
    """A folder named `12` may hold twelves or the work of writer 12, so it is a label only if `bears_out` says so."""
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
            f"No labelled images were found. {causes}Send a zip of images in folders 0 to 9 or with a labels.csv, "
            "an .npz, a pair of IDX files, or a CSV of pixels."
        )
    return _parsed(samples, bears_out), omissions


def _parsed(samples: Sequence[Sample], bears_out: BearsOut) -> Pictures:
    pictures, typed, names, groups, places, presumed = zip(*samples, strict=True)
    short = (np.array([text[-LONGEST_NAME:] for text in column]) for column in (names, groups))
    if not any(presumed):
        return Pictures(pictures, as_texts(labels.parse(typed, places, pictures)), *short)
    found = Pictures(pictures, as_texts(map(labels.text_of, typed, places)), *short)
    # One digit in ten would match a writer's number by chance.
    telling = [row for row, label in enumerate(typed) if len(label) != 1]
    if not telling or labels.are_digit_sized(pictures) or not bears_out(found[telling]):
        raise unlabelled(names[min(telling, default=0)])
    return found
