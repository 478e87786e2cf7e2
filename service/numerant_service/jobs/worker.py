"""Takes jobs from the queues, and takes over those of workers that have died."""

import asyncio
import logging.config
import os
import secrets
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from dbos import DBOS, DBOSPortableJSONSerializer
from dbos import error as dbos_errors
from sqlalchemy.exc import SQLAlchemyError

from numerant.errors import Unavailable
from numerant.processes import TRAINING_MEMORY, Child, Crashed, lower_priority
from numerant.registry.storage import Storage
from numerant.settings import Settings
from numerant_service import logs
from numerant_service.jobs import database, housekeeping, stack_workflow
from numerant_service.jobs.child import Training
from numerant_service.jobs.database import Database, reachable
from numerant_service.jobs.job import Update
from numerant_service.jobs.kinds import STACKS, TRAINING
from numerant_service.logs import log
from numerant_service.stacks.folder import discard_remains

RUNS = 3  # a job that keeps crashing is given up after this many
NICENESS = 10
SECONDS_BETWEEN_LOOKS = 1
SECONDS_BETWEEN_POLLS = 30  # by each queue for itself, in case a call to wake it is lost


def work(settings: Settings, stopping: threading.Event) -> None:
    """Run until `stopping`, SIGTERM or Ctrl-C. A job that is under way is left for the next worker to resume."""
    logging.config.dictConfig(logs.CONFIG)
    lower_priority(NICENESS)
    identity = secrets.token_hex(8)
    for signal_number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(signal_number, lambda *_: stopping.set())

    while True:
        try:
            db, storage = Database(settings), Storage(settings)
            storage.verify()
            with reachable():
                db.renew_lease(identity, settings.worker_lease)
            break
        except Unavailable as error:
            log.error("%s", error)
            if stopping.wait(3):
                return
    _launch(db, identity)
    log.info("The worker is ready.")
    # Threads of their own, so that a storage that hangs cannot cost the lease, nor a database that hangs the exit.
    heartbeat = _Heartbeat(db, identity, settings.worker_lease)
    beating = _repeat(heartbeat.beat, settings.worker_lease / 4, stopping)
    _repeat(lambda: housekeeping.discard_spent_checkpoints(db, storage), settings.worker_lease / 4, stopping)
    _repeat(lambda: housekeeping.forget_old_jobs(db), 3600, stopping)
    _repeat(lambda: housekeeping.discard_unfinished_writes(storage), housekeeping.WRITING_SECONDS, stopping)
    _repeat(lambda: discard_remains(storage, settings.home), 3600, stopping)
    _repeat(lambda: _wake_queues(db), SECONDS_BETWEEN_LOOKS, stopping)
    while not stopping.wait(1):
        pass
    beating.join(2)
    with suppress(Unavailable), reachable():
        db.sign_off(identity)
    os._exit(0)  # as a crash would, so there is one way to recover; child processes see their pipes close


class _Heartbeat:
    def __init__(self, db: Database, identity: str, lease: float) -> None:
        self._db, self._identity, self._lease = db, identity, lease
        self._adopt_after = 0.0

    def beat(self) -> None:
        try:
            self._db.renew_lease(self._identity, self._lease)
        except database.FAILURES:
            # The others could not renew their leases either, and need time to do so once the database is back.
            self._adopt_after = time.monotonic() + self._lease
            raise
        if time.monotonic() >= self._adopt_after and (dead := self._db.dead_workers() - {self._identity}):
            log.info("Taking over from a worker that has stopped.")
            DBOS.recover_workflows(list(dead))


def _wake_queues(db: Database) -> None:
    """One query for all the queues, so that an idle worker is no busier for having several."""
    for name in db.tables.queues_with_work():
        DBOS.wake_queue(name)


def _repeat(task: Callable[[], None], seconds: float, stopping: threading.Event) -> threading.Thread:
    def run() -> None:
        while not stopping.is_set():
            try:
                with suppress(Unavailable), reachable():  # whose cause is in the log already
                    task()
            except Exception:
                log.exception("The worker's upkeep failed.")
            stopping.wait(seconds)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return thread


@DBOS.workflow(name=TRAINING.workflow, max_recovery_attempts=RUNS + 1)
async def _job(order: dict[str, Any]) -> dict[str, Any]:
    return await _train(order)


@DBOS.step(name="train", preemptible=True)
async def _train(order: dict[str, Any]) -> dict[str, Any]:
    for _ in range(RUNS):
        try:
            update = await _run_child(order)
            break
        except Crashed as crash:
            cause = f"{crash}; was it out of memory?" if (crash.exit_code or 0) < 0 else f"{crash}."
            update = Update(error=f"The training process died {RUNS} times, the last with {cause}")
    log.info("%s", update.error or update.reason, extra={"fields": {"job": DBOS.workflow_id}})
    return update.model_dump(mode="json", exclude={"curves"})  # which the last event holds


async def _run_child(order: dict[str, Any]) -> Update:
    child, update = Child(Training, order, environment=TRAINING_MEMORY | dict(os.environ)), Update()
    try:
        while not (update.version or update.error):
            update = Update.model_validate(await asyncio.to_thread(child.call, returns=dict))
            with suppress(SQLAlchemyError):  # training goes on while the database is down
                await DBOS.set_event_async(database.UPDATE_EVENT, update.model_dump(mode="json"))
            if update.stage == "publishing" and not await _is_still_ours():
                raise asyncio.CancelledError  # cancelled, or taken over while this worker was frozen
        return update
    finally:
        child.close()


async def _is_still_ours() -> bool:
    while True:
        with suppress(SQLAlchemyError):
            stored = await DBOS.get_workflow_status_async(DBOS.workflow_id or "")
            return stored is not None and (stored.status, stored.executor_id) == ("PENDING", DBOS.executor_id)
        await asyncio.sleep(1)


def _is_news(record: logging.LogRecord) -> bool:
    """DBOS takes it for a fault when a job has gone from under it, as those of a deleted stack do."""
    return not (record.exc_info and isinstance(record.exc_info[1], dbos_errors.DBOSNonExistentWorkflowError))


def _launch(db: Database, identity: str) -> None:
    DBOS(
        config={
            "name": database.APPLICATION,
            "system_database_url": db.url,
            "application_version": database.APPLICATION_VERSION,
            "executor_id": identity,
            "serializer": DBOSPortableJSONSerializer(),
            "log_level": "WARNING",
            "scheduler_polling_interval_sec": 3600,  # there are no schedules to find
        }
    )
    logging.getLogger("dbos").addFilter(_is_news)
    DBOS.launch()
    for kind, at_once in ((TRAINING, 1), (STACKS, stack_workflow.JOBS_AT_ONCE)):
        DBOS.register_queue(kind.queue, worker_concurrency=at_once, polling_interval_sec=SECONDS_BETWEEN_POLLS)
