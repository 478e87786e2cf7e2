"""Files by key, in a folder or in S3."""

import io
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
from obstore import exceptions, store

from numerant.arrays import Array
from numerant.errors import InvalidInput, Unavailable
from numerant.settings import Settings

NAME_PATTERN = r"^[a-z0-9][a-z0-9_-]{0,63}$"  # one case only, since some disks ignore case
_PROMPT_FAILURE: Any = {"max_retries": 1, "retry_timeout": timedelta(seconds=2)}


class Storage:
    def __init__(self, settings: Settings) -> None:
        url = settings.storage_url or (settings.home / "store").as_uri()
        with _reachable():
            if url.startswith("file:"):
                self._store = store.from_url(url, mkdir=True, automatic_cleanup=True)
            else:
                options: Any = {"connect_timeout": "2s", "read_timeout": "5s", "timeout": "10m"}
                options["allow_http"] = True  # plain HTTP is used only if the operator's endpoint names it
                self._store = store.from_url(url, client_options=options, retry_config=_PROMPT_FAILURE)

    def read(self, key: str) -> bytes | None:
        with _reachable(), suppress(FileNotFoundError):
            return bytes(self._store.get(key).bytes())
        return None

    def exists(self, key: str) -> bool:
        with _reachable(), suppress(FileNotFoundError):
            return bool(self._store.head(key))
        return False

    def check(self) -> None:
        """Raise Unavailable if the storage is down."""
        self.exists("ping")

    def write(self, key: str, data: bytes) -> None:
        """Readers see the old file or the new one, never a part."""
        with _reachable():
            self._store.put(key, data)
            self._flush(key)

    def create(self, key: str, data: bytes) -> bool:
        """Write unless the key exists. Of several racing callers, exactly one gets True."""
        with _reachable(), suppress(exceptions.AlreadyExistsError):
            self._store.put(key, data, mode="create")
            self._flush(key)
            return True
        return False

    def delete(self, key: str) -> None:
        with _reachable(), suppress(FileNotFoundError):
            self._store.delete(key)

    def keys(self, prefix: str) -> list[str]:
        with _reachable():
            return sorted(entry["path"] for entry in self._store.list(prefix).collect())

    def clear(self, prefix: str) -> None:
        for key in self.keys(prefix):
            self.delete(key)

    def folders(self, prefix: str) -> list[str]:
        with _reachable():
            paths = self._store.list_with_delimiter(prefix)["common_prefixes"]
        return sorted(path.rpartition("/")[2] for path in paths)

    def _flush(self, key: str) -> None:
        """obstore does not fsync, and a pointer must not outlive the files it names in a power cut."""
        if isinstance(self._store, store.LocalStore) and os.name == "posix":
            path = Path(self._store.prefix or "", key)
            for target in (path, path.parent):
                descriptor = os.open(target, os.O_RDONLY)
                try:
                    os.fsync(descriptor)
                finally:
                    os.close(descriptor)


def checked_name(name: str, of: str) -> str:
    """Names become parts of keys, so none may hold a slash or a dot."""
    if not re.fullmatch(NAME_PATTERN, name):
        raise InvalidInput(f"{name[:80]!r} cannot name a {of}: use up to 64 lower-case letters, digits, '-' and '_'.")
    return name


def pack(arrays: Mapping[str, Any]) -> bytes:
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def unpack(data: bytes) -> dict[str, Array]:
    return dict(np.load(io.BytesIO(data), allow_pickle=False))


@contextmanager
def _reachable() -> Iterator[None]:
    try:
        yield
    except (exceptions.BaseError, OSError) as error:
        raise Unavailable(f"The storage failed: {str(error).splitlines()[0]}") from error
