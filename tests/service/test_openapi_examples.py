"""Every example at /docs runs as it stands. Only what the page leaves to its reader is supplied: files and ids."""

import json

import pytest

import paper
from helpers import ROOT, Server, encoded, zipped
from stacking import read, small_table, submit

REFUSED_FOR_A_SHIPPED_MODEL = {"delete", "rollback"}


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("examples")) as running:
        yield running


@pytest.fixture(scope="module")
def document(own):
    return own.get("/openapi.json").json()


def examples_of(part):
    given = part.get("examples", [part["example"]] if "example" in part else [])
    return {name: each["value"] for name, each in given.items()} if isinstance(given, dict) else dict(enumerate(given))


def bodies(media, document):
    """As the page fills them in: whole examples, or else one that is put together from those of the fields."""
    schema = media.get("schema", {})
    for choice in schema.get("anyOf", [schema]):
        if "$ref" in choice:
            schema = document["components"]["schemas"][choice["$ref"].rpartition("/")[2]]
    fields = {name: found[0] for name, each in schema.get("properties", {}).items() if (found := examples_of(each))}
    return examples_of(media) or examples_of(schema) or ({"fields": fields} if fields else {})


def operations(document):
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            given = ((each, examples_of(each)) for each in operation.get("parameters", []))
            parameters = [(each["in"], each["name"], next(iter(found.values()))) for each, found in given if found]
            values = {at: {name: value for place, name, value in parameters if place == at} for at in ("path", "query")}
            yield method, path, values["path"], values["query"], operation.get("requestBody", {}).get("content", {})


@pytest.fixture(scope="module")
def supplied(own, ten):
    """By the start of a path: the values for its gaps, and a file to send."""
    sheet, fields = paper.tally()
    second = paper.sheet()
    paper.printed(second, "Remarks of the officer", 200, 900, 1.6)
    paper.rule(second, range(200, 1001, 200), range(1000, 1601, 100))
    two_pages = paper.file_of(sheet, second, kind="PDF", resolution=150)
    remarks = {"name": "remarks", "box": [200, 1000, 400, 1100], "page": 2}
    for name, file, more in (("one", paper.file_of(sheet), []), ("two", two_pages, [remarks])):
        made = own.post(
            "/forms", data={"name": name, "definition": json.dumps({"fields": fields + more})}, files={"file": file}
        )
        assert made.status_code == 201, made.text
    of_form = read(own, submit(own, {"a.png": paper.file_of(sheet)}, form="one"))["id"]
    of_table = read(own, submit(own, {"a.png": small_table()}))["id"]
    return {
        "/stacks/{id}/tables": ({"id": of_table, "key": 1}, None),
        "/stacks": ({"id": of_form}, paper.file_of(sheet)),
        "/forms/{name}/pages": ({"name": "two"}, None),
        "/forms": ({"name": "one"}, paper.file_of(sheet)),
        "/datasets": ({}, zipped({f"{digit}/a.png": encoded(image) for digit, image in enumerate(ten)})),
        "/": ({"version": own.get("/models/digits28").json()["live"]}, (ROOT / "examples" / "number.jpg").read_bytes()),
    }


def test_every_example_of_a_body_runs_and_reads_as_what_it_shows(own, document, supplied):
    replies = {}
    for method, path, in_path, query, content in operations(document):
        gaps, file = next(each for start, each in supplied.items() if path.startswith(start))
        for kind, media in content.items():
            for name, body in bodies(media, document).items():
                sent = {"json": body} if kind == "application/json" else {"data": body, "files": {"file": file}}
                reply = own.http.request(method, path.format(**gaps | in_path), params=query, **sent)
                assert reply.is_success, (method, path, name, reply.text)
                replies[path, name] = reply.json() if reply.content else None
                if path == "/train":
                    own.delete(f"/train/{reply.json()['id']}")

    assert [replies["/predict", name]["digit"] for name in ("28x28", "8x8", "image")] == [7, 3, 7]
    assert replies["/read", "image"]["text"] == "40273"
    (table,) = replies["/read/page", "table"]["tables"]
    assert [[cell["value"] for cell in row] for row in table["rows"]] == [[12, 40, 7], [35, 86, 29], [64, 3, 58]]
    ran = {path for path, _ in replies}
    assert {"/train", "/feedback", "/forms", "/stacks/{id}/cells", "/v2/models/{name}/infer"} <= ran
    assert {path for path, each in document["paths"].items() if each.get("post", {}).get("tags") == ["reading"]} <= ran


def test_every_example_of_a_parameter_names_something_that_exists(own, document):
    live, ran = own.get("/models/digits28").json()["live"], set()
    for method, path, in_path, query, content in operations(document):
        if (in_path or query) and not content:
            reply = own.http.request(method, path.format(version=live, **in_path), params=query)
            is_refused = REFUSED_FOR_A_SHIPPED_MODEL & {method, path.rpartition("/")[2]}
            assert reply.status_code == (409 if is_refused else 200), (method, path, reply.text)
            ran.add(path)

    assert {"/metrics/compare", "/models/{name}", "/v2/models/{name}/ready"} <= ran
