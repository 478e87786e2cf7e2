"""The Sheets tab in Chromium, and stacks for it to show."""

import csv
import json

import pytest

from helpers import ROOT, wait_for
from stacking import read, submit

QUIZZES, QUIZ = ROOT / "examples" / "quizzes.pdf", ROOT / "examples" / "quiz.png"
KEY = "sesame"
PHONE = {"viewport": {"width": 390, "height": 760}, "has_touch": True, "is_mobile": True}


def _tab(browser, server, **device):
    context = browser.new_context(base_url=server.url, **device)
    context.set_default_timeout(90_000)
    context.add_init_script(f"if (location.protocol === 'http:') sessionStorage.setItem('key', '{KEY}')")
    page, faults = context.new_page(), []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    yield page
    context.close()
    assert [fault for fault in faults if "Failed to load resource" not in fault] == []


@pytest.fixture
def page(browser, server):
    yield from _tab(browser, server, viewport={"width": 1280, "height": 800})


@pytest.fixture
def phone(browser, server):
    yield from _tab(browser, server, **PHONE)


def make_form(server, name, sheet, **definition):
    reply = server.post("/forms", data={"name": name, "definition": json.dumps(definition)}, files={"file": sheet})
    assert reply.status_code == 201, reply.text
    return name


def read_stack(server, files, **parts):
    return read(server, submit(server, files, **parts))["id"]


def as_upload(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def cells_of(server, stack):
    return {cell["id"]: cell for page in server.get(f"/stacks/{stack}/pages").json() for cell in page["cells"]}


def corrections(server, stack):
    return {key: cell["text"] for key, cell in cells_of(server, stack).items() if cell["corrected"]}


def correct(server, stack, texts):
    assert server.http.patch(f"/stacks/{stack}/cells", json={"texts": texts}).status_code == 200


def until(page, condition):
    """The browser's routes are served only while Playwright is called."""
    return wait_for(lambda: page.wait_for_timeout(20) or condition())


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def answer(page, text):
    page.keyboard.type(text)
    page.keyboard.press("Enter")


def drag(page, start, end):
    for (x, y), act in ((start, page.mouse.down), (end, page.mouse.up)):
        page.mouse.move(x, y, steps=2)
        act()


def downloaded(page):
    with page.expect_download() as download:
        press(page, "Download CSV")
    return download.value.path().read_bytes()


def rows_in(saved):
    return list(csv.DictReader(saved.decode("utf-8-sig").splitlines()))
