"""What a job outlives, and what is kept of it."""

import os
import sqlite3
import time
from contextlib import closing

import pytest
import sqlalchemy as sql

from helpers import ENDLESS, TINY, Process, Server, wait_for
from numerant_service.jobs.database import Database
from numerant_training.engine import parallel


def test_a_job_outlives_an_outage_of_the_storage(home, s3):
    def fail_while_training(request, forward):
        return 503 if "/checkpoints/" in request.path and request.command == "PUT" else None

    def fail_from_publishing_on(request, forward):
        if "/models/patient/" in request.path and request.command == "PUT":
            s3.fault = lambda request, forward: 503
            return 503
        return fail_while_training(request, forward)

    with Server(home, storage_url="s3://numerant/test") as server:
        s3.fault = fail_from_publishing_on
        job = server.submit({**TINY, "model": "patient"})
        wait_for(lambda: server.job(job)["stage"] in ("waiting for storage", "failed"), 240)
        assert server.job(job)["status"] == "running"

        s3.fault = fail_while_training
        assert server.finished(job)["promoted"]


def test_clean_restarts_do_not_count_as_crashes(home):
    with Server(home, "--no-worker") as server:
        job = server.submit(ENDLESS)
        for _ in range(6):
            with Process(home, "worker") as worker:
                wait_for(lambda worker=worker: worker.trainer() or server.job(job)["status"] == "failed")

        assert server.job(job)["status"] == "running"


def test_only_old_ended_jobs_beyond_the_newest_thousand_are_forgotten(home):
    def counts():
        lines = server.get("/metrics/prometheus").text.splitlines()
        return {line.split('"')[1]: float(line.split()[1]) for line in lines if line.startswith("numerant_jobs{")}

    def add(kind, count, status, days_old):
        rows = [(f"{kind}{n}", status, int((time.time() - days_old * 86400) * 1000) - n) for n in range(count)]
        with closing(sqlite3.connect(home / "jobs.sqlite", timeout=30)) as connection, connection:
            columns = "workflow_uuid, status, created_at, name, application_name"
            connection.executemany(
                f"INSERT INTO workflow_status ({columns}) VALUES (?, ?, ?, 'train', 'numerant')", rows
            )

    with Server(home, "--no-worker") as server:
        assert not any(counts().values())
        add("old", 1300, "SUCCESS", 40)
        add("waiting", 2, "DELAYED", 50)
        with Process(home, "worker"):
            wait_for(lambda: counts()["succeeded"] == 1000)
        add("recent", 1100, "CANCELLED", 20)
        with Process(home, "worker"):
            wait_for(lambda: counts()["succeeded"] == 0)

        assert counts() == {"queued": 2, "running": 0, "succeeded": 0, "failed": 0, "cancelled": 1100}


@pytest.mark.parametrize("name", ["what?", "my%20home"])
def test_all_state_stays_in_a_home_with_an_odd_name(tmp_path, name):
    home = tmp_path / name
    with Server(home) as server:
        job = server.submit(ENDLESS)
        wait_for(lambda: server.job(job)["status"] == "running")

    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert (home / "jobs.sqlite").stat().st_size
    assert (home / "jobs.sqlite").stat().st_mode & 0o077 == 0


def test_the_compile_cache_keeps_what_was_used_last(tmp_path, home):
    (folder := tmp_path / "compiled").mkdir()
    for age in range(4):
        with (folder / str(age)).open("wb") as file:
            file.truncate(200 * 10**6)
        os.utime(folder / str(age), (time.time() - 1000 * age,) * 2)

    parallel.cache_compilation(tmp_path)
    parallel.cache_compilation(home)

    assert sorted(path.name for path in folder.iterdir()) == ["0", "1"]


def test_the_first_query_is_made_before_threads_can_share_the_database(settings):
    """CPython 3.11 can crash if two threads make their first queries at once."""
    statements = []

    def note(connection, cursor, statement, *_):
        statements.append(statement)

    sql.event.listen(sql.Engine, "before_cursor_execute", note)
    try:
        database = Database(settings)
    finally:
        sql.event.remove(sql.Engine, "before_cursor_execute", note)
    database.client.destroy()
    database.engine.dispose()

    assert any(each.startswith("SELECT") and "workflow_status.workflow_uuid" in each for each in statements)
