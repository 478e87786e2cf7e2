"""The list of what is still open is empty only when the spreadsheet is finished."""

import pytest

from candidates import BLANK_PAGE, STRANGE_PAGE, form, resolved, rows, sheet, table
from numerant.pages import Definition
from numerant.pages.open_items import open_items

QUIZ = form(["a + b = total"], a={"max": 40}, b={}, total={})
TWO_PAGES = form(a={}, b={"page": 2})
PAIRS = Definition.parse({"columns": [{"name": "left"}, {"name": "right"}]})
ALL_CONFIRMED = {(1, "a"): "10", (1, "b"): "20", (1, "total"): "31"}


@pytest.mark.parametrize(
    ("pages", "definition", "corrections", "kinds"),
    [
        ([sheet(a="10", b="20", total="30")], QUIZ, {}, []),
        ([sheet(a="1"), sheet(2, b="2"), BLANK_PAGE], TWO_PAGES, {}, []),
        ([table([[{"1": 0.5, "7": 0.5}, "3"]])], None, {}, ["doubt"]),
        ([sheet(a="10", b="20", total="31")], QUIZ, ALL_CONFIRMED, ["sum"]),
        ([sheet(a="23", b="20", total="253")], QUIZ, {(1, "a"): "233"}, ["rule"]),
        ([STRANGE_PAGE], QUIZ, {}, ["unmatched"]),
        ([BLANK_PAGE], None, {}, ["blank"]),
        ([sheet(a="1")], TWO_PAGES, {}, ["missing"]),
        ([table([["1", "2", "3"]])], PAIRS, {}, ["note"]),
    ],
)
def test_something_is_open_just_when_the_spreadsheet_has_something_to_check(pages, definition, corrections, kinds):
    found = open_items(resolved(pages, definition, corrections), definition)

    assert [each.kind for each in found] == kinds
    assert any(row["check"] for row in rows(pages, definition, corrections=corrections)) == bool(kinds)


@pytest.mark.parametrize(
    ("rules", "text", "reason"),
    [
        ({"max": 40}, "233", "“233” is above the highest allowed, 40."),
        ({"min": 0}, "9..5", "“9..5” is not a number."),
        ({"decimals": 0}, "9.5", "“9.5” is not a whole number."),
        ({"kind": "tick"}, "7", "“7” is no tick. Type 1 for a tick, or 0 for none."),
    ],
)
def test_a_broken_rule_is_told_in_plain_words_and_points_to_its_cell(rules, text, reason):
    definition = form(a=rules)

    (item,) = open_items(resolved([sheet(a="1")], definition, {(1, "a"): text}), definition)

    assert (item.reason, str(item.address), item.source.number) == (reason, "a", 1)
