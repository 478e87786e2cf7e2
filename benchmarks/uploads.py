"""A data set's upload, each to a fresh server so that its peak memory is the upload's own."""

import io
import tempfile
import zipfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import rig
from benchmarks.serving import compact
from numerant.inputs.images import encode_png

ROUNDS = 3
COUNTS = (7000, 70_000)


def as_csv(images: np.ndarray, labels: np.ndarray) -> bytes:
    rows = np.column_stack([labels.astype(np.uint8), images.reshape(len(images), -1)])
    return b"\n".join(compact(row.tolist())[1:-1] for row in rows)


def as_zip(images: np.ndarray, labels: np.ndarray) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for row, (image, label) in enumerate(zip(images, labels, strict=True)):
            archive.writestr(f"{label}/{row}.png", encode_png(image))
    return buffer.getvalue()


def run(home: Path) -> None:
    images, labels = rig.all_of_mnist()
    files = {
        (title, count): (name, write(images[:count], labels[:count]))
        for title, name, write in (("Rows of CSV", "a.csv", as_csv), ("PNGs in a zip", "a.zip", as_zip))
        for count in COUNTS
    }
    peaks = {case: rig.Runs() for case in files}

    def upload(case: tuple[str, int]) -> float:
        with rig.ours(Path(tempfile.mkdtemp(dir=home)), "--no-worker", pinned=False) as server:
            post = partial(server.http.post, "/datasets", data={"name": "a"}, files={"file": files[case]})
            seconds = rig.seconds_for(lambda: post().raise_for_status())
            peaks[case].append(int(Path(f"/proc/{server.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024)
        return seconds

    rig.table("Upload", "Images", "Seconds", "The web process's peak, MB")
    for case, seconds in rig.interleaved(ROUNDS, {case: partial(upload, case) for case in files}).items():
        rig.row(case[0], f"{case[1]:,}", f"{seconds:.2f}", f"{peaks[case]:.0f}")
