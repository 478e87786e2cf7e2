"""Correcting a stack in the Sheets tab: in its table, and in the review."""
# ruff: noqa: F401, F811

import codecs
import re

import pytest
from playwright.sync_api import expect

from helpers import Server
from service.test_page import browser
from sheets_tab import (
    KEY,
    QUIZ,
    QUIZZES,
    answer,
    cells_of,
    correct,
    corrections,
    downloaded,
    make_form,
    page,
    phone,
    press,
    read_stack,
    rows_in,
    until,
)

MARKUP = "<img src=x onerror=alert(1)>"
# No sheet keeps these rules, so both fields are in doubt on every page, whatever the model.
FIELDS = [
    {"name": MARKUP, "box": [100, 465, 345, 585], "min": 1000, "max": 5000},
    {"name": "total", "box": [835, 465, 1080, 585], "min": 1000, "max": 5000},
]
SAVING = re.compile(r"/cells$")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """It wants a key, so every test shows that pictures and downloads send it."""
    with Server(tmp_path_factory.mktemp("sheets"), api_key=KEY) as running:
        running.http.headers["Authorization"] = f"Bearer {KEY}"
        yield running


@pytest.fixture(scope="module")
def quizzes(server):
    form = make_form(server, "strict", QUIZ.read_bytes(), fields=FIELDS, blank=True)
    return read_stack(server, {f"{MARKUP}.pdf": QUIZZES.read_bytes()}, form=form)


@pytest.fixture
def stack(server, quizzes):
    """With no corrections."""
    correct(server, quizzes, dict.fromkeys(corrections(server, quizzes)))
    return quizzes


def one_at_a_time(page, stack):
    page.goto(f"/#sheets/review/{stack}")
    expect(page.locator(".tile")).to_have_count(3)
    press(page, "One at a time")
    expect(page.locator("#tile-p1-f1 input")).to_be_focused()


def test_typing_on_a_cell_corrects_it_and_clicking_elsewhere_loses_nothing(page, server, stack):
    page.goto(f"/#sheets/stack/{stack}")
    expect(page.get_by_role("heading", name=f"{MARKUP}.pdf")).to_be_visible()
    expect(page.get_by_role("columnheader", name=MARKUP)).to_be_visible()

    page.click("#cell-p1-f2")
    expect(page.locator(".cell-editor image[href^='blob:']")).to_have_count(1)
    answer(page, "1001")
    page.keyboard.type("1002")
    page.click("#cell-p3-f1")
    page.keyboard.type("1003")
    page.keyboard.press("Escape")
    page.keyboard.press("ArrowRight")
    page.keyboard.type("1004")
    saved = downloaded(page)

    assert saved.startswith(codecs.BOM_UTF8)
    assert [row["total"] for row in rows_in(saved)] == ["1001", "1002", "1004"]
    assert corrections(server, stack).keys() == {"p1-f2", "p2-f2", "p3-f2"}
    expect(page.get_by_text("XLSX is the one for spreadsheets")).to_be_visible()


def test_a_slip_is_held_back_and_the_all_clear_waits_for_a_broken_rule(page, server, stack):
    correct(server, stack, dict.fromkeys(cells_of(server, stack), "1234"))
    page.goto(f"/#sheets/stack/{stack}")
    all_clear, banner = page.get_by_text("Nothing is left to check."), page.locator("#sheets-unsaved")
    expect(all_clear).to_be_visible()

    page.click("#cell-p2-f2")
    answer(page, "9..5")
    expect(banner).to_contain_text("“9..5” is not a number.")
    expect(all_clear).to_be_hidden()
    press(page, "Download CSV")
    expect(page.locator("#alert")).to_contain_text("A correction is held back")
    assert corrections(server, stack)["p2-f2"] == "1234"

    page.get_by_role("link", name="Fix it").click()
    expect(page.locator("#cell-p2-f2")).to_be_focused()
    answer(page, "9233")
    expect(banner).to_contain_text("above the highest allowed, 5000")
    press(page, "Keep it")
    expect(page.locator(".matters")).to_contain_text("“9233” is above the highest allowed, 5000.")
    expect(all_clear).to_be_hidden()

    page.goto("/#sheets")
    page.goto(f"/#sheets/stack/{stack}")
    page.locator(".matters a").click()
    expect(page.locator("#cell-p2-f2")).to_be_focused()
    answer(page, "x1233")
    expect(all_clear).to_be_visible()
    expect(page.locator("#cell-p2-f2")).to_have_text("1233")
    page.click("#cell-p2-f2")
    expect(page.locator(".cell-editor")).to_contain_text("Boxes that are crossed out hold no digit.")


def test_on_a_phone_the_editor_opens_in_sight_with_a_number_keypad(phone, server, stack):
    phone.goto(f"/#sheets/stack/{stack}")
    phone.locator("#cell-p3-f2").wait_for()
    phone.evaluate("document.body.style.paddingBottom = '50rem'")
    phone.locator("#cell-p3-f2").evaluate("cell => scrollBy(0, cell.getBoundingClientRect().top - 100)")
    phone.tap("#cell-p3-f2")  # where the editor will open

    text = phone.locator("#sheets-cell")
    expect(text).to_be_focused()
    expect(text).to_have_attribute("inputmode", "decimal")
    box = text.bounding_box()
    assert 0 < box["y"] < box["y"] + box["height"] < phone.viewport_size["height"] / 2  # a keypad covers the rest
    assert phone.evaluate("document.documentElement.scrollWidth") == phone.viewport_size["width"]
    phone.get_by_label("Switch keyboard").tap()
    expect(text).to_have_attribute("inputmode", "text")
    phone.keyboard.type("2001")
    phone.tap("#cell-p3-f1")
    phone.keyboard.type("2002")
    phone.get_by_role("button", name="Save").tap()
    until(phone, lambda: corrections(server, stack) == {"p3-f2": "2001", "p3-f1": "2002"})


def test_a_long_stack_is_shown_in_parts_and_a_late_reply_does_not_paint(page, server, stack):
    (table,), held = server.get(f"/stacks/{stack}/tables").json(), []
    page.route("**/tables", lambda route: route.fulfill(json=[table | {"pages": list(range(1, 1001))}]))
    page.route(lambda url: "start=51&" in url, lambda route: held.append(route))
    page.goto(f"/#sheets/stack/{stack}")
    expect(page.get_by_text("1 to 50 of 1,000")).to_be_visible()

    page.get_by_label("Later pages").click()
    until(page, lambda: held)
    page.get_by_label("Earlier pages").click()
    expect(page.locator("#cell-p1-f1")).to_be_visible()
    held[0].fulfill(json=[])
    page.wait_for_timeout(200)

    assert page.locator("#cell-p1-f1").is_visible()


def test_one_key_accepts_a_screenful_but_not_while_a_cell_is_being_fixed(page, server, stack):
    read = {key: cell["text"] for key, cell in cells_of(server, stack).items()}
    page.goto(f"/#sheets/stack/{stack}")
    page.get_by_role("link", name="Review 6 doubtful cells").press("Enter")
    expect(page.locator(".tile img[src^='data:']")).to_have_count(3)

    answer(page, "b2002")
    page.keyboard.press("c")
    page.keyboard.press("Shift+Enter")
    expect(page.get_by_text("6 left")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.locator("#tile-p1-f2")).to_be_visible()
    until(page, lambda: corrections(server, stack) == {"p1-f1": read["p1-f1"], "p2-f1": "2002"})

    page.keyboard.press("ArrowUp")
    expect(page.locator("#tile-p2-f1 input")).to_have_value("2002")
    until(page, lambda: corrections(server, stack) == {})
    page.keyboard.type("a2001")
    page.get_by_role("link", name="Results").click()
    until(page, lambda: corrections(server, stack) == {"p1-f1": "2001"})


def test_a_long_text_is_wholly_in_sight_before_it_is_accepted(phone, server, stack):
    cells = server.get(f"/stacks/{stack}/cells?cell=p1-f1").json()
    phone.route("**/cells?*", lambda route: route.fulfill(json=[cells[0] | {"shown": "1234567890" * 2}]))
    phone.goto(f"/#sheets/review/{stack}")

    assert phone.locator(".tile input").evaluate("input => input.scrollWidth <= input.clientWidth")


def test_a_slip_in_the_review_comes_back_and_enter_does_not_insist_on_it(page, server, stack):
    correct(server, stack, {key: "1234" for key in cells_of(server, stack) if key != "p2-f1"})
    page.goto(f"/#sheets/review/{stack}")
    expect(page.locator(".tile")).to_have_count(1)
    answer(page, "a9..5")
    page.keyboard.press("Enter")

    expect(page.locator(".tile")).to_contain_text("“9..5” is not a number.")
    page.keyboard.press("Enter")
    expect(page.locator(".ending")).to_contain_text("1 correction held back")
    assert "p2-f1" not in corrections(server, stack)

    page.keyboard.press("ArrowUp")
    answer(page, "a1095")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Nothing is left to check.")).to_be_visible()


def test_review_one_at_a_time_needs_no_mouse_and_does_not_wait_for_slow_saves(page, server, stack):
    read, held = cells_of(server, stack), []
    page.route(SAVING, lambda route: held.append(route) if not held else route.continue_())
    one_at_a_time(page, stack)

    answer(page, "1011")
    page.keyboard.press("ArrowUp")  # while 1011 is on its way
    answer(page, "1012")
    answer(page, "")
    answer(page, "1013")
    page.keyboard.press("Control+z")
    expect(page.get_by_text("4 left")).to_be_visible()
    for cell in ("p3-f1", "p1-f2", "p2-f2", "p3-f2"):
        expect(page.locator(f"#tile-{cell} input")).to_be_focused()
        page.keyboard.press("ArrowDown")
    assert corrections(server, stack) == {}

    until(page, lambda: held)
    held[0].continue_()
    expect(page.get_by_text("You skipped 4 cells")).to_be_visible()
    assert corrections(server, stack) == {"p1-f1": "1012", "p2-f1": read["p2-f1"]["text"]}


def test_a_failed_save_is_shown_and_outlasts_a_reload(page, server, stack):
    page.route(SAVING, lambda route: route.abort())
    one_at_a_time(page, stack)
    answer(page, "1021")
    answer(page, "1022")
    expect(page.locator("#sheets-unsaved")).to_contain_text("Not saved yet: 2 corrections")

    page.reload()
    expect(page.locator("#sheets-unsaved")).to_contain_text("Not saved yet: 2 corrections")
    expect(page.locator("#tile-p3-f1")).to_be_visible()
    page.unroute(SAVING)

    expect(page.locator("#sheets-unsaved")).to_be_hidden()
    until(page, lambda: corrections(server, stack) == {"p1-f1": "1021", "p2-f1": "1022"})
