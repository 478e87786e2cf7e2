"""Fine-tune on 300 images of dida over HTTP, and score the other 200 and MNIST."""

import io
import time
import zipfile
from pathlib import Path

import numpy as np

from benchmarks import rig
from benchmarks.accuracy import tally
from numerant import Client

SPLITS = 3


def run(home: Path) -> None:
    files, labels = rig.labelled_files("dida")
    rig.table("Split", "Errors in 200 before", "After", "MNIST errors before", "After", "Seconds", "Live")
    with rig.ours(home, pinned=False) as server, Client(server.url) as shipped:
        mnist_before = tally(shipped, "mnist")[1]
        for split in range(SPLITS):
            order, name = np.random.default_rng(split).permutation(len(files)), f"dida{split}"
            with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
                for row in order[:300]:
                    archive.write(files[row], f"{labels[row]}/{row}.jpg")
            server.http.post("/datasets", data={"name": name}, files={"file": buffer.getvalue()}).raise_for_status()
            began = time.perf_counter()
            url = server.http.post("/train", json={"base": "fine-tune", "dataset": name, "model": name}).headers[
                "location"
            ]
            server.http.get(f"{url}/events")
            seconds, job = time.perf_counter() - began, server.http.get(url).json()
            with Client(server.url, model=name, version=job["version"]) as tuned:
                errors = [
                    sum(str(client.predict(files[row]).digit) != labels[row] for row in order[300:])
                    for client in (shipped, tuned)
                ]
                rig.row(split, *errors, mnist_before, tally(tuned, "mnist")[1], f"{seconds:.0f}", job["promoted"])
