"""What a column teaches its cells, and which cells are words."""

import csv
from collections import defaultdict

import pytest

from candidates import Text, cells, column, form, resolved, rows, sheet, table
from helpers import data_file
from numerant import Classifier
from numerant.pages.printed_numbers import with_second_opinion
from numerant.tasks.number.values import same_value

WARM = [f"{20 + at * 7 % 10}.{at % 10}" for at in range(30)]
SMUDGED = {"23.5": 0.55, "73.5": 0.4}


def last(page, **more):
    return list(cells(page, **more).values())[-1]


def test_a_smudged_cell_is_sure_among_many_like_cells_and_less_so_among_few():
    sureness = [last(column(*WARM[:count], SMUDGED)).confidence for count in (0, 1, 30)]

    assert sureness[0] == pytest.approx(0.55, abs=0.01)
    assert sureness[0] < sureness[1] < sureness[2]
    assert last(column(*WARM, SMUDGED)).status == "ok"


@pytest.mark.parametrize(
    "outlier", [{"235": 0.7, "23.5": 0.29}, {"235.0": 0.9, "23.5": 0.09}, {"73.5": 0.6, "23.5": 0.39}, {"235": 0.998}]
)
def test_a_true_outlier_is_never_made_ordinary_without_a_flag(outlier):
    cell = last(column(*WARM, outlier))

    assert cell.text == next(iter(outlier)) or cell.status == "uncertain"


def test_a_missed_point_is_put_back_with_the_reason():
    cell = last(column(*WARM, {"235": 0.9, "23.5": 0.09}))

    assert (cell.value, cell.detail) == (23.5, "Alone it reads as 235, but 23.5 fits better.")


def test_a_whole_number_that_would_fit_with_a_point_is_flagged_even_among_others_like_it():
    pointless = ["235", "271", "224", "268", "219", "247"]

    found = list(cells(column(*WARM[:10], *pointless, "26")).values())

    assert [(cell.text, cell.status) for cell in found[10:]] == [
        *((each, "uncertain") for each in pointless),
        ("26", "ok"),
    ]


def test_a_column_of_scrawls_is_words_only_if_the_finder_or_the_reader_of_text_says_so_too():
    def statuses(wordy):
        page = table([[{"41": 0.1, "?7": 0.05}, "12"]] * 5)
        for each in page.regions[::2]:
            each.letters, each.wordy = {"4l7": 0.1, "?": 0.1, "": 0.1, "a": 0.1}, wordy
        return {cell.status for cell in list(cells(page).values())[::2]}

    assert (statuses(wordy=True), statuses(wordy=False)) == ({"words"}, {"uncertain"})


def test_a_column_of_noughts_is_not_words_for_looking_like_the_letter():
    page = table([["0", "12"]] * 5)
    for each in page.regions[::2]:
        each.letters = {"O": 0.7, "0": 0.3}

    assert [cell.value for cell in list(cells(page).values())[::2]] == [0] * 5


def test_the_reader_of_text_has_a_say_in_printed_digits_but_adds_no_reading():
    as_number = {"0.018": 0.6, "0.048": 0.4}

    assert with_second_opinion(as_number, {"0-048": 1}) == pytest.approx({"0.018": 0.3, "0.048": 0.7})
    assert with_second_opinion(as_number, {"0.078": 0.9, "O.048": 0.1}) == as_number


def test_a_column_does_not_make_a_number_of_a_stain():
    assert last(column(*WARM, {"?": 0.8, "23.5": 0.1})).text == "?"


def test_a_run_says_what_comes_next():
    counting = [*map(str, range(10, 17)), {"11": 0.5, "17": 0.45}, *map(str, range(18, 24))]

    assert cells(column(*counting))["t1r8c1"].value == 17


def test_other_pages_teach_a_field_and_a_tables_column():
    sheets = resolved([sheet(heat=each) for each in [*WARM, SMUDGED]], form(heat={}))
    tables = resolved([column(*WARM), column(SMUDGED)])

    assert sheets[-1][0].reading.fields["heat"].status == tables[-1][0].reading.cells()["t1r1c1"].status == "ok"


def test_a_correction_teaches_the_rest_of_its_column_on_other_pages_too():
    pages = [sheet(heat={f"2{at}.5": 0.45, f"7{at}.5": 0.5}) for at in range(6)]
    corrections = {(at + 1, "heat"): f"2{at}.5" for at in range(4)}

    before, after = (resolved(pages, form(heat={}), each)[-1][0].reading.fields["heat"] for each in ({}, corrections))

    assert (before.text, after.text) == ("75.5", "25.5")


def test_a_column_of_whole_numbers_says_that_a_comma_parts_thousands():
    assert last(column("870", "955", "412", "9,346")).value == 9346
    assert last(column("8,7", "9,55", "4,12", "9,346")).value == 9.346


def test_a_ditto_has_the_value_above_it_and_its_doubt():
    found = rows([column("12", '"', "", '"', {"7": 0.4, "1": 0.4}, '"')])

    assert [(row["c1"], row["check"]) for row in found[:4]] == [(12, ""), (12, ""), (None, ""), (12, "")]
    assert (found[5]["c1"], found[5]["check"]) == (found[4]["c1"], "c1")


def test_a_sure_dash_or_slash_is_nothing_and_a_doubtful_one_wants_a_person():
    found = cells(column("12", "-", "/", {"/": 0.7, "1": 0.29}))

    assert [cell.status for cell in found.values()] == ["ok", "blank", "blank", "uncertain"]


def test_headings_and_names_are_words_with_their_text_if_it_is_sure():
    page = table([[Text({"Name": 0.95}), Text({"Mark": 0.5, "Mork": 0.4})], ["?", "12"], ["?", "14"], ["?", "9"]])

    (found,) = resolved([page])[0][0].reading.tables

    assert [(cell.status, cell.text) for cell in found.rows[0]] == [("words", "Name"), ("words", "?")]
    assert (found.headings, {row[0].status for row in found.rows}) == (1, {"words"})


@pytest.mark.parametrize(
    "grid",
    [
        [["?", "12"], ["7", "14"], ["8", "15"]],
        [[Text({"Ann": 0.9}), "?"], [Text({"Bo": 0.9}), "14"], [Text({"Cy": 0.9}), "15"]],
        [["6", "12"], ["?", "14"], ["8", "15"]],
        [["6", "12?"], ["7", "14?"], ["8", "15?"], ["9", "17?"]],
    ],
    ids=["first row", "first row, after a name", "first column", "a column with units"],
)
def test_a_number_that_cannot_be_read_is_never_words(grid):
    found = cells(table(grid)).values()

    assert {cell.status for cell in found if "?" in cell.text} == {"uncertain"}


def test_lines_of_numbers_in_one_cell_are_not_words_though_they_read_as_no_number():
    stacked = Text({"12 14": 0.9})

    assert {cell.status for cell in cells(table([[stacked, stacked]] * 3)).values()} == {"uncertain"}


def test_a_number_outside_the_table_reaches_the_spreadsheet_flagged_and_a_title_does_not():
    found = rows([table([["1", "2"]], strays=[Text({"Rainfall 1882": 0.9}), "431"])])

    assert [(row["row"], row["c1"], row["check"]) for row in found[1:]] == [
        (None, 431, "c1; it lies outside every table")
    ]


def test_a_correction_outlasts_a_reading_that_finds_no_cell_there():
    found = cells(table([["1", "2"]]), corrections={(1, (130, 10)): "7", (1, (900, 900)): "8"})

    assert {name: cell.text for name, cell in found.items() if cell.corrected} == {"t1r1c2": "7", "s1": "8"}


def test_real_cells_read_as_a_column_have_a_sixth_fewer_errors(settings):
    folder, stations = data_file("judge/weather-cells"), defaultdict(list)
    for row in csv.DictReader((folder / "labels.csv").read_text().splitlines()):
        stations[row["group"]].append(row)
    classifier, errors = Classifier(settings=settings), {False: 0, True: 0}

    for own in sorted(stations.values(), key=len)[-4:]:
        for together in errors:
            readings = classifier.read_batch([folder / row["file"] for row in own], column=together).readings
            errors[together] += sum(
                not same_value(row["label"], each.text) for row, each in zip(own, readings, strict=True)
            )

    assert errors[True] <= 5 / 6 * errors[False]
