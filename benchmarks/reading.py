"""Whole numbers through the public API, beside PP-OCRv6 on the same files: errors, `ok`, `blank`, rules and time."""

import csv
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

from benchmarks import ocr_peer, rig
from benchmarks.made_pictures import compose, ink_of
from numerant import Client
from numerant.answers import Reading
from numerant.inputs import images

SETS = ("clinic-cells", "weather-cells", "pen-numbers", "exam-cells", "cheque-amounts")
LAYOUTS = ("spaced", "touching", "boxed")
COMPOSED = 200
TIMED_FILES = 300
ROUNDS = 3
LISTED_IDS, WRITTEN_IDS = 500, 1000


def value(text: str) -> float | str:
    """What a reading is compared by: "028,0", "28." and "x28" are all 28."""
    text = text.replace(",", ".").replace(" ", "").lstrip("Xx").rstrip(".-")
    try:
        return float(text)
    except ValueError:
        return text


def digits(text: str) -> str:
    return re.sub(r"\D", "", text)


def _mark(text: str) -> str:
    """That set's label for a number with either of these signs is `?`, so their digits are not scored."""
    return "?" if text.endswith(("%", "°")) else text


def key_for(name: str) -> Callable[[str], object]:
    return {"cheque-amounts": digits, "marks": _mark}.get(name, value)


@dataclass
class Tally:
    labels: np.ndarray
    wrong: np.ndarray
    statuses: np.ndarray

    @classmethod
    def of(cls, readings: list[Reading], labels: list[str], key: Callable[[str], object] = value) -> "Tally":
        """An empty cell is right only as `blank`."""
        wrong = [
            key(each.text) != key(label) or each.status == "blank" if label else each.status != "blank"
            for each, label in zip(readings, labels, strict=True)
        ]
        return cls(np.array(labels), np.array(wrong), np.array([each.status for each in readings]))

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(np.concatenate(pair) for pair in zip(vars(self).values(), vars(other).values(), strict=True)))

    @property
    def ok_share(self) -> float:
        return float((self.statuses[self.labels != ""] == "ok").mean())

    @property
    def wrong_and_ok(self) -> int:
        return int((self.wrong & (self.statuses == "ok")).sum())

    def blanks(self, *, written: bool) -> tuple[int, int]:
        statuses = self.statuses[(self.labels != "") == written]
        return int((statuses == "blank").sum()), len(statuses)

    def cells(self) -> list[str]:
        share = self.wrong_and_ok / max(1, (self.statuses == "ok").sum())
        return [f"{self.ok_share:.1%}", f"{self.wrong_and_ok} ({share:.1%})", str(self.blanks(written=True)[0])]


def tally(client: Client, name: str) -> Tally:
    files, labels = rig.labelled_files(name)
    return Tally.of(client.read_batch(files).readings, labels, key_for(name))


def boxes(client: Client) -> Tally:
    """Rows of three boxes, cut from the tally photos by their true places."""
    rows = _rows("pages/tally-photos")
    pages = {
        name: images.decode((rig.judge("pages/tally-photos") / name).read_bytes(), 10**5)[0]
        for name in {r["file"] for r in rows}
    }
    cuts = [pages[r["file"]][int(r["top"]) : int(r["bottom"]), int(r["left"]) : int(r["right"])] for r in rows]
    return Tally.of(client.read_batch(cuts).readings, [row["label"] for row in rows])


def composed(client: Client, layout: str) -> Tally:
    """Five digits by one swiss writer."""
    rng, (files, labels) = np.random.default_rng(0), rig.labelled_files("swiss")
    writers = np.array([row["group"] for row in _rows("swiss")])
    numbers = [rng.choice(np.flatnonzero(writers == rng.choice(np.unique(writers))), 5) for _ in range(COMPOSED)]
    pictures = [compose([ink_of(files[row]) for row in rows], layout, rng) for rows in numbers]
    return Tally.of(
        client.read_batch(pictures).readings, ["".join(labels[row] for row in rows) for rows in numbers], str
    )


def with_a_range(client: Client) -> tuple[Tally, Tally]:
    """The weather cells from 10 to 40, with no rules and with the rules of their column."""
    files, labels = zip(
        *(
            (f, label)
            for f, label in zip(*rig.labelled_files("weather-cells"), strict=True)
            if 10 <= float(label) <= 40
        ),
        strict=True,
    )
    plain, ruled = (client.read_batch(files, **rules).readings for rules in ({}, {"min": 10, "max": 40, "decimals": 1}))
    return Tally.of(plain, labels), Tally.of(ruled, labels)


def with_a_list(client: Client, count: int = WRITTEN_IDS) -> tuple[Tally, Tally, float]:
    """Seven-digit IDs by the swiss writers: those on a list, those not on it, and the seconds that the list adds."""
    rng, rows = np.random.default_rng(0), _rows("swiss")
    inks: dict[tuple[str, str], list[np.ndarray]] = {}
    for row in rows:
        inks.setdefault((row["group"], row["label"]), []).append(ink_of(rig.judge("swiss") / row["file"]))
    writers = sorted({writer for writer, _ in inks})
    ids = [f"{number:07}" for number in rng.choice(10**7, LISTED_IDS + count, replace=False)]
    listed, on, off = ids[:LISTED_IDS], rng.choice(ids[:LISTED_IDS], count).tolist(), ids[LISTED_IDS:]

    def written(text: str) -> bytes:
        writer = writers[rng.integers(len(writers))]
        own = [inks[writer, digit][rng.integers(len(inks[writer, digit]))] for digit in text]
        return images.encode_png(compose(own, "spaced", rng))

    pictures = [written(text) for text in on]
    plain, ruled = (rig.best_of(2, lambda r=r: client.read_batch(pictures, **r)) for r in ({}, {"choices": listed}))
    known, unknown = (client.read_batch(each, choices=listed).readings for each in (pictures, map(written, off)))
    return Tally.of(known, on, digits), Tally.of(unknown, off, digits), (ruled - plain) / count


def peer(name: str, files: list[Path]) -> dict:
    return ocr_peer.read(files, "--numbers" if name == "cheque-amounts" else "--values")


def run(home: Path) -> None:
    with rig.ours(home) as server, Client(server.url) as client:
        time.sleep(3)  # until its worker has started
        _accuracy(client)
        _rules(client)
        _time(client, psutil.Process(server.pid))


def _accuracy(client: Client) -> None:
    rig.table("Set", "Images", "Errors", "Peer's errors", "Written and `ok`", "Wrong and `ok`", "Written, yet `blank`")
    tallies = {name: tally(client, name) for name in SETS}
    for name, ours in tallies.items():
        key, answers = key_for(name), peer(name, rig.labelled_files(name)[0])["answers"]
        theirs = sum(key(answer) != key(label) for answer, label in zip(answers, ours.labels.tolist(), strict=True))
        rig.row(name, f"{len(ours.labels):,}", ours.wrong.sum(), theirs, *ours.cells())
    first, *others = (each for name, each in tallies.items() if name != "weather-cells")
    more = {"All but weather-cells": sum(others, first), "Rows of boxes": boxes(client)}
    for title, ours in (more | {f"Five swiss digits, {each}": composed(client, each) for each in LAYOUTS}).items():
        rig.row(title, f"{len(ours.labels):,}", ours.wrong.sum(), "", *ours.cells())
    print("\nEmpty cells that are `blank`: {} of {}.".format(*tallies["exam-cells"].blanks(written=False)))
    marks, must_read = tally(client, "marks"), np.array([row["must"] == "read" for row in _rows("marks")])
    print(
        f"Marks: {(~marks.wrong[must_read]).sum()} of {must_read.sum()} that must be read are exactly right;", end=" "
    )
    print(f"{marks.wrong_and_ok} of all {len(must_read)} are wrong and `ok`.\n")


def _rules(client: Client) -> None:
    rig.table("Rules", "Images", "Errors", "`ok`", "Wrong and `ok`")
    (plain, ruled), (on, off, seconds) = with_a_range(client), with_a_list(client)
    titles = ("Weather, no rules", "Weather, min=10&max=40&decimals=1", "IDs on the list", "IDs not on it")
    for title, ours in zip(titles, (plain, ruled, on, off), strict=True):
        rig.row(title, f"{len(ours.labels):,}", ours.wrong.sum(), *ours.cells()[:2])
    print(f"\nThe list adds {1000 * seconds:.2f} ms an image.\n")


def _time(client: Client, server: psutil.Process) -> None:
    """Processor time, as the median of rounds in which the three take turns."""

    def spent(work: Callable[[], object]) -> float:
        before = sum(server.cpu_times()[:2])
        work()
        return sum(server.cpu_times()[:2]) - before

    rig.table("Set", "/read, ms", "/read/batch, ms", "Peer in process, ms", "Ratio", "In batches")
    for name in SETS:
        files = rig.labelled_files(name)[0]
        files = files[:: len(files) // TIMED_FILES]
        rounds = [
            (
                spent(lambda files=files: list(map(client.read, files))) / len(files),
                spent(lambda files=files: client.read_batch(files)) / len(files),
                peer(name, files)["seconds_each"],
            )
            for _ in range(ROUNDS)
        ]
        single, batched, theirs = 1000 * np.median(rounds, axis=0)
        rig.row(
            name,
            *(f"{ms:.2f}" for ms in (single, batched, theirs)),
            f"{theirs / single:.1f}x",
            f"{theirs / batched:.1f}x",
        )


def _rows(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader((rig.judge(name) / "labels.csv").read_text().splitlines()))
