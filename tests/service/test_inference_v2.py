import base64

import numpy as np
import pytest
import tritonclient.http as triton
from PIL import Image

from helpers import ROOT, encoded


@pytest.fixture
def client(server):
    connected = triton.InferenceServerClient(server.url.removeprefix("http://"))
    yield connected
    connected.close()


def tensor(array, datatype, binary=True):
    return triton.InferInput("pixels", list(array.shape), datatype).set_data_from_numpy(array, binary_data=binary)


def test_health_and_metadata(client, server):
    live = server.get("/models/digits28").json()["live"]

    assert client.is_server_live() and client.is_server_ready() and client.is_model_ready("digits28", live)
    assert not client.is_model_ready("absent")
    assert "binary_tensor_data" in client.get_server_metadata()["extensions"]
    metadata = client.get_model_metadata("digits28")
    assert (metadata["versions"], metadata["inputs"][0]["shape"]) == ([live], [-1, 28, 28])
    assert metadata["platform"] == "onnx_onnxv1"


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize(("datatype", "dtype"), [("UINT8", np.uint8), ("FP32", np.float32), ("INT64", np.int64)])
def test_inference_gives_what_predict_gives(client, server, ten, binary, datatype, dtype):
    images = np.array([*(255 - image for image in ten), ten[0] * 0], dtype)
    outputs = [triton.InferRequestedOutput(name, binary_data=binary) for name in ("digit", "status", "probabilities")]
    alone = server.post("/predict", content=ten[4].tobytes()).json()

    result = client.infer("digits28", [tensor(images, datatype, binary)], alone["version"], outputs, request_id="7")

    assert result.as_numpy("digit").tolist() == [*range(10), -1]
    assert result.as_numpy("status")[-1] in ("blank", b"blank")
    np.testing.assert_allclose(result.as_numpy("probabilities")[4], alone["probabilities"], atol=1e-4)
    assert (result.get_response()["id"], result.get_response()["model_version"]) == ("7", alone["version"])


def test_with_no_outputs_named_all_come_back(client, ten):
    result = client.infer("digits28", [tensor(ten[6].reshape(1, 784), "UINT8")])

    assert (result.as_numpy("digit").tolist(), result.as_numpy("confidence").shape) == ([6], (1,))


@pytest.mark.parametrize("algorithm", ["gzip", "deflate"])
def test_a_request_may_be_compressed(client, ten, algorithm):
    result = client.infer("digits28", [tensor(np.array(ten), "UINT8")], request_compression_algorithm=algorithm)

    assert result.as_numpy("digit").tolist() == list(range(10))


def test_errors_come_in_the_protocols_form(client):
    with pytest.raises(triton.InferenceServerException, match=r"\[400\] Got 783 values"):
        client.infer("digits28", [tensor(np.zeros((1, 783), np.uint8), "UINT8")])


@pytest.mark.parametrize("binary", [True, False])
def test_the_model_of_numbers_is_ready_and_reads_what_read_does(client, server, binary):
    file = ROOT / "examples" / "number.jpg"
    expected = server.post("/read", content=file.read_bytes()).json()
    with Image.open(file) as photo:
        field = np.asarray(photo.convert("L"))
    files = np.array([file.read_bytes() if binary else base64.b64encode(file.read_bytes())], object)
    names = [each["name"] for each in client.get_model_metadata("numbers")["outputs"]]
    outputs = [triton.InferRequestedOutput(name, binary_data=binary) for name in names]

    pixels = client.infer("numbers", [tensor(np.array([field, field * 0]), "UINT8", binary)], outputs=outputs)
    ruled = client.infer("numbers", [tensor(files, "BYTES", binary)], parameters={"max": 1})

    assert client.is_model_ready("numbers") and names == ["text", "value", "confidence", "status"]
    np.testing.assert_array_equal(pixels.as_numpy("value"), [expected["value"], np.nan])
    assert pixels.as_numpy("status").astype("U").tolist() == ["ok", "blank"]
    assert (ruled.as_numpy("text")[0].decode(), ruled.as_numpy("status")[0]) == (expected["text"], b"uncertain")


def test_files_may_be_nested_as_their_shape_is(server, ten):
    rows = [[base64.b64encode(encoded(ten[digit])).decode()] for digit in (3, 7)]
    inputs = [{"name": "pixels", "datatype": "BYTES", "shape": [2, 1], "data": rows}]

    reply = server.post("/v2/models/digits28/infer", json={"inputs": inputs, "outputs": [{"name": "digit"}]})

    assert reply.json()["outputs"][0]["data"] == [3, 7]
