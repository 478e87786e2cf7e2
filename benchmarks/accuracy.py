"""The shipped models on the development sets, through the public API."""

import csv
from pathlib import Path

import cv2
import numpy as np

from benchmarks import rig
from numerant import Client
from numerant.inputs import images
from numerant_training.datasets.built_in import published
from numerant_training.datasets.built_in.collected import LIKE_DIGITS
from numerant_training.datasets.synthesis.doodles import doodle
from numerant_training.datasets.synthesis.hands import Glyph
from numerant_training.datasets.synthesis.pen import Pen, crop, stamp
from numerant_training.datasets.synthesis.strokes import hairlines

DIGIT_SETS = ("canvas", "paint", "phone-photos", "ruled-photos", "swiss", "usps-test", "dida")
COMPOSED = 200


def labelled(name: str) -> tuple[list, list[str]]:
    if name == "usps-test":
        with np.load(rig.judge("usps-test.npz")) as arrays:
            pictures, labels = arrays["images"], arrays["labels"]
    elif name in ("mnist", "load_digits"):
        pictures, labels = rig.mnist_test() if name == "mnist" else published.bundled_digits()
    else:
        return rig.labelled_files(name)
    return list(pictures), [str(label) for label in labels]


def tally(client: Client, name: str) -> np.ndarray:
    """Images, errors, answers that are ok, and errors among those."""
    sources, labels = labelled(name)
    return _count([(str(each.digit), each.status) for each in client.predict_batch(sources).predictions], labels)


def not_digits(rng: np.random.Generator) -> dict[str, list]:
    files, letters = rig.labelled_files("letter-photos")
    swiss = [ink_of(file) for file in rig.labelled_files("swiss")[0]]
    scribbles = (Pen.pick(rng).write(Glyph(hairlines(doodle(rng)), hairline=True), 80, rng) for _ in range(200))
    return {
        "letter-photos unlike digits": [
            file for file, letter in zip(files, letters, strict=True) if letter not in LIKE_DIGITS
        ],
        "scribbles (drawn as in training)": [~np.pad(ink, 30) for ink in scribbles],
        "noise": [rng.integers(0, 256, (side, side), np.uint8) for side in (28, 64) * 100],
        "two swiss digits": [
            compose([swiss[i] for i in rng.integers(len(swiss), size=2)], "spaced", rng) for _ in range(200)
        ],
    }


def composed(client: Client, layout: str) -> np.ndarray:
    """Five digits by one swiss writer. This shares no layout code with the training scenes."""
    rng, (files, labels) = np.random.default_rng(0), rig.labelled_files("swiss")
    writers = np.array(
        [row["group"] for row in csv.DictReader((rig.judge("swiss") / "labels.csv").read_text().splitlines())]
    )
    numbers = [rng.choice(np.flatnonzero(writers == rng.choice(np.unique(writers))), 5) for _ in range(COMPOSED)]
    readings = [client.read(compose([ink_of(files[row]) for row in rows], layout, rng)) for rows in numbers]
    return _count(
        [(each.text, each.status) for each in readings], ["".join(labels[row] for row in rows) for rows in numbers]
    )


def compose(inks: list[np.ndarray], layout: str, rng: np.random.Generator) -> np.ndarray:
    page, left = np.zeros((130, 100 * len(inks) + 40), np.uint8), 20
    for ink in inks:
        top = 65 - len(ink) / 2 + rng.uniform(-4, 4)
        if layout == "boxed":
            cv2.rectangle(page, (left, 15), (left + 90, 115), 255, 2)
            stamp(page, ink, left + 45 - ink.shape[1] / 2, top)
            left += 90
        else:
            stamp(page, ink, left, top)
            left += ink.shape[1] + int(rng.integers(6, 22) if layout == "spaced" else rng.integers(-4, 1))
    return ~page[:, : left + 20]


def run(home: Path) -> None:
    with rig.ours(home, pinned=False) as server, Client(server.url) as client:
        rig.table("Set", "Images", "Errors", "`ok`", "Wrong among `ok`")
        counts = {name: tally(client, name) for name in ("mnist", *DIGIT_SETS)}
        counts["the six sets from canvas to usps-test"] = sum(counts[name] for name in DIGIT_SETS[:-1])
        counts |= {"load_digits": tally(client, "load_digits")}
        counts |= {
            f"five swiss digits, {layout}": composed(client, layout) for layout in ("spaced", "touching", "boxed")
        }
        for name, (total, errors, sure, sure_errors) in counts.items():
            rig.row(name, f"{total:,}", errors, f"{sure / total:.1%}", f"{sure_errors} ({sure_errors / sure:.2%})")
        print()
        rig.table("Not one digit", "Images", "Not `ok`")
        for name, sources in not_digits(np.random.default_rng(0)).items():
            refused = [each.status != "ok" for each in client.predict_batch(sources).predictions]
            rig.row(name, len(refused), f"{np.mean(refused):.1%}")


def _count(answers: list[tuple[str, str]], labels: list[str]) -> np.ndarray:
    wrong = np.array([text != label for (text, _), label in zip(answers, labels, strict=True)])
    sure = np.array([status == "ok" for _, status in answers])
    return np.array([len(wrong), wrong.sum(), sure.sum(), (wrong & sure).sum()])


def ink_of(file: Path) -> np.ndarray:
    return crop(~images.decode(file.read_bytes())[0])
