import csv
import json
from itertools import product

import numpy as np
import pytest

import paper
from helpers import data_file
from numerant.errors import Conflict, InvalidInput, NotFound
from numerant.inputs.documents import load_page
from numerant.pages import Definition, Form, FormStore, make_form, read_page
from numerant.pages.locating.forms.form import FormPage

NUMBERS = ("237", "45", "282")


def form_of(models, *pictures, **definition):
    return make_form([("file", paper.as_page(each)) for each in pictures], Definition.parse(definition), models)


def read(models, form, picture):
    return read_page(paper.as_page(picture), models, form)


def values(reading):
    return {name: cell.value for name, cell in reading.fields.items()}


@pytest.fixture(scope="module")
def tally(models):
    blank, fields = paper.tally()
    return form_of(models, blank, fields=fields)


@pytest.mark.parametrize("degrees", [3, 95, 188, 300])
def test_each_field_is_read_from_its_own_box_whichever_way_up(models, tally, degrees):
    page, fields = paper.tally(NUMBERS)
    photo, where = paper.photograph(page, degrees, lean=0.15, curl=10)

    reading = read(models, tally, photo)

    assert values(reading) == {"a": 237, "b": 45, "c": 282}
    for field in fields:
        corners = where(np.array(field["box"])[[[0, 1], [2, 1], [2, 3], [0, 3]]])
        np.testing.assert_allclose(reading.fields[field["name"]].corners, corners, atol=7)


@pytest.mark.parametrize("rows", [np.s_[170:1140], np.s_[650:1620]], ids=["first two", "last two"])
def test_a_picture_of_two_like_blocks_gives_no_number_from_the_wrong_one(models, tally, rows):
    reading = read(models, tally, paper.tally(NUMBERS)[0][rows])

    assert {cell.status for cell in reading.fields.values()} <= {"uncertain"}


def test_a_field_that_is_cut_off_is_uncertain_and_not_blank(models, tally):
    reading = read(models, tally, paper.tally(NUMBERS)[0][:, :860])

    assert [cell.status for cell in reading.fields.values()] == ["uncertain"] * 3


@pytest.mark.parametrize("other", [paper.sheet(), paper.table([["12"] * 5] * 20)[0], np.zeros((9, 9), np.uint8)])
def test_another_page_is_unmatched(models, tally, other):
    reading = read(models, tally, other)

    assert (reading.status, reading.fields) == ("unmatched", {})


def test_pages_that_differ_only_in_a_heading_are_told_apart(models):
    (first, fields), (second, _) = (paper.tally(title=title) for title in ("Count of votes", "Second round"))
    form = form_of(models, first, second, fields=[fields[0], fields[0] | {"name": "again", "page": 2}])

    readings = [read(models, form, paper.tally(NUMBERS, title)[0]) for title in ("Second round", "Count of votes")]

    assert [(each.form_page, values(each)) for each in readings] == [(2, {"again": 237}), (1, {"a": 237})]


@pytest.mark.parametrize("change", [{"box": [9, 9, 5, 50]}, {"box": [0, 0, 5000, 50]}, {"name": "b"}, {"page": 2}])
def test_a_field_that_cannot_be_read_is_refused(models, change):
    blank, fields = paper.tally()

    with pytest.raises(InvalidInput):
        form_of(models, blank, fields=[fields[0] | change, *fields[1:]])


def test_boxes_rows_of_boxes_cells_and_lines_are_proposed_but_not_headings(models):
    page, xs, ys = paper.table([["Test", "Exam"], ["", ""]], top=600)
    paper.rule(page, range(300, 541, 60), [200, 270])
    paper.rule(page, [800, 1100], [200, 270])
    paper.printed(page, "Seat number", 140, 440, 1)
    page[445:447, 320:700] = 40

    fields = form_of(models, page).definition.fields

    assert [(field.name, field.cells) for field in fields] == [
        *[("field_1", 4), ("field_2", None), ("field_3", None)],
        *[("r2c1", None), ("r2c2", None)],
    ]
    np.testing.assert_allclose(fields[-1].box, [xs[1], ys[1], xs[2], ys[2]], atol=3)


def test_boxes_that_stand_apart_in_a_row_are_proposed_as_one_field(models):
    page = paper.tally()[0]
    for left in (820, 900, 980):
        paper.rule(page, [left, left + 66], [420, 490])

    assert [field.cells for field in form_of(models, page).definition.fields if field.cells] == [3]


def test_a_place_where_sheets_differ_is_proposed(models):
    pages = [paper.tally()[0] for _ in range(3)]
    for page, number in zip(pages, ("204", "573", "816"), strict=True):
        paper.printed(page, number, 880, 520, 2)

    boxes = [field.box for field in form_of(models, *pages).definition.fields]

    assert (
        sum(left < 885 and top < 480 and right > 965 and 520 < bottom < 560 for left, top, right, bottom in boxes) == 1
    )


def test_a_stored_form_is_followed_through_a_change_and_leaves_nothing_behind(models, tally, registry):
    store, other = FormStore(registry.storage), FormStore(registry.storage)
    store.save("tally", tally)
    assert values(read(models, other.load("tally"), paper.tally(NUMBERS)[0]))["a"] == 237
    with pytest.raises(Conflict):
        store.save("tally", tally)

    store.save("tally", form_of(models, paper.tally()[0], fields=paper.tally()[1][:1]), replace=True)

    assert (list(other.load("tally").definition.by_name), len(registry.storage.keys("forms/"))) == (["a"], 2)
    store.delete("tally")
    assert registry.storage.keys("forms/") == []
    with pytest.raises(NotFound):
        other.load("tally")


def test_real_photos_of_like_blocks_are_placed_on_their_true_boxes(models):
    folder = data_file("judge/pages/tally-photos")
    definition = Definition.parse((folder / "form.json").read_bytes())
    form = make_form([("", load_page(folder / "TPS_002.jpg"))], definition, models)

    for line in list(csv.DictReader((folder / "labels.csv").read_text().splitlines()))[3:60:4]:
        box = read_page(load_page(folder / line["file"]), models, form).fields[line["field"]].box
        true = [int(line[side]) for side in ("left", "top", "right", "bottom")]
        np.testing.assert_allclose(box, true, atol=0.5 * (true[3] - true[1]))


def test_columns_of_bold_writing_do_not_pull_a_sheet_out_of_place(models):
    blank, xs, ys = paper.table([[""] * 6] * 14, cell=(160, 60))
    paper.printed(blank, "Heights of the seedlings, in millimetres", 140, 200, 1.3)
    filled = blank.copy()
    for x, y in product(xs[:-1], ys[:-1]):
        paper.printed(filled, "88", x + 40, y + 44, 1.2)
    definition = Definition(fields=[{"name": "first", "box": [xs[0], ys[0], xs[1], ys[1]]}])
    form = Form(definition, [FormPage(blank, paper.SIZE, blank, 1)])

    (region,) = form.locate(paper.as_page(filled), models).regions

    assert region.doubt is None
    assert np.abs(region.corners[0] - (xs[0], ys[0])).max() < 3


def test_on_a_filled_tally_sheet_the_numbers_are_proposed_and_not_its_squares(models):
    folder = data_file("judge/pages/tally-photos")
    wanted = [each["box"] for each in json.loads((folder / "form.json").read_text())["fields"]]

    fields = make_form([("", load_page(folder / "TPS_002.jpg"))], Definition(), models).definition.fields

    assert len(fields) <= 9
    assert all(any(np.abs(np.subtract(each.box, box)).max() < 12 for each in fields) for box in wanted)
