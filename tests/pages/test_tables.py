import cv2
import numpy as np
import pytest

import paper
from helpers import data_file
from numerant.inputs.documents import load_page
from numerant.pages import read_page
from numerant.pages.layout import CellAddress
from numerant.pages.locating.tables.finding import find_tables

MARKS = [
    ["Name", "Test", "Exam", "Total"],
    ["Martha", "37", "42", "79"],
    ["Frank", "24", "", "24"],
    ["Wendy", "45", "32", "77"],
    ["Kurt", "", "53", "53"],
]


NUMBERS = [[str((37 * row + 113 * column) % 900 + 20) for column in range(4)] for row in range(12)]


def only_grid(models, picture):
    """Its crossings, and whether each of its places is written in."""
    layout = find_tables(paper.as_page(picture), models)
    (grid,) = layout.grids
    written = [not each.writing.bare for each in layout.regions if isinstance(each.address, CellAddress)]
    return grid, np.reshape(written, np.subtract(grid.shape[:2], 1))


def texts_of(models, picture):
    (table,) = read_page(paper.as_page(picture), models).tables
    return [[cell.text for cell in row] for row in table.rows]


@pytest.mark.parametrize("paper_kind", ["bare", "column rules", "lined", "squared"])
def test_a_table_is_found_by_its_writing_and_empty_cells_keep_their_places(models, paper_kind):
    texts = [
        [text * ((row, column) not in ((3, 0), (7, 2), (8, 3))) for column, text in enumerate(line)]
        for row, line in enumerate(NUMBERS)
    ]
    page, xs, ys = paper.table(texts, shade=250)
    if paper_kind == "column rules":
        page[ys[0] : ys[-1], [x + side for x in xs for side in (0, 1)]] = 40
    if paper_kind == "lined":
        page[::60] = 170
    if paper_kind == "squared":
        page[::30] = np.minimum(page[::30], 195)
        page[:, ::30] = np.minimum(page[:, ::30], 195)

    assert texts_of(models, paper.photograph(page, degrees=3, lean=0.05)[0]) == texts


def test_a_number_outside_every_table_is_flagged(models):
    page = paper.table(NUMBERS)[0]
    paper.printed(page, "4721", 1000, 1500, 1.1)

    reading = read_page(paper.as_page(page), models)

    assert (reading.status, [(cell.text, cell.status) for cell in reading.strays]) == (
        "uncertain",
        [("4721", "uncertain")],
    )


def test_prose_is_no_table(models):
    page, prose = paper.sheet(), "the seedlings were counted again in the third week and found to have grown well"
    words = prose.split()
    for line in range(30):
        paper.printed(page, " ".join(np.roll(words, 5 * line)[:12]), 100, 150 + 45 * line, 0.9)

    assert read_page(paper.as_page(page), models).status == "unmatched"


@pytest.mark.parametrize("view", [{}, {"degrees": 24, "lean": 0.25}, {"degrees": -7, "lean": 0.1, "curl": 18}])
def test_every_crossing_is_found_in_a_tilted_shadowed_or_curled_photo(models, view):
    page, xs, ys = paper.table([["12", "345", "", "6", "78"]] * 20)
    photo, where = paper.photograph(page, **view)

    grid, written = only_grid(models, photo)

    assert written.tolist() == [[True, True, False, True, True]] * 20
    true = where(np.stack(np.meshgrid(xs, ys), axis=-1) + 0.5)
    assert np.abs(grid.reshape(-1, 2) - true).max() < 6


@pytest.mark.parametrize("shade", [40, 215], ids=["black rules", "faint rules"])
def test_tall_writing_in_a_dense_table_makes_no_rules_and_hides_none(models, mnist, shade):
    page, xs, ys = paper.table([[""] * 14] * 44, left=60, top=150, cell=(80, 32), shade=shade)
    random = np.random.default_rng(0)
    ones = mnist.images[mnist.labels == "1"]
    for y in ys[:-1]:
        for x in xs[:-1]:
            for at, digits in enumerate((ones, mnist.images, mnist.images)):
                ink = cv2.resize(digits[random.integers(len(digits))], (30, 40))
                place = page[y - 3 : y + 37, x + 6 + 20 * at : x + 36 + 20 * at]
                place[:] = np.minimum(place, 255 - 0.8 * ink)

    assert only_grid(models, paper.photograph(page, degrees=5, lean=0.1, curl=6)[0])[1].shape == (44, 14)


def test_a_table_needs_no_outer_rule(models):
    page, xs, ys = paper.table(MARKS)
    page[:, : xs[0] + 2] = page[:, xs[-1] :] = page[ys[-1] :] = 250

    assert only_grid(models, page)[1].shape == (5, 4)


def test_a_merged_cell_is_read_once_and_keeps_the_others_in_their_columns(models):
    page, xs, ys = paper.table([MARKS[0], ["Martha", "", "", "79"], *MARKS[2:]])
    page[ys[1] + 2 : ys[2], xs[2] : xs[2] + 2] = 250
    paper.printed(page, "4732", xs[2] - 35, ys[2] - 15, 1.1)

    row = read_page(paper.as_page(page), models).tables[0].rows[1]

    assert [(cell.value, cell.span) for cell in row[1:]] == [(4732, [1, 2]), (None, [0, 0]), (79, None)]


def test_numbers_on_both_sides_of_a_worn_rule_stay_apart(models):
    page, xs, ys = paper.table(MARKS)
    page[ys[1] + 2 : ys[2], xs[2] : xs[2] + 2] = 250

    assert texts_of(models, page)[1][1:] == MARKS[1][1:]


def test_a_small_mark_in_the_corner_of_a_large_cell_is_seen(models):
    page, xs, ys = paper.table([[""] * 3] * 3, cell=(320, 320))
    paper.printed(page, "4", xs[1] + 14, ys[1] + 34)

    assert np.argwhere(only_grid(models, page)[1]).tolist() == [[1, 1]]


@pytest.mark.parametrize("quarters", range(4))
def test_rows_and_columns_are_as_on_the_paper_whichever_way_up_it_is(models, quarters):
    page, xs, ys = paper.table(MARKS)
    spot = np.zeros_like(page)
    spot[ys[1] : ys[2], xs[1] : xs[2]] = 1
    left, top, width, height = cv2.boundingRect(np.rot90(spot, quarters).copy())

    (table,) = read_page(paper.as_page(np.rot90(page, quarters)), models, pictures=True).tables

    assert [[cell.text for cell in row[1:]] for row in table.rows[1:]] == [row[1:] for row in MARKS[1:]]
    words = [*table.rows[0], *(row[0] for row in table.rows)]
    assert {(cell.status, cell.value, bool(cell.picture)) for cell in words} == {("words", None, True)}
    np.testing.assert_allclose(table.rows[1][1].box, [left, top, left + width, top + height], atol=4)


def test_two_tables_come_in_reading_order(models):
    page = np.minimum(paper.table([["1"] * 2] * 3, top=200)[0], paper.table([["1"] * 4] * 6, top=800)[0])

    tables = read_page(paper.as_page(page), models).tables

    assert [(len(table.rows), len(table.rows[0])) for table in tables] == [(3, 2), (6, 4)]


def test_a_faint_mark_is_not_blank(models):
    page, xs, ys = paper.table(MARKS)
    cv2.putText(page, "7", (xs[2] + 60, ys[3] - 15), cv2.FONT_HERSHEY_SIMPLEX, 1.1, 228, 2)

    assert read_page(paper.as_page(page), models).tables[0].rows[2][2].status != "blank"


@pytest.mark.parametrize("shape", [(1, 1), (8, 8), (3, 4000), (4000, 3), (900, 700)])
@pytest.mark.parametrize("noise", [0, 255])
def test_a_page_with_no_table_is_unmatched(models, shape, noise):
    picture = 255 - np.random.default_rng(0).integers(noise + 1, size=shape, dtype=np.uint8)

    reading = read_page(paper.as_page(picture), models)

    assert (reading.status, reading.tables) == ("unmatched", [])


@pytest.mark.parametrize("file", ["1.jpg", "10.jpg"])
def test_a_real_photo_has_its_one_table_and_none_in_the_cloth(models, file):
    picture = load_page(data_file("judge/pages/grade-tables") / file).picture

    assert only_grid(models, picture)[1].shape == (40, 8)
