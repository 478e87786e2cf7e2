import csv
import json

import openpyxl
import pytest

import paper
from helpers import ROOT, Server, numerant
from numerant import Classifier, Client
from numerant.errors import InvalidInput, NotFound
from numerant.inputs.documents import load_page
from numerant.settings import Settings

EXAMPLES = ROOT / "examples"
MARKS = [["047213", "23", "30", "27", "80"], ["052980", "34", "8", "25", "67"], ["063745", "20", "32", "24", "75"]]


@pytest.fixture(scope="module")
def own_home(tmp_path_factory):
    return tmp_path_factory.mktemp("forms")


@pytest.fixture(scope="module")
def own_server(own_home):
    with Server(own_home, "--no-worker") as running:
        yield running


def define(server, name, **parts):
    return server.post("/forms", data={"name": name, **parts}, files={"file": (EXAMPLES / "quiz.png").read_bytes()})


def test_a_form_that_was_posted_reads_the_same_over_http_and_in_python(own_server, own_home):
    created = define(own_server, "quiz", definition=(EXAMPLES / "quiz.json").read_text())
    picture = load_page(EXAMPLES / "quizzes.pdf", 2).picture

    with Client(own_server.url) as client:
        reading = client.read_page(picture, form="quiz")
        assert client.read_page(paper.tally()[0], form="quiz").status == "unmatched"
        assert [cell.text for cell in client.read_page(picture).tables[0].rows[1]] == MARKS[1][1:]
        with pytest.raises(NotFound):
            client.read_page(picture, form="other")
        with pytest.raises(InvalidInput, match="3 pages"):
            client.read_page(EXAMPLES / "quizzes.pdf")

    assert (created.status_code, created.json()["checks"]) == (201, ["part_a + part_b + part_c = total"])
    assert [cell.text for cell in reading.fields.values()] == MARKS[1]
    assert Classifier(settings=Settings(home=own_home)).read_page(picture, form="quiz") == reading


def test_proposed_fields_can_be_seen_edited_and_deleted(own_server):
    form = define(own_server, "draft").json()
    assert [field.get("cells") for field in form["fields"]] == [6, None, None, None, None]
    assert own_server.get("/forms/draft/pages/1.png").content.startswith(b"\x89PNG")
    assert define(own_server, "draft").status_code == 409

    form["fields"] = [form["fields"][0] | {"name": "student"}]

    assert own_server.http.put("/forms/draft", json=form | {"checks": ["import os"]}).status_code == 422
    assert own_server.http.put("/forms/draft", json=form).json() == form == own_server.get("/forms/draft").json()
    assert form in own_server.get("/forms").json()
    assert [own_server.delete("/forms/draft").status_code for _ in range(2)] == [204, 404]


def test_a_form_named_in_the_body_is_refused_and_not_read_as_a_table(own_server):
    response = own_server.post("/read/page", data={"form": "quiz"}, files={"file": paper.file_of(paper.sheet())})

    assert (response.status_code, "query" in response.json()["detail"]) == (422, True)


def test_extract_keeps_the_order_over_several_processes_and_a_bad_file_fails_alone(home, tmp_path):
    (tmp_path / "torn.pdf").write_bytes(b"%PDF-")
    numerant(home, "forms", "create", "quiz", EXAMPLES / "quiz.png", "--definition", EXAMPLES / "quiz.json")
    files = (EXAMPLES / "quizzes.pdf", tmp_path / "torn.pdf", EXAMPLES / "quizzes.pdf")

    done = numerant(home, "extract", *files, "--form", "quiz", "--processes", 2, check=False)

    rows = list(csv.reader(done.stdout.splitlines()))[1:]
    assert [row[2:-1] for row in rows] == [*MARKS, [""] * 5, *MARKS]
    assert ["fails" in row[-1] for row in rows[:3]] == [False, False, True]
    assert (done.returncode, "damaged" in rows[3][-1]) == (1, True)
    assert json.loads(numerant(home, "forms", "show", "quiz").stdout)["fields"][0]["cells"] == 6


def test_extract_needs_no_set_up_for_a_table(home, tmp_path):
    numerant(home, "extract", EXAMPLES / "quizzes.pdf", "-o", tmp_path / "marks.xlsx")

    titles, *rows = openpyxl.load_workbook(tmp_path / "marks.xlsx").active.values
    assert [list(row[4:8]) for row in rows] == [list(map(int, marks[1:])) for marks in MARKS]
    assert titles[:4] == ("file", "page", "table", "row")


def test_the_columns_of_a_table_are_proposed_and_pages_become_a_dataframe(home):
    numerant(home, "forms", "create", "marks", EXAMPLES / "quizzes.pdf", "--table")
    names = [each["name"] for each in json.loads(numerant(home, "forms", "show", "marks").stdout)["columns"]]

    frame = Classifier(settings=Settings(home=home)).read_dataframe(EXAMPLES / "quizzes.pdf", form="marks")

    assert list(frame.columns) == ["file", "page", "row", *names, "check"]
    assert frame[names[-1]].sum() == 80 + 67 + 75
