"""Ten minutes of mixed requests, with bad ones, promotions, trials and stacks among them, watching memory."""

import json
from pathlib import Path

import numpy as np
import psutil

from benchmarks import rig, sheets
from benchmarks.serving import OCTETS, compact
from benchmarks.shadow import twin
from numerant.inputs.images import encode_png
from numerant.registry.storage import Storage
from numerant.registry.versions import Registry
from numerant.settings import Settings

MINUTES = 10
PAGES, FIELDS = 20, 20  # of each minute's stack
MODELS = ("digits28", "numbers")


def run(home: Path) -> None:
    images = rig.mnist_test()[0]
    files = [
        file.read_bytes() for name in ("canvas", "dida", "phone-photos") for file in rig.labelled_files(name)[0][::5]
    ]
    phases = [
        ("/predict", [compact({"pixels": image.tolist()}) for image in images], 32),
        ("/predict", files, 8),
        ("/predict/batch", [images[start : start + start // 20 + 1].tobytes() for start in range(0, 9000, 90)], 4),
        ("/read", [file.read_bytes() for file in rig.labelled_files("cheque-amounts")[0]], 8),
    ]
    scans = {"file": ("scans.pdf", sheets.pdf(PAGES, FIELDS, np.random.default_rng(0)))}
    rig.table("Minute", "Requests so far", "Canaries' answers so far", "Web process, MB", "Worker, MB")
    with rig.ours(home) as server:
        http, registry, total, by_canaries = server.http, Registry(Storage(Settings(home=home))), 0, 0
        form = {"name": "stock", "definition": json.dumps(sheets.definition(FIELDS))}
        http.post("/forms", data=form, files={"file": encode_png(sheets.blank(FIELDS))}).raise_for_status()
        for minute in range(1, MINUTES + 1):
            for name in MODELS:
                registry.promote(name, twin(registry, name))
                trial = {
                    "canary": {"version": twin(registry, name), "share": 0.2},
                    "shadow": {"version": twin(registry, name)},
                }
                http.put(f"/models/{name}/traffic", json=trial).raise_for_status()
            stack = http.post("/stacks", data={"form": "stock"}, files=scans).raise_for_status().headers["location"]
            for path, bodies, connections in phases:
                total += 15 * rig.load(server.url + path, bodies, connections, 15, OCTETS).per_second
                assert all(http.post(path, content=body[:-7]).status_code < 500 for body in bodies[:50])
            _finish(server, stack)
            counts = [each for name in MODELS for each in http.get(f"/models/{name}/traffic").json()["versions"]]
            assert not any(each["failed"] for each in counts)
            by_canaries += sum(each["answers"] for each in counts if each["role"] == "canary")
            web = psutil.Process(server.pid)
            worker = next(child for child in web.children() if "numerant_service.jobs.local_worker" in child.cmdline())
            sizes = (f"{each.memory_info().rss / 2**20:.0f}" for each in (web, worker))
            rig.row(minute, f"{total:,.0f}", f"{by_canaries:,}", *sizes)


def _finish(server: rig.Running, stack: str) -> None:
    """Wait for it, review it, correct it, save it and delete it."""
    server.http.get(f"{stack}/events").raise_for_status()
    state = server.http.get(stack).json()
    assert (state["status"], state["pages_read"]) == ("succeeded", PAGES), state
    server.http.get(f"{stack}/review").raise_for_status()
    server.http.patch(f"{stack}/cells/p1-f1", json={"text": "7"}).raise_for_status()
    server.http.get(f"{stack}/results?format=xlsx").raise_for_status()
    server.http.delete(stack).raise_for_status()
