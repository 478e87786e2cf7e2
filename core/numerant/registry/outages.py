"""Failures of the storage and the database. Their causes name hosts and users, so only the log gets them."""

import errno
import logging
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager

from obstore import exceptions

from numerant.errors import BY_CODE, Unavailable

SECONDS_BETWEEN_REPEATS = 60
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_logged: dict[str, float] = {}


class StorageOutage(Unavailable):
    """A failure of the storage that may pass by itself, which a job waits out."""


del BY_CODE[StorageOutage.code], StorageOutage.code  # to a caller it is `unavailable`


def log_cause(what: str, cause: BaseException) -> None:
    """Polling meets one outage twice a second, so a cause that differs only in its numbers is not repeated."""
    text, now = " ".join(str(cause).partition("\n\n")[0].split()), time.monotonic()
    kind = what + re.sub(r"\d[\w.]*", "", text)
    if kind not in _logged or now - _logged[kind] > SECONDS_BETWEEN_REPEATS:
        if len(_logged) > 100:
            _logged.clear()
        _logged[kind] = now
        logging.getLogger("numerant").error("%s failed with %s: %s", what, type(cause).__name__, text)


def error_number(error: BaseException) -> int | None:
    """obstore gives it only in the text."""
    found = re.search(r"\(os error (\d+)\)", str(error))
    return int(found[1]) if found else getattr(error, "errno", None)


@contextmanager
def storage_failures() -> Iterator[None]:
    try:
        yield
    except (exceptions.BaseError, OSError) as error:
        log_cause("The storage", error)
        if (number := error_number(error)) in _NO_ROOM:
            raise Unavailable(f"The storage has no room: {os.strerror(number or 0)}.") from error
        raise StorageOutage("The storage failed. The log has the cause.") from error
