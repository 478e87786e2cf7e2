"""Bounds on what `numerant extract` gets wrong on whole sets of real pages, with its defaults."""

import pytest

from benchmarks.page_scores import extract, labels_of, score
from helpers import data_file

# The most errors, silent errors and flagged numbers.
BOUNDS = {
    "tally-photos": (7, 1, 60),
    "wide-boxes": (1, 0, 5),
}


@pytest.mark.parametrize("name", BOUNDS)
def test_the_spreadsheet_has_few_errors_and_flags_nearly_all_of_them(name, home):
    labels = labels_of(folder := data_file(f"judge/pages/{name}"))

    counts = score(extract(folder, list(labels), home), labels)

    found = counts["errors"], counts["silent"], counts["flagged"]
    assert all(count <= most for count, most in zip(found, BOUNDS[name], strict=True)), counts
