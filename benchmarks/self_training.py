"""What `numerant extract --learn` gains on whole sets of pages, with no labels, and how long it takes."""

import time
from pathlib import Path

from benchmarks.page_scores import extract, labels_of, score
from benchmarks.rig import judge, row, table

SETS = ("weather-forms", "field-sheets", "archive-tables", "real-tables", "tally-photos")
COUNTS = ("errors", "silent", "flagged")


def run(home: Path, sets: tuple[str, ...] = SETS) -> None:
    table("Set", "Numbers", *(f"{each.capitalize()}: before, after" for each in COUNTS), "Seconds more")
    for name in sets:
        labels, counts, seconds = labels_of(folder := judge(f"pages/{name}")), [], []
        for options in ((), ("--learn",)):
            began = time.perf_counter()
            counts.append(score(extract(folder, list(labels), home, *options), labels))
            seconds.append(time.perf_counter() - began)
        pairs = (f"{counts[0][each]}, {counts[1][each]}" for each in COUNTS)
        row(name, counts[0]["numbers"], *pairs, round(seconds[1] - seconds[0]))
