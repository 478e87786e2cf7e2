"""Two APIs and two workers, each with its own home, that share only Postgres and S3."""

import contextlib
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg
from sklearn.datasets import load_digits

from helpers import ENDLESS, TINY, Process, Server, copy_version, npz, wait_for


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
            reply = second.post(path, **options)
            assert (reply.status_code, "127.0.0.1" in reply.text) == (503, False)
            assert time.monotonic() - began < 15  # no more than a guard against waiting for ever
            assert second.post("/predict?model=shared", json=zero).json()["digit"] == 0
            assert second.get("/readyz").status_code == 200

        postgres.stop()
        refused_while_predictions_go_on("/train")
        postgres.start()
        assert second.train({**TINY, "model": "after"})["promoted"]

        s3.stop()
        refused_while_predictions_go_on("/train")
        refused_while_predictions_go_on("/models/shared/rollback")
        refused_while_predictions_go_on("/feedback?label=0", json=zero)


def test_a_frozen_postgres_gets_503_and_holds_up_nothing_else(home, registry, postgres):
    registry.promote("digits8", copy_version(registry, "digits8", "digits8"))
    with Server(home, "--no-worker", database_url=postgres.url) as server, ThreadPoolExecutor(80) as pool:
        job_id = server.submit(TINY)
        with postgres.frozen():
            began = time.monotonic()
            calls = [pool.submit(server.post, "/train", json=TINY) for _ in range(20)]
            calls += [pool.submit(server.get, f"/train/{job_id}") for _ in range(60)]

            assert server.post("/models/digits8/rollback").status_code == 200
            assert {call.result().status_code for call in calls} == {503}
            assert time.monotonic() - began < 45  # one timeout after another would take minutes
        assert server.job(job_id)["status"] == "queued"
        assert 'numerant_jobs{status="queued"} 1.0' in server.get("/metrics/prometheus").text


def test_a_user_who_does_not_own_the_database_can_run_and_a_refusal_is_logged(home, postgres):
    url = postgres.url.replace("test@", "guest@")
    with psycopg.connect(postgres.url, autocommit=True) as owner:
        owner.execute("CREATE USER guest")
        with Server(home, database_url=url) as server:
            refusal = server.get("/train")
            assert (refusal.status_code, "permission" in refusal.text) == (503, False)
            assert "permission denied for database" in server.log.read_text()

            owner.execute("GRANT CREATE ON DATABASE postgres TO guest")
            wait_for(lambda: "The worker is ready" in server.log.read_text())
            assert server.get("/train").json() == []


def test_a_job_outlives_an_outage_of_postgres_and_its_worker_can_stop_during_one(home, postgres):
    with Server(home, "--no-worker", database_url=postgres.url) as server:
        job_id = server.submit(ENDLESS)
        with Process(home, "worker", database_url=postgres.url) as worker:
            before = wait_for(lambda: server.epochs_done(job_id))
            trainer = worker.trainer()
            postgres.stop()
            time.sleep(4)  # longer than the lease
            postgres.start()

            wait_for(lambda: server.job(job_id)["status"] != "running" or server.epochs_done(job_id) > before + 20)
            assert (server.job(job_id)["status"], worker.trainer()) == ("running", trainer)
            with postgres.frozen():
                worker.stop()
