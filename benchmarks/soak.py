"""Ten minutes of mixed requests, bad ones and promotions among them, watching the web process's memory."""

from pathlib import Path

import psutil

from benchmarks import rig
from benchmarks.serving import OCTETS, compact
from numerant.registry.storage import Storage
from numerant.registry.versions import Registry, new_version
from numerant.settings import Settings

MINUTES = 10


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
    rig.table("Minute", "Requests so far", "Resident memory, MB")
    with rig.ours(home) as server:
        registry, total = Registry(Storage(Settings(home=home))), 0
        card = registry.card("digits28")
        for minute in range(1, MINUTES + 1):
            copy = card.model_copy(update={"version": new_version()})
            registry.publish(copy, {name: registry.file(card, name) for name in card.files})
            registry.promote(copy.model, copy.version)
            for path, bodies, connections in phases:
                total += 15 * rig.load(server.url + path, bodies, connections, 15, OCTETS).per_second
                assert all(server.http.post(path, content=body[:-7]).status_code < 500 for body in bodies[:50])
            rig.row(minute, f"{total:,.0f}", f"{psutil.Process(server.pid).memory_info().rss / 2**20:.0f}")
