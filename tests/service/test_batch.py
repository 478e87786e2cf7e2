import base64
import io
import json

import numpy as np
import pytest

from helpers import encoded, on_paper


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


FORMS = {
    "flat": lambda x: {"json": {"pixels": x.reshape(10, -1).tolist()}},
    "nested": lambda x: {"json": {"pixels": (1 - x / 255).tolist()}},
    "past 255": lambda x: {"json": {"pixels": (x.reshape(10, -1) * np.uint16(256)).tolist()}},
    "below 0": lambda x: {"json": {"pixels": (x.reshape(10, -1) - np.int16(128)).tolist()}},
    "base64": lambda x: {"json": {"images": [base64.b64encode(encoded(on_paper(each))).decode() for each in x]}},
    "files": lambda x: {"files": [("file", ("same.png", encoded(each))) for each in x]},
    "npy": lambda x: {"content": npy(np.float32(x))},
    "raw": lambda x: {"content": x.tobytes()},
    "raw of another side": lambda x: {"content": x.repeat(2, 1).repeat(2, 2).tobytes(), "params": {"side": 56}},
}


@pytest.mark.parametrize("form", FORMS)
def test_a_batch_is_answered_in_order(server, ten, form):
    reply = server.post("/predict/batch", **FORMS[form](np.array(ten))).json()

    assert [each["digit"] for each in reply["predictions"]] == list(range(10))
    assert reply["model"] == "digits28"


def test_a_bad_item_fails_alone(server, ten):
    items = [ten[1].tolist(), [0] * 785, [float("nan")] * 784, "x", [0] * 784, ten[2].ravel().tolist()]

    answers = server.post("/predict/batch", content=json.dumps({"pixels": items})).json()["predictions"]

    assert [each["status"] for each in answers] == ["ok", "invalid", "invalid", "invalid", "blank", "ok"]
    assert "label column" in answers[1]["detail"]


def test_rows_that_only_add_up_to_whole_images_are_not_cut_anew(server, ten):
    first, second, third = (each.ravel().tolist() for each in ten[:3])

    reply = server.post("/predict/batch", json={"pixels": [first, second + third[:1], third[1:]]}).json()

    assert [each["status"] for each in reply["predictions"]] == ["ok", "invalid", "invalid"]


def test_a_batch_agrees_with_single_requests(server, mnist):
    clean = mnist.images[:300]
    kinds = (clean, 255 - clean, clean // 3 + 40, np.roll(clean, 5, axis=1), 0 * clean)
    images = np.array([kinds[row % len(kinds)][row] for row in range(len(clean))])

    together = server.post("/predict/batch", content=images.tobytes()).json()["predictions"]
    alone = [server.post("/predict", content=image.tobytes()).json() for image in images]

    assert [each["digit"] for each in together] == [each["digit"] for each in alone]
    assert [each["confidence"] for each in together] == pytest.approx([each["confidence"] for each in alone], abs=1e-4)


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (bytes(785), 422, "multiples of 784"),
        (json.dumps({"pixels": [0] * 784}), 422, "/predict or /read"),
        (npy(np.array([{}], object)), 422, "plain array"),
        (bytes(784 * 10_001), 413, "10,000"),
    ],
    ids=["odd size", "one image", "pickle", "too many"],
)
def test_a_bad_batch_is_refused_whole(server, body, status, cause):
    response = server.post("/predict/batch", content=body)

    assert response.status_code == status
    assert cause in response.json()["detail"]
