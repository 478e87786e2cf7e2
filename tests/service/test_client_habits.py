"""Compressed bodies, trailing slashes and misplaced options."""

import gzip
import json
import zlib

import numpy as np
import pytest

from helpers import encoded, npz

PACKINGS = {
    "gzip": ("gzip", gzip.compress),
    "joined gzip files": ("GZIP", lambda data: gzip.compress(data[:99]) + gzip.compress(data[99:])),
    "deflate": ("deflate", zlib.compress),
    "deflate with no header": ("deflate", lambda data: zlib.compress(data, wbits=-15)),
    "identity": ("identity", bytes),
}


@pytest.mark.parametrize("packing", PACKINGS)
def test_a_compressed_body_gets_the_same_answer(server, ten, packing):
    encoding, pack = PACKINGS[packing]
    body = json.dumps({"pixels": np.reshape(ten * 20, (200, -1)).tolist()}).encode()  # several pieces
    packed = pack(body)
    expected = server.post("/predict/batch", content=body).json()

    for content in (packed, iter([packed[:1], packed[1:500], packed[500:]])):
        assert server.post("/predict/batch", content=content, headers={"Content-Encoding": encoding}).json() == expected


def test_an_upload_may_be_compressed(server, ten):
    file = npz(images=np.array(ten), labels=np.arange(10))
    plain = server.http.build_request("POST", "/datasets", data={"name": "packed"}, files={"file": ("a.npz", file)})
    headers = {"Content-Type": plain.headers["Content-Type"], "Content-Encoding": "gzip"}

    assert server.post("/datasets", content=gzip.compress(plain.read()), headers=headers).json()["samples"] == 10
    server.delete("/datasets/packed")


@pytest.mark.parametrize(
    ("path", "encoding", "body", "status", "cause"),
    [
        ("/predict", "gzip", gzip.compress(bytes(2**20)) * 4096, 413, "limit"),
        ("/train", "gzip", gzip.compress(b" " * 2**19), 413, "limit"),
        ("/predict", "gzip", gzip.compress(bytes(784))[:-4], 422, "cut short"),
        ("/predict", "gzip", b"not gzip at all", 422, "Content-Encoding"),
        ("/predict", "br", bytes(784), 415, "gzip, deflate"),
    ],
    ids=["4 GB", "recipe", "truncated", "plain", "brotli"],
)
def test_a_bad_compressed_body_is_refused_with_the_cause(server, path, encoding, body, status, cause):
    response = server.post(path, content=body, headers={"Content-Encoding": encoding})

    assert (response.status_code, cause in response.json()["detail"]) == (status, True)


def test_a_trailing_slash_changes_nothing(server, ten):
    for path in ("/predict", "/predict/batch", "/read"):
        file = encoded(ten[2])
        assert server.post(f"{path}/", content=file).json() == server.post(path, content=file).json()
    assert server.get("/models/digits8/").json()["name"] == "digits8"
    assert server.get("/datasets/", headers={"Origin": "https://example.com"}).status_code == 403
    assert server.get("/docs/", follow_redirects=True).url.path == "/docs"


@pytest.mark.parametrize("option", ["model", "threshold", "side"])
def test_an_option_in_a_batchs_body_is_not_ignored(server, ten, option):
    for body in (
        {"json": {"pixels": [ten[0].tolist()], option: 1}},
        {"files": {"file": encoded(ten[0])}, "data": {option: "1"}},
    ):
        assert f"'{option}' belongs in the query" in server.post("/predict/batch", **body).json()["detail"]
