import base64

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_digits

from helpers import ROOT, encoded, on_paper
from numerant import Classifier, Client, client, errors


@pytest.fixture(params=["Classifier", "Client"])
def reader(request, settings, server):
    if request.param == "Classifier":
        yield Classifier(settings=settings)
    else:
        with Client(server.url) as connected:
            yield connected


def test_a_batch_may_come_from_one_array_that_is_filled_again_and_again(reader, ten):
    def refilled(buffer):
        for image in ten:
            buffer[:] = image
            yield buffer

    for dtype in (np.uint8, float):
        batch = reader.predict_batch(refilled(np.empty((28, 28), dtype)))

        assert [each.digit for each in batch.predictions] == list(range(10))


def test_every_kind_of_source_is_read(reader, ten, tmp_path):
    photo = encoded(on_paper(ten[4]), "JPEG")
    (tmp_path / "four.jpg").write_bytes(photo)
    url = "data:image/jpeg;base64," + base64.b64encode(photo).decode()
    arrays = [
        ten[4],
        ten[4].tolist(),
        np.float32(ten[4] / 255).ravel(),
        ten[4] > 127,
        ten[4].tobytes(),
        ten[4].T.T[:, :, None],
    ]
    files = [
        photo,
        url,
        tmp_path / "four.jpg",
        str(tmp_path / "four.jpg"),
        Image.fromarray(on_paper(ten[4])).convert("RGB"),
    ]

    assert [reader.predict(source).digit for source in (*arrays, *files)] == [4] * 11
    assert reader.predict(load_digits().images[0]).model == "digits8"
    assert reader.read(ROOT / "examples" / "number.jpg").text == "40273"


def test_a_batch_keeps_its_order_and_goes_on_past_bad_items(reader, ten, monkeypatch):
    monkeypatch.setattr(client, "ITEMS_PER_REQUEST", 3)

    batch = reader.predict_batch([*ten[:5], [1, 2], "absent.png", b"junk", np.zeros((28, 28)), *ten[5:]])

    assert [each.digit for each in batch.predictions] == [0, 1, 2, 3, 4, None, None, None, None, 5, 6, 7, 8, 9]
    assert [each.status for each in batch.predictions[5:9]] == ["invalid", "invalid", "invalid", "blank"]
    assert "absent.png" in batch.predictions[6].detail


def test_one_model_answers_a_batch_however_many_requests_it_takes(reader, ten, monkeypatch):
    monkeypatch.setattr(client, "ITEMS_PER_REQUEST", 3)
    small = list(load_digits().images[10:14])

    mixed, after_junk = reader.predict_batch([*small, ten[7]]), reader.predict_batch([b"junk"] * 3 + small)

    assert (mixed.model, mixed.predictions[0].digit, mixed.predictions[4].digit) == ("digits28", 0, 7)
    assert (after_junk.model, [each.digit for each in after_junk.predictions[3:]]) == ("digits8", [0, 1, 2, 3])


def test_errors_are_the_same_in_process_and_over_http(reader, ten):
    with pytest.raises(errors.InvalidImage, match="PNG, JPEG"):
        reader.predict(b"junk")
    with pytest.raises(errors.InvalidInput, match="threshold"):
        reader.predict(ten[1], threshold=90)
