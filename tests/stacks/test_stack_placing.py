"""Pages that a person places by hand, types in or sets aside."""

import json

import numpy as np
import pytest

import paper
from numerant.pages.locating.by_hand import changed_alike
from stacking import read, small_table, submit


def put(server, url, **body):
    reply = server.http.put(url, json=body)
    assert reply.is_success, reply.text


def read_twice(server, url):
    """The rows of its results, which a second reading must not change."""
    read(server, url)
    before = server.get(f"{url}/results").json()
    assert server.post(f"{url}/read").status_code == 202
    read(server, url)
    assert server.get(f"{url}/results").json() == before
    return before


def test_a_line_goes_to_the_same_place_in_a_like_table_that_is_larger_and_turned():
    before = [[(0, y), (100, y), (200, y)] for y in (0, 50)]
    after = [[(0, y), (25, y), (100, y), (250, y)] for y in (0, 50)]
    other = [[(x, 0), (x, 200), (x, 400)] for x in (900, 800, 700)]

    changed = changed_alike(other, before, after)

    np.testing.assert_allclose(changed, [[(x, 0), (x, 50), (x, 200), (x, 500)] for x in (900, 800, 700)])


def test_a_column_is_cut_off_on_like_pages_and_that_outlasts_another_reading(server):
    texts = {"a.png": [["12", "34", "56"], ["23", "45", "67"]], "b.png": [["32", "54", "76"], ["43", "65", "87"]]}
    url = submit(server, {name: small_table(each) for name, each in texts.items()})
    read(server, url)
    grid = server.get(f"{url}/pages").json()[0]["tables"][0]["grid"]
    crossed = server.http.put(f"{url}/pages/1/placing", json={"grids": [[line[::-1] for line in grid]]})

    put(server, f"{url}/pages/1/placing", grids=[[line[:3] for line in grid]], like_pages=True)

    rows = [(row["c1"], row["c2"], row.get("c3")) for row in read_twice(server, url) if row["row"]]
    assert rows == [(12, 34, None), (23, 45, None), (32, 54, None), (43, 65, None)]
    assert (crossed.status_code, "wrong order" in crossed.text) == (422, True)
    server.delete(f"{url}/pages/2/placing")
    assert [len(page["tables"][0]["grid"][0]) for page in server.get(f"{url}/pages").json()] == [3, 4]


@pytest.fixture(scope="module")
def form(server):
    sheet, fields = paper.tally()
    parts = {"name": "by-hand", "definition": json.dumps({"fields": fields})}
    assert server.post("/forms", data=parts, files={"file": paper.file_of(sheet)}).status_code == 201
    return "by-hand"


def test_pages_that_are_not_the_form_are_placed_typed_in_and_set_aside_for_good(server, form):
    faded = paper.tally(["12", "34", "56"])[0]
    faded[:, :800] = faded[:180] = 250
    other = paper.file_of(paper.table([["1", "2", "3"]] * 9)[0])
    url = submit(server, {"faded.png": paper.file_of(faded), "other.png": other, "notes.docx": b"PK"}, form=form)
    read(server, url)
    assert [each["kind"] for each in server.get(f"{url}/open").json()["matters"]][-2:] == ["unmatched", "unread"]

    put(server, f"{url}/pages/1/placing", corners=[[0, 0], [1240, 0], [1240, 1754], [0, 1754]])
    put(server, f"{url}/pages/2/placing", typed_in=True)
    put(server, f"{url}/pages/3/aside")
    assert [
        each["page_number"] for each in server.get(f"{url}/open").json()["matters"] if each["kind"] == "typing"
    ] == [2]
    server.http.patch(f"{url}/cells", json={"texts": {"p2-f1": "7", "p2-f2": "", "p2-f3": "9"}})

    rows = [[row[key] for key in ("file", "a", "b", "c")] for row in read_twice(server, url)]
    assert rows == [["faded.png", 12, 34, 56], ["other.png", 7, None, 9]]
    assert [each["file"] for each in server.get(f"{url}/open").json()["set_aside"]] == ["notes.docx"]
    assert server.http.put(f"{url}/pages/3/placing", json={"typed_in": True}).status_code == 409
    server.delete(f"{url}/pages/3/aside")
    assert len(server.get(f"{url}/results").json()) == 3
