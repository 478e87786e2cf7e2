"""A stack's spot check, over HTTP."""

import io
from concurrent.futures import ThreadPoolExecutor

import openpyxl
import pytest
from scipy.stats import beta

from numerant import Client
from stacking import read, small_table, submit

TEXTS = [["12", "34", ""], ["56", "", "78"], ["", "23", "45"]]


@pytest.fixture
def url(server):
    url = submit(server, {"a.png": small_table(TEXTS), "b.png": small_table(TEXTS[::-1])})
    read(server, url)
    return url


def sample(server, url, count):
    reply = server.get(f"{url}/sample?count={count}")
    assert reply.status_code == 200, reply.text
    return reply.json()["cells"]


def answer(server, url, texts):
    assert server.http.patch(f"{url}/cells", json={"texts": texts}).status_code == 200


def counts(server, url):
    quality = server.get(url).json()["quality"]
    return quality and (quality["checked"], quality["wrong"])


def test_only_answers_that_stand_on_drawn_cells_count(server, url):
    unflagged = {
        cell["id"]
        for page in server.get(f"{url}/pages").json()
        for cell in page["cells"]
        if cell["status"] != "uncertain"
    }
    drawn = server.get(f"{url}/sample?count=3").json()
    first, second, third = drawn["cells"]
    assert (drawn["total"], drawn["next"]) == (len(unflagged), None)
    assert all(cell["picture"] and cell["id"] in unflagged for cell in drawn["cells"])

    answer(server, url, {min(unflagged - {cell["id"] for cell in drawn["cells"]}): "noticed"})
    assert counts(server, url) is None
    answer(server, url, {first["id"]: first["text"]})
    server.http.patch(f"{url}/cells/{second['id']}", json={"text": "wrong"})
    assert counts(server, url) == (2, 1)
    answer(server, url, {second["id"]: second["text"]})
    assert counts(server, url) == (2, 0)
    server.delete(f"{url}/cells/{second['id']}")
    assert counts(server, url) == (1, 0)
    assert [cell["id"] for cell in sample(server, url, 2)] == [second["id"], third["id"]]


def test_draws_at_the_same_time_are_all_remembered_and_agree(server, url):
    with ThreadPoolExecutor(6) as pool:
        draws = list(pool.map(lambda count: sample(server, url, count), range(1, 7)))

    answer(server, url, {cell["id"]: cell["text"] for cell in draws[-1]})

    assert all(each == draws[-1][: len(each)] for each in draws)
    assert counts(server, url) == (6, 0)


def test_a_check_outlasts_new_names_but_not_new_rules_or_readings(server, url):
    def define(**rules):
        columns = [{"name": "a"} | rules, {"name": "b"}, {"name": "c"}]
        assert server.http.put(f"{url}/tables/1", json={"columns": columns}).status_code == 204

    checked = {cell["id"]: cell["text"] for cell in sample(server, url, 2)}
    answer(server, url, checked)

    define(places=1)
    assert counts(server, url) is None
    define()
    assert counts(server, url) == (2, 0)
    server.post(f"{url}/read")
    assert read(server, url)["quality"] is None
    assert not {cell["id"] for cell in sample(server, url, 100)} & set(checked)


def test_the_client_checks_a_stack_and_its_workbook_tells_of_it(server, url):
    stack = server.get(url).json()
    with Client(server.url) as client:
        cells = client.sample(stack, 5)
        assert client.quality(stack) is None
        client.correct(stack, {cell["id"]: cell["text"] for cell in cells} | {cells[0]["id"]: "999"})
        quality = client.quality(stack["id"])

    about = dict(openpyxl.load_workbook(io.BytesIO(server.get(f"{url}/results?format=xlsx").content))["about"].values)
    assert (quality["low"], quality["high"]) == pytest.approx((beta.ppf(0.025, 1, 5), beta.ppf(0.975, 2, 4)))
    assert (about["Errors that remain"], about["Found wrong"]) == (quality["summary"], 1)
    assert about["Model numbers"] == stack["version"]
    assert [server.get(f"{url}/sample?count={count}").status_code for count in (0, 1001)] == [422, 422]
