"""The Sheets view, in Chromium."""
# ruff: noqa: F811

import csv
import json

import pytest
from playwright.sync_api import expect

from helpers import ROOT, Server, wait_for
from service.test_page import browser  # noqa: F401

QUIZZES, QUIZ = ROOT / "examples" / "quizzes.pdf", ROOT / "examples" / "quiz.png"
MARKUP = "<img src=x onerror=alert(1)>"
# No sheet keeps these rules, so both fields are in doubt on every page, whatever the model.
FIELDS = [
    {"name": MARKUP, "box": [100, 465, 345, 585], "length": 12},
    {"name": "total", "box": [835, 465, 1080, 585], "length": 12},
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """It wants a key, so every test shows that pictures and downloads send it."""
    with Server(tmp_path_factory.mktemp("sheets"), api_key="sesame") as running:
        running.http.headers["Authorization"] = "Bearer sesame"
        data = {"name": "strict", "definition": json.dumps({"fields": FIELDS, "blank": True})}
        assert running.post("/forms", data=data, files={"file": QUIZ.read_bytes()}).status_code == 201
        yield running


@pytest.fixture(scope="module")
def read_stack(server):
    files = {"file": (f"{MARKUP}.pdf", QUIZZES.read_bytes())}
    stack = server.post("/stacks", data={"form": "strict"}, files=files).json()["id"]
    wait_for(lambda: server.get(f"/stacks/{stack}").json()["status"] == "succeeded", 240)
    return stack


@pytest.fixture
def stack(server, read_stack):
    """With no corrections."""
    for cell in corrections(server, read_stack):
        server.delete(f"/stacks/{read_stack}/cells/{cell}")
    return read_stack


@pytest.fixture
def page(browser, server):
    context = browser.new_context(base_url=server.url)
    context.set_default_timeout(90_000)
    context.add_init_script("if (location.protocol === 'http:') sessionStorage.setItem('key', 'sesame')")
    page, faults = context.new_page(), []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    yield page
    context.close()
    assert [fault for fault in faults if "Failed to load resource" not in fault] == []


def corrections(server, stack):
    pages = server.get(f"/stacks/{stack}/pages").json()
    return {cell["id"]: cell["text"] for page in pages for cell in page["cells"] if cell["corrected"]}


def answer(page, text):
    page.keyboard.type(text)
    page.keyboard.press("Enter")


def drag(page, start, end):
    """Between points that are given as shares of the sheet."""
    box = page.locator(".sheet").bounding_box()
    for (x, y), act in ((start, page.mouse.down), (end, page.mouse.up)):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=2)
        act()


def test_a_new_form_is_drawn_named_and_used_once(page, server):
    page.goto("/#sheets")
    page.set_input_files("#sheets-files", QUIZ)
    page.select_option("#sheets-layout", label="A new form…")
    page.get_by_label("Name of the new form").fill("Maths quiz")
    page.get_by_role("button", name="Find the fields").click()
    expect(page.locator(".sheet img")).to_be_visible()
    proposed = server.get("/forms/maths-quiz").json()

    page.locator("button.field-box").first.press("Delete")
    drag(page, (0.01, 0.01), (0.11, 0.04))
    page.keyboard.type("room")
    page.get_by_label("Highest").fill("40")
    drag(page, (0.05, 0.02), (0.25, 0.02))
    before = len(server.get("/stacks").json())
    page.get_by_role("button", name="Save and read the sheets").dblclick()

    expect(page.get_by_role("columnheader", name="room")).to_be_visible()
    *kept, room = server.get("/forms/maths-quiz").json()["fields"]
    assert kept == proposed["fields"][1:]
    assert (room["name"], room["max"]) == ("room", 40)
    assert [x / proposed["pages"][0]["width"] for x in room["box"][::2]] == pytest.approx([0.21, 0.31], abs=0.01)
    assert len(server.get("/stacks").json()) == before + 1


def test_a_cell_is_linked_to_the_paper_and_its_correction_is_downloaded(page, server, stack):
    page.goto(f"/#sheets/stack/{stack}")
    expect(page.get_by_role("heading", name=f"{MARKUP}.pdf")).to_be_visible()
    expect(page.get_by_role("columnheader", name=MARKUP)).to_be_visible()
    expect(page.locator(".paper:not(.close) image[href^='blob:']")).to_have_count(1)

    page.locator(".paper:not(.close) polygon").last.click()
    expect(page.locator("#cell-p1-f2")).to_be_focused()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    answer(page, "4321")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()

    rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert list(rows)[1]["total"] == "4321"


def test_a_long_stack_is_shown_in_parts_and_a_late_reply_does_not_paint(page, server, stack):
    about, held = server.get(f"/stacks/{stack}").json(), []
    page.route(f"**/stacks/{stack}", lambda route: route.fulfill(json=about | {"pages": 1000}))
    page.route(lambda url: "start=26&" in url, lambda route: held.append(route))
    page.goto(f"/#sheets/stack/{stack}")
    expect(page.get_by_text("to 25 of 1,000")).to_be_visible()

    page.get_by_label("Later pages").click()
    wait_for(lambda: page.wait_for_timeout(20) or held)
    page.get_by_label("Earlier pages").click()
    expect(page.locator("#cell-p1-f1")).to_be_visible()
    with page.expect_request_finished(lambda request: "start=26&" in request.url):
        held[0].fulfill(json=[])
    page.wait_for_timeout(200)

    assert page.locator("#cell-p1-f1").is_visible()


def test_review_needs_no_mouse_and_does_not_wait_for_slow_saves(page, server, stack):
    cells, held = server.get(f"/stacks/{stack}/review").json()["cells"], []
    page.route("**/cells/*", lambda route: held.append(route) if not held else route.continue_())
    page.goto(f"/#sheets/stack/{stack}")
    page.get_by_role("link", name=f"Review {len(cells)} doubtful cells").press("Enter")
    expect(page.locator("#sheets-answer")).to_be_focused()

    answer(page, "11")
    page.keyboard.press("ArrowUp")  # while 11 is on its way
    answer(page, "12")
    answer(page, "")
    answer(page, "13")
    page.keyboard.press("Control+z")
    expect(page.locator("#sheets-answer")).to_have_value(cells[2]["text"])
    answer(page, "oops")
    expect(page.get_by_text(f"{len(cells) - 2} left")).to_be_visible()
    for _ in cells[2:]:
        page.keyboard.press("ArrowDown")
    assert corrections(server, stack) == {}

    wait_for(lambda: page.wait_for_timeout(20) or held)
    held[0].continue_()
    expect(page.get_by_text(f"You skipped {len(cells) - 2} cells")).to_be_visible()
    assert corrections(server, stack) == {cells[0]["id"]: "12", cells[1]["id"]: cells[1]["text"]}


def test_a_failed_save_is_shown_and_outlasts_a_reload(page, server, stack):
    page.route("**/cells/*", lambda route: route.abort())
    page.goto(f"/#sheets/review/{stack}")
    expect(page.locator("#sheets-answer")).to_be_focused()
    answer(page, "21")
    answer(page, "22")
    expect(page.locator("#sheets-unsaved")).to_contain_text("Not saved yet: 2 corrections")

    page.reload()
    expect(page.locator("#sheets-unsaved")).to_contain_text("Not saved yet: 2 corrections")
    expect(page.locator(".review")).to_contain_text("page 2")
    page.unroute("**/cells/*")

    expect(page.locator("#sheets-unsaved")).to_be_hidden()
    wait_for(lambda: corrections(server, stack) == {"p1-f1": "21", "p1-f2": "22"})


@pytest.mark.parametrize(("promoted", "outcome"), [(False, "Learning did not help"), (True, "was read again")])
def test_learning_starts_once_and_reads_again_only_with_a_model_that_passed(page, server, stack, promoted, outcome):
    """Training is answered here, since a real run takes a minute. Its first poll is dropped."""
    server.http.patch(f"/stacks/{stack}/cells/p1-f1", json={"text": "31"})
    before, orders, polls = server.get(f"/stacks/{stack}").json(), [], []
    job = {"id": "j", "status": "succeeded", "promoted": promoted, "reason": "So says the gate.", "model": "numbers"}
    page.route("**/train", lambda route: orders.append(route.request.post_data_json) or route.fulfill(json=job))
    page.route("**/train/j", lambda route: route.fulfill(json=job) if polls else polls.append(1) or route.abort())
    page.goto(f"/#sheets/stack/{stack}")

    page.get_by_role("button", name="Learn from my corrections").dblclick()

    expect(page.locator(".news")).to_contain_text(outcome)
    expect(page.locator(".news")).to_contain_text("So says the gate.")
    [order] = orders
    assert order["model"] == "sheets-strict"
    assert server.get(f"/datasets/{order['dataset']}").status_code == 200
    assert server.get(f"/stacks/{stack}").json()["run"] == before["run"] + promoted
    assert corrections(server, stack) == {"p1-f1": "31"}
