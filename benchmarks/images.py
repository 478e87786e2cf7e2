"""Image files over HTTP, beside PP-OCRv6 in process and beside decoding alone."""

import io
import time
from functools import partial
from pathlib import Path

from PIL import Image

from benchmarks import ocr_peer, rig
from benchmarks.serving import OCTETS

SETS = ("canvas", "paint", "swiss", "ruled-photos", "dida", "phone-photos")
SAMPLE = 60  # files of each set
ROUNDS = 3


def run(home: Path) -> None:
    rig.table("Files", "Ours over HTTP, ms", "PP-OCRv6 in process, ms", "Ratio")
    with rig.ours(home) as server:
        time.sleep(3)  # until its worker has started

        def ours(bodies: list[bytes]) -> float:
            """The mean wait of a client that sends one at a time."""
            return 1000 / rig.load(server.url + "/predict", bodies, 1, 1, OCTETS).per_second

        for name in SETS:
            files, _ = rig.labelled_files(name)
            files = files[:: max(1, len(files) // SAMPLE)]
            measures = {"ours": partial(ours, [file.read_bytes() for file in files]), "peer": partial(_peer, files)}
            own, theirs = rig.interleaved(ROUNDS, measures).values()
            rig.row(name, f"{own:.2f}", f"{theirs:.1f}", f"{theirs.median / own.median:.1f}x")

        photos = [_twelve_megapixels(file) for file in rig.labelled_files("phone-photos")[0][::20]]
        measures = {
            "ours": partial(ours, photos),
            "decoding": lambda: 1000 * rig.seconds_for(lambda: list(map(_reduced, photos))) / len(photos),
        }
        own, decoding = rig.interleaved(ROUNDS, measures).values()
    print(f"\nA 12-megapixel JPEG: {own:.1f} ms, of which Pillow's reduced decode alone takes {decoding:.1f}.")


def _peer(files: list[Path]) -> float:
    return 1000 * ocr_peer.read(files)["seconds_each"]


def _twelve_megapixels(file: Path) -> bytes:
    """Enlarged, and given the sensor's grain back, since that is what decoding spends its time on."""
    photo, buffer = Image.open(file).convert("RGB").resize((3000, 4000)), io.BytesIO()
    Image.blend(photo, Image.effect_noise(photo.size, 40).convert("RGB"), 0.06).save(buffer, "JPEG", quality=92)
    return buffer.getvalue()


def _reduced(data: bytes) -> None:
    image = Image.open(io.BytesIO(data))
    image.draft("L", (1, 1))
    image.load()
