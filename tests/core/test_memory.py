"""Small inputs that ask for gigabytes. Each is tried in a process with a cap on its memory and its time."""

import io
import subprocess
import sys
import threading

import numpy as np
import pytest
from PIL import Image

from helpers import encoded, require
from numerant import limits
from numerant.inputs import memory

CAPPED = """
import resource, sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
import numpy as np, psutil
from numerant import Classifier, errors
from numerant.settings import Settings
from numerant_training.datasets.uploads import entries, intake

classifier, file = Classifier(settings=Settings(home=sys.argv[1])), Path(sys.argv[2])
classifier.predict(np.eye(900)), classifier.read(np.eye(900))  # loads the models and starts OpenCV's threads
cap = psutil.Process().memory_info().data + int(sys.argv[3]) * 2**20
resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
try:
    print(eval(sys.argv[4]))
except errors.NumerantError as error:
    print(error.code)
"""


@pytest.fixture
def capped(home, tmp_path):
    require(sys.platform == "linux", "Linux's cap on memory")

    def run(expression, data, megabytes):
        (tmp_path / "file").write_bytes(data)
        command = [sys.executable, "-c", CAPPED, home, tmp_path / "file", str(megabytes), expression]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run


@pytest.mark.parametrize("size", [(3, 100_000), (100_000, 3), (15, 500_000), (500_000, 15), (1, 2_000_000)])
def test_a_sliver_is_answered(capped, size):
    sliver = Image.new("L", size, 255)
    sliver.paste(0, (0, 0, -(-size[0] // 3), -(-size[1] // 3)))

    statuses = capped("classifier.predict(file).status + ' ' + classifier.read(file).status", encoded(sliver), 200)

    assert set(statuses.split()) <= {"blank", "uncertain", "ok"}


def test_a_deep_image_takes_a_few_bytes_a_pixel(capped):
    png = encoded(Image.new("I;16", (6000, 6000), 60_000), compress_level=1)

    assert capped("classifier.predict(file).status", png, 200) == "blank"


def test_an_image_that_would_take_more_than_the_budget_is_refused(capped):
    webp = bytearray(encoded(Image.new("RGB", (1, 1)), "WEBP", lossless=True))
    webp[21:25] = (9999 | 9999 << 14).to_bytes(4, "little")  # a flat image has the same code at any size

    assert capped("classifier.predict(file).status", webp, 1000) == "too_large"


def test_large_images_that_arrive_together_take_turns(capped):
    webp = encoded(Image.new("RGB", (6000, 6000), "white"), "WEBP", lossless=True, method=0)
    together = "{each.status for each in ThreadPoolExecutor(6).map(classifier.predict, [file] * 6)}"

    # WebP's decoder reserves 8 bytes a pixel on opening, but touches none of them before its turn.
    assert capped(together, webp, 6 * 8 * 36 + 700) == "{'blank'}"


def test_a_batch_does_not_keep_its_damaged_images(capped):
    png = encoded(Image.new("RGB", (3000, 3000)))[:-200]
    details = "{each.detail for each in classifier.predict_batch([file] * 12).predictions}"

    found = capped(f"all('truncated' in detail for detail in {details})", png, 200)

    assert found == "True"


def test_an_npz_is_refused_from_its_header(capped):
    np.savez_compressed(buffer := io.BytesIO(), x=np.zeros((1, 12_000, 12_000), np.int8), y=[1])

    assert capped("intake.read(entries.from_paths([file]))", buffer.getvalue(), 100) == "too_large"


def test_a_small_file_never_waits_for_the_budget():
    budget, taken = memory.Budget(limits.DECODING_BYTES), threading.Event()
    # The largest that a server decodes on its event loop.
    costs = [
        memory.decoding_bytes(Image.open(io.BytesIO(encoded(Image.new(mode, (1024, 1024)), kind))), 1024**2)
        for mode, kind in (("RGBA", "PNG"), ("CMYK", "JPEG"))
    ]

    def take():
        with budget.taking(max(costs)):
            taken.set()

    with budget.taking(limits.DECODING_BYTES):
        threading.Thread(target=take).start()

        assert taken.wait(10)
