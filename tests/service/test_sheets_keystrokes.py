"""What it costs to finish real pages in the Sheets tab, against typing them."""
# ruff: noqa: F401, F811

import csv
import re
from collections import Counter, defaultdict

from playwright.sync_api import expect

from helpers import data_file
from service.test_page import browser
from sheets_tab import answer, cells_of, downloaded, page, press
from stacking import read

UNKNOWN = "?"  # the label of a cell with no keyed value, which mostly holds a dash, a word or nothing
COUNTING = """
window.strokes = 0;
for (const type of ["keydown", "pointerdown"]) addEventListener(type, () => window.strokes++, true);
"""
PICKING_FILES = 4  # the button, the folder, select all and open, in the system's own dialog
TILES = """() => [...document.querySelectorAll(".tile")].map((tile) => [
  tile.id.slice("tile-".length), tile.querySelector("kbd").textContent, tile.querySelector("input").value,
])"""


def labels_by_cell(cells, labels):
    """A page's labels are one block of its table, and lie where most of them agree with what was read."""
    blocks, laid = defaultdict(dict), {}
    for row in labels:
        blocks[row["file"]][tuple(map(int, re.findall(r"\d+", row["field"])))] = row["label"]
    for file, block in blocks.items():
        own = (each for each in cells.values() if each["file"] == file and each["name"].startswith("t"))
        found = {tuple(map(int, re.findall(r"\d+", each["name"]))): each for each in own}
        votes = Counter(
            (table, row - down, column - across)
            for (table, row, column), cell in found.items()
            for (down, across), label in block.items()
            if label != UNKNOWN and cell["shown"] == label
        )
        table, rows, columns = votes.most_common(1)[0][0]
        for (down, across), label in block.items():
            if cell := found.get((table, down + rows, across + columns)):
                laid[cell["id"]] = label
    return laid


def keep_labelled_columns(page, tables, cells, labels):
    for table in tables:
        if len(tables) > 1:
            page.click(f"#table-{table['key']}")
            expect(page.locator(f"#table-{table['key']}")).to_have_attribute("aria-pressed", "true")
        press(page, "Choose columns")
        press(page, "Keep none")
        for column in {key.rpartition("c")[2] for key in labels if cells[key]["table"] == table["key"]}:
            page.get_by_label(f"Keep column {column}", exact=True).check()
        press(page, "Apply")
        expect(page.locator("dialog[open]")).to_have_count(0)


def review(page, labels):
    """By the keyboard alone. Where there is no label, any number that was read is taken for wrong and is emptied."""
    while page.wait_for_selector(".tile, .ending a.onward") and (tiles := page.evaluate(TILES)):
        for cell, letter, shown in tiles:
            label = labels.get(cell, UNKNOWN)
            if label == UNKNOWN and shown not in ("", "-", "?"):
                page.keyboard.press(letter)
                page.keyboard.press("Backspace")
                page.keyboard.press("Enter")
            elif label not in (UNKNOWN, shown):
                answer(page, letter + label)
        page.keyboard.press("Enter")


def test_field_sheets_are_finished_with_a_fifth_of_the_keystrokes_of_typing_them(page, server):
    folder = data_file("judge/pages/field-sheets")
    keyed = list(csv.DictReader((folder / "labels.csv").read_text().splitlines()))
    numbers = [row["label"] for row in keyed if row["label"] != UNKNOWN]
    typing = sum(map(len, numbers)) + len(keyed)  # each digit, and a key to leave each cell
    page.add_init_script(COUNTING)
    page.goto("/#sheets")

    page.set_input_files("#sheets-files", sorted(folder.glob("*.jpg")))
    press(page, "Read the sheets")
    page.wait_for_url("**/stack/*")
    stack = read(server, f"/stacks/{page.url.rpartition('/')[2]}")["id"]
    expect(page.get_by_role("button", name="Download CSV")).to_be_enabled()
    labels = labels_by_cell(cells := cells_of(server, stack), keyed)
    keep_labelled_columns(page, server.get(f"/stacks/{stack}/tables").json(), cells, labels)
    page.locator("a.onward", has_text="Review").click()
    review(page, labels)
    page.keyboard.press("Enter")
    downloaded(page)

    strokes, finished = page.evaluate("window.strokes") + PICKING_FILES, cells_of(server, stack)
    right = sum(finished[key]["shown"] == label for key, label in labels.items() if label != UNKNOWN)
    print(
        f"{strokes} keys and clicks against {typing}; {len(numbers) - right} of {len(numbers)} differ from the labels"
    )
    assert server.get(f"/stacks/{stack}/open").json()["doubts"] == []
    assert strokes <= typing / 5
    assert right >= 0.98 * len(numbers)  # or flagging nothing would pass
