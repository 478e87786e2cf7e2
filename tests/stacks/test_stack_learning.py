"""A stack teaches itself a hand that the shipped model cannot know: one that writes 4 as a Z with a bar."""

import csv
import io
import json
import signal

import cv2
import numpy as np
import pytest

import paper
from helpers import Process, Server, numerant, wait_for
from numerant import Client
from stacking import read, small_table, submit

ROWS, COLUMNS = 14, 6
LEARNER = "numerant_service.stacks.learner"
FIELDS = [
    {"name": f"r{row}c{column}", "box": [140 + 160 * column, 300 + 60 * row, 300 + 160 * column, 360 + 60 * row]}
    for row, column in np.ndindex(ROWS, COLUMNS)
]


def sheet(seed=None):
    """A page's file, and what its fields say. With no seed it is blank."""
    page, _, _ = paper.table([[""] * COLUMNS] * ROWS, cell=(160, 60))
    paper.printed(page, "Heights of the seedlings, in millimetres", 140, 200, 1.3)
    paper.printed(page, "Signed", 800, 1400, 1)
    rng, truth = np.random.default_rng(seed), []
    for field in FIELDS if seed is not None else ():
        truth.append("".join(rng.choice(list("44441235689"), 2)))
        for at, digit in enumerate(truth[-1]):
            x, y = np.add(field["box"][:2], (40 + 30 * at, 44)) + rng.integers(-2, 3, 2)
            if digit == "4":
                strokes = [[(0, -24), (18, -24), (0, 0), (18, 0)], [(2, -12), (8, -12), (12, -12), (17, -12)]]
                cv2.polylines(page, list(np.add(strokes, (x, y))), False, 20, 2, cv2.LINE_AA)
            else:
                paper.printed(page, digit, x, y, 1.1)
    return paper.file_of(page), truth


def misread(server, url, page, truth):
    cells = server.get(f"{url}/pages?start={page}&limit=1").json()[0]["cells"]
    return sum(cell["text"] != text for cell, text in zip(cells, truth, strict=True))


def corrected_stack(server):
    """Of two pages, the first of which a person has typed. Gives its URL, and the truth of each page."""
    definition = json.dumps({"fields": FIELDS})
    made = server.post("/forms", data={"name": "heights", "definition": definition}, files={"file": sheet()[0]})
    assert made.status_code == 201, made.text
    (first, typed), (second, truth) = sheet(1), sheet(2)
    read(server, url := submit(server, {"1.png": first, "2.png": second}, form="heights"))
    texts = {f"p1-f{at}": text for at, text in enumerate(typed, 1)}
    assert server.http.patch(f"{url}/cells", json={"texts": texts}).status_code == 200
    return url, typed, truth


def test_what_is_learnt_outlives_kill_9_serves_later_stacks_and_goes_with_its_stack(home, tmp_path):
    with Server(home, "--no-worker") as server:
        with Process(home, "worker") as worker:
            url, typed, truth = corrected_stack(server)
            before, identity = server.get(f"{url}/pages?start=2").json()[0]["cells"], url.rpartition("/")[2]
            assert misread(server, url, 2, truth) > 30

            started = server.post(f"{url}/learn")
            assert (started.status_code, started.json()["status"]) == (202, "queued")
            assert server.post(f"{url}/learn").status_code == server.get(f"{url}/results").status_code == 409
            wait_for(lambda: server.get(url).json()["learning"]["stage"])
            worker.stop(signal.SIGKILL)

        with Process(home, "worker"):
            learning = read(server, url)["learning"]
            assert (learning["status"], learning["can_go_back"]) == ("adopted", True), learning
            assert learning["judged"]["wrong_after"] < learning["judged"]["wrong_before"]
            assert misread(server, url, 1, typed) == 0
            assert misread(server, url, 2, truth) <= 5
            after = server.get(f"{url}/pages?start=2").json()[0]["cells"]
            for old, new in zip(before, after, strict=True):
                assert not (old["status"] == new["status"] == "ok" and old["value"] != new["value"])
            assert len(server.get("/models/numbers").json()["versions"]) == 1

            assert server.get("/forms/heights").json()["learnt_from"] == identity
            third, later_truth = sheet(3)
            read(server, later := submit(server, {"3.png": third}, form="heights", learnt_from="form"))
            assert misread(server, later, 1, later_truth) <= 5

        (tmp_path / "3.png").write_bytes(third)
        assert "--learnt-from form" in numerant(home, "extract", tmp_path / "3.png", "--form", "heights").stderr
        done = numerant(home, "extract", tmp_path / "3.png", "--form", "heights", "--learnt-from", "form")
        (row,) = csv.DictReader(io.StringIO(done.stdout))
        assert sum(row[field["name"]] != text for field, text in zip(FIELDS, later_truth, strict=True)) <= 5

        assert server.delete(f"{url}/learn").json()["learning"]["status"] == "undone"
        assert server.get(f"{url}/pages?start=2").json()[0]["cells"] == before
        assert server.delete(f"{url}/learn").status_code == 409
        assert "learnt_from" not in server.get("/forms/heights").json()
        refused = server.post("/stacks", files={"file": third}, data={"learnt_from": identity})
        assert (refused.status_code, "has learnt nothing" in refused.text) == (404, True)
        assert not [file for file in (home / "store").rglob("*") if file.name == "model"]


def test_cancelling_ends_the_process_and_leaves_the_readings(home):
    with Server(home) as server:
        url, _, _ = corrected_stack(server)
        before = server.get(f"{url}/results").json()
        server.post(f"{url}/learn")
        wait_for(lambda: server.get(url).json()["learning"]["stage"] and server.descendant(LEARNER))

        stack = server.delete(f"{url}/learn").json()

        assert (stack["status"], stack["learning"]["status"]) == ("succeeded", "cancelled")
        wait_for(lambda: not server.descendant(LEARNER))
        assert server.get(url).json()["learning"]["status"] == "cancelled"
        assert server.get(f"{url}/results").json() == before


@pytest.mark.parametrize("through", ["client", "command"])
def test_a_few_cells_are_too_little_to_learn_from_and_are_still_read(through, server, home, tmp_path):
    (page := tmp_path / "page.png").write_bytes(small_table())
    output = tmp_path / "out.csv"

    if through == "client":
        with Client(server.url) as client:
            said = client.read_stack(page, output=output, learn=True)["learning"]["summary"]
    else:
        said = numerant(home, "extract", page, "--learn", "-o", output).stderr

    assert "The readings stay" in said
    assert "56,78" in output.read_text(encoding="utf-8-sig")
