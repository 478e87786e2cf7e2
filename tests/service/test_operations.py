import io
import json
import subprocess
import sys
from itertools import pairwise
from typing import get_args

import numpy as np
import pytest
from PIL import Image
from prometheus_client.parser import text_string_to_metric_families
from scipy import ndimage

from fields import written
from helpers import Server, encoded, environment, wait_for
from numerant_training.evaluation.plot_names import PlotName


def test_prometheus_shows_requests_answers_versions_and_jobs(home, ten):
    with Server(home, "--no-worker") as server:
        server.post("/predict", content=ten[7].tobytes())
        server.post("/predict/batch", content=ten[7].tobytes() * 2 + bytes(784))
        server.get("/models/absent")
        server.post("/train")
        families = text_string_to_metric_families(server.get("/metrics/prometheus").text)
        live = server.get("/models/digits28").json()["live"]

    found = {
        (s.name, *(s.labels[key] for key in sorted(s.labels))): s.value for family in families for s in family.samples
    }
    assert found["numerant_predictions_total", "7", "digits28", "ok", live] == 3
    assert found["numerant_predictions_total", "none", "digits28", "blank", live] == 1
    assert found["numerant_requests_total", "/models/{name}", "404"] == 1
    assert found["numerant_request_seconds_count", "/predict"] == 1
    assert found["numerant_batch_size_sum",] == 4
    assert found["numerant_live_version", "digits28", live] == found["numerant_jobs", "queued"] == 1


def test_prometheus_has_a_histogram_of_confidence_for_digits_and_numbers(home, ten):
    blurred = [(a // 2 + b // 2).tobytes() for a, b in pairwise(ten)]
    with Server(home, "--no-worker") as server:
        answers = [server.post("/predict", content=body).json() for body in (ten[1].tobytes(), *blurred[:3])]
        answers += server.post("/predict/batch", content=b"".join(blurred[3:]) + bytes(784)).json()["predictions"][:-1]
        reading = server.post("/read", content=encoded(written("47", ten))).json()
        families = text_string_to_metric_families(server.get("/metrics/prometheus").text)

    (samples,) = [family.samples for family in families if family.name == "numerant_confidence"]
    for given in (answers, [reading]):
        confidences = np.array([answer["confidence"] for answer in given])
        *buckets, count, total = [sample for sample in samples if sample.labels["version"] == given[0]["version"]]
        assert [each.value for each in buckets] == [(confidences <= float(each.labels["le"])).sum() for each in buckets]
        assert (count.value, total.value) == (len(given), pytest.approx(confidences.sum()))
    assert min(answer["confidence"] for answer in answers) < 0.9


def test_a_failure_is_logged_as_json_under_the_id_that_the_caller_got(server):
    given = server.post("/predict", content=b"x", headers={"X-Request-ID": "from-caller"})
    made = server.get("/absent").headers["x-request-id"]

    wait_for(lambda: made in server.log.read_text())
    entries = {entry.get("request_id"): entry for entry in map(json.loads, server.log.read_text().splitlines()[1:])}
    assert given.headers["x-request-id"] == "from-caller"
    assert (entries["from-caller"]["status"], entries[made]["path"]) == (422, "/absent")


def test_a_server_whose_model_is_missing_is_alive_but_not_ready(home, server):
    assert server.get("/readyz").status_code == 200
    with Server(home, "--no-worker", digits28_model="absent") as lacking:
        assert (lacking.get("/healthz").status_code, lacking.get("/readyz").status_code) == (200, 503)


def test_a_wrong_method_is_told_the_right_one(server):
    response = server.get("/predict")

    assert (response.status_code, response.headers["allow"]) == (405, "POST")


def test_the_web_process_imports_no_trainer_and_turns_telemetry_off(home):
    script = """
import os, sys
from numerant_service.http.app import create_app
import numerant_service.jobs.queue, numerant_training.evaluation.plots
create_app()
print({"jax", "sklearn", "onnx"} & set(sys.modules), os.environ["ORT_DISABLE_TELEMETRY"])
"""
    env = environment(home) | {"ORT_DISABLE_TELEMETRY": "0"}

    assert subprocess.check_output([sys.executable, "-c", script], env=env, text=True) == "set() 1\n"


@pytest.mark.parametrize("model", ["digits8", "numbers"])
def test_every_picture_is_drawn(server, model):
    for name in get_args(PlotName):
        picture = Image.open(io.BytesIO(server.get(f"/metrics/plots/{name}.png?model={model}").content))
        # The title, the axes, a legend and a colour bar appear even with no data, so look only between them.
        below_title = np.asarray(picture.convert("RGB"), int)[60:, : picture.width * 4 // 5]
        coloured = np.ptp(below_title, axis=2) > 40
        solid_ink = ndimage.binary_erosion(below_title.max(axis=2) < 128, np.ones((3, 3)))  # thicker than text

        assert (solid_ink if name == "misread" else coloured).sum() > (30 if name == "lambda" else 500), name


def test_a_cell_of_the_confusion_matrix_leads_to_its_images(server):
    worst = server.get("/metrics").json()["most_confused"][0]

    images = server.get("/metrics/misread", params={"truth": worst["truth"], "predicted": worst["predicted"]}).json()

    assert len(images) == worst["count"]
