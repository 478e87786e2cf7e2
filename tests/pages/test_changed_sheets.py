"""Pages that are nearly the form: reprinted, partly covered, or sharing their picture."""

import cv2
import numpy as np
import pytest

import paper
from numerant.errors import InvalidInput
from numerant.pages import Definition, make_form, read_page

HEADINGS = ("Morning", "Evening", "Part A", "Part B")
TREES = ("Ash", "Birch", "Cedar", "Elm", "Hazel", "Larch", "Maple", "Oak")
NUMBERS = {f"r{row}c{column}": 10 * row + 22 + column for row in range(8) for column in range(4)}


def record(filled=True, top=420, headings=HEADINGS, trees=TREES):
    """A table between a title and a footer, and a box for the day that stays where it is."""
    page, xs, ys = paper.table([[""] * 5] * 9, top=top)
    for x, heading in zip(xs[1:], headings, strict=False):
        paper.printed(page, heading, x + 20, top + 40, 0.9)
    for y, tree in zip(ys[1:], trees, strict=False):
        paper.printed(page, tree, xs[0] + 20, y + 40, 0.9)
    paper.printed(page, "Daily record of the store", 140, 130, 1.6)
    for y in (190, 1500, 1550, 1600, 1650):
        paper.printed(page, f"Fill in one row for each kind of wood, and see note {y} overleaf."[y % 7 :], 140, y, 1)
    paper.printed(page, "Day", 140, 290, 1)
    paper.rule(page, [240, 440], [240, 310])
    fields = [
        {"name": f"r{row}c{column}", "box": [xs[column + 1], ys[row + 1], xs[column + 2], ys[row + 2]]}
        for row in range(8)
        for column in range(4)
    ]
    fields.append({"name": "day", "box": [240, 240, 440, 310]})
    for field in fields * filled:
        paper.printed(page, str(NUMBERS.get(field["name"], 27)), field["box"][0] + 60, field["box"][3] - 14, 1.5)
    return page, fields


def form_of(models, picture, fields):
    return make_form([("", paper.as_page(picture))], Definition.parse({"fields": fields}), models)


def doubted(models, form, picture):
    layout = form.locate(paper.as_page(picture), models)
    assert layout.regions
    return {str(each.address) for each in layout.regions if each.doubt}


def values(models, form, picture):
    return {name: cell.value for name, cell in read_page(paper.as_page(picture), models, form).fields.items()}


@pytest.fixture(scope="module", params=[False, True], ids=["blank reference", "filled reference"])
def form(models, request):
    return form_of(models, *record(filled=request.param))


@pytest.fixture(scope="module")
def tally(models):
    return form_of(models, *paper.tally())


@pytest.mark.parametrize("rows", [-1, 0, 1.5, 2])
def test_a_reprint_whose_table_has_moved_is_read_right(models, form, rows):
    photo = paper.photograph(record(top=round(420 + 60 * rows))[0], 2)[0]

    assert values(models, form, photo) == NUMBERS | {"day": 27}
    assert doubted(models, form, photo) == set()


def test_a_moved_table_with_no_words_in_it_is_followed_by_its_outline(models):
    form = form_of(models, *record(filled=False, headings=(), trees=()))

    assert values(models, form, record(top=480, headings=(), trees=())[0]) == NUMBERS | {"day": 27}


@pytest.mark.parametrize(
    ("change", "names"),
    [
        ({"headings": ("Evening", "Morning", "Part A", "Part B")}, ("c0", "c1")),
        ({"headings": ("Morning", "Evening", "Part B", "Part A")}, ("c2", "c3")),
        ({"trees": ("Ash", "Maple", "Cedar", "Elm", "Hazel", "Larch", "Birch", "Oak")}, ("r1", "r6")),
    ],
    ids=["columns", "columns that differ in a letter", "rows"],
)
def test_the_fields_under_swapped_headings_are_doubted(models, form, change, names):
    photo = paper.photograph(record(**change)[0], 2)[0]

    assert doubted(models, form, photo) - {"day"} == {name for name in NUMBERS if any(each in name for each in names)}


def test_the_fields_under_a_heading_that_the_blank_has_not_are_doubted(models):
    page = record(headings=("Morning", "Total kg", "Part A", "Part B"))[0]

    assert doubted(models, form_of(models, *record(filled=False)), page) == {name for name in NUMBERS if "c1" in name}


def another_sheet(page):
    page[640:900, 975:] = paper.table([["12"] * 5] * 20)[0][150:410, 100:365]


def thumb(page):
    cv2.ellipse(page, (1130, 800), (160, 85), 0, 0, 360, 110, -1)


def sticky_note(page):
    page[720:880, 975:1075] = 215


def fold(page):
    page[600:1000, 975:] = np.pad(page[600:1000, 1075:], ((0, 0), (0, 100)), constant_values=250)


@pytest.mark.parametrize("cover", [another_sheet, thumb, sticky_note, fold])
def test_a_field_whose_last_digit_is_covered_is_uncertain(models, tally, cover):
    page = paper.tally(("237", "207", "282"))[0]
    cover(page)

    assert doubted(models, tally, paper.photograph(page, 3)[0]) == {"b"}


def test_pale_boxes_that_all_vanish_in_a_scan_are_not_taken_for_covered(models):
    def with_boxes(numbers, shade):
        page, fields = paper.tally(numbers)
        for left, top, right, bottom in (each["box"] for each in fields):
            paper.rule(page, [left, right], [top, bottom], shade)
        return page, fields

    form = form_of(models, *with_boxes(("", "", ""), 170))

    assert doubted(models, form, with_boxes(("237", "207", "282"), 250)[0]) == set()


@pytest.mark.parametrize("join", [np.hstack, np.vstack])
@pytest.mark.parametrize("degrees", [None, 8], ids=["scan", "photo"])
def test_a_second_sheet_in_the_picture_is_told_of(models, tally, join, degrees):
    both = join([paper.tally(numbers)[0] for numbers in (("237", "45", "282"), ("5", "63", "70"))])

    layout = tally.locate(paper.as_page(paper.photograph(both, degrees)[0] if degrees else both), models)

    assert ["more than one sheet" in note for note in layout.notes] == [True]


def test_like_blocks_or_other_papers_on_the_desk_are_no_second_sheet(models, tally):
    desk = np.hstack([paper.tally(("237", "45", "282"))[0], record()[0]])

    layout = tally.locate(paper.as_page(desk), models)

    assert (len(layout.regions), layout.notes) == (3, ())


def test_corners_that_a_person_gives_roughly_are_refined_by_the_print(models, tally):
    page, fields = paper.tally(("237", "45", "282"))
    photo, where = paper.photograph(page, 100, lean=0.1)
    corners = where([[15, -20], [1260, 25], [1220, 1735], [-25, 1770]])

    layout = tally.locate(
        paper.as_page(photo)._replace(size=tuple(2 * np.array(photo.shape[::-1]))), models, 2 * corners
    )

    for region, field in zip(layout.regions, fields, strict=True):
        np.testing.assert_allclose(region.corners[[0, 2]], where(field["box"]), atol=4)
        assert region.doubt is None


def test_corners_place_the_fields_of_a_page_that_has_none_of_the_print(models, tally):
    page = paper.sheet()
    paper.printed(page, "237", 880, 345, 2)

    layout = tally.locate(paper.as_page(page), models, [[0, 0], [1240, 0], [1240, 1754], [0, 1754]], form_page=1)

    np.testing.assert_allclose(layout.regions[0].corners[[0, 2]], [[820, 270], [1120, 370]], atol=4)
    assert [(each.writing.bare, bool(each.doubt)) for each in layout.regions] == [(False, True), *[(True, True)] * 2]


@pytest.mark.parametrize(
    "given",
    [
        {"corners": [[0, 0], [0, 900], [900, 900], [900, 0]]},
        {"corners": [[0, 0], [900, 0], [0, 900], [900, 900]]},
        {"corners": [[0, 0], [900, 0], [900, 900]]},
        {"corners": [[0, 0], [900, 0], [900, 900], [0, np.nan]]},
        {"form_page": 2},
    ],
    ids=["mirrored", "crossed", "three", "no number", "no such page"],
)
def test_a_placing_that_cannot_be_is_refused(models, tally, given):
    with pytest.raises(InvalidInput):
        tally.locate(paper.as_page(paper.tally()[0]), models, **given)
