"""What a shadow costs callers: their median wait, with it and without."""

import statistics
import time
from pathlib import Path

from benchmarks import rig
from benchmarks.serving import OCTETS, compact
from numerant.registry.storage import Storage
from numerant.registry.versions import Registry, new_version
from numerant.settings import Settings

ROUNDS = 5  # of a second each way, in turn, so that a machine whose speed drifts favours neither
NUMBER = rig.HERE.parent / "examples" / "number.jpg"


def twin(registry: Registry, name: str) -> str:
    """A second version with the live one's files, so that the shadow has as much to do."""
    card = registry.card(name)
    copy = card.model_copy(update={"version": new_version()})
    registry.publish(copy, {filename: registry.file(card, filename) for filename in card.files})
    return copy.version


def run(home: Path) -> None:
    images = rig.mnist_test()[0][:2048]
    arrays = [compact({"pixels": image.ravel().tolist()}) for image in images]
    batches = [batch.tobytes() for batch in images.reshape(-1, 256, 28, 28)]
    cases = {
        "A digit, 1 connection": ("digits28", "/predict", arrays, 1, None),
        "A digit, 32 connections": ("digits28", "/predict", arrays, 32, None),
        "256 digits, 1 connection": ("digits28", "/predict/batch", batches, 1, OCTETS),
        "A number, 1 connection": ("numbers", "/read", [NUMBER.read_bytes()], 1, OCTETS),
    }
    rig.table("Requests, without a pause", "p50, µs", "With a shadow", "Change", "Images that the shadow read a second")
    with rig.ours(home) as server:
        registry = Registry(Storage(Settings(home=home)))
        twins = {name: twin(registry, name) for name in ("digits28", "numbers")}
        time.sleep(3)  # until its worker has started
        for title, (name, route, bodies, connections, headers) in cases.items():
            traffic, alone, shadowed, read = f"/models/{name}/traffic", [], [], 0
            for _ in range(ROUNDS):
                for medians, split in ((shadowed, {"shadow": {"version": twins[name]}}), (alone, {})):
                    server.http.put(traffic, json=split).raise_for_status()
                    medians.append(rig.load(server.url + route, bodies, connections, 1, headers).median_us)
                    read += server.http.get(traffic).json()["agreement"]["compared"] if split else 0
            before, after = statistics.median(alone), statistics.median(shadowed)
            rig.row(title, f"{before:,.0f}", f"{after:,.0f}", f"{after / before - 1:+.1%}", f"{read / ROUNDS:,.0f}")
