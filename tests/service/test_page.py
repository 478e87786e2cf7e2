"""The web page, in Chromium."""

import re
import shutil
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

from helpers import ROOT, Server, encoded, require, zipped

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
SEVEN = [(0.3, 0.22), (0.7, 0.2), (0.55, 0.5), (0.45, 0.82)]
expect.set_options(timeout=90_000)


@pytest.fixture(scope="module")
def browser():
    require(shutil.which("chromium"), "chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def page(browser):
    """Fails the test on any console error other than a refusal that it expects, and on any foreign request."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    page, faults = context.new_page(), []
    page.expected_refusals = ()
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on(
        "request", lambda request: re.match(r"http://127\.0\.0\.1|data:", request.url) or faults.append(request.url)
    )
    yield page
    context.close()
    assert [fault for fault in faults if not any(f"status of {s}" in fault for s in page.expected_refusals)] == []


def draw(page, points):
    box = page.locator("#pad").bounding_box()
    first, *rest = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in points]
    page.mouse.move(*first)
    page.mouse.down()
    for point in rest:
        page.mouse.move(*point, steps=6)
    page.mouse.up()
    page.wait_for_load_state("networkidle")


def test_draw_a_seven_copy_the_request_and_read_a_number(page, server):
    page.goto(server.url)

    draw(page, SEVEN)
    expect(page.locator("#reading")).to_have_text("7")
    expect(page.locator("#status")).to_have_text("ok")
    expect(page.locator("#bars button")).to_have_count(10)
    page.click("#copy-curl")
    expect(page.locator("#copy-curl")).to_have_text("Copied")
    assert b'"digit":7' in subprocess.check_output(page.evaluate("navigator.clipboard.readText()") + " -s", shell=True)

    page.get_by_text("Whole number").click()
    page.set_input_files("#file", ROOT / "examples" / "number.jpg")
    expect(page.locator("#reading")).to_have_text("40273")


def test_train_twice_then_promote_and_roll_back(page, server):
    page.goto(f"{server.url}/#train")
    expect(page.locator("#recipe")).to_have_value("regularized8")
    page.fill("#model-name", "from-page")
    for run, epochs in enumerate(("20", "1"), 1):
        page.fill("#epochs", epochs)
        page.get_by_role("button", name="Start training").click()
        expect(page.locator("#jobs li", has_text="from-page").filter(has_text="succeeded")).to_have_count(run)
    assert page.locator("#chart polyline").count() >= 4

    page.get_by_role("link", name="Models").click()
    page.select_option("#model", "from-page")
    newest, oldest = (page.locator("#versions li").nth(row) for row in (0, 1))
    expect(oldest).to_contain_text("live")
    newest.get_by_role("button", name="Promote").click()
    expect(newest).to_contain_text("live")
    newest.get_by_role("checkbox").check()
    expect(page.locator(".matrix")).to_have_count(2)
    page.locator(".matrix button").last.click()
    expect(page.locator(".gallery img").first).to_be_visible()
    page.click("#rollback")
    expect(oldest).to_contain_text("live")


def test_markup_in_an_error_stays_text(page, server, ten):
    page.expected_refusals = [422]
    name = "<img src=x onerror=alert(1)>.png"
    page.goto(f"{server.url}/#train")
    expect(page.locator("#recipe")).to_have_value("regularized8")

    page.set_input_files(
        "#upload-file", {"name": "a.zip", "mimeType": "application/zip", "buffer": zipped({name: encoded(ten[0])})}
    )

    expect(page.get_by_role("alert")).to_contain_text(f"{name} has no label")


def test_a_correction_asks_for_the_key_when_the_server_wants_one(page, home):
    page.expected_refusals = [401]
    with Server(home, "--no-worker", api_key="sesame") as server:
        page.goto(server.url)
        page.set_input_files("#file", ROOT / "examples" / "seven.jpg")
        page.click("#bar-1")
        page.get_by_label("API key").fill("sesame")
        page.keyboard.press("Enter")

        expect(page.locator("#correct-hint")).to_contain_text("Stored as a 1")
        assert server.get("/datasets/feedback", headers={"Authorization": "Bearer sesame"}).json()["counts"][1] == 1


def test_models_are_open_to_all_and_training_works_once_the_key_is_given(page, home):
    page.expected_refusals = [401]
    with Server(home, "--no-worker", api_key="sesame") as server:
        page.goto(f"{server.url}/#models")
        expect(page.locator(".matrix")).to_have_count(1)
        expect(page.get_by_label("API key")).to_be_hidden()

        page.get_by_role("link", name="Train").click()
        page.get_by_label("API key").fill("sesame")
        page.keyboard.press("Enter")
        expect(page.locator("#recipe")).to_have_value("regularized8")
        page.get_by_role("button", name="Start training").click()

        expect(page.locator("#jobs li")).to_contain_text("queued")
        page.goto("about:blank")  # or it would poll a server that has stopped


def test_the_openapi_page_works_offline(page, server):
    page.goto(f"{server.url}/docs")

    page.get_by_text("Read one digit").click()
    page.get_by_role("button", name="Execute").click()

    expect(page.locator(".live-responses-table")).to_contain_text('"digit": 7')
