"""Each kind of body that /predict takes."""

import base64
import time
from functools import partial
from pathlib import Path

import httpx

from benchmarks import rig
from benchmarks.serving import JSON, OCTETS, compact
from numerant.inputs.images import encode_png
from numerant_training.datasets.built_in import published

ROUNDS = 3
FORM = {"Content-Type": "multipart/form-data; boundary=cut"}


def run(home: Path) -> None:
    images = rig.mnist_test()[0][:1000]
    pngs = list(map(encode_png, images))
    arrays = {
        "8x8": published.bundled_digits()[0][:1000].astype(int),
        "28x28, nested": images,
        "28x28, floats": images / 255,
        "28x28, inverted": 255 - images,
    }
    cases = {title: ([compact({"pixels": each.tolist()}) for each in stack], JSON) for title, stack in arrays.items()}
    cases |= {
        "784 raw bytes": ([each.tobytes() for each in images], OCTETS),
        "PNG as base64": ([compact({"image": base64.b64encode(png).decode()}) for png in pngs], JSON),
        "PNG as multipart": ([httpx.Request("POST", "/", files={"file": p}, headers=FORM).read() for p in pngs], FORM),
    }
    with rig.ours(home) as server:
        time.sleep(3)  # until its worker has started

        def rate(bodies: list[bytes], headers: dict) -> float:
            return rig.load(server.url + "/predict", bodies, 32, 1, headers).per_second

        runs = rig.interleaved(ROUNDS, {title: partial(rate, *case) for title, case in cases.items()})
    rig.table("To /predict, 32 connections", "Requests/s")
    for title, rates in runs.items():
        rig.row(title, f"{rates:,.0f}")
