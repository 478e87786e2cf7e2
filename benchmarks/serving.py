"""28x28 arrays over HTTP: every server runs the shipped digits28 file."""

import json
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks import rig
from numerant.registry.session import Session

BATCH = 256
OCTETS = {"Content-Type": "application/octet-stream"}
RIVALS = {  # title: the peer, its route, and its dynamic batch size
    "MLServer": ("mlserver", "/v2/models/digits/infer", 1),
    "KServe": ("kserve", "/v1/models/digits:predict", 1),
    "BentoML": ("bentoml", "/predict", 1),
    "LitServe": ("litserve", "/predict", 1),
    "mosec": ("mosec", "/predict", 1),
    "mosec, batching": ("mosec", "/predict", 32),
}


def compact(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def peer_body(peer: str, images: np.ndarray) -> bytes:
    flat = images.ravel().tolist()
    tensor = {"name": "pixels", "shape": [len(images), 784], "datatype": "UINT8", "data": flat}
    return compact({"inputs": [tensor]} if peer == "mlserver" else {"pixels": flat})


def digits_in(reply: dict) -> list[int]:
    if "outputs" in reply:
        return next(output["data"] for output in reply["outputs"] if output["name"].startswith("digit"))
    return reply.get("digits") or [each["digit"] for each in reply.get("predictions", [reply])]


def measure(server: rig.Running, path: str, bodies: list[bytes], expected: np.ndarray, connections: int, headers=None):
    checked = bodies[: 200 if expected.shape[1] == 1 else 4]
    sent = headers or {"Content-Type": "application/json"}
    answers = [digits_in(server.http.post(path, content=body, headers=sent).json()) for body in checked]
    if answers != expected[: len(checked)].tolist():
        sys.exit(f"{server.url}{path} does not answer as the bare model does.")
    return rig.load(server.url + path, bodies, connections, headers=headers)


def run(home: Path) -> None:
    images = rig.mnist_test()[0][: 39 * BATCH]
    singles, batches, graph = images[:, None], images.reshape(-1, BATCH, 28, 28), Session(rig.ONNX.read_bytes())
    expected = graph(images).argmax(axis=1)
    one, many = expected[:, None], expected.reshape(-1, BATCH)
    bare_us = 1e6 * float(np.median([rig.best_of(1, lambda x=x: graph(x)) for x in singles[:3000]]))
    bare_rate = len(images) / rig.best_of(3, lambda: [graph(batch) for batch in batches])

    results = {}
    with rig.ours(home) as server:
        time.sleep(3)  # until its worker has started
        bodies = [compact({"pixels": image.ravel().tolist()}) for image in images]
        in_json = [compact({"pixels": batch.reshape(BATCH, -1).tolist()}) for batch in batches]
        results["Numerant"] = (
            measure(server, "/predict", bodies, one, 32).per_second,
            measure(server, "/predict", bodies, one, 1).median_us - bare_us,
            measure(server, "/predict/batch", in_json, many, 4).per_second * BATCH,
        )
        raw = [batch.tobytes() for batch in batches]
        tensor = {"name": "pixels", "shape": [BATCH, 28, 28], "datatype": "UINT8"}
        head = compact(
            {"inputs": [{**tensor, "parameters": {"binary_data_size": BATCH * 784}}], "outputs": [{"name": "digit"}]}
        )
        split = OCTETS | {"Inference-Header-Content-Length": str(len(head))}
        binary = {
            "raw bytes": measure(server, "/predict/batch", raw, many, 4, OCTETS),
            "/v2 binary": measure(server, "/v2/models/digits28/infer", [head + each for each in raw], many, 4, split),
        }

    for title, (peer, path, batching) in RIVALS.items():
        bodies = [peer_body(peer, image) for image in singles]
        with rig.running(
            [*rig.SERVER_CORE, rig.peer_python(peer), "servers.py", peer],
            lambda http, path=path, body=bodies[0]: http.post(path, json=json.loads(body), timeout=5),
            MODEL=str(rig.ONNX),
            BATCH=str(batching),
            SCRATCH=str(home),
        ) as server:
            large = [peer_body(peer, batch) for batch in batches]
            results[title] = (
                measure(server, path, bodies, one, 32).per_second,
                measure(server, path, bodies, one, 1).median_us - bare_us,
                measure(server, path, large, many, 4).per_second * BATCH if batching == 1 else None,
            )

    rig.table("Server", "Requests/s, 32 connections", "p50 less inference, µs", "Images/s, JSON batches of 256")
    own = results["Numerant"]
    rig.row("Numerant", *(f"{figure:,.0f}" for figure in own))
    for title in RIVALS:
        rate, delay, bulk = results[title]
        cells = (f"{rate:,.0f} ({own[0] / rate:.1f}x)", f"{delay:,.0f} ({delay / own[1]:.1f}x)")
        rig.row(title, *cells, f"{bulk:,.0f} ({own[2] / bulk:.1f}x)" if bulk else "")
    print(f"\nBare onnxruntime: {bare_us:.0f} µs for one image (median), {1e6 / bare_rate:.1f} µs each in batches.")
    for title, result in binary.items():
        rate = result.per_second * BATCH
        print(f"Batches of 256 as {title}: {rate:,.0f} images/s, {rate / bare_rate:.2f} of bare onnxruntime.")
