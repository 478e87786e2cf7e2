import csv
import io
import json
import zipfile

import numpy as np
import openpyxl
from msgspec.structs import replace

from numerant.answers import Cell, PageReading, Table
from numerant.inputs.images import data_url
from numerant.pages import Definition, PageResult, correct, write_spreadsheet

EMPTY = Cell("", None, 0.0, "blank", [], [], "numbers", "1", [0, 0, 9, 9], [])
FORMULA = '=HYPERLINK("x")'


def page(file, **reading):
    return PageResult(file, 1, PageReading(reading.pop("status", "ok"), "numbers", "1", **reading))


def written(results, kind, definition=None):
    write_spreadsheet(iter(results), file := io.BytesIO(), kind, definition)
    return file.getvalue()


def tables():
    name = replace(correct(EMPTY, "?"), picture=data_url(np.zeros((20, 60), np.uint8)))
    doubtful = replace(correct(EMPTY, "17"), status="uncertain")
    row = [name, *(correct(EMPTY, text) for text in ("0042", "-2,5", "-1-2", "1234567890123456789")), doubtful]
    return [
        page("first.png", tables=[Table([0, 0, 9, 9], [[correct(EMPTY, "7")]])]),
        page(FORMULA, tables=[Table([0, 0, 9, 9], [row])]),
        page("torn.pdf", status="invalid", detail="The PDF is damaged."),
    ]


def test_an_xlsx_has_numbers_as_numbers_ids_as_text_doubts_in_colour_and_words_as_pictures():
    file = written(tables(), "xlsx")

    sheet = openpyxl.load_workbook(io.BytesIO(file)).active
    titles, first, second, torn = sheet.values
    assert titles == ("file", "page", "table", "row", "c1", "c2", "c3", "c4", "c5", "c6", "check")
    assert first[:6] == ("first.png", 1, 1, 1, 7, None)
    assert second == (FORMULA, 1, 1, 1, "[words]", "0042", -2.5, "-1-2", "1234567890123456789", 17, "c6")
    assert torn[-1] == "invalid: The PDF is damaged."
    assert [cell.value for cell in sheet[3] if cell.fill.fill_type] == [17, "c6"]
    assert [(each.anchor._from.row, each.anchor._from.col) for each in sheet._images] == [(2, 4)]
    assert b"<f>" not in zipfile.ZipFile(io.BytesIO(file)).read("xl/worksheets/sheet1.xml")


def test_nothing_in_a_csv_starts_like_a_formula_but_a_negative_number():
    row = list(csv.reader(written(tables(), "csv").decode().splitlines()))[2]

    assert (row[0], row[5:8]) == (f"'{FORMULA}", ["0042", "-2.5", "'-1-2"])


def test_a_forms_rules_say_which_fields_are_codes_and_check_names_those_that_want_a_person():
    box = [0, 0, 9, 9]
    fields = [{"name": "id", "length": 4}, {"name": "votes", "max": 999}, {"name": "page"}, {"name": "b", "page": 2}]
    definition = Definition.parse({"fields": [field | {"box": box} for field in fields]})
    cells = {"id": correct(EMPTY, "1234"), "votes": correct(EMPTY, "087"), "page": replace(EMPTY, status="uncertain")}

    (row,) = json.loads(written([page("a.png", fields=cells, form_page=1)], "json", definition))

    assert row == {
        "file": "a.png",
        "page": 1,
        "id": "1234",
        "votes": 87,
        "page (field)": None,
        "b": None,
        "check": "page, b; page 2 is missing",
    }
