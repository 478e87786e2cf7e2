import json

import pytest

import paper
from helpers import Server, numerant
from numerant.errors import InvalidInput
from numerant.pages import Definition, make_form

BLANK, FIELDS = paper.tally()
FILLED = paper.tally(("237", "45", "282"))[0]
STRAY = paper.table([["12"] * 5] * 20)[0]


def made(models, pictures, **definition):
    return make_form([("scan.pdf", paper.as_page(each)) for each in pictures], Definition.parse(definition), models)


def left_out(form):
    return [(each.page, each.reason) for each in form.left_out]


def test_a_stray_page_is_named_and_is_no_page_of_a_form_whose_definition_has_one(models):
    form = made(models, [BLANK, STRAY, FILLED], fields=FIELDS)

    assert ([page.sheets for page in form.pages], left_out(form)) == ([2], [(2, "It is not like the reference.")])


def test_with_no_definition_a_page_that_comes_once_among_many_sheets_is_a_stray(models):
    form = made(models, [STRAY, FILLED, BLANK, FILLED])

    assert ([page.sheets for page in form.pages], left_out(form)) == ([3], [(1, "No other page is like it.")])


@pytest.mark.parametrize("definition", [{}, {"fields": [FIELDS[0] | {"page": 2}]}], ids=["proposed", "defined"])
def test_a_blank_back_between_the_pages_of_a_form_is_passed_over(models, definition):
    form = made(models, [BLANK, paper.sheet(), STRAY], **definition)

    assert (len(form.pages), left_out(form)) == (2, [(2, "It is blank.")])


def test_a_blank_page_is_no_reference(models):
    with pytest.raises(InvalidInput, match=r"scan\.pdf has too little print"):
        made(models, [paper.sheet()])


def test_the_command_and_the_route_name_each_sheet_that_they_could_not_use(home, tmp_path):
    files = {"blank.png": paper.file_of(BLANK), "more.tif": paper.file_of(FILLED, STRAY, kind="TIFF")}
    definition = json.dumps({"fields": FIELDS})
    for name, content in {**files, "form.json": definition.encode()}.items():
        (tmp_path / name).write_bytes(content)

    sheets = (tmp_path / name for name in files)
    done = numerant(home, "forms", "create", "one", *sheets, "--definition", tmp_path / "form.json")
    with Server(home, "--no-worker") as server:
        parts = [("file", each) for each in files.items()]
        reply = server.post("/forms", data={"name": "two", "definition": definition}, files=parts).json()

    assert "more.tif, page 2: It is not like the reference." in done.stderr
    assert reply["left_out"] == [{"file": "2. more.tif", "page": 2, "reason": "It is not like the reference."}]
