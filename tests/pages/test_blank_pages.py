import cv2
import numpy as np
import pytest

import paper
from numerant.pages import Definition, make_form


@pytest.fixture(scope="module")
def tally(models):
    blank, fields = paper.tally()
    return make_form([("", paper.as_page(blank))], Definition.parse({"fields": fields}), models)


def back():
    """Of a scanned sheet: grainy, punched and askew, with its front showing through."""
    front = cv2.GaussianBlur(paper.tally(("237", "45", "282"))[0][:, ::-1], (0, 0), 2)
    page = 240 - 0.12 * (250.0 - front) + np.random.default_rng(0).normal(0, 4, front.shape)
    page = page.clip(0, 255).astype(np.uint8)
    for y in (640, 1110):
        cv2.circle(page, (70, y), 18, 30, -1)
    cv2.fillPoly(page, [np.array([[0, 0], [1240, 0], [1240, 6], [0, 25]])], 40)
    cv2.line(page, (1225, 0), (1236, 1754), 150, 2)
    page[900:903, 400:403] = 60
    return page


@pytest.mark.parametrize("page", [paper.sheet(), back()], ids=["white", "scanned"])
def test_the_back_of_a_sheet_is_blank(models, tally, page):
    assert tally.locate(paper.as_page(page), models).blank


@pytest.mark.parametrize(
    ("text", "place", "shade", "pen"),
    [("7", (600, 900), 205, 2), ("1", (600, 30), 20, 2), ("0", (50, 900), 20, 2), ("25", (600, 900), 20, 12)],
    ids=["faint", "at the edge", "where holes are", "thick"],
)
def test_a_back_with_one_number_on_it_is_not_blank(models, tally, text, place, shade, pen):
    page = back()
    cv2.putText(page, text, (place[0], place[1] + 30), cv2.FONT_HERSHEY_SIMPLEX, 1 + pen / 10, shade, pen)

    layout = tally.locate(paper.as_page(page), models)

    assert (layout.blank, layout.unmatched) == (False, "The page is not this form.")
