"""Fine-tune `numbers` on 300 labelled cells through `Client`, and score 1,000 others and the other sets."""

import csv
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import rig
from benchmarks.reading import key_for
from numerant import Client

TAUGHT_SETS = ("clinic-cells", "weather-cells")
OTHER_SETS = ("clinic-cells", "weather-cells", "cheque-amounts", "marks", "pen-numbers", "exam-cells")
TAUGHT, SCORED = 300, 1000


class Cells(NamedTuple):
    name: str
    files: list[Path]
    labels: list[str]


class Tally(NamedTuple):
    errors: int
    sure: int
    sure_errors: int


def split(name: str) -> tuple[Cells, Cells]:
    """Cells to teach, and cells to score. Where the set has groups, none is on both sides."""
    rows = list(csv.DictReader((rig.judge(name) / "labels.csv").read_text().splitlines()))
    rng = np.random.default_rng(0)
    rows = [rows[at] for at in rng.permutation(len(rows))]
    if name not in TAUGHT_SETS:
        parts = [], rows
    elif "group" in rows[0]:
        groups = rng.permutation(sorted({row["group"] for row in rows})).tolist()
        ours = groups[: 2 * len(groups) // 5]
        parts = [row for row in rows if row["group"] in ours], [row for row in rows if row["group"] not in ours]
    else:
        parts = rows[:TAUGHT], rows[TAUGHT:]
    taught, scored = (
        Cells(name, [rig.judge(name) / row["file"] for row in part], [row["label"] for row in part])
        for part in (parts[0][:TAUGHT], parts[1][:SCORED])
    )
    return taught, scored


def tally(client: Client, cells: Cells) -> Tally:
    key, readings = key_for(cells.name), client.read_batch(cells.files).readings
    wrong = np.array([key(each.text) != key(label) for each, label in zip(readings, cells.labels, strict=True)])
    sure = np.array([each.status == "ok" for each in readings])
    return Tally(int(wrong.sum()), int(sure.sum()), int((wrong & sure).sum()))


def run(home: Path) -> None:
    splits = {name: split(name) for name in dict.fromkeys(TAUGHT_SETS + OTHER_SETS)}
    with rig.ours(home, pinned=False) as server, Client(server.url, timeout=600) as client:
        before = {name: tally(client, scored) for name, (_, scored) in splits.items()}
        for name in TAUGHT_SETS:
            taught, began = splits[name][0], time.perf_counter()
            client.upload(name, dict(zip(taught.files, taught.labels, strict=True)))
            job = client.wait(client.train("fine-tune", dataset=name, model=name))
            seconds, threshold = time.perf_counter() - began, server.http.get(job["metrics_url"]).json()["threshold"]
            print(f"Taught {len(taught.files)} of {name} in {seconds:.0f} s. Threshold {threshold}. {job['reason']}\n")
            rig.table("Set", "Cells", "Errors before", "After", "Change", "`ok` after", "Wrong among those")
            with Client(server.url, model=name, version=job["version"], timeout=600) as tuned:
                for other in dict.fromkeys((name, *OTHER_SETS)):
                    _report(splits[other][1], before[other], tally(tuned, splits[other][1]))
            print()


def _report(cells: Cells, before: Tally, after: Tally) -> None:
    count = len(cells.files)
    rig.row(
        cells.name,
        f"{count:,}",
        *(f"{each.errors} ({each.errors / count:.1%})" for each in (before, after)),
        f"{after.errors / max(1, before.errors) - 1:+.0%}",
        f"{after.sure / count:.1%}",
        f"{after.sure_errors} ({after.sure_errors / max(1, after.sure):.1%})",
    )
