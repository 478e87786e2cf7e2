"""What the data plane does with versions that we did not train: a slow one, and one with no recipe."""

import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import pytest

from helpers import Server, registry_at
from numerant.registry.card import Card
from numerant.registry.versions import digest, new_version
from numerant_training.engine.onnx_builder import OnnxBuilder


def publish_foreign(registry, name, products):
    """Always answers 3, after this many products of large matrices."""
    graph = OnnxBuilder()
    work = graph.add("Expand", graph.add("Mul", graph.add("ReduceMean", "pixels", keepdims=0), 0.0), [1500, 1500])
    for _ in range(products):
        work = graph.add("MatMul", work, work)
    nothing = graph.add(
        "Mul", graph.add("ReduceMean", graph.add("Flatten", "pixels"), [1]), graph.add("ReduceMean", work)
    )
    onnx = graph.as_model(["N", 28, 28], graph.add("Add", nothing, np.eye(10)[3]), ["N", 10])
    ours = registry.card("digits28")
    serving = ours.model_dump(
        include={"created", "task", "alphabet", "side", "preprocessing", "threshold", "evaluation"}
    )
    card = Card(model=name, version=new_version(), files={"model.onnx": digest(onnx)}, **serving)
    registry.publish(card, {"model.onnx": onnx})
    registry.promote(name, card.version)


@pytest.fixture(scope="module")
def foreign(tmp_path_factory):
    home = tmp_path_factory.mktemp("foreign")
    publish_foreign(registry_at(home), "quick", 0)
    publish_foreign(registry_at(home), "slow", 10)
    with Server(home, "--no-worker") as server:
        yield server


def test_a_card_with_no_recipe_is_listed_served_and_scored_but_not_fine_tuned(foreign, ten):
    listed = {model["name"]: model for model in foreign.get("/models").json()}

    assert listed["quick"]["versions"][0]["l2"] is None
    assert foreign.post("/predict?model=quick", content=ten[5].tobytes()).json()["digit"] == 3
    assert foreign.get("/metrics?model=quick").json()["recipe"] is None
    assert foreign.get("/metrics/misread?model=quick").json() == []
    plots = [
        foreign.get(f"/metrics/plots/{name}.png?model=quick") for name in ("confusion", "lambda", "curves", "weights")
    ]
    assert [each.status_code for each in plots] == [200, 200, 404, 404]
    refused = foreign.post("/train", json={"base": "fine-tune", "parent": "quick", "dataset": "mnist"})
    assert (refused.status_code, "not trained here" in refused.text) == (422, True)


def test_a_slow_model_does_not_hold_up_the_event_loop(foreign, ten):
    def predict():
        return httpx.post(f"{foreign.url}/predict?model=slow", content=ten[5].tobytes(), timeout=90).json()["digit"]

    predict()  # which loads it
    checks = 0
    with ThreadPoolExecutor(1) as pool:
        answer = pool.submit(predict)
        time.sleep(0.1)
        while not answer.done():
            checks += foreign.get("/healthz").is_success

    assert answer.result() == 3
    assert checks > 10  # on the loop, the first would wait for the model to finish
