"""Correcting a whole number on the web page, in Chromium."""

from playwright.sync_api import expect

from helpers import ROOT, Server
from service.test_page import browser, page  # noqa: F401


def test_a_number_is_corrected_by_typing_what_it_says(page, home):  # noqa: F811
    with Server(home, "--no-worker") as server:
        page.goto(server.url)
        page.get_by_text("Whole number", exact=True).click()
        page.set_input_files("#file", ROOT / "examples" / "number.jpg")
        page.get_by_label("It says").fill("007")
        page.keyboard.press("Enter")

        expect(page.locator("#correct-hint")).to_contain_text("Stored as 007")
        stored = server.get("/datasets/feedback").json()
        assert (stored["task"], stored["counts"][0]) == ("number", 2)
