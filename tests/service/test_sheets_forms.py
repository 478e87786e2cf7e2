"""Making forms in the Sheets tab, and the pages that do not match them."""
# ruff: noqa: F401, F811

import pytest
from playwright.sync_api import expect

import paper
from service.test_page import browser
from sheets_tab import QUIZ, answer, as_upload, downloaded, drag, make_form, page, press, read_stack, rows_in

GRID = paper.file_of(paper.table([[""] * 4] * 8)[0][:1000])


def new_form(page, title, files):
    page.goto("/#sheets")
    page.set_input_files("#sheets-files", files)
    page.select_option("#sheets-layout", label="A new form…")
    page.get_by_label("Name of the new form").fill(title)
    press(page, "Find the fields")
    expect(page.locator(".sheet img")).to_be_visible()


def stored(server, page):
    return server.get(f"/forms/{page.url.rpartition('/')[2]}").json()


def on_sheet(page, x, y):
    """From shares of the sheet."""
    box = page.locator(".sheet").bounding_box()
    return box["x"] + x * box["width"], box["y"] + y * box["height"]


def test_a_form_in_any_script_is_named_ruled_summed_and_used_once_even_after_a_reload(page, server):
    new_form(page, "Контрольная", QUIZ)
    name, width = stored(server, page)["name"], stored(server, page)["pages"][0]["width"]

    press(page, "Delete all")
    for at, own in enumerate(["a", "b", "итог"]):
        drag(page, on_sheet(page, 0.1 + 0.2 * at, 0.02), on_sheet(page, 0.2 + 0.2 * at, 0.06))
        answer(page, own)
    drag(page, on_sheet(page, 0.15, 0.045), on_sheet(page, 0.17, 0.045))
    press(page, "Select all")
    page.get_by_label("Highest").fill("40")
    press(page, "Add a sum")
    press(page, "Add the sum")
    page.get_by_label("Name 1").fill("part a")
    page.keyboard.press("Enter")
    page.reload()
    before = len(server.get("/stacks").json())
    page.get_by_role("button", name="Save and read 1 file").dblclick()

    expect(page.get_by_role("columnheader", name="итог")).to_be_visible()
    form = server.get(f"/forms/{name}").json()
    assert [(each["name"], each["max"]) for each in form["fields"]] == [("part a", 40), ("b", 40), ("итог", 40)]
    assert (form["title"], form["checks"]) == ("Контрольная", ["[part a] + b = итог"])
    assert [x / width for x in form["fields"][0]["box"][::2]] == pytest.approx([0.12, 0.22], abs=0.01)
    assert len(server.get("/stacks").json()) == before + 1


def test_many_proposals_are_only_suggested_and_a_column_of_them_is_taken_and_named_at_once(page, server):
    new_form(page, "Marks", [as_upload("grid.png", GRID)])
    expect(page.locator(".suggested")).to_have_count(32)
    expect(page.get_by_text("0 fields ·")).to_be_visible()

    drag(page, on_sheet(page, 340 / 1240, 0.29), on_sheet(page, 510 / 1240, 0.48))
    page.get_by_label("One name for all").fill("score")
    page.keyboard.press("Enter")
    press(page, "Delete all")
    press(page, "Undo")
    page.get_by_role("button", name="Save and read").click()

    expect(page.get_by_role("columnheader", name="score_3")).to_be_visible()
    fields = server.get("/forms/marks").json()["fields"]
    assert [each["name"] for each in fields] == ["score_1", "score_2", "score_3"]
    assert [each["box"][1] for each in fields] == pytest.approx([300, 360, 420], abs=8)


def test_an_unlike_photo_is_named_and_can_become_a_page_that_is_moved_and_removed(page, server):
    new_form(page, "Two sides", [as_upload("1 front.png", QUIZ.read_bytes()), as_upload("2 back.png", GRID)])
    heights = lambda: [each["height"] for each in stored(server, page)["pages"]]  # noqa: E731
    (front,) = heights()
    expect(page.locator(".editor")).to_contain_text("Left out of the form: 2 back.png, page 1.")
    page.get_by_label("Name 1", exact=True).fill("student")

    press(page, "Add it as a page")
    expect(page.locator(".suggested")).to_have_count(32)
    press(page, "Move earlier")
    expect(page.get_by_role("button", name="Move later")).to_be_visible()
    expect(page.locator(".suggested")).to_have_count(32)
    assert heights() == [1000, front]
    assert {each["page"] for each in stored(server, page)["fields"]} == {2}

    press(page, "Remove this page")
    press(page, "Remove")
    expect(page.get_by_role("button", name="Page 2")).to_be_hidden()
    assert (heights(), stored(server, page)["fields"][0]["name"]) == ([front], "student")


def test_pages_that_do_not_match_are_placed_typed_in_and_set_aside_until_all_is_clear(page, server):
    sheet, fields = paper.tally()
    faded = paper.tally(["12", "34", "56"])[0]
    faded[:, :800] = faded[:180] = 250
    other = paper.file_of(paper.table([["1", "2", "3"]] * 9)[0])
    form = make_form(server, "unmatched", paper.file_of(sheet), fields=fields)
    stack = read_stack(server, {"faded.png": paper.file_of(faded), "other.png": other, "x.docx": b"PK"}, form=form)
    page.set_viewport_size({"width": 1280, "height": 1200})
    page.goto(f"/#sheets/page/{stack}/1")

    press(page, "Place it by its corners")
    expect(page.locator(".paper image[href]").first).to_be_visible()
    picture = page.locator(".editor .paper image").bounding_box()
    for at, (x, y) in enumerate([(0, 0), (1, 0), (1, 1), (0, 1)]):
        handle = page.locator(f"[data-corner='{at}']").bounding_box()
        middle = handle["x"] + handle["width"] / 2, handle["y"] + handle["height"] / 2
        drag(page, middle, (picture["x"] + x * picture["width"], picture["y"] + y * picture["height"]))
    press(page, "Read it so")
    expect(page.get_by_text("It is read by your corners.")).to_be_visible()
    page.get_by_label("Later page").click()
    expect(page.get_by_role("heading", name="other.png")).to_be_visible()
    press(page, "Type it in")
    expect(page.get_by_label("a", exact=True)).to_be_focused()
    answer(page, "7")
    page.keyboard.type("8")
    press(page, "The rest are empty")
    page.get_by_role("link", name="Results").click()
    page.locator(".matters li", has_text="x.docx").get_by_role("button", name="Set aside").click()

    expect(page.get_by_text("1 page set aside")).to_be_visible()
    rows = [[row[key] for key in ("file", "a", "b", "c")] for row in rows_in(downloaded(page))]
    assert rows == [["faded.png", "12", "34", "56"], ["other.png", "7", "8", ""]]
    expect(page.locator(".to-do")).not_to_contain_text("other.png")


def test_a_sheet_of_two_pages_is_one_row(page, server):
    front, fields = paper.tally()
    back = {"name": "back", "box": [140, 300, 330, 360], "page": 2}
    blank, filled = (paper.table([[text, "", "", ""]] + [[""] * 4] * 7)[0] for text in ("", "78"))
    form = make_form(server, "two-pages", paper.file_of(front, blank, kind="TIFF"), fields=[*fields, back])
    sheets = paper.file_of(paper.tally(["12", "34", "56"])[0], filled, kind="TIFF")

    page.goto(f"/#sheets/stack/{read_stack(server, {'sheet.tif': sheets}, form=form)}")

    expect(page.locator("tbody tr td[data-cell]")).to_have_count(4)
    expect(page.locator("tbody tr")).to_have_count(1)
