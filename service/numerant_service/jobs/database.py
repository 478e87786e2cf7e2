"""The job database: DBOS's tables, our format number, and the workers' heartbeats."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sql
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, WorkflowStatus
from dbos import error as dbos_errors
from sqlalchemy.exc import SQLAlchemyError

from numerant.errors import Unavailable
from numerant.registry.home import private_entry
from numerant.registry.outages import log_cause, storage_failures
from numerant.settings import Settings
from numerant_service.jobs.dbos_internals import JobTables
from numerant_service.jobs.kinds import Kind

FORMAT = 1
APPLICATION = "numerant"
APPLICATION_VERSION = "1"  # DBOS strands the jobs of any other version, and by default hashes the code
UPDATE_EVENT = "update"
ENDED = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
DOWN = "The job database is not available. The log has the cause."
FAILURES = (SQLAlchemyError, dbos_errors.DBOSException)

_TABLES = sql.MetaData()
_FORMAT = sql.Table("numerant_format", _TABLES, sql.Column("format", sql.Integer, primary_key=True))
_WORKERS = sql.Table(
    "numerant_workers",
    _TABLES,
    sql.Column("id", sql.String, primary_key=True),
    sql.Column("expires", sql.Double, nullable=False),
)


class Database:
    def __init__(self, settings: Settings) -> None:
        with reachable():
            self.engine = _engine(settings)
            self._sqlite = self.engine.dialect.name == "sqlite"
            self.url = self.engine.url.render_as_string(hide_password=False)
            self.engine.connect().close()  # DBOS would wait long for a server that is down

            schema = None if self._sqlite else "dbos"
            self.tables = JobTables(self.engine, schema)

            # From Postgres 15 only a database's owner may make tables in `public`, where the first release put ours.
            legacy = sql.inspect(self.engine).has_table(_FORMAT.name)
            self._own_schema = None if legacy else schema
            self._own = self.engine.execution_options(schema_translate_map={None: self._own_schema})
            self._prepare()
            self.client = DBOSClient(
                system_database_url=self.url,
                system_database_engine=None if self._sqlite else self.engine,
                serializer=DBOSPortableJSONSerializer(),  # the default is pickle
                application_name=APPLICATION,
                retry_connection_errors=False,
            )
            # The first query makes the `__dict__` of column types that all queries share. CPython 3.11 can crash
            # if two threads do that at once, so it happens here, before any thread has this object.
            self.client.list_workflows(limit=1)

    def renew_lease(self, worker: str, seconds: float) -> None:
        with self._own.begin() as connection:
            connection.execute(_WORKERS.delete().where((_WORKERS.c.id == worker) | (_WORKERS.c.expires < self._now())))
            connection.execute(_WORKERS.insert().values(id=worker, expires=self._now() + seconds))

    def sign_off(self, worker: str) -> None:
        """Hand over at once, and take this run off the count of its job's crashes."""
        self.tables.refund_attempts(worker)
        self.renew_lease(worker, 0)

    def dead_workers(self) -> set[str]:
        """Those that hold a job and no lease."""
        busy = {job.executor_id for job in self._outlines(status="PENDING") if job.executor_id}
        with self._own.connect() as connection:
            return busy - set(connection.scalars(sql.select(_WORKERS.c.id).where(_WORKERS.c.expires > self._now())))

    def prune(self, kind: Kind, keep: int, seconds: float) -> None:
        """Forget a kind's ended jobs that are both older than `seconds` and not among the newest `keep`."""
        if not (unkept := self._outlines(name=kind.workflow, sort_desc=True, offset=keep, limit=1)):
            return
        newest = ((unkept[0].created_at or 0) + 0.5) / 1000  # the half keeps rounding within its millisecond
        until = datetime.fromtimestamp(min(newest, time.time() - seconds), UTC).isoformat()
        while spent := self._outlines(name=kind.workflow, status=ENDED, end_time=until, limit=200):
            self.client.delete_workflows([job.workflow_id for job in spent])

    def _outlines(self, **filters: Any) -> list[WorkflowStatus]:
        return self.client.list_workflows(load_input=False, load_output=False, **filters)

    def _now(self) -> sql.ColumnElement[float]:
        """Seconds on the database's clock, the one clock that all machines share."""
        if self._sqlite:
            return (sql.func.julianday("now", type_=sql.Double) - 2440587.5) * 86400
        return sql.cast(sql.extract("epoch", sql.func.clock_timestamp()), sql.Double)

    def _prepare(self) -> None:
        # Processes that start together race to make the tables; the loser finds them there on its next try.
        for tries_left in reversed(range(4)):
            try:
                if sql.inspect(self.engine).has_table(_FORMAT.name, self._own_schema):
                    self._check_format()  # before anything is changed
                DBOS.migrate(self.url)
                _TABLES.create_all(self._own)
                return self._check_format()
            except FAILURES:
                if not tries_left:
                    raise
        return None

    def _check_format(self) -> None:
        with self._own.begin() as connection:
            found = connection.scalar(sql.select(sql.func.max(_FORMAT.c.format)))
            if found is None:
                connection.execute(_FORMAT.insert().values(format=FORMAT))
        if found and found > FORMAT:
            raise Unavailable(f"The database has format {found}; this release reads up to {FORMAT}.")


def order_of(stored: WorkflowStatus) -> Any:
    """The order that a job was queued with, as plain JSON values."""
    return (stored.input or {"args": [{}]})["args"][0]


@contextmanager
def reachable() -> Iterator[None]:
    try:
        yield
    except FAILURES as error:
        log_cause("The job database", getattr(error, "orig", None) or error)
        raise Unavailable(DOWN) from error


def _engine(settings: Settings) -> sql.Engine:
    if settings.database_url:
        url = sql.make_url(settings.database_url)
    else:
        with storage_failures():  # the path is not parsed as part of a URL, where `?` and `%` have meanings
            url = sql.URL.create("sqlite", database=str(private_entry(settings.home, "jobs.sqlite", folder=False)))
    if url.get_backend_name() == "sqlite":
        return sql.create_engine(url, pool_pre_ping=True, connect_args={"timeout": 5})
    from numerant_service.jobs.postgres import engine_for

    return engine_for(url)
