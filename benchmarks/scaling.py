"""Every other feature, through the interface that users call, on a small input and on ten times as much.

Each generator prepares its inputs at a scale of 1 or 10, and yields what to time. Titles give the small size.
"""

import json
import os
import subprocess
import uuid
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import httpx
import numpy as np

from benchmarks import rig, sheets
from numerant import Classifier, Client
from numerant.inputs.images import encode_png
from numerant.registry.storage import Storage
from numerant.registry.versions import Registry, new_version
from numerant.settings import Settings
from numerant_training.engine.onnx_builder import OnnxBuilder

ROUNDS = 3
FIELDS = 20  # on a page of a stack
Cases = Iterator[tuple[str, Callable[[], object]]]


class Bench:
    """A server with a home and inputs of its own for one scale, and the three ways in."""

    def __init__(self, server: rig.Running, home: Path, scale: int) -> None:
        self.server, self.home, self.scale, self.rng = server, home, scale, np.random.default_rng(scale)
        self.client, self.classifier = Client(server.url, timeout=600), Classifier(settings=Settings(home=home))

    def http(self, method: str, path: str, **request: object) -> httpx.Response:
        return self.server.http.request(method, path, **request).raise_for_status()

    def cli(self, *arguments: object) -> None:
        env = os.environ | {"NUMERANT_HOME": str(self.home)}
        subprocess.run([*rig.NUMERANT, *arguments], env=env, check=True, capture_output=True)

    def saved(self, folder: str, pictures: list[np.ndarray]) -> list[Path]:
        (self.home / folder).mkdir()
        files = [self.home / folder / f"{row}.png" for row in range(len(pictures))]
        for file, picture in zip(files, pictures, strict=True):
            file.write_bytes(encode_png(picture))
        return files


def digits(bench: Bench) -> Cases:
    images, labels = (each[: 1000 * bench.scale] for each in rig.mnist_test())
    yield "`Classifier.predict_batch`, 1,000 arrays", partial(bench.classifier.predict_batch, images)
    yield "`Client.predict_batch`, 1,000 arrays", partial(bench.client.predict_batch, images)
    files = bench.saved("digits", images)
    yield "`numerant predict`, 1,000 files", partial(bench.cli, "predict", files[0].parent)
    # A score is kept, so each round needs a data set of its own.
    names = [bench.client.upload(_new_name(), dict(zip(files, labels, strict=True)))["name"] for _ in range(ROUNDS)]
    yield "`GET /metrics` on 1,000 images", lambda: bench.http("GET", f"/metrics?dataset={names.pop()}")


def numbers(bench: Bench) -> Cases:
    files = bench.saved("numbers", [sheets.number(4, bench.rng) for _ in range(100 * bench.scale)])
    yield "`Classifier.read_batch`, 100 numbers", partial(bench.classifier.read_batch, files)
    yield "`Client.read_batch`, 100 numbers", partial(bench.client.read_batch, files)
    yield "`numerant read`, 100 files", partial(bench.cli, "read", files[0].parent)
    long = [sheets.number(3 * bench.scale, bench.rng) for _ in range(100)]
    yield "Reading 100 numbers, of 3 digits each", partial(bench.client.read_batch, long)
    choices = [f"{each:04}" for each in bench.rng.choice(10**4, 500 * bench.scale, replace=False)]
    yield "Reading 100 numbers, with 500 `choices`", partial(bench.client.read_batch, files[:100], choices=choices)
    labelled = dict.fromkeys(files, "1234")
    yield "`Client.upload`, 100 numbers", lambda: bench.client.upload(_new_name(), labelled)
    yield "`POST /feedback`, 10 times", lambda: [bench.client.feedback(file, "1234") for file in files[::10]]


def pages(bench: Bench) -> Cases:
    cells = 30 * bench.scale
    page, blank = encode_png(sheets.filled(cells, bench.rng)), {"file": encode_png(sheets.blank(cells))}
    bench.http("POST", "/forms", data={"name": "page", "definition": json.dumps(sheets.definition(cells))}, files=blank)
    assert len(bench.client.read_page(page, form="page").cells()) == len(bench.client.read_page(page).cells()) == cells
    yield (
        "`POST /forms`, proposing 30 fields",
        lambda: bench.http("POST", "/forms", data={"name": _new_name()}, files=blank),
    )
    yield "`POST /read/page`, a form of 30 fields", partial(bench.client.read_page, page, form="page")
    yield "`POST /read/page`, a table of 30 cells", partial(bench.client.read_page, page)
    yield "`Classifier.read_page`, a table of 30 cells", partial(bench.classifier.read_page, page)


def stacks(bench: Bench) -> Cases:
    form = {"name": "stack", "definition": json.dumps(sheets.definition(FIELDS))}
    bench.http("POST", "/forms", data=form, files={"file": encode_png(sheets.blank(FIELDS))})
    (pdf := bench.home / "scans.pdf").write_bytes(sheets.pdf(10 * bench.scale, FIELDS, bench.rng))
    output = bench.home / "out.xlsx"
    read = partial(bench.client.read_stack, pdf, form="stack", output=output)
    url = f"/stacks/{read()['id']}"
    yield "`Client.read_stack`, 10 forms", read
    yield "`numerant extract`, 10 forms", partial(bench.cli, "extract", pdf, "--form", "stack", "-o", output)
    yield "A stack of 10 forms: its XLSX", partial(bench.http, "GET", f"{url}/results?format=xlsx")
    yield "A stack of 10 forms: the start of its review", partial(bench.http, "GET", f"{url}/review?limit=20")
    yield "A stack of 10 forms: a correction", partial(bench.http, "PATCH", f"{url}/cells/p9-f1", json={"text": "7"})


def models(bench: Bench) -> Cases:
    onnx = {"file": _random_features(300 * bench.scale, bench.rng)}
    yield "Importing a model of 300 units", lambda: bench.http("POST", f"/models/{_new_name()}/versions", files=onnx)
    registry = Registry(Storage(Settings(home=bench.home)))
    card = registry.card("digits8")
    for _ in range(100 * bench.scale):
        registry.publish(card.model_copy(update={"version": new_version()}), {})  # only cards are read
    bench.http("GET", "/models")
    yield "`GET /models` again, 100 versions", partial(bench.http, "GET", "/models")
    yield "`GET /models/digits8/traffic`, 100 versions", partial(bench.http, "GET", "/models/digits8/traffic")


FEATURES = (digits, numbers, pages, stacks, models)


def run(home: Path) -> None:
    rig.table("What", "Milliseconds", "Ten times the input", "Ratio")
    with rig.ours(home / "1", pinned=False) as first, rig.ours(home / "10", pinned=False) as second:
        small, large = Bench(first, home / "1", 1), Bench(second, home / "10", 10)
        for feature in FEATURES:
            for (title, little), (_, much) in zip(feature(small), feature(large), strict=True):
                runs = rig.interleaved(ROUNDS, {work: partial(_milliseconds, work) for work in (little, much)})
                ratio = runs[much].median / runs[little].median
                rig.row(title, f"{runs[little]:,.0f}", f"{runs[much]:,.0f}", f"{ratio:.1f}")


def _milliseconds(work: Callable[[], object]) -> float:
    return 1000 * rig.seconds_for(work)


def _new_name() -> str:
    return f"a{uuid.uuid4().hex[:8]}"


def _random_features(units: int, rng: np.random.Generator) -> bytes:
    """A classifier that needs no training loop: a random hidden layer, and least squares after it."""
    images, labels = (each[:5000] for each in rig.all_of_mnist())
    first = rng.normal(0, 1 / 28, (784, units)).astype(np.float32)
    hidden = np.maximum(images.reshape(-1, 784) / np.float32(255) @ first, 0)
    second = np.linalg.solve(hidden.T @ hidden + np.eye(units), hidden.T @ np.eye(10)[labels.astype(int)])
    graph = OnnxBuilder()
    logits = graph.add("MatMul", graph.add("Relu", graph.add("MatMul", "pixels", first)), second)
    return graph.as_model(["N", 784], logits, ["N", 10])
