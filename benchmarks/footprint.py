"""Start-up, memory, idle cost, and serving while a job trains."""

import subprocess
import time
from pathlib import Path

import psutil

from benchmarks import rig
from benchmarks.serving import compact


def run(home: Path) -> None:
    bodies = [compact({"pixels": image.ravel().tolist()}) for image in rig.mnist_test()[0][:2000]]
    rig.table("What", "Measured")
    helping = rig.best_of(5, lambda: subprocess.run([*rig.NUMERANT, "--help"], capture_output=True, check=True))
    rig.row("`numerant --help`", f"{helping:.2f} s")
    with rig.ours(home, pinned=False) as server:
        rig.row("Ready, in a new home", f"{server.seconds_to_ready:.2f} s")
    with rig.ours(home, pinned=False) as server:
        web = psutil.Process(server.pid)
        rig.row("Ready, after that", f"{server.seconds_to_ready:.2f} s")
        time.sleep(4)
        before = _cpu_seconds(web)
        time.sleep(10)
        rig.row("Idle CPU, with the worker", f"{(_cpu_seconds(web) - before) / 10:.1%}")
        alone = rig.load(server.url + "/predict", bodies, 32).per_second
        rig.row("Web process, after load", f"{web.memory_info().rss / 2**20:.0f} MB")

        began = time.perf_counter()
        job = server.http.post("/train", json={}).headers["location"]
        _until(lambda: server.http.get(job).json()["progress"])
        rig.row("`POST /train {}` to its first epoch", f"{time.perf_counter() - began:.1f} s")
        _until(lambda: server.http.get(job).json()["status"] == "succeeded")
        rig.row("and to its end", f"{time.perf_counter() - began:.1f} s")
        rig.row("Web process, once it has handled jobs", f"{web.memory_info().rss / 2**20:.0f} MB")

        job = server.http.post("/train", json={"epochs": 100_000, "regularization": {"patience": None}}).headers[
            "location"
        ]
        _until(lambda: server.http.get(job).json()["progress"])
        beside = rig.load(server.url + "/predict", bodies, 32).per_second
        rig.row("Throughput kept while a job trains", f"{beside / alone:.0%}")


def _cpu_seconds(process: psutil.Process) -> float:
    return sum(sum(each.cpu_times()[:2]) for each in (process, *process.children(recursive=True)))


def _until(condition) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)
