"""Teaching the service whole numbers, through `Client`."""

import numpy as np
import pytest
from PIL import Image

from fields import written
from helpers import Server, encoded, numerant
from numerant import Client
from numerant.errors import InvalidDataset, InvalidInput, NotFound

SMALL_LINE_NETWORK = {"loss": "ctc", "layers": [{"kind": "conv", "channels": 4, "size": 5, "stride": 4}], "epochs": 1}


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("learning")) as server:
        yield server


@pytest.fixture
def client(running):
    with Client(running.url) as client:
        yield client
    running.delete("/datasets/feedback")


def saved(folder, digits, labels):
    """From each text that is written, to its file and label."""
    for text in labels:
        Image.fromarray(written(text, digits)).save(folder / f"cell {text}.png")
    return {folder / f"cell {text}.png": label for text, label in labels.items()}


def test_an_upload_of_numbers_is_scored_by_the_model_of_numbers(running, client, ten, tmp_path):
    info = client.upload("cells", saved(tmp_path, ten, {"203": 203, "": "", "28,0": "28", "47": "4/7", "86": "6"}))

    assert (info["task"], info["samples"], info["blanks"], info["left_out"]) == ("number", 5, 1, [])
    metrics = running.get("/metrics?dataset=cells").json()
    assert (metrics["model"], metrics["accuracy"], metrics["exact_match"]) == ("numbers", 0.6, 0.4)
    assert running.get("/metrics/compare?dataset=cells").json()["first"].startswith("numbers/")
    assert running.get("/metrics?dataset=cells&model=digits28").status_code == 422

    def misread(query):
        return [each["predicted"] for each in running.get(f"/metrics/misread?dataset=cells&{query}").json()]

    found = [misread(query) for query in ("", "truth=/&predicted=", "truth=", "truth=4/7", "truth=4")]
    assert found == [["47", "86"], ["47"], ["86"], ["47"], []]
    printed = numerant(running.home, "evaluate", "--dataset", "cells").stdout
    assert all(words in printed for words in ("numbers/", "Accuracy 60.00%", "as labelled 40.00%", "dropped"))


def test_a_correction_is_a_digit_or_a_number_by_its_label_or_its_model(running, client, ten):
    def correct(picture, label, **choice):
        with Client(running.url, **choice) as chosen:
            reply = chosen.feedback(picture, label)
        return reply["label"], reply["predicted"], reply["model"]

    assert correct(ten[7], "seven") == (7, 7, "digits28")
    assert correct(ten[7], 7, model="digits8")[::2] == (7, "digits8")
    assert correct(written("7", ten), 7, model="numbers") == ("7", "7", "numbers")
    assert correct(written("203", ten), "007") == ("007", "203", "numbers")
    assert correct(written("7,0", ten), "7,0")[::2] == ("7,0", "numbers")
    assert correct(written("", ten), "") == ("", "", "numbers")
    form = running.post("/feedback", files={"file": encoded(written("47", ten))}, data={"label": ""})
    assert (form.json()["label"], form.json()["predicted"]) == ("", "47")
    for picture, label, choice, error, cause in [
        (ten[1], 12, {}, InvalidDataset, "not a digit"),
        (written("12", ten), 12, {"model": "digits28"}, InvalidDataset, "not a digit"),
        (written("12", ten), "12kg", {}, InvalidDataset, "holds 'k'"),
        (written("", ten), "12", {}, InvalidInput, "blank"),
        (written("12", ten), "12", {"version": "absent"}, NotFound, "no version"),
    ]:
        with pytest.raises(error, match=cause):
            correct(picture, label, **choice)


def test_a_digit_model_goes_on_with_its_own_among_mixed_corrections(running, client, ten):
    for digit, image in enumerate(ten * 2):
        client.feedback(np.roll(image, 1 + digit // 10, axis=1), digit % 10)
    for text in ("203", "47", "86"):
        client.feedback(written(text, ten), text)

    def scored(query):
        metrics = running.get(f"/metrics?{query}").json()
        return metrics["model"], metrics["feedback"]["samples"]

    assert [scored("dataset=feedback"), scored("model=numbers")] == [("digits28", 20), ("numbers", 23)]
    assert running.get("/datasets/feedback").json()["samples"] == 23
    job = client.wait(client.train("fine-tune", parent="digits8", epochs=1, model="my-digits"))
    assert running.get(f"/models/my-digits/versions/{job['version']}").json()["training_samples"] == 16


def test_upload_fine_tune_look_promote_and_read(running, client, ten, tmp_path):
    for name, first in (("earlier", 100), ("later", 200)):
        client.upload(name, saved(tmp_path, ten, {str(number): number for number in range(first, first + 20)}))
    parent = client.wait(client.train(**SMALL_LINE_NETWORK, dataset="earlier", model="small"))

    job = client.wait(client.train("fine-tune", parent="small", dataset="later", epochs=1, promote="never"))

    card = running.get(f"/models/fine-tune-numbers/versions/{job['version']}").json()
    assert (card["task"], card["parent"]) == ("number", f"small/{parent['version']}")
    metrics = running.get(f"{job['metrics_url']}&dataset=later").json()
    assert (metrics["samples"], metrics["left_out"]) == (4, 16)
    assert metrics["symbol_confusion"] == card["evaluation"]["symbol_confusion"] is not None
    for plot in ("confusion", "bands", "misread", "curves"):
        assert running.get(f"/metrics/plots/{plot}.png?model={job['model']}&version={job['version']}").is_success
    running.post(f"/models/{job['model']}/promote", json={"version": job["version"]})
    with Client(running.url, model=job["model"]) as tuned:
        assert tuned.read(written("203", ten)).version == job["version"]
