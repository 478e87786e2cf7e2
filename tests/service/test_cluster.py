"""Two APIs and two workers, each with its own home, that share only Postgres and S3."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import pytest
from sklearn.datasets import load_digits

from helpers import TINY, Process, Server, npz, require, wait_for


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Postgres:
    def __init__(self, folder):
        found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
        require(found, "Postgres")
        self.programs, self.folder, self.port = Path(found).parent, folder, free_port()
        self.user = "nobody" if os.geteuid() == 0 else None  # Postgres refuses to run as root
        if self.user:
            shutil.chown(folder, self.user)
        self.url = f"postgresql://test@127.0.0.1:{self.port}/postgres"
        self._run("initdb", "--username", "test", "--auth", "trust", "--no-sync")

    def start(self):
        self._run("pg_ctl", "start", "-l", "log", "-o", f"-p {self.port} -h 127.0.0.1 -k {self.folder} -F")

    def stop(self):
        self._run("pg_ctl", "stop", "-m", "immediate", check=False)

    def _run(self, program, *arguments, check=True):
        command = [self.programs / program, "-D", "data", *arguments]
        subprocess.run(command, cwd=self.folder, user=self.user, check=check, capture_output=True)


@pytest.fixture
def postgres():
    with tempfile.TemporaryDirectory() as folder:
        database = Postgres(Path(folder))
        database.start()
        yield database
        database.stop()


@pytest.fixture
def s3(monkeypatch):
    port = free_port()
    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as moto:
        try:
            wait_for(lambda: is_open(port))
            httpx.put(f"http://127.0.0.1:{port}/numerant", timeout=60).raise_for_status()
            for name, value in {
                "ENDPOINT": f"http://127.0.0.1:{port}",
                "ACCESS_KEY_ID": "test",
                "SECRET_ACCESS_KEY": "test",
            }.items():
                monkeypatch.setenv(f"AWS_{name}", value)
            yield moto
        finally:
            moto.kill()


def test_machines_share_jobs_data_and_models_and_outlive_each_other(tmp_path, postgres, s3):
    shared = {"database_url": postgres.url, "storage_url": "s3://numerant/test"}
    digits = load_digits()
    zero = {"pixels": digits.data[0].tolist()}
    with contextlib.ExitStack() as stack:
        workers = [stack.enter_context(Process(tmp_path / f"worker{n}", "worker", **shared)) for n in range(2)]
        first, second = (stack.enter_context(Server(tmp_path / f"api{n}", "--no-worker", **shared)) for n in range(2))

        upload = {"file": ("mine.npz", npz(images=digits.images, labels=digits.target))}
        assert first.post("/datasets", data={"name": "mine"}, files=upload).status_code == 201
        job_id = second.submit({**TINY, "epochs": 600, "dataset": "mine", "model": "shared"})
        wait_for(lambda: first.job(job_id)["progress"])
        busy = next(worker for worker in workers if worker.trainer())
        busy.stop(signal.SIGKILL)
        job = first.finished(job_id)

        assert (job["status"], job["promoted"]) == ("succeeded", True)
        assert "Taking over" in next(worker for worker in workers if worker is not busy).log.read_text()
        assert second.post("/predict?model=shared", json=zero).json()["version"] == job["version"]
        assert [each["version"] for each in second.get("/models/shared").json()["versions"]] == [job["version"]]
        assert not list(tmp_path.glob("*/store")) + list(tmp_path.glob("*/jobs.sqlite"))

        def refused_while_predictions_go_on(path, **options):
            began = time.monotonic()
            assert second.post(path, **options).status_code == 503
            assert time.monotonic() - began < 15  # no more than a guard against waiting for ever
            assert second.post("/predict?model=shared", json=zero).json()["digit"] == 0
            assert second.get("/readyz").status_code == 200

        postgres.stop()
        refused_while_predictions_go_on("/train")
        postgres.start()
        assert second.train({**TINY, "model": "after"})["promoted"]

        s3.kill()
        refused_while_predictions_go_on("/train")
        refused_while_predictions_go_on("/models/shared/rollback")
        refused_while_predictions_go_on("/feedback?label=0", json=zero)
