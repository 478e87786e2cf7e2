"""Connections to Postgres that give up on a server which has stopped answering.

psycopg does not document `Connection.wait`, so pyproject.toml pins the version that has it.
"""

from typing import Any

import psycopg
import sqlalchemy as sql

ANSWER_SECONDS = 5


class _Connection(psycopg.Connection[Any]):
    """A frozen server's kernel still acknowledges packets, so no timeout of TCP's or of the server's would fire."""

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        try:
            return super().wait(gen, interval, timeout or ANSWER_SECONDS)
        except psycopg.OperationalError:
            if self.info.transaction_status != psycopg.pq.TransactionStatus.ACTIVE:  # it did answer, or hung up
                raise
            self.pgconn.finish()  # or the rollback that follows would wait too
            raise psycopg.OperationalError(f"The server did not answer within {ANSWER_SECONDS} s.") from None


def engine_for(url: sql.URL) -> sql.Engine:
    prompt_failure = {"connect_timeout": "2", "tcp_user_timeout": "5000"}
    url = url.set(drivername="postgresql+psycopg").update_query_dict(prompt_failure | dict(url.query))
    engine = sql.create_engine(url, pool_pre_ping=True, pool_timeout=ANSWER_SECONDS)

    @sql.event.listens_for(engine, "do_connect")
    def connect(dialect: Any, record: Any, arguments: Any, options: Any) -> _Connection:
        return _Connection.connect(*arguments, **options)

    return engine
