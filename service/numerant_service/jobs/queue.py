"""The web process's side of the job queue."""

import re
import secrets
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from datetime import UTC, datetime
from functools import partial
from typing import Any, get_args

from dbos import WorkflowStatus

from numerant import limits
from numerant.answers import UNDER_WAY
from numerant.errors import Conflict, NotFound, Overloaded, Unavailable
from numerant.registry.versions import digest
from numerant.settings import Settings
from numerant.tasks import TASKS
from numerant_service.jobs import database
from numerant_service.jobs.database import Database, order_of, reachable
from numerant_service.jobs.job import Job, Order, RunSettings, Status, Update
from numerant_service.jobs.kinds import TRAINING, Kind
from numerant_training.recipes.schema import Recipe

STATUSES: dict[str, Status] = {
    "ENQUEUED": "queued",
    "DELAYED": "queued",
    "PENDING": "running",
    "SUCCESS": "succeeded",
    "CANCELLED": "cancelled",
}
GAVE_UP = "The worker died each time that it ran this job, so the job will not be tried again."
BROKE = "The worker failed while it ran this job. Its log has the cause."


class JobQueue:
    """It connects on first use. While the database is down one call at a time tries it, and the rest fail at once:
    each would otherwise hold, until its timeout, one of the threads that all routes share."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._connected: Database | None = None
        self._down = False
        self._connecting, self._submitting, self._trying = threading.Lock(), threading.Lock(), threading.Lock()

    def submit(self, order: Order, idempotency_key: str | None, kind: Kind = TRAINING) -> Job:
        job_id = digest(idempotency_key.encode())[:20] if idempotency_key else secrets.token_hex(10)
        with self._database(self._submitting) as db:  # one at a time, or the queue could pass its limit
            if not _find(db, kind, workflow_ids=[job_id]):
                if len(_find(db, kind, status="ENQUEUED", load_input=False)) >= limits.QUEUED_JOBS:
                    raise Overloaded(f"{limits.QUEUED_JOBS} jobs are waiting, which is the limit. Wait, or cancel one.")
                _enqueue(db, kind, job_id, order.model_dump(mode="json"))
            stored = _one(db, kind, job_id)
            if order_of(stored)["request_digest"] != order.request_digest:
                raise Conflict(f"That Idempotency-Key was used for another request, which became job {job_id}.")
            return _job(db, stored)

    def get(self, job_id: str, kind: Kind = TRAINING) -> Job:
        with self._database() as db:
            return _job(db, _one(db, kind, job_id))

    def recent(self, limit: int, kind: Kind = TRAINING, offset: int = 0) -> list[Job]:
        with self._database() as db:
            found = _find(db, kind, limit=limit, offset=offset, sort_desc=True)
            return [_job(db, each, with_curves=False) for each in found]

    def that_made(self, version: str) -> list[Job]:
        with self._database() as db:
            found = _find(db, TRAINING, status="SUCCESS")
            return [_job(db, each, with_curves=False) for each in found if order_of(each)["version"] == version]

    def delete(self, job_id: str) -> None:
        with self._database() as db:
            if (status := _status(_one(db, TRAINING, job_id))) in UNDER_WAY:
                raise Conflict(f"Job {job_id} is {status}. Cancel it first.")
            db.client.delete_workflows([job_id])

    def cancel(self, job_id: str, kind: Kind = TRAINING) -> Job:
        job = self.get(job_id, kind)
        if job.status in ("succeeded", "failed") or job.stage == "publishing":
            raise Conflict(f"Job {job_id} has finished training, so there is nothing to cancel.")
        with self._database() as db:
            db.client.cancel_workflow(job_id)
        return self.get(job_id, kind)

    def enqueue(self, kind: Kind, job_id: str, order: dict[str, Any]) -> None:
        with self._database() as db:
            _enqueue(db, kind, job_id, order)

    def state_of(self, kind: Kind, prefix: str) -> tuple[Status | None, str | None]:
        """The status of the jobs whose ids start so, taken together, and the first error. None if there are none."""
        with self._database() as db:
            own = partial(_find, db, kind, workflow_id_prefix=prefix, load_input=False)
            if active := own(status=["ENQUEUED", "PENDING"], limit=1):
                return "queued" if (active[0].workflow_id, active[0].status) == (
                    prefix,
                    "ENQUEUED",
                ) else "running", None
            ended = own()
        if failed := next((each for each in ended if _status(each) == "failed"), None):
            return "failed", failed.output["error"] if failed.output else BROKE
        return "succeeded" if ended else None, None

    def forget(self, kind: Kind, prefix: str) -> int:
        """Remove every trace of the jobs whose ids start so, whatever their status, and count them."""
        count = 0
        with self._database() as db:
            while found := _find(db, kind, workflow_id_prefix=prefix, limit=200, load_input=False, load_output=False):
                db.client.delete_workflows([each.workflow_id for each in found])
                count += len(found)
        return count

    def unfinished(self, kind: Kind) -> dict[str, Status]:
        """By the jobs' ids."""
        with self._database() as db:
            return {job_id: STATUSES[status] for job_id, status in db.tables.unfinished(kind)}

    def counts(self, kind: Kind = TRAINING) -> dict[str, int]:
        found: dict[str, int] = dict.fromkeys(get_args(Status), 0)
        with self._database() as db:
            for status, count in db.tables.counts(kind).items():
                found[STATUSES.get(status, "failed")] += count
        return found

    @contextmanager
    def _database(self, turn: AbstractContextManager[Any] | None = None) -> Iterator[Database]:
        with ExitStack() as stack:
            if trying := self._down:
                if not self._trying.acquire(blocking=False):
                    raise Unavailable(database.DOWN)
                stack.callback(self._trying.release)
            stack.enter_context(turn or nullcontext())
            with self._connecting:
                if self._down and not trying:  # it went down while this call waited its turn
                    raise Unavailable(database.DOWN)
                if self._connected is None:
                    with self._noting_failure():
                        self._connected = Database(self._settings)
            with self._noting_failure(), reachable():
                yield self._connected

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        down = False
        try:
            yield
        except Unavailable as error:
            down = isinstance(error.__cause__, database.FAILURES)
            raise
        finally:
            self._down = down


def _enqueue(db: Database, kind: Kind, job_id: str, order: dict[str, Any]) -> None:
    options: Any = {
        "workflow_name": kind.workflow,
        "queue_name": kind.queue,
        "workflow_id": job_id,
        "app_version": database.APPLICATION_VERSION,
    }
    db.client.enqueue(options, order)


def _find(db: Database, kind: Kind, **filters: Any) -> list[WorkflowStatus]:
    return db.client.list_workflows(name=kind.workflow, **filters)


def _one(db: Database, kind: Kind, job_id: str) -> WorkflowStatus:
    if re.fullmatch(r"[0-9a-f]{20}", job_id) and (found := _find(db, kind, workflow_ids=[job_id])):
        return found[0]
    raise NotFound(f"There is no job {job_id[:80]!r}. GET {kind.route} lists them.")


def _job(db: Database, stored: WorkflowStatus, *, with_curves: bool = True) -> Job:
    status, model, latest = _status(stored), order_of(stored)["model"], None
    if status == "running" or (with_curves and status != "queued"):
        latest = db.client.get_event(stored.workflow_id, database.UPDATE_EVENT, timeout_seconds=0)
    update = Update.model_validate(
        {**(latest or {}), **(stored.output or {})} | ({} if with_curves else {"curves": None})
    )
    created = datetime.fromtimestamp((stored.created_at or 0) / 1000, UTC)
    job = Job(**dict(update), id=stored.workflow_id, kind=stored.name, status=status, created=created, model=model)
    if "regularization" in order_of(stored).get("recipe", {}):
        job.settings = RunSettings.of(order_of(stored))
    if status == "succeeded":
        route = TASKS[Recipe.model_construct(loss=order_of(stored)["recipe"]["loss"]).task].route
        choice = f"?model={model}&version={job.version}"
        job.metrics_url, job.predict_url = f"/metrics{choice}", route + choice
    elif status == "failed":
        error = job.error or (BROKE if stored.status == "ERROR" else GAVE_UP)
        # The first release stored the cause too, with the store's address in it.
        job.stage, job.error = status, re.sub(r"^The storage failed: .*", "The storage failed.", error)
    elif status == "cancelled":
        job.stage = status
    return job


def _status(stored: WorkflowStatus) -> Status:
    return "failed" if stored.output and stored.output["error"] else STATUSES.get(stored.status, "failed")
