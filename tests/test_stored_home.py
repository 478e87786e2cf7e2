"""A home made by an earlier release must open whole in every later one. Never make these archives again."""

import tarfile
from pathlib import Path

from sklearn.datasets import load_digits

import stacking
from helpers import Server, golden
from numerant import Classifier
from numerant_training.evaluation.reference_samples import ReferenceSamples


def unpack(folder, home, name="home"):
    with tarfile.open(Path(__file__).with_name(folder) / f"{name}.tar.gz") as archive:
        archive.extractall(home, filter="data")


def test_a_format_1_home_opens_and_its_work_goes_on(home):
    unpack("format-1", home)
    digits = load_digits()

    with Server(home) as server:
        waiting, done = server.get("/train").json()
        answers = server.post("/predict/batch?model=kept", json={"pixels": digits.data[:10].tolist()}).json()
        assert [each["digit"] for each in answers["predictions"]] == [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
        assert (done["status"], done["version"]) == ("succeeded", answers["version"])
        assert [(each["name"], each["samples"]) for each in server.get("/datasets").json()] == [
            ("mine", 300),
            ("feedback", 1),
        ]
        assert server.get(done["metrics_url"]).json()["feedback"]["samples"] == 1

        # It was queued by that release, and fine-tunes that version on that data set.
        job = server.finished(waiting["id"])
        assert (job["status"], job["model"]) == ("succeeded", "kept")
        assert job["accuracy"] > 0.8  # on the few dozen images that its parent never trained on


def test_a_format_1_model_of_numbers_answers_as_it_did(settings, registry):
    registry.install_shipped(Path(__file__).with_name("format-1"))
    old = registry.card("numbers", registry.versions("numbers")[0])
    cases = golden("line-1")

    readings = (
        Classifier("numbers", old.version, settings=settings).read_batch([each["picture"] for each in cases]).readings
    )

    assert (old.format, old.task, old.alphabet) == (1, "number", "0123456789.,-?")
    assert [each.status for each in readings] == [str(case["status"]) for case in cases]
    sure = [(each, case) for each, case in zip(readings, cases, strict=True) if case["confidence"] > 0.5]
    assert len(sure) > 5
    assert [each.text for each, _ in sure] == [str(case["text"]) for _, case in sure]
    assert all(len(truth) for _, truth, _ in ReferenceSamples.load(registry, old).mistakes()[:5])


def test_a_format_2_home_opens_with_its_form_and_its_stack(home):
    unpack("format-2", home)
    digits = load_digits()

    with Server(home) as server:
        (job,) = server.get("/train").json()
        card = server.get(f"/models/kept/versions/{job['version']}").json()
        answers = server.post("/predict/batch?model=kept", json={"pixels": digits.data[10:20].tolist()}).json()
        assert (card["format"], card["recipe"]["dataset"], answers["version"]) == (2, "mine", job["version"])
        assert [each["digit"] for each in answers["predictions"]] == digits.target[10:20].tolist()
        scored = server.get("/metrics?model=kept&dataset=mine").json()
        assert (scored["samples"] + scored["left_out"], scored["feedback"]["samples"]) == (300, 1)
        assert server.get("/forms/quiz").json()["checks"] == ["part_a + part_b + part_c = total"]

        (stack,) = server.get("/stacks").json()
        url, row = f"/stacks/{stack['id']}", "sheet.jpg,1,4242,34,8,25,67,"  # 4242 is a correction
        assert row in server.get(f"{url}/results?format=csv").text
        assert server.post(f"{url}/read").status_code == 202
        stacking.read(server, url)
        assert "sheet.jpg,1,4242," in server.get(f"{url}/results?format=csv").text


def test_stacks_of_format_1_give_the_spreadsheets_that_they_gave_and_keep_their_corrections(home):
    unpack("format-2", home, "stacks")

    with Server(home) as server:
        tables, sheets = (f"/stacks/{each['id']}" for each in server.get("/stacks").json())
        for url, file in ((tables, "tables.csv"), (sheets, "sheets.csv")):
            assert server.get(f"{url}/results?format=csv").text == (home / file).read_text()
        assert server.delete(f"{sheets}/cells/p1-f2").json()["text"] == "20"

        assert server.post(f"{tables}/read").status_code == 202
        stacking.read(server, tables)
        assert [cell["text"] for cell in server.get(f"{tables}/pages").json()[0]["cells"] if cell["corrected"]] == [
            "4242"
        ]
