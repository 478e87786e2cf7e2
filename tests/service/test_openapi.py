"""The document is true: generated requests get only the replies that it describes."""

import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import Server, encoded, on_paper


@pytest.fixture(scope="module")
def spare(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("spare"), "--no-worker") as running:
        yield running


def test_schemathesis_finds_no_crash_and_no_undocumented_reply(spare, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    (tmp_path / "schemathesis.toml").write_text(
        '[checks.not_a_server_error]\nexpected-statuses = ["2xx", "3xx", "4xx", 503]'
    )
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{spare.url}/openapi.json", "--checks", checks]
    # The event stream of a job that no worker takes never ends.
    options = ["--seed", "1", "--max-examples", "12", "--phases", "fuzzing", "--exclude-path-regex", "/events$"]

    done = subprocess.run([*command, *options], capture_output=True, text=True, cwd=tmp_path)

    assert done.returncode == 0, done.stdout[-6000:]


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["pixels", "image", "images", "label"]), inner)
    ),
)
ROUTES = st.sampled_from(["/predict", "/predict/batch", "/read", "/feedback", "/v2/models/digits8/infer"])


def body_for(route, key, value, shape):
    """All but `value` is in order, so that a request gets as far as `value` lets it."""
    if route.startswith("/v2"):
        return {"inputs": [{"shape": [1, *shape], "datatype": "FP32", "data": value}]}
    return {key: [value]} if route == "/predict/batch" else {key: value, "label": 1}


@settings(max_examples=200)
@given(ROUTES, st.sampled_from(["pixels", "image", "images"]), JSON)
def test_no_json_crashes_a_parser(spare, route, key, value):
    for body in ({key: value}, body_for(route, key, value, [2, 2])):
        assert spare.post(route, content=json.dumps(body)).status_code < 500


@settings(max_examples=200)
@given(ROUTES, st.integers(1, 70), st.integers(1, 200), st.integers(0, 2**32))
def test_no_shape_crashes_a_normaliser(spare, route, height, width, seed):
    pixels = np.random.default_rng(seed).choice([0, 0, 0, 255], (height, width)).tolist()

    response = spare.post(route, json=body_for(route, "pixels", pixels, [height, width]))

    assert response.status_code < 500
    if min(height, width) >= 8 and width != 64:  # anything else may be a flat array, or rows of them
        assert (response.is_success and "invalid" not in response.text) or "blank" in response.text, response.text


@settings(max_examples=200)
@given(
    st.sampled_from(["PNG", "JPEG", "GIF", "TIFF", "WEBP", "BMP"]),
    st.integers(4, 200),
    st.binary(min_size=1, max_size=4),
)
def test_no_damaged_file_crashes_a_decoder(spare, ten, kind, at, junk):
    file = encoded(on_paper(ten[3], (60, 60), 2), kind)

    assert spare.post("/predict", content=file[:at] + junk + file[at + len(junk) :]).status_code in (200, 413, 422)
