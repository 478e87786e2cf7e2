import cv2
import pytest

import paper
from numerant.pages import Definition, make_form, read_page

FIELDS = paper.tally()[1]
EMPTY = ("", "", "")


def form_of(models, *pictures, **definition):
    pages = [("file", paper.as_page(each)) for each in pictures]
    return make_form(
        pages, Definition.parse({"fields": [each | {"min": -999} for each in FIELDS], **definition}), models
    )


def cells(models, form, picture):
    return list(read_page(paper.as_page(picture), models, form).fields.values())


def texts(models, form, picture):
    return [None if cell.status == "blank" else cell.text for cell in cells(models, form, picture)]


def doubts(models, form, picture):
    return [bool(each.doubt) for each in form.locate(paper.as_page(picture), models).regions]


def photo(page):
    return paper.photograph(page, 4)[0]


def labelled(numbers):
    page = paper.tally(numbers)[0]
    for field in FIELDS:
        paper.printed(page, "Mark", 1040, field["box"][3] - 40, 0.8)
    return page


def numbered(numbers):
    """Each box has its number printed in a corner."""
    page = paper.tally(numbers)[0]
    for number, field in zip("456", FIELDS, strict=True):
        paper.printed(page, number, 832, field["box"][1] + 38, 1.1)
    return page


@pytest.mark.parametrize(
    ("text", "place", "shade"), [("7", (950, 340), 225), ("1", (830, 300), 20), ("-", (950, 330), 20)]
)
def test_a_faint_or_small_mark_in_a_field_is_not_taken_for_print(models, text, place, shade):
    page = paper.tally()[0]
    form = form_of(models, page.copy())
    cv2.putText(page, text, place, cv2.FONT_HERSHEY_SIMPLEX, 1.2, shade, 2)

    assert [cell.status == "blank" for cell in cells(models, form, page)] == [False, True, True]


@pytest.mark.parametrize("copies", [1, 3])
def test_a_filled_reference_is_not_taken_for_the_blank(models, copies):
    page = paper.tally(("237", "45", "282"))[0]
    form = form_of(models, *[page] * copies)

    assert (texts(models, form, page), doubts(models, form, page)) == (["237", "45", "282"], [False] * 3)


@pytest.mark.parametrize("shared", ["1", "-"])
def test_a_digit_or_a_sign_that_all_the_sheets_share_is_still_read(models, shared):
    def sheet(*numbers):
        return paper.tally([shared + each for each in numbers])[0]

    form = form_of(models, sheet("23", "70", "45"), sheet("74", "36", "82"), sheet("58", "95", "17"))

    assert texts(models, form, sheet("86", "42", "30")) == [shared + each for each in ("86", "42", "30")]
    assert [each.writing.bare for each in form.locate(paper.as_page(sheet(*EMPTY)), models).regions] == [False] * 3


def test_a_reference_with_nothing_but_signs_on_it_is_not_taken_for_the_blank(models):
    form = form_of(models, paper.tally(("-", "-", "-"))[0])

    assert texts(models, form, paper.tally(("-23", "-4", "-57"))[0]) == ["-23", "-4", "-57"]


@pytest.mark.parametrize("sheets", [[EMPTY], [("2", "37", "4"), ("58", "6", "71"), ("9", "10", "63")]])
def test_a_printed_word_in_a_field_is_not_read_once_the_blank_is_known(models, sheets):
    form = form_of(models, *map(labelled, sheets))

    assert texts(models, form, photo(labelled(("23", "", "47")))) == ["23", None, "47"]
    assert texts(models, form, photo(labelled(EMPTY))) == [None] * 3


def test_a_printed_point_between_the_digits_is_kept(models):
    def with_points(whole, part):
        page = paper.tally([whole] * 3)[0]
        for field in FIELDS:
            cv2.circle(page, (965, field["box"][3] - 28), 4, 20, -1)
            paper.printed(page, part, 980, field["box"][3] - 25, 2)
        return page

    assert texts(models, form_of(models, with_points("", ""), blank=True), with_points("23", "5")) == ["23.5"] * 3


def test_the_numbers_that_are_printed_in_a_blank_s_boxes_are_not_read(models):
    form, page = form_of(models, numbered(EMPTY)), photo(numbered(("23", "", "47")))

    assert (texts(models, form, page), doubts(models, form, page)) == (["23", None, "47"], [False] * 3)


@pytest.mark.parametrize(
    ("reference", "page"), [(EMPTY, EMPTY), (("58", "6", "71"), ("23", "", "47"))], ids=["no writing", "no blank"]
)
def test_box_numbers_are_doubted_where_nothing_shows_that_they_are_print(models, reference, page):
    assert doubts(models, form_of(models, numbered(reference)), photo(numbered(page))) == [True] * 3


def test_large_figures_that_a_page_has_besides_its_own_are_doubted_and_kept(models):
    form, page = form_of(models, paper.tally(("20", "", ""))[0]), paper.tally(("2073", "45", ""))[0]

    assert (texts(models, form, page), doubts(models, form, page)) == (["2073", "45", None], [True, False, False])


@pytest.mark.parametrize(("blank", "read"), [(True, None), (False, "20")])
def test_the_definition_s_word_on_whether_the_reference_is_blank_is_taken(models, blank, read):
    page = paper.tally(("20", "20", "20"))[0]

    assert texts(models, form_of(models, page, blank=blank), page) == [read] * 3
