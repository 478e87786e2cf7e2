"""The job database: DBOS's tables, our format number, and the workers' heartbeats."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sql
from dbos import DBOS, WorkflowStatus
from dbos import error as dbos_errors
from sqlalchemy.exc import SQLAlchemyError

from numerant.errors import Unavailable
from numerant.settings import Settings

FORMAT = 1
APPLICATION = "numerant"
APPLICATION_VERSION = "1"  # DBOS strands the jobs of any other version, and by default hashes the code
QUEUE = "training"
WORKFLOW = "train"
UPDATE_EVENT = "update"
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
        settings.home.mkdir(parents=True, exist_ok=True)
        url = sql.make_url(settings.database_url or f"sqlite:///{settings.home / 'jobs.sqlite'}")
        self._sqlite = url.get_backend_name() == "sqlite"
        if not self._sqlite:
            prompt_failure = {"connect_timeout": "2", "tcp_user_timeout": "5000"}
            url = url.set(drivername="postgresql+psycopg").update_query_dict(prompt_failure | dict(url.query))
        self.url = str(url.database and f"sqlite:///{url.database}") if self._sqlite else url.render_as_string(False)
        self.engine = sql.create_engine(url, pool_pre_ping=True, connect_args={"timeout": 5} if self._sqlite else {})
        with reachable():
            self.engine.connect().close()  # DBOS would wait long for a server that is down
            self._prepare()

    def renew_lease(self, worker: str, seconds: float) -> None:
        with self.engine.begin() as connection:
            connection.execute(_WORKERS.delete().where((_WORKERS.c.id == worker) | (_WORKERS.c.expires < self._now())))
            connection.execute(_WORKERS.insert().values(id=worker, expires=self._now() + seconds))

    def living_workers(self) -> set[str]:
        with self.engine.connect() as connection:
            return set(connection.scalars(sql.select(_WORKERS.c.id).where(_WORKERS.c.expires > self._now())))

    def _now(self) -> sql.ColumnElement[float]:
        """Seconds on the database's clock, the one clock that all machines share."""
        if self._sqlite:
            return (sql.func.julianday("now", type_=sql.Double) - 2440587.5) * 86400
        return sql.cast(sql.extract("epoch", sql.func.clock_timestamp()), sql.Double)

    def _prepare(self) -> None:
        # Processes that start together race to make the tables; the loser finds them there on its next try.
        for tries_left in reversed(range(4)):
            try:
                _TABLES.create_all(self.engine)
                with self.engine.begin() as connection:
                    found = connection.scalar(sql.select(sql.func.max(_FORMAT.c.format)))
                    if found is None:
                        connection.execute(_FORMAT.insert().values(format=FORMAT))
                if found and found > FORMAT:
                    raise Unavailable(f"The database has format {found}; this release reads up to {FORMAT}.")
                return DBOS.migrate(self.url)
            except FAILURES:
                if not tries_left:
                    raise
        return None


def order_of(stored: WorkflowStatus) -> Any:
    """The order that a job was queued with, as plain JSON values."""
    return (stored.input or {"args": [{}]})["args"][0]


@contextmanager
def reachable() -> Iterator[None]:
    try:
        yield
    except FAILURES as error:
        # The driver's message may name the host and the user, which are not the caller's to know.
        raise Unavailable(f"The job database cannot be reached ({type(error).__name__}).") from error
