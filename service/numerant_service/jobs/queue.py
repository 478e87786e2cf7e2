"""The web process's side of the job queue."""

import re
import secrets
import threading
from collections import Counter
from datetime import UTC, datetime
from typing import Any, get_args

from dbos import DBOSClient, DBOSPortableJSONSerializer, WorkflowStatus

from numerant import limits
from numerant.errors import Conflict, NotFound, Overloaded
from numerant.registry import digest
from numerant.settings import Settings
from numerant_service.jobs import database
from numerant_service.jobs.database import Database, order_of, reachable
from numerant_service.jobs.job import Job, Order, Status, Update

STATUSES: dict[str, Status] = {
    "ENQUEUED": "queued",
    "DELAYED": "queued",
    "PENDING": "running",
    "SUCCESS": "succeeded",
    "CANCELLED": "cancelled",
}
GAVE_UP = "The worker died each time that it ran this job, so the job will not be tried again."


class JobQueue:
    def __init__(self, settings: Settings) -> None:
        # First submissions that overlap can crash Python 3.11 inside SQLAlchemy's statement cache.
        self._submitting = threading.Lock()
        url = Database(settings).url
        with reachable():
            self._client = DBOSClient(
                system_database_url=url,
                serializer=DBOSPortableJSONSerializer(),  # the default is pickle
                application_name=database.APPLICATION,
                retry_connection_errors=False,
            )

    def submit(self, order: Order, idempotency_key: str | None) -> Job:
        with self._submitting:
            return self._submit(order, idempotency_key)

    def _submit(self, order: Order, idempotency_key: str | None) -> Job:
        job_id = digest(idempotency_key.encode())[:20] if idempotency_key else secrets.token_hex(10)
        if not self._find(workflow_ids=[job_id]):
            if len(self._find(status="ENQUEUED", load_input=False)) >= limits.QUEUED_JOBS:
                raise Overloaded(f"{limits.QUEUED_JOBS} jobs are waiting, which is the limit. Wait, or cancel one.")
            options: Any = {
                "workflow_name": database.WORKFLOW,
                "queue_name": database.QUEUE,
                "workflow_id": job_id,
                "app_version": database.APPLICATION_VERSION,
            }
            with reachable():
                self._client.enqueue(options, order.model_dump(mode="json"))
        stored = self._one(job_id)
        if order_of(stored)["request_digest"] != order.request_digest:
            raise Conflict(f"That Idempotency-Key was used for another request, which became job {job_id}.")
        return self._job(stored)

    def get(self, job_id: str) -> Job:
        return self._job(self._one(job_id))

    def recent(self, limit: int) -> list[Job]:
        return [self._job(each, with_curves=False) for each in self._find(limit=limit, sort_desc=True)]

    def cancel(self, job_id: str) -> Job:
        job = self.get(job_id)
        if job.status in ("succeeded", "failed") or job.stage == "publishing":
            raise Conflict(f"Job {job_id} has finished training, so there is nothing to cancel.")
        with reachable():
            self._client.cancel_workflow(job_id)
        return self.get(job_id)

    def counts(self) -> dict[str, int]:
        found = Counter(_status(each) for each in self._find(load_input=False))
        return {status: found[status] for status in get_args(Status)}

    def _find(self, **filters: Any) -> list[WorkflowStatus]:
        with reachable():
            return self._client.list_workflows(name=database.WORKFLOW, **filters)

    def _one(self, job_id: str) -> WorkflowStatus:
        if re.fullmatch(r"[0-9a-f]{20}", job_id) and (found := self._find(workflow_ids=[job_id])):
            return found[0]
        raise NotFound(f"There is no job {job_id[:80]!r}. GET /train lists them.")

    def _job(self, stored: WorkflowStatus, *, with_curves: bool = True) -> Job:
        status, model, latest = _status(stored), order_of(stored)["model"], None
        if status == "running" or (with_curves and status != "queued"):
            with reachable():
                latest = self._client.get_event(stored.workflow_id, database.UPDATE_EVENT, timeout_seconds=0)
        update = Update.model_validate(
            {**(latest or {}), **(stored.output or {})} | ({} if with_curves else {"curves": None})
        )
        created = datetime.fromtimestamp((stored.created_at or 0) / 1000, UTC)
        job = Job(**dict(update), id=stored.workflow_id, status=status, created=created, model=model)
        if status == "succeeded":
            route = "read" if order_of(stored)["recipe"]["loss"] == "ctc" else "predict"
            choice = f"?model={model}&version={job.version}"
            job.metrics_url, job.predict_url = f"/metrics{choice}", f"/{route}{choice}"
        elif status == "failed":
            job.stage, job.error = status, job.error or str(stored.error or GAVE_UP)
        elif status == "cancelled":
            job.stage = status
        return job


def _status(stored: WorkflowStatus) -> Status:
    return "failed" if stored.output and stored.output["error"] else STATUSES.get(stored.status, "failed")
