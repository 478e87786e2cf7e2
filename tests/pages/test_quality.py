"""The spot check: what is drawn, what counts as wrong, and the interval."""

import io
from collections import Counter

import openpyxl
import pytest
from scipy.stats import binomtest, chisquare

from candidates import STRANGE_PAGE, Text, form, resolved, sheet, table, written
from numerant import __version__
from numerant.pages import Definition
from numerant.pages.quality import exact_interval, quality_of
from numerant.pages.resolving.corrections import Correction
from numerant.pages.spot_checks import draw, judged, unflagged

DOUBTFUL = {"17": 0.5, "11": 0.4}


def drawn_from(pages, definition=None, count=100, seed="", **more):
    sheets = resolved(pages, definition, **more)
    return draw(unflagged((page for each in sheets for page in each), definition), count, seed)[0]


def names(picks):
    return sorted(str(each.address) for each in picks)


@pytest.mark.parametrize(("wrong", "checked"), [(0, 1), (1, 1), (0, 600), (3, 50), (49, 50), (120, 20_000)])
def test_the_interval_is_clopper_and_pearsons(wrong, checked):
    expected = binomtest(wrong, checked).proportion_ci(0.95, "exact")

    assert exact_interval(wrong, checked) == pytest.approx(tuple(expected), abs=1e-9)


def test_the_sentence_rounds_against_itself():
    # 1 - 0.025 ** (1 / 700) is 5.26 in 1,000.
    assert quality_of(700, 0).summary.startswith("At most 6 cells in 1,000 are still wrong")


def test_blanks_and_words_are_drawn_but_no_cell_that_is_flagged_or_has_been_answered():
    page = table([[Text({"Rain": 0.95}), Text({"Sun": 0.95})], ["12", DOUBTFUL], ["", "34"]])

    picks = drawn_from([page, STRANGE_PAGE], corrections={(1, "t1r3c2"): "34"})

    assert names(picks) == ["t1r1c1", "t1r1c2", "t1r2c1", "t1r3c1"]


def test_nothing_is_drawn_that_the_spreadsheet_leaves_out():
    page = table([[Text({"Rain": 0.95}), Text({"Notes": 0.95})], ["12", "5"], ["13", ""]])
    definition = Definition.parse({"columns": [{"name": "Rain"}, {"name": "Notes", "kind": "skip"}]})

    assert names(drawn_from([page], definition)) == ["t1r2c1", "t1r3c1"]


def test_every_cell_is_as_likely_to_be_drawn_as_any_other():
    pages = [table([["12", ""]] * rows) for rows in (2, 8)]
    cells = list(unflagged((each[0] for each in resolved(pages)), None))

    picks = (pick for seed in range(1000) for pick in draw(cells, 3, str(seed))[0])
    counts = Counter((each.drawn.page, each.address) for each in picks)

    assert len(counts) == 20
    assert chisquare(list(counts.values())).pvalue > 0.001


@pytest.mark.parametrize(
    ("rules", "read", "same", "other"),
    [
        ({}, "28", ["28", "28,0", "028", "x28", "+28"], ["2.8", "-28", "", "?", "28a"]),
        ({}, "1.5", ["1,5", "1.50"], ["15"]),
        ({}, "", ["", "-", "xx"], ["0", "7", "?"]),
        ({"places": 1}, "12.3", ["123", "12,3"], ["12.4"]),
        ({"min": 0}, "xxx", ["0", "x"], ["", "8"]),
        ({"length": 4}, "0042", ["0042", "00 42"], ["42"]),
        ({"kind": "text"}, Text({"OAK": 0.99}), ["Oak"], ["Ash", ""]),
        ({"words": True}, "?", ["?", "see over"], ["17", ""]),
        ({"kind": "tick"}, "", ["0", ""], ["1"]),
    ],
)
def test_a_cell_is_wrong_by_its_value_and_not_by_its_spelling(rules, read, same, other):
    ((drawn, _, _),) = drawn_from([sheet(field=read)], form(field=rules))

    assert [answer for answer in same + other if drawn.is_put_right_by(answer)] == other


def test_cells_that_are_passed_over_are_told_of_but_not_those_that_were_never_reached():
    drawn = [each.drawn for each in drawn_from([table([["12", "34"]] * 3)])]

    def answering(*places):
        return judged(drawn, {1: {drawn[at].place: Correction(1, drawn[at].place, drawn[at].text) for at in places}})

    assert answering() is None
    assert "passed over" not in answering(0, 1).summary
    assert "passed over 2" in answering(0, 3).summary


def test_the_last_sheet_of_an_xlsx_says_what_was_read_by_what_and_what_is_open():
    pages = [sheet(a="1", b="2", c="4"), STRANGE_PAGE, sheet(a="", b=DOUBTFUL, c="")]
    corrections = {(1, name): text for name, text in zip("abc", "124", strict=True)}
    files = [("=a.pdf", 1), ("=a.pdf", 2), ("b.png", 1)]

    file = written(pages, "xlsx", form(["a + a = c"], a={}, b={}, c={}), corrections=corrections, files=files)

    book = openpyxl.load_workbook(io.BytesIO(file))
    about = dict(book["about"].values)
    assert (book.sheetnames, book.active.title) == (["readings", "about"], "readings")
    assert about["Errors that remain"].startswith("Not measured")
    assert [about[key] for key in ("Files", "Pages", "Pages that were read", "Cells in doubt")] == [2, 3, 2, 1]
    assert (about["Numerant"], about["Model numbers"], about["Other matters"]) == (__version__, "1", 2)
    assert about["=a.pdf, page 2"] == "The page is not this form."
    assert "a + a = c does not hold." in about.values()
    assert {cell.data_type for cell in book["about"]["A"] if cell.value} == {"s"}
