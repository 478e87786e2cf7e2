"""What a stack outlives, and that nothing outlives its deletion."""

import contextlib
import os
import re
import shutil
import signal
import sqlite3
from pathlib import Path

import httpx
import pytest

from helpers import COMMAND, Process, Server, copy_version, require, wait_for
from numerant import limits
from numerant.settings import Settings
from numerant_service.jobs.kinds import STACKS
from numerant_service.jobs.queue import JobQueue
from numerant_service.stacks.folder import CONTENTS, discard_remains, new_id
from numerant_service.stacks.originals import PIECE_BYTES
from numerant_service.stacks.reader import Order
from stacking import READER, files_read, read, small_table, submit


@pytest.fixture
def gate(tmp_path, monkeypatch):
    """Processes note here that they have met a WAIT file, and go on once `open` is here too."""
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("trap")), prepend=os.pathsep)
    monkeypatch.setenv("TRAP_GATE", str(tmp_path))
    return tmp_path


def tables(count, ends):
    table = small_table()
    return {f"{number}.png": table + ends.get(number, b"") for number in range(1, count + 1)}


def jobs_in(home, *statements):
    with contextlib.closing(sqlite3.connect(home / "jobs.sqlite", timeout=30)) as connection, connection:
        for statement in statements:
            connection.execute(statement)
        return connection.execute("SELECT count(*) FROM workflow_status").fetchone()[0]


def test_no_page_is_lost_or_doubled_by_kill_9_by_a_fatal_page_or_by_pruning(home, gate):
    files = tables(18, {2: bytes(PIECE_BYTES), 3: b"CRASH", 12: b"WAIT"})
    with Server(home, "--no-worker") as server:
        url = submit(server, files)
        assert server.get(url).json()["status"] == "queued"
        with Process(home, "worker") as worker:
            first = wait_for(lambda: next(gate.glob("waiting-*"), None), 240)
            os.kill(int(first.name.removeprefix("waiting-")), signal.SIGKILL)
            wait_for(lambda: len(list(gate.glob("waiting-*"))) == 2 and server.get(url).json()["progress"], 240)
            worker.stop(signal.SIGKILL)
        assert server.get(f"{url}/results").status_code == server.post(f"{url}/read").status_code == 409
        (gate / "open").touch()
        with Process(home, "worker"):
            read(server, url)
        jobs_in(home, "UPDATE workflow_status SET created_at = 0, status = 'SUCCESS'")
        with Process(home, "worker"):
            wait_for(lambda: jobs_in(home) == 0)

        assert read(server, url)["pages_read"] == 18
        assert files_read(server, url) == list(files)
        failures = [row for row in server.get(f"{url}/results").json() if not row["table"]]
        assert [(row["file"], "crashed" in row["check"]) for row in failures] == [("3.png", True)]


def test_stacks_under_way_are_counted_and_limited(home, gate):
    def counts():
        text = server.get("/metrics/prometheus").text
        return {status: float(count) for status, count in re.findall(r'numerant_stacks{status="(\w+)"} (.+)', text)}

    with Server(home, "--no-worker") as server:
        url = submit(server, tables(20, dict.fromkeys(range(1, 20, 8), b"WAIT")))
        with Process(home, "worker") as worker:
            wait_for(lambda: list(gate.glob("waiting-*")), 240)
            worker.stop(signal.SIGKILL)
        jobs = JobQueue(Settings(home=home))
        for _ in range(limits.STACKS_UNDER_WAY - 1):
            jobs.enqueue(STACKS, Order(new_id(), 1).job_id, {})
        assert counts() == {"queued": limits.STACKS_UNDER_WAY - 1, "running": 1}

        refused = server.post("/stacks", files={"file": small_table()})
        assert (refused.status_code, refused.json()["code"], len(server.get("/stacks").json())) == (
            503,
            "overloaded",
            1,
        )

        server.delete(url)
        submit(server, tables(1, {}))
        assert counts() == {"queued": limits.STACKS_UNDER_WAY, "running": 0}


def test_a_stack_that_is_deleted_while_it_is_read_is_wholly_gone(home, gate):
    with Server(home) as server:
        url = submit(server, tables(60, dict.fromkeys(range(2, 60, 8), b"WAIT")))
        wait_for(lambda: list(gate.glob("waiting-*")), 240)

        with server.http.stream("GET", f"{url}/events") as events:
            assert server.delete(url).status_code == 204
            assert '"cancelled"' in events.read().decode().split("data:")[-1]
        (gate / "open").touch()
        wait_for(lambda: not server.descendant(READER))

        assert server.get(url).status_code == server.delete(url).status_code == 404
        assert server.get("/stacks").json() == []
        assert [path for path in home.glob("store*/**/*") if url.rpartition("/")[2] in str(path)] == []
        with contextlib.closing(sqlite3.connect(home / "jobs.sqlite", timeout=30)) as connection:
            assert [line for line in connection.iterdump() if url.rpartition("/")[2] in line] == []
        read(server, submit(server, tables(1, {})))
        assert "Traceback" not in server.log.read_text()


def test_a_stack_whose_model_has_gone_fails_and_can_be_read_again(home, registry):
    version = copy_version(registry, "numbers", "brief")
    with Server(home, "--no-worker") as server:
        url = submit(server, tables(1, {}), model="brief", version=version)
        registry.delete("brief", version)
        with Process(home, "worker"):
            assert "brief" in wait_for(lambda: server.get(url).json()["error"], 240)
            assert "not been read" in server.get(f"{url}/results").json()[0]["check"]

            assert server.post(f"{url}/read").status_code == 202
            assert read(server, url)["model"] == "numbers"


def test_what_a_crash_left_is_swept_away_but_not_an_upload_under_way(home, registry):
    storage, recent = registry.storage, new_id()
    for identity in ("0" * 20, recent):
        storage.write(f"{CONTENTS}/{identity}/files/0-0", b"a page")

    discard_remains(storage, home)

    assert storage.folders(CONTENTS) == [recent]


def test_workers_that_share_only_postgres_and_s3_share_a_stack_and_outlive_each_other(tmp_path, gate, postgres, s3):
    # With one core each, neither worker can take all the parts.
    require(shutil.which("taskset"), "taskset")
    one_core = ["taskset", "--cpu-list", str(max(os.sched_getaffinity(0))), *COMMAND]
    shared = {"database_url": postgres.url, "storage_url": "s3://numerant/test"}
    files = tables(25, dict.fromkeys(range(1, 26, 8), b"WAIT"))
    with contextlib.ExitStack() as stack:
        server = stack.enter_context(Server(tmp_path / "api", "--no-worker", **shared))
        workers = [
            stack.enter_context(Process(tmp_path / f"worker{n}", "worker", command=one_core, **shared))
            for n in range(2)
        ]
        url = submit(server, files)
        wait_for(lambda: len(list(gate.glob("waiting-*"))) == 2, 240)
        assert all(worker.descendant(READER) for worker in workers)

        workers[0].stop(signal.SIGKILL)
        refused = []
        s3.fault = lambda request, forward: 503 if "/pages/" in request.path and not refused.append(1) else None
        (gate / "open").touch()
        wait_for(lambda: len(refused) > 2)
        s3.fault = lambda request, forward: None
        read(server, url)

        assert files_read(server, url) == list(files)
        assert {page["status"] for page in server.get(f"{url}/pages").json()} <= {"ok", "uncertain"}
        assert server.http.patch(f"{url}/cells/p25-t1r1c1", json={"text": "5"}).json()["value"] == 5
        assert server.delete(url).status_code == 204
        assert "stacks/" not in httpx.get(f"{s3.url}/numerant?list-type=2").text
