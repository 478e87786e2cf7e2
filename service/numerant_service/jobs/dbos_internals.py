"""All that uses DBOS's own tables, which are not part of its API. pyproject.toml pins the version that has them."""

from collections import Counter

import sqlalchemy as sql

from numerant_service.jobs.kinds import Kind

# Written out as in DBOS's partial index, which a database uses only if it can see that it applies.
_UNFINISHED = sql.text("status IN ('ENQUEUED', 'PENDING')")


class JobTables:
    """The API cannot count jobs or refund attempts, and takes over ten times as long to find unfinished ones."""

    def __init__(self, engine: sql.Engine, schema: str | None) -> None:
        columns = "workflow_uuid", "name", "queue_name", "status", "executor_id", "recovery_attempts"
        self._engine = engine
        self._jobs = sql.table("workflow_status", *map(sql.column, columns), schema=schema)
        self._outputs = sql.table("workflow_output", *map(sql.column, ("workflow_uuid", "output")), schema=schema)

    def refund_attempts(self, worker: str) -> None:
        """Take the runs that this worker has under way off the counts of their jobs' crashes."""
        jobs = self._jobs.c
        running = self._jobs.update().where(jobs.executor_id == worker, jobs.status == "PENDING")
        with self._engine.begin() as connection:
            connection.execute(running.values(recovery_attempts=jobs.recovery_attempts - 1))

    def queues_with_work(self) -> set[str]:
        jobs = self._jobs.c
        waiting = sql.select(jobs.queue_name).where(_UNFINISHED, sql.text("status = 'ENQUEUED'"))
        with self._engine.connect() as connection:
            return set(connection.scalars(waiting.distinct())) - {None}

    def counts(self, kind: Kind) -> Counter[str]:
        """Jobs by DBOS's status. One that returned an error counts under ERROR."""
        jobs, outputs = self._jobs.c, self._outputs.c
        failed = sql.select(outputs.workflow_uuid).where(outputs.output.like('%"error":"%'))
        each = sql.select(sql.case((jobs.workflow_uuid.in_(failed), "ERROR"), else_=jobs.status).label("status"))
        status = each.where(jobs.name == kind.workflow).subquery().c.status
        with self._engine.connect() as connection:
            return Counter(
                {row[0]: row[1] for row in connection.execute(sql.select(status, sql.func.count()).group_by(status))}
            )

    def unfinished(self, kind: Kind) -> set[tuple[str, str]]:
        """The id and DBOS's status of each job that is waiting or running."""
        jobs = self._jobs.c
        query = sql.select(jobs.workflow_uuid, jobs.status).where(jobs.name == kind.workflow, _UNFINISHED)
        with self._engine.connect() as connection:
            return {(job, status) for job, status in connection.execute(query)}
