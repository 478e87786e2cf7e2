"""28x28 arrays over HTTP: every server runs the shipped digits28 file, and they take turns."""

import json
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import rig
from numerant import Classifier
from numerant.registry.session import Session
from numerant.settings import Settings

ROUNDS, SECONDS = 5, 2
BATCH = 256
JSON, OCTETS = {"Content-Type": "application/json"}, {"Content-Type": "application/octet-stream"}
OURS = "Numerant"
Measures = dict[tuple[str, str], Callable[[], float]]  # by server and column


class Rival(NamedTuple):
    peer: str
    path: str
    joined: int = 1  # the most requests that its dynamic batching puts together


RIVALS = {
    "MLServer": Rival("mlserver", "/v2/models/digits/infer"),
    "MLServer, batching": Rival("mlserver", "/v2/models/digits/infer", 32),
    "KServe": Rival("kserve", "/v1/models/digits:predict"),  # its batcher is a sidecar, which needs Kubernetes
    "BentoML": Rival("bentoml", "/predict"),
    "BentoML, batching": Rival("bentoml", "/predict", 32),
    "LitServe": Rival("litserve", "/predict"),
    "LitServe, batching": Rival("litserve", "/predict", 32),
    "mosec": Rival("mosec", "/predict"),
    "mosec, batching": Rival("mosec", "/predict", 32),
}


def compact(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def off_centre(images: np.ndarray) -> np.ndarray:
    """Each is pushed into the top left corner, whole, and so needs framing."""
    return np.array([np.roll(each, [-each.any(axis).argmax() for axis in (1, 0)], (0, 1)) for each in images])


def peer_body(rival: Rival, images: np.ndarray) -> bytes:
    flat = images.ravel().tolist()
    if rival.peer == "mlserver":
        return compact({"inputs": [{"name": "pixels", "shape": [len(images), 784], "datatype": "UINT8", "data": flat}]})
    return compact({"pixels": [flat] if rival.peer == "bentoml" and rival.joined > 1 else flat})


def digits_in(reply: dict | list) -> list[int]:
    if isinstance(reply, list):
        return digits_in(reply[0])
    if "outputs" in reply:
        return next(output["data"] for output in reply["outputs"] if output["name"].startswith("digit"))
    return reply.get("digits") or [each["digit"] for each in reply.get("predictions", [reply])]


def started(rival: Rival, home: Path) -> AbstractContextManager[rig.Running]:
    body = peer_body(rival, np.zeros((1, 28, 28), np.uint8))
    return rig.running(
        [*rig.SERVER_CORE, rig.peer_python(rival.peer), "servers.py", rival.peer],
        lambda http: http.post(rival.path, content=body, headers=JSON, timeout=5),
        MODEL=str(rig.ONNX),
        BATCH=str(rival.joined),
        SCRATCH=str(home),
    )


class Load:
    """Bodies for one route of one server, whose first answers have been checked."""

    def __init__(self, server: rig.Running, path: str, bodies: list[bytes], expected: np.ndarray, headers: dict = JSON):
        self._send = partial(rig.load, server.url + path, bodies, seconds=SECONDS, headers=headers)
        self._server, self._images = server, expected.shape[1]
        checked = bodies[: 200 if self._images == 1 else 4]
        answers = [digits_in(server.http.post(path, content=body, headers=headers).json()) for body in checked]
        if answers != expected[: len(checked)].tolist():
            sys.exit(f"{server.url}{path} does not answer as the model does in process.")

    def rate(self) -> float:
        """Images a second."""
        with self._server.resumed():
            return self._send(32 if self._images == 1 else 4).per_second * self._images

    def latency(self) -> float:
        with self._server.resumed():
            return self._send(1).median_us


def run(home: Path) -> None:
    images, labels = (each[: 39 * BATCH] for each in rig.mnist_test())
    singles, batches, graph = images[:, None], images.reshape(-1, BATCH, 28, 28), Session(rig.ONNX.read_bytes())
    bare = graph(images).argmax(axis=1)
    moved = Classifier(settings=Settings(home=home)).predict_batch(off_centre(images)).predictions
    moved = np.array([each.digit for each in moved])
    measures: Measures = {
        ("bare", "p50"): lambda: 1e6 * np.median([rig.seconds_for(partial(graph, x)) for x in singles[:3000]]),
        ("bare", "batches"): lambda: len(images) / rig.seconds_for(lambda: list(map(graph, batches))),
    }
    with ExitStack() as servers:
        server = servers.enter_context(rig.ours(home))
        time.sleep(3)  # until its worker has started
        measures |= _ours(server, images, bare, moved)
        server.pause()
        for title, rival in RIVALS.items():
            server = servers.enter_context(started(rival, home))
            load = Load(server, rival.path, [peer_body(rival, image) for image in singles], bare[:, None])
            measures[title, "rate"] = load.rate
            if rival.joined == 1:  # a lone request gains nothing by waiting, and a batch is one already
                large = Load(server, rival.path, [peer_body(rival, each) for each in batches], bare.reshape(-1, BATCH))
                measures |= {(title, "p50"): load.latency, (title, "batches"): large.rate}
            server.pause()
        runs = rig.interleaved(ROUNDS, measures)
    _report(runs)
    ours, unframed = (np.mean(each != labels) for each in (moved, graph(off_centre(images)).argmax(axis=1)))
    print(f"Of those, Numerant misreads {ours:.1%}, and the bare model {unframed:.1%}.")


def _ours(server: rig.Running, images: np.ndarray, bare: np.ndarray, moved: np.ndarray) -> Measures:
    clean, framed = (
        Load(server, "/predict", [compact({"pixels": image.ravel().tolist()}) for image in stack], expected[:, None])
        for stack, expected in ((images, bare), (off_centre(images), moved))
    )
    batches, many = images.reshape(-1, BATCH, 784), bare.reshape(-1, BATCH)
    in_json, raw = [compact({"pixels": batch.tolist()}) for batch in batches], [batch.tobytes() for batch in batches]
    tensor = {"name": "pixels", "shape": [BATCH, 28, 28], "datatype": "UINT8"}
    head = compact(
        {"inputs": [{**tensor, "parameters": {"binary_data_size": BATCH * 784}}], "outputs": [{"name": "digit"}]}
    )
    split = OCTETS | {"Inference-Header-Content-Length": str(len(head))}
    return {
        (OURS, "rate"): clean.rate,
        (OURS, "p50"): clean.latency,
        (OURS, "off centre"): framed.rate,
        (OURS, "batches"): Load(server, "/predict/batch", in_json, many).rate,
        (OURS, "raw bytes"): Load(server, "/predict/batch", raw, many, OCTETS).rate,
        (OURS, "/v2 binary"): Load(
            server, "/v2/models/digits28/infer", [head + each for each in raw], many, split
        ).rate,
    }


def _report(runs: dict[tuple[str, str], rig.Runs]) -> None:
    inference, bare_rate = runs["bare", "p50"], runs["bare", "batches"]
    for title in (OURS, *RIVALS):
        if (title, "p50") in runs:
            runs[title, "overhead"] = rig.Runs(each - inference.median for each in runs[title, "p50"])

    def cell(title: str, column: str) -> str:
        if (title, column) not in runs:
            return ""
        ratio = (runs[OURS, column].median / runs[title, column].median) ** (-1 if column == "overhead" else 1)
        return f"{runs[title, column]:,.0f}" + ("" if title == OURS or column == "p50" else f" ({ratio:.2f}x)")

    rig.table("Server", "Requests/s", "p50, µs", "p50 less inference, µs", "Images/s, JSON batches")
    for title in (OURS, *RIVALS):
        rig.row(title, *(cell(title, column) for column in ("rate", "p50", "overhead", "batches")))
    print(f"\nBare onnxruntime: {inference:.0f} µs for one image, and {bare_rate:,.0f} images/s in batches.")
    for title in ("raw bytes", "/v2 binary"):
        rate = runs[OURS, title]
        print(f"Batches as {title}: {rate:,.0f} images/s, {rate.median / bare_rate.median:.2f} of bare onnxruntime.")
    rate = runs[OURS, "off centre"]
    print(f"Digits off centre: {rate:,.0f} requests/s, {rate.median / runs[OURS, 'rate'].median:.2f} of clean ones.")
