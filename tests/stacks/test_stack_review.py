"""From a stack to a corrected spreadsheet, and to a data set."""

import csv
import io
import json

import openpyxl
import pytest

import paper
from helpers import ENDLESS, Server, copy_version, registry_at, wait_for, zipped
from numerant import Client
from numerant.inputs.images import decode, from_base64
from numerant_training.datasets.store import DatasetStore
from stacking import READER, read, small_table, submit


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("stacks")) as server:
        sheet, fields = paper.tally()
        fields[2]["name"] = "c/d?"
        # No sheet's numbers have four digits, so these three fields are in doubt whatever the model makes of them.
        fields = [each | {"min": 1000, "max": 9999} for each in fields]
        definition = json.dumps({"fields": fields, "checks": ["a + b + [c/d?] = 5000"]})
        made = server.post(
            "/forms", data={"name": "tally", "definition": definition}, files={"file": paper.file_of(sheet)}
        )
        assert made.status_code == 201, made.text
        yield server


def tallies(count):
    return paper.file_of(*[paper.tally(["12", "34", "56"])[0]] * count, kind="PDF", resolution=150)


def correct(server, url, cell, text):
    reply = server.http.patch(f"{url}/cells/{cell}", json={"text": text})
    assert reply.status_code == 200, reply.text
    return reply.json()


def test_bad_files_and_pages_fail_alone_with_their_reasons(own):
    archive = zipped({"1.png": paper.file_of(paper.sheet()), "2.jpg": b"no picture", "notes.txt": b""})
    url = submit(own, {"=scans.pdf": tallies(2), "cut.pdf": b"%PDF-1.4", "more.zip": archive}, form="tally")

    events = [json.loads(line[6:]) for line in own.get(f"{url}/events").text.splitlines() if line[:5] == "data:"]
    rows = list(csv.DictReader(io.StringIO(own.get(f"{url}/results?format=csv").text)))

    assert (events[-1]["status"], events[-1]["progress"], events[-1]["pages"]) == ("succeeded", 1, 5)
    assert events[-1]["left_out"] == ["more.zip/notes.txt"]
    assert own.get("/stacks").json()[0] == events[-1]
    assert [row["file"] for row in rows] == ["'=scans.pdf"] * 2 + ["cut.pdf", "more.zip/1.png", "more.zip/2.jpg"]
    assert [row["check"].partition(":")[0] for row in rows[2:]] == ["invalid", "unmatched", "invalid"]
    assert "damaged" in rows[2]["check"]
    assert own.get("/train").json() == []
    assert 'numerant_jobs{status="succeeded"} 0.0' in own.get("/metrics/prometheus").text
    wait_for(lambda: not own.descendant(READER))


def test_corrections_reach_every_export_and_a_data_set_and_outlast_another_reading(own):
    url = submit(own, {"scans.pdf": tallies(2)}, form="tally")
    read(own, url)
    assert own.post(f"{url}/dataset").status_code == 409
    first = own.get(f"{url}/review?limit=3").json()
    assert (first["total"], [cell["name"] for cell in first["cells"]]) == (6, ["a", "b", "c/d?"])
    assert all(decode(from_base64(cell["picture"]))[0].std() > 10 for cell in first["cells"])

    for cell, text in zip(first["cells"], ["4000", "1000", ""], strict=True):
        assert correct(own, url, cell["id"], text)["corrected"]
    rest = own.get(f"{url}/review", params={"after": first["next"]}).json()
    correct(own, url, rest["cells"][0]["id"], "777")
    undone = own.delete(f"{url}/cells/{rest['cells'][0]['id']}").json()
    dataset = own.post(f"{url}/dataset", json={"name": "checked"})
    version = copy_version(registry := registry_at(own.home), "numbers", "other")
    assert own.post(f"{url}/read", json={"model": "other", "version": version}).status_code == 202

    assert ([cell["page"] for cell in rest["cells"]], rest["next"]) == ([2, 2, 2], None)
    assert undone == rest["cells"][0] | {"picture": None}
    assert (dataset.status_code, dataset.json()["task"]) == (201, "number")
    assert DatasetStore(registry.storage).read("checked").labels.tolist() == ["4000", "1000", ""]
    assert [read(own, url)[key] for key in ("run", "model", "version")] == [2, "other", version]
    row = {"file": "scans.pdf", "page": 1, "a": 4000, "b": 1000, "c/d?": None, "check": ""}
    assert own.get(f"{url}/results").json()[0] == row
    book = openpyxl.load_workbook(io.BytesIO(own.get(f"{url}/results?format=xlsx").content))
    assert [cell.value for cell in book.active[2]] == ["scans.pdf", 1, 4000, 1000, None, None]
    assert [page["status"] for page in own.get(f"{url}/pages").json()] == ["ok", "uncertain"]
    assert own.get(f"{url}/review").json()["total"] == 3


def test_tables_are_read_and_corrected_while_training_goes_on(own):
    job = own.submit(ENDLESS)
    wait_for(lambda: own.job(job)["status"] == "running")
    url = submit(own, {"table.png": small_table()})
    read(own, url)
    assert own.delete(f"/train/{job}").json()["status"] == "cancelled"

    correct(own, url, "p1-t1r2c1", "9")
    correct(own, url, "p1-t1r2c1", "007")

    page = own.get(f"{url}/pages").json()[0]
    assert [cell["corrected"] for cell in page["cells"]] == [False, False, True, False]
    assert own.get(f"{url}/results").json()[1]["c1"] == "007"
    assert list(decode(own.get(f"{url}/pages/1.jpg").content)[0].shape[::-1]) == page["size"]
    for cell, text, status in [("p1-t1r1c1", "1" * 201, 422), ("p1-t1r3c1", "1", 404), ("p2-t1r1c1", "1", 404)]:
        assert own.http.patch(f"{url}/cells/{cell}", json={"text": text}).status_code == status


def test_a_correction_may_be_any_text_and_stays_text(own):
    url = submit(own, {"table.png": small_table()})
    read(own, url)

    cells = [correct(own, url, f"p1-t1r1c{at}", text) for at, text in enumerate(["=1+1", "+1,6"], 1)]

    assert [(cell["text"], cell["value"], cell["status"]) for cell in cells] == [
        ("=1+1", None, "ok"),
        ("+1,6", 1.6, "ok"),
    ]
    assert "1,1,1,'=1+1,1.6," in own.get(f"{url}/results?format=csv").text


def test_a_form_of_columns_needs_no_sheet_and_gives_a_row_for_each_row(own):
    definition = json.dumps({"columns": [{"name": "left"}, {"name": "right", "max": 50}]})
    made = own.post("/forms", data={"name": "pairs", "definition": definition})
    url = submit(own, {"fits.png": small_table(), "wider.png": small_table([["1", "2", "3"]] * 2)}, form="pairs")
    read(own, url)

    rows = [list(row.values()) for row in own.get(f"{url}/results").json()]

    assert (made.status_code, own.get("/forms/pairs").json()["columns"][1]) == (201, {"name": "right", "max": 50})
    assert rows[:2] == [["fits.png", 1, 1, 12, 34, ""], ["fits.png", 1, 2, 56, 78, "right"]]
    assert rows[2] == [
        "wider.png",
        1,
        None,
        None,
        None,
        "table 1 is not the form's: it has 3 columns where the form has 2",
    ]


def test_the_client_turns_a_folder_into_a_spreadsheet(own, tmp_path):
    (tmp_path / "monday").mkdir()
    for name in ("10.png", "2.png"):
        (tmp_path / "monday" / name).write_bytes(small_table())

    with Client(own.url) as client:
        stack = client.read_stack(tmp_path / "monday", output=tmp_path / "out.json")

    rows = json.loads((tmp_path / "out.json").read_text())
    assert (stack["pages"], [row["file"] for row in rows]) == (2, ["monday/2.png"] * 2 + ["monday/10.png"] * 2)


def test_a_request_that_is_refused_stores_nothing(own):
    before, table = sorted((own.home / "store").glob("stacks/*/*")), {"file": small_table()}

    assert own.post("/stacks", json={}).status_code == 422
    assert own.post("/stacks", files={"other": b"x"}).status_code == 422
    assert own.post("/stacks", files=table, data={"form": "absent"}).status_code == 404
    assert own.post("/stacks", files=table, data={"model": "digits8"}).status_code == 422
    assert "2000" in own.post("/stacks", files=[("file", b"")] * 2001).json()["detail"]
    assert sorted((own.home / "store").glob("stacks/*/*")) == before
