"""One JSON object a line, on standard error."""

import json
import logging
from datetime import UTC, datetime
from typing import Any

from numerant.errors import NumerantError

log = logging.getLogger("numerant")


def log_request(fields: dict[str, Any], seconds: float, failure: Exception | None) -> None:
    """Only a failure that is not one of our own refusals is an error, with its traceback."""
    unexpected = failure if not isinstance(failure, NumerantError) else None
    level = logging.ERROR if unexpected else logging.INFO
    fields = fields | {"milliseconds": round(1000 * seconds, 2)}
    log.log(level, "%s", failure or "answered", exc_info=unexpected, extra={"fields": fields})


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        entry = {"time": time, "level": record.levelname.lower(), "message": record.getMessage()}
        entry |= getattr(record, "fields", {})
        if record.exc_info:
            entry["traceback"] = self.formatException(record.exc_info)
        return json.dumps(entry)


CONFIG: dict[str, Any] = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "numerant_service.logs.JsonFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"numerant": {"level": "INFO"}, "dbos": {"handlers": ["stderr"], "propagate": False}},
}
