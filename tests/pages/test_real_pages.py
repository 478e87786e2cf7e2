"""Bounds on what `numerant extract` gets wrong on whole sets of real pages, with its defaults."""

import pytest

from benchmarks.page_scores import extract, labels_of, score
from helpers import data_file

# The most errors, silent errors and flagged numbers, with a little room, since processors round differently.
BOUNDS = {
    "real-tables": (32, 8, 90),
    "archive-tables": (70, 11, 152),
    "troubles": (15, 2, 85),
    "tally-photos": (7, 1, 40),
    "wide-boxes": (1, 0, 5),
    "moved-form": (1, 0, 10),
}


@pytest.mark.parametrize("name", BOUNDS)
def test_the_spreadsheet_has_few_errors_and_flags_nearly_all_of_them(name, home):
    labels = labels_of(folder := data_file(f"judge/pages/{name}"))

    counts = score(extract(folder, list(labels), home), labels)

    found = counts["errors"], counts["silent"], counts["flagged"]
    assert all(count <= most for count, most in zip(found, BOUNDS[name], strict=True)), counts
