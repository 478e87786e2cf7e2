"""The decoder and the rules, on lattices whose probabilities can be worked out by hand."""

import numpy as np
import pytest

from numerant.errors import InvalidInput
from numerant.tasks import NumberTask, Query
from numerant.tasks.base import ModelVersion
from numerant.tasks.number import ctc
from numerant.tasks.number.rules import TRUST, Rules
from numerant.tasks.number.values import same_value

TASK = NumberTask("line-2")
PICTURE = np.where(np.indices((40, 200))[1] % 16 < 3, 30, 230).astype(np.uint8)  # any ink that is no strike
WIDTH = TASK.prepare(PICTURE).line.ink.shape[1]


class Network:
    """Sees these places, each a symbol or {symbol: odds}. `posed` is what it sees in any other pose."""

    def __init__(self, places, posed=None):
        self.places, self.posed, self.calls = places, posed or places, []

    def __call__(self, strips):
        self.calls.append(len(strips))
        lattice = np.zeros((strips.shape[2] // 4, len(TASK.alphabet) + 1), np.float32)
        for number, place in enumerate(self.places if strips.shape[2] == WIDTH else self.posed):
            for symbol, odds in ({place: 1} if isinstance(place, str) else place).items():
                lattice[2 * number + 1, TASK.alphabet.index(symbol)] = odds
        lattice[:, -1] = (1 - lattice.sum(axis=1)).clip(0)
        return np.stack([lattice] * len(strips))


def read(places, /, digits_only=False, **rules):
    network = places if isinstance(places, Network) else Network(places)
    query = Query(rules=Rules.of(**rules), digits_only=digits_only)
    return TASK.answer(network, ModelVersion("m", "v", 0.9), [(TASK.prepare(PICTURE), query)])[0]


def test_a_sure_strip_is_read_once_and_a_doubtful_one_is_outvoted_by_its_other_poses():
    sure, doubtful = Network([{"4": 0.99, "9": 0.01}]), Network([{"4": 0.6, "9": 0.4}], [{"4": 0.15, "9": 0.85}])

    assert (read(sure).text, sure.calls) == ("4", [1])
    found = read(doubtful)
    assert (found.text, found.confidence, found.status) == ("9", pytest.approx(0.7), "uncertain")
    assert [(each.text, each.value, each.confidence) for each in found.alternatives] == [("4", 4, pytest.approx(0.3))]


def test_numbers_too_far_apart_for_the_network_to_see_both_stay_two():
    assert read(["1", *[{}] * 10, "9"]).text == "1 9"
    assert read(["1", *[{}] * 5, "9"]).text == "19"


def test_a_doubtful_slash_in_a_long_number_is_a_doubtful_1_and_a_plain_one_stands():
    doubtful = read([*"12345", {"/": 0.8, "1": 0.2}, *"67"])

    assert (doubtful.text, doubtful.status) == ("12345167", "uncertain")
    assert [
        read([*start, {"/": sure, "1": 1 - sure}, *"67"]).text for start, sure in (("12345", 0.99), ("12", 0.6))
    ] == [
        "12345/67",
        "12/67",
    ]


def test_a_batch_shares_its_inference_calls():
    network = Network([{"4": 0.6, "9": 0.4}])

    TASK.answer(network, ModelVersion("m", "v", 0.9), [(TASK.prepare(PICTURE), Query())] * 50)

    assert network.calls == [50, 50, 50]


def test_a_point_and_a_comma_pool_their_odds_only_where_the_value_is_the_same():
    assert read(["1", {".": 0.4, ",": 0.6}, "5"]).confidence == pytest.approx(1)
    assert read(["1", {".": 0.4, ",": 0.6}, "5"]).text == "1,5"
    assert read(["1", {".": 0.4, ",": 0.6}, *"234.56"]).confidence == pytest.approx(0.6)


def test_a_mark_that_digits_only_leaves_out_costs_no_confidence_but_a_letter_is_still_doubted():
    assert read([{"-": 0.5}, "3", {".": 0.5}, "2"], digits_only=True).confidence == pytest.approx(1)
    lettered = read("1?2", digits_only=True)
    assert (lettered.text, lettered.value, lettered.status) == ("12", None, "uncertain")


@pytest.mark.parametrize(("doubtful", "bare"), [(range(0, 200, 10), 0.65), ([50, 51], 0.65**2)])
def test_doubts_add_up_only_within_the_width_of_a_symbol(doubtful, bare):
    lattice = np.tile([0.0, 1.0], (200, 1))
    lattice[doubtful] = 0.35, 0.65

    assert ctc.bareness(lattice, "1") == pytest.approx(bare)


@pytest.mark.parametrize(
    ("text", "rules", "value"),
    [
        *[("007", {}, 7), ("-12,5", {}, -12.5), (".7", {}, 0.7), ("xx49", {}, 49), ("300.-", {}, 300)],
        *[("1,234.56", {}, 1234.56), ("1.234,5", {}, 1234.5), ("1.000.000", {}, 10**6), ("0,125", {}, 0.125)],
        *[("1,234", {}, None), ("1,234", {"decimals": 0}, 1234), ("1,234", {"decimals": 3}, 1.234)],
        *[("1.234", {"min": 100}, 1234), ("1.234", {"max": 10}, 1.234), ("1" * 16, {}, None)],
        *[(text, {}, None) for text in ("15 98", "24/3/26", "3/4", "9:33", "12-5", "1.2.3", "49?", "xxx", "-")],
    ],
)
def test_the_value_is_what_the_text_means_or_null(text, rules, value):
    found = read(text, **rules)

    assert (found.text, found.value) == (text, value)


@pytest.mark.parametrize(
    ("places", "rules", "expected"),
    [
        ([*"285"], {"places": 1}, "28.5"),
        ([*"3 5 6"], {"cells": 3}, "356"),
        ([*"35 6"], {"cells": 3, "min": 0}, "356"),
        ([*"3. 4. 2026"], {"date": "DD.MM.YYYY"}, "3.4.2026"),
        (["2", {".": 0.7}, "5"], {"decimals": 0}, "25"),
        (["3", {"4": 0.3}, "0"], {"length": 3}, "340"),
        ([{"1": 0.8}, *"x12"], {"cells": 3}, "x12"),
        (["8", {"1": 0.7, "/": 0.3}, "9"], {"pattern": r"\d/\d"}, "8/9"),
        (["3", {"7": 0.8, "1": 0.2}, *"/1/26"], {"date": "dd/mm/yy"}, "31/1/26"),
        ([*"7992739871", {"8": 0.8, "3": 0.2}], {"checksum": "luhn"}, "79927398713"),
        (["0", {"4": 0.8, "9": 0.2}, "2"], {"choices": ["092", "555"]}, "092"),
    ],
)
def test_a_rule_chooses_among_plausible_readings(places, rules, expected):
    found = read(places, **rules)

    assert read(places).text != expected
    assert (found.text, found.status, found.detail) == (expected, "ok", None)


@pytest.mark.parametrize(
    ("rules", "named"),
    [({"min": 0, "max": 100}, "max=100"), ({"length": 2}, "length=2"), ({"choices": ["15", "99"]}, "choices")],
)
def test_what_is_plainly_written_stands_and_the_rule_is_named(rules, named):
    found = read(["1", "5", {"0": 0.9999}], **rules)

    assert (found.text, found.value, found.status) == ("150", 150, "uncertain")
    assert f"rule {named}" in found.detail


@pytest.mark.parametrize("point", [0.1, 0.25, 0.45])
def test_a_range_may_pick_a_point_but_cannot_make_it_sure_against_what_seems_to_be_written(point):
    found = read(["2", {".": point}, "5"], max=10)

    assert (found.text, found.status) == ("2.5", "uncertain")


def test_an_empty_box_between_two_numbers_keeps_them_apart_and_crosses_break_no_rule():
    assert read([*"15 98"], cells=9).text == "15 98"
    assert "rule" not in read([*"xxx"], min=0, cells=3).detail


def test_a_list_may_pick_a_faint_reading_but_cannot_make_it_sure():
    found = read([*"12", {"3": 0.995, "8": 0.005}, "4"], choices=["1284", "5671", "9035"])

    assert (found.text, found.status) == ("1284", "uncertain")
    assert found.confidence == pytest.approx(0.005 * TRUST / (0.005 * TRUST + 0.995), abs=1e-4)


def test_an_empty_field_stays_blank_under_any_rule():
    assert read([{"1": 0.1}], min=0, max=5).status != "ok"
    assert read([{"1": 0.001}], min=0, max=5, length=1).status == "blank"


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ({"min": 5, "max": 1}, "above max"),
        ({"pattern": "(1"}, r"pattern: missing \)"),
        ({"pattern": r"((\pL{99}){9}){1}"}, "pattern: .*too large"),
        ({"pattern": "1" * 201}, "200 characters"),
        ({"choices": ["Ada"]}, "choices.0"),
        ({"choices": ["1"] * 5001}, "5000 items"),
        ({"date": "DD/DD"}, "once each"),
        ({"checksum": "os"}, "luhn"),
        ({"length": 4, "cells": 3}, "do not fit"),
        ({"places": 2, "decimals": 1}, "above decimals"),
        ({"lenght": 4}, "lenght"),
    ],
)
def test_a_bad_rule_is_refused_with_the_cause(rules, cause):
    with pytest.raises(InvalidInput, match=cause):
        Rules.of(**rules)


def test_a_pattern_that_would_backtrack_for_ever_is_answered():
    assert Rules(pattern=r"(\d+\d*)+x").broken_by("1" * 300) == "pattern"


@pytest.mark.parametrize(
    ("label", "text", "same"),
    [("28", "28,0", True), ("12.5", "12,5", True), ("7", "07", True), ("007", "7", False), ("125", "12,5", False)],
)
def test_a_label_may_give_the_value_alone_but_a_code_keeps_its_zeros(label, text, same):
    assert same_value(label, text) == same
