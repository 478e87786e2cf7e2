"""Image files over HTTP, beside PP-OCRv6 in process and beside decoding alone."""

import io
import json
import subprocess
import time
from pathlib import Path

from PIL import Image

from benchmarks import rig
from benchmarks.serving import OCTETS

SETS = ("canvas", "paint", "swiss", "ruled-photos", "dida", "phone-photos")
PEER_SAMPLE = 120


def run(home: Path) -> None:
    rig.table("Files", "Ours over HTTP, ms", "PP-OCRv6 in process, ms", "Ratio")
    with rig.ours(home) as server:
        time.sleep(3)  # until its worker has started
        for name in SETS:
            files, _ = rig.labelled_files(name)
            files = files[:: max(1, len(files) // PEER_SAMPLE)]
            url = server.url + "/predict"
            ours = 1 / rig.load(url, [file.read_bytes() for file in files], 4, 3, OCTETS).per_second
            command = [*rig.SERVER_CORE, rig.peer_python("ocr"), rig.HERE / "peers/ocr.py"]
            theirs = json.loads(subprocess.check_output(command, input="\n".join(map(str, files)), text=True))[
                "seconds_each"
            ]
            rig.row(name, f"{1000 * ours:.2f}", f"{1000 * theirs:.1f}", f"{theirs / ours:.1f}x")

        photos = [_twelve_megapixels(file) for file in rig.labelled_files("phone-photos")[0][::20]]
        ours = 1 / rig.load(server.url + "/predict", photos, 1, 3, OCTETS).per_second
    decoding = rig.best_of(5, lambda: list(map(_reduced, photos))) / len(photos)
    print(f"\nA 12-megapixel JPEG: {1000 * ours:.1f} ms, {ours / decoding:.2f} times Pillow's reduced decode alone.")


def _twelve_megapixels(file: Path) -> bytes:
    """Enlarged, and given the sensor's grain back, since that is what decoding spends its time on."""
    photo, buffer = Image.open(file).convert("RGB").resize((3000, 4000)), io.BytesIO()
    Image.blend(photo, Image.effect_noise(photo.size, 40).convert("RGB"), 0.06).save(buffer, "JPEG", quality=92)
    return buffer.getvalue()


def _reduced(data: bytes) -> None:
    image = Image.open(io.BytesIO(data))
    image.draft("L", (1, 1))
    image.load()
