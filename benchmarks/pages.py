"""Whole pages: what is wrong in the spreadsheet that `numerant extract` gives, and its time beside the peer's."""

import json
import resource
import subprocess
from pathlib import Path

from benchmarks.page_forms import FORMS
from benchmarks.page_scores import extract, labels_of, score
from benchmarks.rig import HERE, judge, peer_python, row, table

TABLES = ("real-tables", "archive-tables", "printed-tables", "field-sheets", "grade-tables", "troubles")
SETS = (*TABLES, "tally-photos", "weather-forms", "tally-posters", "wide-boxes", "moved-form", *FORMS)
BESIDE_THE_PEER = {"tally-photos": "form", "real-tables": "table", "grade-tables": "table"}
COUNTS = ("numbers", "errors", "silent", "flagged", "invented")


def run(home: Path, peer: bool = True, sets: tuple[str, ...] = SETS) -> None:
    table("Set", "Pages", *(each.capitalize() for each in COUNTS), "CPU ms a page", "Peer's errors", "Peer's ms")
    for name in sets:
        folder = judge(f"pages/{name}")
        labels, began = labels_of(folder), _children_seconds()
        rows = extract(folder, list(labels), home)
        counts, seconds = score(rows, labels), _children_seconds() - began  # with the time that it takes to start
        theirs = _peer(folder) if peer and name in BESIDE_THE_PEER else ("", "")
        row(name, len(labels), *(counts[each] for each in COUNTS), round(1000 * seconds / len(labels)), *theirs)


def _peer(folder: Path) -> tuple[int, int]:
    command = [peer_python("ocr"), HERE / "peers/pages.py", BESIDE_THE_PEER[folder.name], folder]
    found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return found["errors"], round(1000 * found["seconds_each"])


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
