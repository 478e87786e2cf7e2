"""Every other feature, through the interface that users call, at two sizes."""

import base64
import io
import os
import subprocess
import time
import zipfile
from pathlib import Path

import httpx
import numpy as np

from benchmarks import rig
from benchmarks.serving import compact
from numerant import Classifier, Client
from numerant.inputs.images import encode_png
from numerant.registry.storage import Storage
from numerant.registry.versions import Registry, new_version
from numerant.settings import Settings
from numerant_training.datasets.built_in import published


def run(home: Path) -> None:
    parts = [published.mnist(part, Settings()) for part in ("train", "test")]
    images, labels = map(np.concatenate, zip(*parts, strict=True))
    pngs = [encode_png(image) for image in images]
    with rig.ours(home) as server:
        time.sleep(3)  # until its worker has started
        _single_requests(server, images[:1000], pngs[:1000])
    print()
    rig.table("What", "Small", "Ten times the input")
    with rig.ours(home, pinned=False) as server:
        _uploads(server, images, labels, pngs)
        _in_python(server, home, images, pngs)
        _many_versions(server, home)


def _single_requests(server: rig.Running, images: np.ndarray, pngs: list[bytes]) -> None:
    form = {"Content-Type": "multipart/form-data; boundary=cut"}
    arrays = {
        "8x8": published.bundled_digits()[0][:1000].astype(int),
        "28x28, nested": images,
        "28x28, floats": images / 255,
        "28x28, inverted": 255 - images,
        "28x28, off centre": np.roll(images, (4, -4), (1, 2)),
    }
    cases = {title: ([compact({"pixels": each.tolist()}) for each in stack], None) for title, stack in arrays.items()}
    cases["784 raw bytes"] = ([each.tobytes() for each in images], {"Content-Type": "application/octet-stream"})
    cases["PNG as base64"] = ([compact({"image": base64.b64encode(png).decode()}) for png in pngs], None)
    cases["PNG as multipart"] = (
        [httpx.Request("POST", "/", files={"file": png}, headers=form).read() for png in pngs],
        form,
    )
    rig.table("To /predict, 32 connections", "Requests/s")
    for title, (bodies, headers) in cases.items():
        rig.row(title, f"{rig.load(server.url + '/predict', bodies, 32, 2, headers).per_second:,.0f}")


def _uploads(server: rig.Running, images: np.ndarray, labels: np.ndarray, pngs: list[bytes]) -> None:
    def as_zip(count: int) -> bytes:
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
            for row in range(count):
                archive.writestr(f"{labels[row]}/{row}.png", pngs[row])
        return buffer.getvalue()

    def as_csv(count: int) -> bytes:
        rows = np.column_stack([labels[:count], images[:count].reshape(count, -1)]).tolist()
        return b"\n".join(compact(each)[1:-1] for each in rows)

    def upload(kind: str, count: int) -> str:
        files, name = {"file": (f"a.{kind}", (as_zip if kind == "zip" else as_csv)(count))}, f"{kind}{count}"
        seconds = rig.best_of(
            1, lambda: server.http.post("/datasets", data={"name": name}, files=files).raise_for_status()
        )
        peak = int(Path(f"/proc/{server.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
        Path(f"/proc/{server.pid}/clear_refs").write_text("5")  # starts the peak afresh
        return f"{seconds:.1f} s, peak {peak:.0f} MB"

    cells = [[upload(kind, count) for kind in ("zip", "csv")] for count in (7000, 70_000)]
    rig.row("Upload 7,000 PNGs in a zip", cells[0][0], cells[1][0])
    rig.row("Upload 7,000 rows of CSV", cells[0][1], cells[1][1])
    scoring = (f"/metrics?dataset=zip{count}" for count in (7000, 70_000))
    rig.row(
        "Score a version on 7,000",
        *(_timed(lambda url=url: server.http.get(url).raise_for_status()) for url in scoring),
    )


def _in_python(server: rig.Running, home: Path, images: np.ndarray, pngs: list[bytes]) -> None:
    for reader in (Classifier(settings=Settings(home=home)), Client(server.url)):
        reader.predict(images[0])
        timings = (_timed(lambda n=n, r=reader: r.predict_batch(images[:n])) for n in (1000, 10_000))
        rig.row(f"`{type(reader).__name__}.predict_batch`, 1,000 arrays", *timings)
    for row, png in enumerate(pngs[:10_000]):
        (folder := home / "files" / str(row // 1000)).mkdir(parents=True, exist_ok=True)
        (folder / f"{row}.png").write_bytes(png)
    env = os.environ | {"NUMERANT_HOME": str(home)}
    commands = ([*rig.NUMERANT, "predict", home / folder] for folder in ("files/0", "files"))
    rig.row(
        "`numerant predict`, 1,000 files", *(_timed(lambda c=c: subprocess.check_output(c, env=env)) for c in commands)
    )


def _many_versions(server: rig.Running, home: Path) -> None:
    registry, cells = Registry(Storage(Settings(home=home))), []
    card = registry.card("digits8")
    for more in (100, 900):
        for _ in range(more):
            registry.publish(card.model_copy(update={"version": new_version()}), {})  # only cards are read
        paths = ("/models", "/models", "/metrics?model=digits8")
        cells.append([_timed(lambda path=path: server.http.get(path).raise_for_status()) for path in paths])
    for title, *timings in zip(
        ("/models, 100 versions", "/models again", "/metrics, 100 versions"), *cells, strict=True
    ):
        rig.row(title, *timings)


def _timed(work) -> str:
    return f"{1000 * rig.best_of(1, work):,.0f} ms"
