"""The Try view under touch, slow replies and a dropped connection."""
# ruff: noqa: F811

import base64
import io
import re
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from helpers import ROOT, Server, copy_version, registry_at
from service.test_page import SEVEN, Held, browser, draw, page  # noqa: F401

SEVEN_JPG, NUMBER_JPG = (ROOT / "examples" / name for name in ("seven.jpg", "number.jpg"))
PREDICT = r"/predict\?"


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("try"), "--no-worker") as running:
        yield running


def ink(page):
    png = base64.b64decode(page.evaluate("document.getElementById('pad').toDataURL()").partition(",")[2])
    return np.asarray(Image.open(io.BytesIO(png)))[..., 3] > 0


def test_on_a_phone_a_tap_leaves_ink_a_second_finger_none_and_the_answer_is_in_sight(page, own):
    page.set_viewport_size({"width": 390, "height": 664})
    page.goto(own.url)
    box, touchscreen = page.locator("#pad").bounding_box(), page.context.new_cdp_session(page)

    def touch(kind, *points):
        places = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in points]
        fingers = [{"id": finger, "x": x, "y": y} for finger, (x, y) in enumerate(places)]
        touchscreen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})

    touch("touchStart", (0.2, 0.5))
    touch("touchStart", (0.2, 0.5), (0.8, 0.2))
    touch("touchMove", (0.2, 0.5), (0.8, 0.8))
    touch("touchEnd")

    expect(page.locator("#reading")).to_be_in_viewport(ratio=1)
    left, right = np.array_split(ink(page), 2, axis=1)
    assert (left.any(), right.any()) == (True, False)
    page.set_viewport_size({"width": 664, "height": 390})
    for part in ("#pad", "#clear", "#reading"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)


def test_a_slow_answer_is_shown_neither_for_the_next_picture_nor_after_clear(page, own):
    page.goto(own.url)
    slow = Held(page, PREDICT)
    page.set_input_files("#file", NUMBER_JPG)
    slow.wait()
    page.set_input_files("#file", SEVEN_JPG)
    expect(page.locator("#status")).to_have_text("ok")
    slow.release()
    page.wait_for_timeout(300)
    expect(page.locator("#status")).to_have_text("ok")

    page.evaluate("""() => {
        const decode = createImageBitmap, cleared = new Promise((go) => window.decodeNow = go);
        window.createImageBitmap = (file) => window.decoded = cleared.then(() => decode(file));
    }""")
    page.set_input_files("#file", NUMBER_JPG)
    page.click("#clear")
    page.evaluate("async () => { decodeNow(); await decoded; }")
    assert not ink(page).any()
    expect(page.locator("#answer")).to_be_hidden()


def test_an_answer_about_an_earlier_state_of_the_drawing_cannot_be_corrected(page, own):
    page.goto(own.url)
    draw(page, SEVEN)
    expect(page.locator("#status")).to_have_text("ok")
    slow = Held(page, PREDICT)

    draw(page, [(0.4, 0.5), (0.65, 0.5)])

    expect(page.locator("#status")).to_have_text("out of date")
    expect(page.locator("#bar-1")).to_be_disabled()
    slow.wait()
    slow.release()
    expect(page.locator("#bar-1")).to_be_enabled()


def test_after_a_dropped_connection_the_pad_stays_put_and_reading_goes_on(page, own, tmp_path):
    page.expected_refusals = ["net::ERR_", 422]
    page.goto(own.url)
    place = page.locator("#pad").bounding_box()
    page.route(re.compile(PREDICT), lambda route: route.abort(), times=1)

    page.set_input_files("#file", SEVEN_JPG)
    expect(page.locator("#read-error")).to_contain_text("cannot be reached")
    assert page.locator("#pad").bounding_box() == place
    page.click("#read-again")
    expect(page.locator("#reading")).to_have_text("7")

    page.set_input_files("#file", {"name": "notes.txt", "mimeType": "text/plain", "buffer": b"some notes"})
    expect(page.locator("#read-error")).to_contain_text("“notes.txt” is not a picture")
    desktop, folder = (
        page.context.new_cdp_session(page),
        {"items": [], "files": [str(tmp_path)], "dragOperationsMask": 1},
    )
    for kind in ("dragEnter", "dragOver", "drop"):
        desktop.send("Input.dispatchDragEvent", {"type": kind, "x": 300, "y": 300, "data": folder})
    expect(page.locator("#read-error")).to_contain_text("is a folder")


def test_several_digits_suggest_the_switch_which_keeps_the_photo_and_a_correction_can_be_undone(page, own):
    page.goto(own.url)
    page.set_input_files("#file", NUMBER_JPG)
    page.click("#read-whole")
    expect(page.locator("#reading")).to_have_text("40273")
    expect(page.get_by_label("Whole number")).to_be_checked()

    page.get_by_label("It says").fill("007")
    page.keyboard.press("Enter")
    expect(page.locator("#correct-hint")).to_contain_text("Stored as 007")
    stored = own.get("/datasets/feedback").json()
    assert (stored["task"], stored["counts"][0]) == ("number", 2)
    page.click("#undo")
    expect(page.locator("#undo")).to_be_hidden()
    assert own.get("/datasets/feedback").status_code == 404

    page.goto("data:text/html,elsewhere")  # a route of ours with no icon would log a 404 for one
    page.go_back()
    page.set_input_files("#file", SEVEN_JPG)
    expect(page.locator("#answer")).to_be_visible()
    assert page.get_by_label("Whole number").is_checked() == page.locator("#correct-number").is_visible()


def test_the_snippet_for_a_pasted_picture_needs_no_file(page, own, tmp_path):
    page.goto(own.url)
    page.evaluate(
        """(bytes) => {
            const clipboardData = new DataTransfer();
            clipboardData.items.add(new File([new Uint8Array(bytes)], "image.png"));
            document.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
        }""",
        list(SEVEN_JPG.read_bytes()),
    )
    page.click("#copy-curl")
    expect(page.locator("#copy-curl")).to_have_text("Copied")

    snippet = page.evaluate("navigator.clipboard.readText()")
    assert b'"digit":7' in subprocess.check_output(["sh"], input=snippet.encode(), cwd=tmp_path)


def test_the_snippet_for_a_chosen_file_says_where_to_run_it_and_runs_there(page, own):
    page.goto(own.url)
    page.set_input_files("#file", SEVEN_JPG)

    for button, program in (("#copy-curl", "sh"), ("#copy-python", sys.executable)):
        page.click(button)
        expect(page.locator(button)).to_have_text("Copied")
        snippet = page.evaluate("navigator.clipboard.readText()")

        assert snippet.startswith("# Run this in the folder that holds the image.")
        assert re.search(rb"digit.{1,2}7", subprocess.check_output([program, "-c", snippet], cwd=SEVEN_JPG.parent))


def test_a_swipe_over_a_photo_scrolls_the_page_and_leaves_the_photo(page, own):
    page.set_viewport_size({"width": 390, "height": 664})
    page.goto(own.url)
    page.set_input_files("#file", SEVEN_JPG)
    expect(page.locator("#reading")).to_have_text("7")
    expect(page.locator("#pad-hint")).to_be_hidden()
    photo, box, touchscreen = ink(page), page.locator("#pad").bounding_box(), page.context.new_cdp_session(page)

    for step in range(8):
        finger = {"x": box["x"] + 100, "y": box["y"] + 190 - 25 * step}
        touch = {"type": "touchMove" if step else "touchStart", "touchPoints": [finger]}
        touchscreen.send("Input.dispatchTouchEvent", touch)
    touchscreen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    assert page.evaluate("scrollY") > 0
    assert (ink(page) == photo).all()
    page.get_by_role("button", name="Clear, to draw").click()
    page.evaluate("scrollTo(0, 0)")
    draw(page, SEVEN)
    assert 0 < ink(page).mean() < 0.1


def test_back_keeps_what_was_chosen_after_a_link_to_a_version(page, own):
    page.goto(f"{own.url}/#models/digits8")
    page.get_by_role("link", name="Try it").click()
    expect(page.locator("#try-model")).to_have_value("digits8")
    page.get_by_text("Whole number").click()
    page.get_by_role("link", name="Models").click()

    with page.expect_response(re.compile(r"/models$")):
        page.go_back()

    page.set_input_files("#file", NUMBER_JPG)
    expect(page.locator("#answered-by")).to_contain_text("numbers")
    expect(page.locator("#reader-note")).to_be_hidden()


@pytest.mark.parametrize("is_in_sight", [True, False])
def test_a_version_that_is_deleted_gives_way_to_the_live_one_and_that_is_said(page, own, is_in_sight):
    page.expected_refusals = [404]
    registry = registry_at(own.home)
    version, live = copy_version(registry, "digits8", "digits8"), registry.live("digits8")
    page.goto(f"{own.url}/#try/digits8/{version}")
    expect(page.locator("#try-version")).to_have_value(version)

    own.delete(f"/models/digits8/versions/{version}")
    if not is_in_sight:
        page.get_by_role("link", name="Models").click()
        page.get_by_role("link", name="Try", exact=True).click()
        expect(page.locator("#reader-note")).to_be_visible()
    page.set_input_files("#file", SEVEN_JPG)

    expect(page.locator("#answered-by")).to_have_text(f"digits8, version {live}")
    expect(page.locator("#reader-note")).to_have_text(f"digits8/{version} has been deleted.")
