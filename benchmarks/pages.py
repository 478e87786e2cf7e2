"""Whole pages: errors, flags and processor time on the development sets, beside the peer in the same run."""

import csv
import json
import subprocess
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from benchmarks.rig import HERE, judge, peer_python, row, table
from numerant import Classifier
from numerant.answers import Cell
from numerant.inputs.documents import load_page
from numerant.pages import Definition, Form, make_form, read_page
from numerant.registry.model import Model
from numerant.settings import Settings
from numerant.tasks import NumberTask

GRID = (40, 8)  # of grade-tables, with its header


def _column(names: str, left: int, right: int, tops: list[float], height: int, **rules: int) -> list[dict]:
    boxes = ([left, round(top), right, round(top) + height] for top in tops)
    return [{"name": name, "box": box, **rules} for name, box in zip(names.split(), boxes, strict=True)]


def _numbered(prefix: str) -> str:
    return " ".join(f"{prefix}_{number}" for number in range(1, 11))


_ANSWER_TOPS = list(np.linspace(2294, 4570, 10))
FORMS = {
    "vote-counts": {
        "sheet": "Anza.png",
        "fields": _column(
            "voters in_urn burnt candidate_1 candidate_2 blank null unmarked total",
            *(618, 822, [650, 732, 812, 1168, 1570, 1856, 1934, 2014, 2094], 80),
            cells=3,
            min=0,
            max=999,
            decimals=0,
        ),
    },
    "answer-sheet": {
        "sheet": "blank.jpg",
        "fields": [
            {"name": "participant", "box": [1003, 580, 2140, 732], "cells": 8},
            {"name": "variant", "box": [1008, 795, 1576, 950], "cells": 4},
            *_column(_numbered("answer"), 503, 1708, _ANSWER_TOPS, 163, cells=9),
            *_column(_numbered("replacement"), 2067, 3270, _ANSWER_TOPS, 163, cells=9),
        ],
    },
    "empty-sheets": {
        "sheet": "blank.jpg",
        "fields": [
            {"name": "mark", "box": [137, 580, 398, 775]},
            {"name": "code", "box": [1297, 398, 1526, 470]},
            {"name": "code_again", "box": [1303, 580, 1538, 775]},
            {"name": "student", "box": [260, 325, 760, 378]},
            {"name": "examiner", "box": [400, 580, 850, 775]},  # with a printed label and a dotted line in it
            {"name": "last_line", "box": [200, 2095, 800, 2155]},
        ],
    },
}


def run(home: Path, peer: bool = True, sets: tuple[str, ...] = ("tally-photos", "grade-tables", *FORMS)) -> None:
    cv2.setNumThreads(1)
    model = Classifier(settings=Settings(home=home)).model_for(NumberTask, ())
    table("Set", "Pages", "Unmatched", "Written", "Errors", "`ok`", "Wrong and `ok`", "Empty", "`blank`", "ms a page")
    everything: Counter[str] = Counter()
    for name in sets:
        counts = _count(judge(f"pages/{name}"), model)
        everything += counts
        _print(name, counts)
    _print("all", everything)
    print(f"\nWriting marked `blank`: {everything['lost']}. Right grids in grade-tables: {everything['grids']} of 8.\n")
    if peer:
        table("Peer", "Written", "Errors", "ms a page")
        for kind, name in (("form", "tally-photos"), ("table", "grade-tables")):
            command = [peer_python("ocr"), HERE / "peers/pages.py", kind, judge(f"pages/{name}")]
            found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
            row(name, found["written"], found["errors"], round(1000 * found["seconds_each"]))


def form_of(folder: Path, model: Model) -> Form | None:
    given = (
        json.loads((folder / "form.json").read_text()) if (folder / "form.json").exists() else FORMS.get(folder.name)
    )
    return make_form([("", load_page(folder / given["sheet"]))], Definition.parse(given), model) if given else None


def labelled_cells(folder: Path, model: Model, counts: Counter[str]) -> Iterator[tuple[str, str, str, Cell | None]]:
    """Each file, field, label and reading. The time includes decoding the file."""
    form, labels = form_of(folder, model), defaultdict(dict)
    if (folder / "labels.csv").exists():
        for line in csv.DictReader((folder / "labels.csv").read_text().splitlines()):
            labels[line["file"]][line["field"]] = line["label"]
    elif form:
        labels.update({file.name: dict.fromkeys(form.definition.by_name, "") for file in folder.glob("photo*")})
    for file, truth in labels.items():
        began = time.process_time()
        reading = read_page(load_page(folder / file), model, form)
        counts.update(pages=1, unmatched=reading.status == "unmatched", ms=1000 * (time.process_time() - began))
        cells = reading.fields or {}
        if reading.tables:
            rows = max(reading.tables, key=lambda each: len(each.rows)).rows
            counts["grids"] += len(reading.tables) == 1 and (len(rows), len(rows[0])) == GRID
            cells = {f"r{r}c{c}": cell for r, each in enumerate(rows) for c, cell in enumerate(each, 1)}
        yield from ((file, field, label, cells.get(field)) for field, label in truth.items() if label != "?")


def is_right(label: str, cell: Cell | None) -> bool:
    return cell is not None and cell.value == float(label.replace(",", "."))


def _count(folder: Path, model: Model) -> Counter[str]:
    counts: Counter[str] = Counter()
    for _, _, label, cell in labelled_cells(folder, model, counts):
        status = cell and cell.status
        if label:
            wrong = not is_right(label, cell)
            counts.update(written=1, errors=wrong, ok=status == "ok", lost=status == "blank")
            counts.update(unflagged=wrong and status == "ok")
        else:
            counts.update(empty=1, blank=status == "blank", unflagged=status == "ok")
    return counts


def _print(name: str, counts: Counter[str]) -> None:
    columns = ("pages", "unmatched", "written", "errors", "ok", "unflagged", "empty", "blank")
    row(name, *(int(counts[column]) for column in columns), round(counts["ms"] / counts["pages"]))
