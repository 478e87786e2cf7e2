"""Single digits on the development sets, through the public API, beside PP-OCRv6 on the same files."""

from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks import made_pictures, ocr_peer, rig
from benchmarks.made_pictures import compose, ink_of
from numerant import Client
from numerant.inputs import images
from numerant_training.datasets.built_in import published
from numerant_training.datasets.built_in.collected import LIKE_DIGITS

DIGIT_SETS = ("canvas", "paint", "phone-photos", "ruled-photos", "swiss", "usps-test", "dida")
MADE = 200  # pictures of each kind
PENCIL_CONTRASTS = (0.2, 0.1)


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
    return count(client, *labelled(name))


def count(client: Client, sources: list, labels: list[str]) -> np.ndarray:
    """Images, errors, answers that are ok, and errors among those."""
    answers = client.predict_batch(sources).predictions
    wrong = np.array([str(each.digit) != label for each, label in zip(answers, labels, strict=True)])
    sure = np.array([each.status == "ok" for each in answers])
    return np.array([len(wrong), wrong.sum(), sure.sum(), (wrong & sure).sum()])


def statuses(client: Client, sources: list) -> Counter:
    return Counter(each.status for each in client.predict_batch(sources).predictions)


def empty_cells() -> list[Path]:
    return [file for file, label in zip(*rig.labelled_files("exam-cells"), strict=True) if not label]


def pencilled(contrast: float, rng: np.random.Generator) -> tuple[list, list[str]]:
    inks, labels = _swiss(rng)
    cells = [images.decode(file.read_bytes())[0] for file in rng.choice(empty_cells(), MADE)]
    return [made_pictures.in_pencil(*each, contrast, rng) for each in zip(inks, cells, strict=True)], labels


def not_one_digit(rng: np.random.Generator) -> dict[str, tuple[list, list[str]]]:
    """Pictures and their labels. Only a circled digit has an answer that is right."""
    files, letters = rig.labelled_files("letter-photos")
    (inks, labels), mnist = _swiss(rng), rig.mnist_test()[0]
    foreign = {
        "Photographed letters": [file for file, each in zip(files, letters, strict=True) if each not in LIKE_DIGITS],
        "Doodles": [made_pictures.doodle(rng) for _ in range(MADE)],
        "Noise": [rng.integers(0, 256, (side, side), np.uint8) for side in (28, 64) * (MADE // 2)],
        "Two MNIST digits, 56x28": [np.hstack(rng.choice(mnist, 2)) for _ in range(MADE)],
        "Two swiss digits": [compose(list(pair), "spaced", rng) for pair in zip(inks, inks[::-1], strict=True)],
    }
    kinds = {name: (sources, ["?"] * len(sources)) for name, sources in foreign.items()}
    return kinds | {"A circled swiss digit": ([made_pictures.circled(ink, rng) for ink in inks], labels)}


def run(home: Path) -> None:
    rng = np.random.default_rng(0)
    with rig.ours(home, pinned=False) as server, Client(server.url) as client:
        rig.table("Set", "Images", "Errors", "Peer's errors", "`ok`", "Wrong and `ok`")
        counts = {name: np.append(tally(client, name), _peer_errors(name, home)) for name in ("mnist", *DIGIT_SETS)}
        counts["All but MNIST"] = sum(counts[name] for name in DIGIT_SETS)
        counts["load_digits"] = [*tally(client, "load_digits"), ""]
        for name, (total, errors, sure, wrong, theirs) in counts.items():
            rig.row(name, f"{total:,}", errors, theirs, f"{sure / total:.1%}", f"{wrong} ({wrong / sure:.2%})")
        print()
        rig.table("Not one plain digit", "Images", "`ok`", "Wrong and `ok`")
        for name, kind in not_one_digit(rng).items():
            total, _, sure, wrong = count(client, *kind)
            rig.row(name, total, sure, wrong)
        print(f"\nEmpty cells: {dict(statuses(client, empty_cells()))}")
        for contrast in PENCIL_CONTRASTS:
            sources, labels = pencilled(contrast, rng)
            _, errors, _, wrong = count(client, sources, labels)
            print(f"Pencil at {contrast:.0%}: {dict(statuses(client, sources))}; {errors} errors, {wrong} of them ok")


def _swiss(rng: np.random.Generator) -> tuple[list[np.ndarray], list[str]]:
    files, labels = rig.labelled_files("swiss")
    rows = rng.choice(len(files), MADE, replace=False)
    return [ink_of(files[row]) for row in rows], [labels[row] for row in rows]


def _peer_errors(name: str, folder: Path) -> int:
    files, labels = labelled(name)
    if not isinstance(files[0], Path):
        arrays, files = files, [folder / f"{row}.png" for row in range(len(files))]
        for array, file in zip(arrays, files, strict=True):
            file.write_bytes(images.encode_png(~array))  # it expects dark ink
    return sum(answer != label for answer, label in zip(ocr_peer.read(files)["answers"], labels, strict=True))
