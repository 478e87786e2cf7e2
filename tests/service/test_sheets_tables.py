"""Sending files from the Sheets tab, and working on their tables' columns and lines."""
# ruff: noqa: F401, F811

import re

import numpy as np
import pytest
from playwright.sync_api import expect

import paper
from numerant.inputs.documents import Documents
from numerant.pages.learning import report
from service.test_page import browser
from sheets_tab import answer, as_upload, cells_of, correct, downloaded, drag, page, press, read_stack, rows_in, until
from stacking import files_read, read, small_table

FIRST, SECOND = [["12", "34", "46"], ["23", "45", "67"]], [["32", "54", "76"], ["43", "65", "87"]]
ON_SCREEN = """([x, y]) => {
  const point = new DOMPoint(x, y).matrixTransform(document.querySelector(".editor .paper > g").getScreenCTM());
  return [point.x, point.y];
}"""


@pytest.fixture
def stack(server):
    return read_stack(server, {"a.png": small_table(FIRST), "b.png": small_table(SECOND)})


def grid_of(server, stack, number):
    return np.array(server.get(f"/stacks/{stack}/pages").json()[number - 1]["tables"][0]["grid"])


def test_picks_add_up_outlast_a_reload_and_a_folder_is_sorted_as_the_server_sorts(page, server, tmp_path):
    names = ["Scan 10.png", "Scan.png", "scan 2.png", "Scan 02b.png", "Scan-1.png", "b/1.png", "b 2/1.png", ".hidden"]
    for name in names:
        (path := tmp_path / "scans" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"no picture")
    with Documents([("scans", tmp_path / "scans")]) as entries:
        in_order = [each.file for each in entries]
    page.goto("/#sheets")

    page.set_input_files("#sheets-files", [as_upload("cover.png", b"1"), as_upload("unwanted.png", b"2")])
    page.set_input_files("#sheets-folder", tmp_path / "scans")
    expect(page.get_by_text("9 files")).to_be_visible()
    page.reload()
    press(page, "Remove unwanted.png")
    page.get_by_role("button", name="Read the sheets").dblclick()

    expect(page.get_by_role("heading", name=f"8 files, cover.png to {in_order[-1]}")).to_be_visible()
    read(server, url := f"/stacks/{page.url.rpartition('/')[2]}")
    assert files_read(server, url) == ["cover.png", *in_order]
    page.go_back()
    expect(page.get_by_text("Drop a PDF or photos here")).to_be_visible()


def test_a_stack_of_nothing_readable_is_never_all_clear(page, server):
    stack = read_stack(server, {"notes.docx": b"PK"})
    page.goto(f"/#sheets/stack/{stack}")

    expect(page.locator(".to-do")).to_contain_text("Left to do")
    page.get_by_role("link", name="notes.docx, page 1").click()
    press(page, "Set it aside")
    expect(page.get_by_role("button", name="Bring it back")).to_be_visible()
    page.get_by_role("link", name="Results").click()

    expect(page.locator(".to-do")).to_contain_text("Every page is set aside.")


def test_columns_are_named_ruled_summed_and_skipped_on_their_headings_and_saved_as_a_form(page, server, stack):
    page.goto(f"/#sheets/stack/{stack}")
    expect(page.locator("td[data-cell]")).to_have_count(12)

    page.click("#column-1")
    expect(page.get_by_label("Name", exact=True)).to_be_focused()
    page.keyboard.type("ऊँचाई cm")
    page.get_by_label("Lowest").fill("60")
    page.get_by_label("Highest").fill("50")
    press(page, "Apply")
    expect(page.locator("dialog .problem")).to_have_text("“ऊँचाई cm”: “Lowest”, 60, is above “Highest”, 50.")
    page.get_by_label("Lowest").fill("")
    press(page, "Apply")
    expect(page.locator("#cell-p2-t1r1c2")).to_contain_class("is-uncertain")
    expect(page.get_by_role("columnheader", name="ऊँचाई cm")).to_contain_text("2 in doubt")

    page.click("#column-2")
    press(page, "Skip this column")
    expect(page.locator("td[data-cell]")).to_have_count(8)
    assert list(rows_in(downloaded(page))[0]) == ["file", "page", "row", "c1", "ऊँचाई cm", "check"]

    press(page, "Choose columns")
    press(page, "Keep all")
    page.get_by_label("Name of column 3").fill("both")
    press(page, "Apply")
    expect(page.locator("td[data-cell]")).to_have_count(12)
    press(page, "Sums")
    page.get_by_role("checkbox", name="c1").check()
    page.get_by_role("checkbox", name="ऊँचाई cm").check()
    press(page, "Add the sum")
    expect(page.locator(".matters").first).to_contain_text("c1 + [ऊँचाई cm] = both does not hold.")

    press(page, "Save as a form")
    answer(page, "पौधे")
    page.get_by_role("link", name="पौधे").click()
    expect(page.get_by_label("Name 2")).to_have_value("ऊँचाई cm")
    (form,) = (each for each in server.get("/forms").json() if each.get("title") == "पौधे")
    assert (form["columns"][1]["max"], form["checks"]) == (50, ["c1 + [ऊँचाई cm] = both"])


def test_a_columns_learnt_rules_are_filled_in(page, server):
    stack = read_stack(server, {"a.png": small_table(FIRST + SECOND), "b.png": small_table(SECOND + FIRST)})
    correct(server, stack, {key: "2.5" for key in cells_of(server, stack) if key.endswith("c2")})
    page.goto(f"/#sheets/stack/{stack}")

    page.click("#column-1")

    expect(page.get_by_label("Exact decimal places")).to_have_value("1")
    expect(page.get_by_label("Check digit").locator("option", has_text="verhoeff")).to_have_count(1)


def test_lines_are_removed_added_and_moved_on_the_picture_and_on_like_pages(page, server, stack):
    before = grid_of(server, stack, 1)
    middle, across = before[:2].mean(axis=0), before[0, 1] - before[0, 0]
    page.goto(f"/#sheets/stack/{stack}")
    page.get_by_role("link", name="fix its lines").first.click()
    press(page, "Fix the lines")

    page.mouse.click(*page.evaluate(ON_SCREEN, list(middle[3])))
    page.keyboard.press("Delete")
    press(page, "Add a column line")
    page.mouse.click(*page.evaluate(ON_SCREEN, list(middle[0] + 0.7 * across)))
    drag(page, *(page.evaluate(ON_SCREEN, list(point)) for point in (middle[2], middle[2] - 0.2 * across)))
    page.get_by_label("Do the same on 1 like page").check()
    press(page, "Read it so")

    expect(page.get_by_text("It is read by your lines.")).to_be_visible()
    for number in (1, 2):
        places = (grid_of(server, stack, number)[0, :, 0] - before[0, 0, 0]) / across[0]
        assert places == pytest.approx([0, 0.7, 1, 1.8], abs=0.05)


def test_a_table_that_was_not_found_is_drawn_by_its_corners(page, server):
    stack = read_stack(server, {"bare.png": paper.file_of(paper.sheet()[:500, :700])})
    page.goto(f"/#sheets/stack/{stack}")
    page.get_by_role("link", name="bare.png, page 1").click()
    press(page, "Add a table")

    page.get_by_label("Rows").fill("2")
    page.get_by_label("Columns").fill("3")
    drag(page, page.evaluate(ON_SCREEN, [70, 50]), page.evaluate(ON_SCREEN, [100, 80]))
    press(page, "Add it")
    press(page, "Read it so")

    expect(page.get_by_text("It is read by your lines.")).to_be_visible()
    grid = grid_of(server, stack, 1)
    assert grid.shape == (3, 4, 2)
    np.testing.assert_allclose(grid[[0, -1], [0, -1]], [[100, 80], [630, 450]], atol=3)
    page.locator(".editor polygon").last.click()
    answer(page, "7")
    until(page, lambda: cells_of(server, stack)["p1-t1r2c3"]["text"] == "7")


def test_a_spot_check_uses_the_reviews_screen_and_ends_in_a_sentence(page, server, stack):
    drawn = server.get(f"/stacks/{stack}/sample").json()["cells"]
    page.goto(f"/#sheets/stack/{stack}")
    press(page, "Spot check")
    expect(page.locator(".tile")).to_have_count(len(drawn))

    answer(page, "b99")
    page.keyboard.press("Enter")

    sentence = re.compile(
        rf"At most \d+ cells in 1,000 are still wrong.* A random check of {len(drawn)} found 1 wrong\."
    )
    expect(page.locator(".ending")).to_contain_text(sentence)
    page.keyboard.press("Enter")
    expect(page.locator(".to-do")).to_contain_text(sentence)


def test_learning_is_started_once_on_the_server_and_what_came_of_it_is_shown(page, server, stack):
    orders = []
    page.on("request", lambda request: request.url.endswith("/learn") and orders.append(request.method))
    page.goto(f"/#sheets/stack/{stack}")

    page.get_by_role("button", name="Learn this handwriting").dblclick()

    expect(page.locator(".learning")).to_contain_text("The readings stay.")  # twelve cells are too few
    assert (orders, server.get(f"/stacks/{stack}").json()["learning"]["status"]) == (["POST"], "too_little")
    expect(page.get_by_role("button", name="Download CSV")).to_be_enabled()


def test_learning_can_be_stopped_and_gone_back_from(page, server, stack):
    """The stack's `learning` is answered here, since a real one takes minutes."""
    about, orders = server.get(f"/stacks/{stack}").json(), []
    about |= {"status": "running", "learning": report.running("training", 0.4).model_dump()}
    page.route(f"**/stacks/{stack}", lambda route: route.fulfill(json=about))
    page.route("**/learn", lambda route: orders.append(route.request.method) or route.fulfill(json=about))
    page.goto(f"/#sheets/stack/{stack}")

    expect(page.get_by_label("Learning")).to_have_js_property("value", 0.4)
    press(page, "Stop")
    about |= {"status": "succeeded", "learning": {"status": "adopted", "summary": "It learnt.", "can_go_back": True}}
    press(page, "Go back to the earlier readings")
    press(page, "Go back")

    until(page, lambda: orders == ["DELETE", "DELETE"])


@pytest.mark.parametrize("is_wanted", [True, False])
def test_what_a_form_has_learnt_is_offered_at_upload(page, server, is_wanted):
    forms = [{"name": "heights", "fields": [], "checks": [], "pages": [], "learnt_from": "earlier"}]
    page.route("**/forms", lambda route: route.fulfill(json=forms))
    page.add_init_script("const send = fetch; fetch = (to, how) => ((window.sent ??= how.body), send(to, how))")
    page.goto("/#sheets")
    page.set_input_files("#sheets-files", [as_upload("a.png", b"1")])
    page.select_option("#sheets-layout", "heights")

    expect(page.get_by_label("an earlier stack learnt")).to_be_checked()
    page.get_by_label("an earlier stack learnt").set_checked(is_wanted)
    press(page, "Read the sheets")

    assert page.evaluate("sent.get('learnt_from')") == ("earlier" if is_wanted else None)
