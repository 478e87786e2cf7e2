"""What a process that was killed leaves behind does not stay."""

import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from helpers import Process, wait_for
from numerant.inputs.documents import Documents

UNFINISHED = [
    "stacks/contents/0123456789abcdef0123/files/0-0#1",
    "feedback/1-a.npz#1",
    "datasets/lost/0123456789abcdef.npz",
    "datasets/kept/ffffffffffffffff.npz",
    "forms/lost/0123456789abcdef.npz",
    "forms/kept/ffffffffffffffff.npz",
    "models/lost/20270101-000000-000/samples.npz",
]
WHOLE = {
    "models/theirs/model.onnx": "",
    "Invoice#1": "",
    "datasets/kept/0123456789abcdef.npz": "",
    "datasets/kept/info.json": '{"file": "datasets/kept/0123456789abcdef.npz"}',
    "forms/kept/0123456789abcdef.npz": "",
    "forms/kept/form.json": '{"pictures": "0123456789abcdef.npz"}',
}
UNDER_WAY = ["datasets/new/0123456789abcdef.npz", "models/new/20270101-000000-000/model.onnx", "forms/new/form.json#1"]


def put(store, files):
    for key, text in files.items():
        (store / key).parent.mkdir(parents=True, exist_ok=True)
        (store / key).write_text(text)


def files_in(folder):
    return {Path(at, name) for at, _, names in os.walk(folder) for name in names}


def test_a_worker_removes_old_unfinished_writes_and_nothing_else(home, registry):
    store = home / "store"
    put(store, WHOLE | dict.fromkeys(UNFINISHED, ""))
    for path in files_in(store):
        os.utime(path, (0, 0))
    put(store, dict.fromkeys(UNDER_WAY, ""))
    wanted = files_in(store) - {store / key for key in UNFINISHED}

    with Process(home, "worker"):
        wait_for(lambda: files_in(store) <= wanted, 60)

    assert files_in(store) == wanted
    assert not (store / "stacks").exists()


def test_deleting_a_folder_takes_its_partial_writes_too(home, registry):
    put(home / "store", {"forms/tally/a.npz": "", "forms/tally/b.npz#1": ""})

    registry.storage.clear("forms/tally/")

    assert not (home / "store/forms").exists()


def test_a_killed_process_s_unpacked_upload_goes_and_a_living_one_s_stays(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    script = (
        "import io, os; from numerant.inputs.documents import Documents; "
        "held = Documents([('a', io.BytesIO(b'secret'))]); print(held[0].path, flush=True); os._exit(9)"
    )

    with Documents([("mine", io.BytesIO(b"in use"))]) as living:
        killed = subprocess.run(
            [sys.executable, "-c", script], env=os.environ | {"TMPDIR": str(tmp_path)}, capture_output=True, text=True
        )
        left = tmp_path / killed.stdout.strip()
        assert left.read_bytes() == b"secret"

        Documents([]).close()

        assert not left.parent.exists()
        assert living[0].path.read_bytes() == b"in use"
