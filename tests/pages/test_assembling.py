"""From pages to rows: sheets of several pages, second scans, and tables that a form's columns name."""

import json

import pytest

from candidates import BLANK_PAGE, STRANGE_PAGE, Text, form, rows, sheet, table
from numerant.errors import InvalidInput
from numerant.pages import Definition

TWO_PAGES = form(front={}, back={"page": 2})
PLOTS = Definition.parse(
    {
        "columns": [
            {"name": "plot", "kind": "text", "choices": ["A", "B+"]},
            {"name": "height", "places": 1},
            {"name": "notes", "kind": "skip"},
            {"name": "alive", "kind": "tick"},
        ]
    }
)


def scanned(order, files=None):
    """`order` is such as "1f 1b": person 1's front, then their back. `-` is a blank page, and `?` a stranger."""
    others = {"-": BLANK_PAGE, "?": STRANGE_PAGE}
    pages = [
        others.get(each) or (sheet(1, front=each[0]) if each[1] == "f" else sheet(2, back=each[0]))
        for each in order.split()
    ]
    return rows(pages, TWO_PAGES, files=files)


@pytest.mark.parametrize("order", ["1f 1b 2f 2b", "1f - 1b - 2f - 2b -", "1b 1f"])
def test_whole_sheets_want_nobody(order):
    found = scanned(order)

    assert [(row["front"], row["back"], row["check"]) for row in found] == [(1, 1, ""), (2, 2, "")][: len(found)]


@pytest.mark.parametrize(
    "order",
    [
        "3b 3f 2b 2f 1b 1f",
        "1f 2f 3f 1b 2b 3b",
        "1f 2f 3f 3b 2b 1b",
        "1f 2f 1b 3f 3b",
        "1f 2b 2f 3f 3b",
        "3f 2b 2f 1b 1f",
        "4b 4f 3b 2b 2f 1b 1f",
        "1f ? 2b 3f 3b",
    ],
)
def test_no_row_joins_two_people_without_saying_so_and_naming_its_pages(order):
    found = scanned(order)

    joined = [row for row in found if row["front"] and row["back"] and row["front"] != row["back"]]
    assert all(row["check"].count("scan.pdf page") == 2 for row in joined)
    assert sum(bool(row[side]) for row in found for side in ("front", "back")) == len(order.replace("?", "").split())


def test_a_blank_cover_is_named_and_puts_nothing_in_doubt():
    assert [row["check"] for row in scanned("- 1f 1b")] == ["unmatched: The page is blank.", ""]


def test_a_missing_page_puts_only_its_neighbours_in_doubt():
    found = scanned("1f 1b 2f 2b 3f 3b 4f 5f 5b 6f 6b 7f 7b 8f 8b")

    assert [row["front"] for row in found if row["check"]] == [3, 4, 5]


@pytest.mark.parametrize(
    ("files", "checks"),
    [
        (["day/1.jpg", "day/2.jpg"], [""]),
        (["ann/1.jpg", "bob/2.jpg"], ["back; page 2 is missing", "front; page 1 is missing"]),
        (["image.jpg", "image.jpg"], ["its pages may be of different sheets: image.jpg page 1 and image.jpg page 1"]),
    ],
)
def test_photos_make_a_sheet_only_within_their_folder(files, checks):
    assert [row["check"] for row in scanned("1f 1b", [(file, 1) for file in files])] == checks


def test_a_sheet_that_was_scanned_twice_is_flagged_but_not_the_same_numbers_in_another_hand():
    first, other = (sheet(a="237", b="45", c="282") for _ in range(2))

    found = rows([first, other, first], form(a={}, b={}, c={}))

    assert [row["check"] for row in found] == ["", "", "it seems to be a second scan of scan.pdf page 1"]


def plots(*headings):
    page = table(
        [
            [Text({each: 0.95}) for each in headings],
            [Text({"B+": 0.9}), "285", "?", "?"],
            [Text({"A": 0.9}), "30.1", "", ""],
        ]
    )
    page.regions[7].tick = 0.99
    return page


def test_a_form_of_columns_gives_a_row_for_each_row_less_the_headings():
    found = rows([plots("Plot", "Height", "Notes", "Alive")], PLOTS)

    assert [list(row.values())[2:] for row in found] == [[2, "B+", 28.5, 1, ""], [3, "A", 30.1, 0, ""]]
    assert list(found[0]) == ["file", "page", "row", "plot", "height", "alive", "check"]


def test_a_table_with_its_columns_in_another_order_is_flagged_and_not_shifted():
    (row,) = rows([plots("Plot", "Notes", "Height", "Alive")], PLOTS)

    assert (row["height"], "column 2 is headed Notes" in row["check"]) == (None, True)


def test_a_column_with_nothing_in_it_is_passed_over():
    definition = Definition.parse({"columns": [{"name": "a"}, {"name": "b"}], "checks": ["a < b"]})

    found = rows([table([["", "1", "2"], ["", "4", "3"]])], definition)

    assert [(row["a"], row["b"], "fails" in row["check"]) for row in found] == [(1, 2, False), (4, 3, True)]


@pytest.mark.parametrize(
    "column",
    [
        {"min": 5, "max": 1},
        {"kind": "text", "max": 1},
        {"choices": ["A"]},
        {"kind": "date"},
        {"places": "x"},
        {"box": []},
    ],
)
def test_a_bad_definition_is_refused_with_the_name_of_its_column(column):
    with pytest.raises(InvalidInput, match="'height'"):
        Definition.parse({"columns": [{"name": "tag"}, {"name": "height", **column}]})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_definition_may_be_saved_as_windows_saves_it(encoding):
    text = json.dumps({"columns": [{"name": "höhe"}]}, ensure_ascii=False)

    assert Definition.parse(text.encode(encoding)).columns[0].name == "höhe"
