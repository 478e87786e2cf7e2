"""The shipped models on the development sets, through the public API. docs/models.md has the figures."""

import numpy as np
import pytest

from benchmarks import accuracy, reading
from helpers import DATA, data_file
from numerant import Client

MOST_ERRORS = {
    "mnist": 50,
    "load_digits": 18,
    "canvas": 1,
    "paint": 1,
    "phone-photos": 2,
    "ruled-photos": 1,
    "swiss": 15,
    "usps-test": 35,
    "dida": 35,
}


@pytest.fixture(scope="module")
def client(server):
    data_file("judge")
    with pytest.MonkeyPatch.context() as patch, Client(server.url) as connected:
        patch.setenv("NUMERANT_DATA_PATH", str(DATA))
        yield connected


@pytest.fixture(scope="module")
def counts(client):
    return {name: accuracy.tally(client, name) for name in MOST_ERRORS}


@pytest.mark.parametrize("name", MOST_ERRORS)
def test_real_handwriting_is_read(counts, name):
    assert counts[name][1] <= MOST_ERRORS[name]


def test_ok_is_common_and_seldom_wrong(counts):
    images, _, sure, wrong = sum(counts[name] for name in accuracy.DIGIT_SETS if name != "dida")

    assert sure >= 0.95 * images
    assert wrong <= 0.002 * sure


@pytest.mark.parametrize(
    ("name", "most"),
    [("clinic-cells", 310), ("weather-cells", 740), ("pen-numbers", 62), ("exam-cells", 95), ("cheque-amounts", 106)],
)
def test_real_fields_are_read(client, name, most):
    tally = reading.tally(client, name)

    assert tally.wrong.sum() <= most
    assert tally.wrong_and_ok <= 0.012 * len(tally.labels)


def test_marks_that_are_no_part_of_a_number_are_seldom_ok(client):
    assert reading.tally(client, "marks").wrong_and_ok <= 3


def test_rules_remove_errors_and_do_not_invent_ids(client):
    (plain, ruled), (listed, unlisted, _) = reading.with_a_range(client), reading.with_a_list(client, 200)

    assert ruled.wrong.sum() <= 0.72 * plain.wrong.sum()
    assert listed.wrong.sum() <= 1
    assert unlisted.ok_share <= 0.01


@pytest.mark.xfail(strict=True, reason="6% are misread, many by a point that is not there")
def test_five_digit_numbers_are_read_whole(client):
    numbers, errors, _, _ = sum(accuracy.composed(client, layout) for layout in ("spaced", "touching", "boxed"))

    assert errors <= 0.04 * numbers


def test_what_is_not_one_digit_is_seldom_ok(client):
    for name, sources in accuracy.not_digits(np.random.default_rng(0)).items():
        assert np.mean([each.status != "ok" for each in client.predict_batch(sources).predictions]) >= 0.9, name
