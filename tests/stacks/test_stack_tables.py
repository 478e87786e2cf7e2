"""A stack's joined tables, the columns that people give them, and what is left to do."""

import csv
import io
import json

import openpyxl
import pytest

import paper
from stacking import read, small_table, submit


@pytest.fixture(scope="module")
def tallies(server):
    sheet, fields = paper.tally()
    definition = {"title": "Подсчёт 5", "fields": fields, "checks": ["a + b = c"]}
    made = server.post("/forms", data={"definition": json.dumps(definition)}, files={"file": paper.file_of(sheet)})
    assert made.status_code == 201, made.text
    return made.json()["name"]


def read_tables(server, **tables):
    url = submit(server, {f"{name}.png": small_table(texts) for name, texts in tables.items()})
    read(server, url)
    return url


def correct(server, url, texts, careful=False):
    reply = server.http.patch(f"{url}/cells", json={"texts": texts, "careful": careful})
    assert reply.status_code == 200, reply.text
    return reply.json()["queried"]


def doubts(server, url):
    return {each["title"]: each["cells"] for each in server.get(f"{url}/open").json()["doubts"]}


def test_a_column_is_named_and_ruled_on_every_like_page_and_that_outlasts_another_reading(server):
    url = read_tables(server, first=[["12", "34"], ["56", "78"]], second=[["23", "45"], ["32", "67"]])
    (table,) = server.get(f"{url}/tables").json()
    assert (table["definition"], table["pages"]) == ({"columns": [{"name": "c1"}, {"name": "c2"}]}, [1, 2])

    columns = [{"name": "वज़न"}, {"name": "height", "max": 50}]
    assert server.http.put(f"{url}/tables/{table['key']}", json={"columns": columns}).status_code == 204

    assert doubts(server, url) == {"height": ["p1-t1r2c2", "p2-t1r2c2"]}
    rows = server.get(f"{url}/tables/{table['key']}/rows?start=2").json()
    assert [[cell["shown"] for cell in row["cells"]] for row in rows] == [["23", "45"], ["32", "67"]]
    assert rows[1]["cells"][1]["note"] == "“67” is above the highest allowed, 50."
    server.post(f"{url}/read")
    assert read(server, url)["title"] == "2 files, first.png to second.png"
    last = {"file": "second.png", "page": 1, "row": 2, "वज़न": 32, "height": 67, "check": "height"}
    assert server.get(f"{url}/results").json()[-1] == last
    assert server.http.put(f"{url}/tables/{table['key']}", json={"columns": columns[:1]}).status_code == 422


def test_columns_reach_only_their_own_layout_and_a_skipped_one_is_left_empty(server):
    url = read_tables(server, pairs=[["12", "34"], ["56", "78"]], triples=[["23", "45", "67"], ["32", "54", "76"]])

    server.http.put(f"{url}/tables/1", json={"columns": [{"name": "a", "max": 20}, {"name": "b", "kind": "skip"}]})

    rows = list(csv.reader(io.StringIO(server.get(f"{url}/results?format=csv").text)))
    assert [row[4:] for row in rows[1:4]] == [["12", "", "", ""], ["56", "", "", "c1"], ["23", "45", "67", ""]]


def test_a_workbook_of_unlike_tables_has_the_names_that_each_was_given(server):
    url = read_tables(server, pairs=[["12", "34"], ["56", "78"]], triples=[["23", "45", "67"], ["32", "54", "76"]])

    server.http.put(f"{url}/tables/1", json={"columns": [{"name": "tag"}, {"name": "height"}]})

    book = openpyxl.load_workbook(io.BytesIO(server.get(f"{url}/results?format=xlsx").content))
    titles = [[cell.value for cell in sheet[1][4:6]] for sheet in book.worksheets[:2]]
    assert titles == [["tag", "height"], ["c1", "c2"]]


def test_a_slip_is_held_back_until_it_is_insisted_on_and_a_broken_rule_stays_open(server, tallies):
    url = submit(server, {"one.png": paper.file_of(paper.tally(["12", "34", "46"])[0])}, form=tallies)
    read(server, url)

    queried = correct(server, url, {"p1-f1": "9..5", "p1-f2": "1034", "p1-f3": "1046"}, careful=True)
    assert queried["p1-f1"] == "“9..5” is not a number."
    assert queried["p1-f2"] == "“1034” is above the highest allowed, 999."
    assert not any(cell["corrected"] for cell in server.get(f"{url}/pages").json()[0]["cells"])

    correct(server, url, {"p1-f1": "12", "p1-f2": "1034", "p1-f3": "46"})
    left = server.get(f"{url}/open").json()
    assert (left["is_clear"], left["doubts"]) == (False, [])
    assert [(each["kind"], each["cell"]) for each in left["matters"]] == [("sum", "p1-f3"), ("rule", "p1-f2")]

    assert correct(server, url, {"p1-f2": "x34"}, careful=True) == {}
    assert server.get(f"{url}/open").json()["is_clear"]
    assert server.get(f"{url}/cells?cell=p1-f2").json()[0]["shown"] == "34"


def test_the_review_leads_with_what_a_failed_sum_points_to(server, tallies):
    sheets = [["1234", "", "1234"], ["12", "34", "47"]]
    url = submit(
        server, {f"{at}.png": paper.file_of(paper.tally(each)[0]) for at, each in enumerate(sheets)}, form=tallies
    )
    read(server, url)

    first, *rest = server.get(f"{url}/open").json()["doubts"]

    assert first["is_blamed"] and {cell[:2] for cell in first["cells"]} == {"p2"}
    assert [each["title"] for each in rest] == ["a", "c"]


def test_titles_in_another_script_make_forms_of_their_own(server, tallies):
    def made(title):
        return server.post("/forms", data={"definition": json.dumps({"title": title, "columns": [{"name": "a"}]})})

    assert made("Группа 5").json()["name"] != tallies
    assert made("Año 2027!").json()["name"] == "ano-2027"
    assert "'Подсчёт 5'" in made("Подсчёт 5").json()["detail"]


def test_a_forms_pages_are_added_reordered_and_removed_with_their_fields(server):
    sheet, fields = paper.tally()
    definition = json.dumps({"fields": fields, "checks": ["a + b = c"]})
    server.post("/forms", data={"name": "paged", "definition": definition}, files={"file": paper.file_of(sheet)})
    second = paper.file_of(paper.table([[""] * 4] * 4)[0][:1000])

    added = server.post("/forms/paged/pages", files={"file": ("back.png", second)}).json()
    turned = server.http.put("/forms/paged/pages", json={"order": [2, 1]}).json()
    halved = server.http.put("/forms/paged/pages", json={"order": [1]}).json()

    assert [page["height"] for page in added["pages"]] == [1754, 1000]
    assert [page["height"] for page in turned["pages"]] == [1000, 1754]
    assert [each["name"] for each in turned["fields"] if each.get("page") == 2] == ["a", "b", "c"]
    assert (turned["checks"], halved["checks"]) == (["a + b = c"], [])
    assert [each["name"] for each in halved["fields"]] == [each["name"] for each in added["fields"][3:]]
    assert server.http.put("/forms/paged/pages", json={"order": [1, 1]}).status_code == 422
