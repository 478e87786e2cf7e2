"""Score the spreadsheet that `numerant extract` writes with its defaults, against a set's labels.

A number is an error if it is wrong, missing, hidden as words, or in another row or column. It is silent if `check`
does not name it.
"""

import csv
import io
import json
import os
import re
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.page_forms import FORMS

Labels = dict[str, dict[str, str]]  # by file, then by field or by `rNcM`
Rows = list[dict[str, str]]
Place = tuple[str, int, int]  # table, row and column


def labels_of(folder: Path) -> Labels:
    """An empty label is an empty cell. Those that are no number are left out."""
    labels: Labels = defaultdict(dict)
    if not (folder / "labels.csv").exists():  # photos of a form with nothing written on it
        names = [field["name"] for field in FORMS[folder.name]["fields"]]
        return {file.name: dict.fromkeys(names, "") for file in sorted(folder.glob("photo*"))}
    for line in csv.DictReader((folder / "labels.csv").read_text().splitlines()):
        if not line["label"] or as_number(line["label"]) is not None:
            labels[line["file"]][line["field"]] = line["label"]
    return labels


def extract(folder: Path, files: list[str], home: Path, *options: str) -> Rows:
    form = folder / "form.json"
    if folder.name in FORMS:
        form = home / "form.json"
        form.write_text(json.dumps(FORMS[folder.name] | {"sheet": str(folder / FORMS[folder.name]["sheet"])}))
    command = [sys.executable, "-m", "numerant_service", "extract", *(folder / file for file in files), *options]
    command += ["--form", form] if form.exists() else []
    done = subprocess.run(command, env=os.environ | {"NUMERANT_HOME": str(home)}, capture_output=True, check=True)
    return list(csv.DictReader(io.StringIO(done.stdout.decode())))


def score(rows: Rows, labels: Labels) -> Counter[str]:
    """Counts `numbers`, `errors`, `silent` and `flagged`; and of empty cells, those `invented`: unflagged numbers."""
    counts: Counter[str] = Counter()
    for file, own in labels.items():
        of_file = [row for row in rows if Path(row["file"]).name == file]
        found = _block(of_file, own) if "table" in rows[0] else _fields(of_file[0], own)
        for name, label in own.items():
            text, is_flagged = found.get(name, ("", not found))  # a page that was refused is in plain sight
            if label:
                is_wrong = as_number(text) != as_number(label)
                counts.update(numbers=1, errors=is_wrong, flagged=is_flagged, silent=is_wrong and not is_flagged)
            else:
                counts.update(invented=as_number(text) is not None and not is_flagged)
    return counts


def as_number(text: str) -> float | None:
    found = re.fullmatch(r"['xX]*([-+]?(\d+\.?\d*|\.\d+))[°%]?", re.sub("[,·]", ".", text))
    return float(found[1]) if found else None


def _flagged(row: dict[str, str]) -> list[str]:
    return row["check"].partition(";")[0].split(", ")


def _fields(row: dict[str, str], labels: dict[str, str]) -> dict[str, tuple[str, bool]]:
    if row["check"].startswith(("unmatched:", "invalid:")):
        return {}
    return {name: (row[name], name in _flagged(row)) for name in labels}


def _block(rows: Rows, labels: dict[str, str]) -> dict[str, tuple[str, bool]]:
    cells = cells_of(rows)
    return {name: cells.get(place, ("", False)) for name, place in laid(labels, cells).items()} if cells else {}


def cells_of(rows: Rows) -> dict[Place, tuple[str, bool]]:
    """Each cell's text, and whether it is flagged."""
    return {
        (row["table"], int(row["row"]), int(title[1:])): (text, title in _flagged(row))
        for row in rows
        for title, text in row.items()
        if row["row"] and re.fullmatch(r"c\d+", title)
    }


def laid(labels: dict[str, str], cells: dict[Place, tuple[str, bool]]) -> dict[str, Place]:
    """The labels are one block of a table. It is laid where most of its numbers agree."""
    places = {name: tuple(map(int, re.findall(r"\d+", name))) for name in labels}
    by_value = defaultdict(list)
    for name, label in labels.items():
        by_value[as_number(label) if label else "empty"].append(places[name])
    votes = Counter(
        (table, row - down, column - across)
        for (table, row, column), (text, _) in cells.items()
        for down, across in by_value.get(as_number(text), ())
    )
    table, down, across = max(votes, key=votes.get, default=("1", 0, 0))
    return {name: (table, row + down, column + across) for name, (row, column) in places.items()}
