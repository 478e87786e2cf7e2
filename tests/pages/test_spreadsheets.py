import csv
import io
import zipfile

import openpyxl
import pytest

from candidates import STRANGE_PAGE, Text, form, rows, sheet, table, written

FORMULA = '=HYPERLINK("x")'
MIXED = table([["?", "0042", "-2,5", "-1-2", "1234567890123456789", {"17": 0.5}], *[["?", *[""] * 5]] * 2])


def headed(names, *body):
    return table([[Text({name: 0.95}) for name in names], *body])


def test_an_xlsx_has_numbers_as_numbers_ids_as_text_words_as_pictures_and_doubts_with_theirs():
    file = written([MIXED], "xlsx", files=[(FORMULA, 1)])

    own = openpyxl.load_workbook(io.BytesIO(file)).active
    titles, first, *_ = own.values
    assert titles == ("file", "page", "table", "row", "c1", "c2", "c3", "c4", "c5", "c6", "check")
    assert first == (FORMULA, 1, 1, 1, "[words]", "0042", -2.5, "-1-2", "1234567890123456789", 17, "c6")
    assert [(cell.value, bool(cell.comment)) for cell in own[2] if cell.fill.fill_type] == [(17, True), ("c6", False)]
    assert sorted((each.anchor._from.row, each.anchor._from.col) for each in own._images) == [
        (1, 4),
        (1, 11),
        (2, 4),
        (3, 4),
    ]
    assert b"<f>" not in zipfile.ZipFile(io.BytesIO(file)).read("xl/worksheets/sheet1.xml")


def test_an_xlsx_joins_each_layout_across_pages_under_its_own_headings():
    rain, marks = ("Day", "Rain"), ("Seat", "Mark")
    pages = [headed(rain, ["1", "7"]), headed(marks, ["5", "40"]), STRANGE_PAGE, headed(rain, ["2", "9"])]

    book = openpyxl.load_workbook(io.BytesIO(written(pages, "xlsx")))

    found = [[row[4:-1] for row in each.values] for each in book.worksheets[:2]]
    assert found == [[rain, (1, 7), (2, 9)], [marks, (5, 40)]]
    assert book["other"]["E2"].value == "unmatched: The page is not this form."


def test_nothing_in_a_csv_starts_like_a_formula_but_a_negative_number():
    row = list(csv.reader(written([MIXED], "csv", files=[(FORMULA, 1)]).decode().splitlines()))[1]

    assert (row[0], row[5:8]) == (f"'{FORMULA}", ["0042", "-2.5", "'-1-2"])


@pytest.mark.parametrize(
    ("rules", "text", "exported"),
    [
        ({"length": 4}, "1234", "1234"),
        ({"max": 999}, "087", 87),
        ({"length": 6, "min": 0}, "047213", "047213"),
        ({"choices": ["1.1", "1.10"]}, "1,10", "1.10"),
        ({"choices": ["101", "102"]}, "101", 101),
    ],
)
def test_a_fields_rules_say_whether_it_is_a_number_or_a_code(rules, text, exported):
    assert rows([sheet(field=text)], form(field=rules))[0]["field"] == exported


def test_no_field_takes_the_title_of_another_column():
    names = {"file": "1", "file (field)": "2", "check": "3"}

    (row,) = rows([sheet(**names)], form(**{name: {} for name in names}))

    assert row == {
        "file": "scan.pdf",
        "page": 1,
        "file (field) (field)": 1,
        "file (field)": 2,
        "check (field)": 3,
        "check": "",
    }
