"""What is said of a data set when it arrives: its counts, and the labels that the live model doubts."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime

import numpy as np

from numerant.registry.model import Model
from numerant.tasks import TASKS, NumberTask, TaskKind
from numerant.tasks.digit import DIGITS
from numerant_training.datasets.samples import Samples
from numerant_training.datasets.store import DatasetInfo, DatasetStore, Doubt, Pictures
from numerant_training.datasets.uploads import intake
from numerant_training.datasets.uploads.entries import Entry
from numerant_training.datasets.uploads.upload import Omissions
from numerant_training.evaluation.metrics import Outcomes
from numerant_training.evaluation.scoring import as_seen_by

STRONG_DOUBT = 0.99
LISTED_DOUBTS = 100
TRIED_LABELS = 100
SEEN_TOGETHER = 4096  # so that the pictures are never all in memory twice
BORNE_OUT = 0.2  # of labels, a model reads this share on the hardest pages; of writers' numbers, next to none

DefaultModel = Callable[[TaskKind, tuple[int, ...]], Model]


def take_in(name: str, entries: Iterable[Entry], store: DatasetStore, model_for: DefaultModel) -> DatasetInfo:
    return store_read(name, *read(entries, model_for), store, model_for)


def read(entries: Iterable[Entry], model_for: DefaultModel) -> tuple[Pictures, Omissions]:
    """An upload, with the live model to tell folders of numbers from folders of writers."""

    def bears_out(stored: Pictures) -> bool:
        some = stored[list(range(len(stored.labels))[:: -(-len(stored.labels) // TRIED_LABELS)])]
        model = model_for(NumberTask, ())
        return bool(Outcomes.of(model.task, model.run, as_seen_by(model, some)).right.mean() >= BORNE_OUT)

    return intake.read(entries, bears_out)


def store_read(
    name: str, pictures: Pictures, omissions: Omissions, store: DatasetStore, model_for: DefaultModel
) -> DatasetInfo:
    account = {"unlisted": omissions.unlisted, "left_out": omissions.first, "left_out_count": omissions.count}
    return store.add(describe(name, pictures, model_for).model_copy(update=account), pictures)


def describe(name: str, stored: Pictures, model_for: DefaultModel) -> DatasetInfo:
    model = reader_of(stored, model_for)
    rows, said, image_digests = list(range(len(stored.labels))), [], []
    for start in range(0, len(rows), SEEN_TOGETHER):
        samples = as_seen_by(model, stored[rows[start : start + SEEN_TOGETHER]])
        said.append(model.task.transcribe(model.run, samples.images))
        image_digests += digests(samples)
    answers, confidence = map(np.concatenate, zip(*said, strict=True))
    return summarise(name, stored, Outcomes.judged(model.task, stored.labels, answers, confidence), image_digests)


def reader_of(stored: Pictures, model_for: DefaultModel) -> Model:
    return model_for(TASKS[stored.task], (stored.side, stored.side))


def digests(samples: Samples) -> list[bytes]:
    """Equal for copies, and empty for a bare image."""
    return [hashlib.blake2b(image.tobytes(), digest_size=16).digest() * bool(image.any()) for image in samples.images]


def summarise(name: str, stored: Pictures, outcomes: Outcomes, image_digests: Sequence[bytes]) -> DatasetInfo:
    inked, written = list(filter(None, image_digests)), "".join(stored.labels.tolist())
    doubted = np.flatnonzero(~outcomes.right & (outcomes.confidence >= STRONG_DOUBT))
    surest = doubted[np.argsort(-outcomes.confidence[doubted], kind="stable")[:LISTED_DOUBTS]]
    shown = TASKS[stored.task].label_as_json
    return DatasetInfo(
        name=name,
        created=datetime.now(UTC),
        task=stored.task,
        samples=len(image_digests),
        side=stored.side,
        counts=[written.count(digit) for digit in DIGITS],
        groups=len(set(stored.groups.tolist()) - {""}),
        duplicates=len(inked) - len(set(inked)),
        blanks=len(image_digests) - len(inked),
        doubted=len(doubted),
        doubts=[
            Doubt(
                sample=stored.names[row],
                label=shown(str(stored.labels[row])),
                predicted=shown(str(outcomes.answers[row])),
                confidence=outcomes.confidence[row],
            )
            for row in surest
        ],
    )
