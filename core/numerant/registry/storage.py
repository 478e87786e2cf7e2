"""Files by key, in a folder or in S3."""

import errno
import io
import os
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal

import numpy as np
from obstore import exceptions, store

from numerant.arrays import Array
from numerant.errors import InvalidInput, Unavailable
from numerant.registry.home import private_entry
from numerant.registry.outages import StorageOutage, error_number, storage_failures
from numerant.settings import Settings

NAME_PATTERN = r"^[a-z0-9][a-z0-9_-]{0,63}$"  # one case only, since some disks ignore case
SMALL_WRITE = 100_000  # bytes
TRIES = 4
_PROMPT_FAILURE: Any = {"max_retries": 1, "retry_timeout": timedelta(seconds=2)}
_PROBE = "probe"


class Storage:
    def __init__(self, settings: Settings) -> None:
        self._url = settings.storage_url or ""
        self._writers: dict[str, store.ObjectStore] = {}
        self._store: store.ObjectStore
        with storage_failures():
            if not self._url:
                self._store = store.LocalStore(private_entry(settings.home, "store"), automatic_cleanup=True)
            elif self._url.startswith("file:"):
                self._store = store.from_url(self._url, mkdir=True, automatic_cleanup=True)
            else:
                self._store = self._connect(read_timeout="5s", timeout="10m")

    def read(self, key: str) -> bytes | None:
        with storage_failures(), suppress(FileNotFoundError):
            return bytes(self._store.get(key).bytes())
        return None

    def exists(self, key: str) -> bool:
        with storage_failures(), suppress(FileNotFoundError):
            return bool(self._store.head(key))
        return False

    def check(self) -> None:
        """Raise Unavailable if the storage is down."""
        self.exists("ping")

    def verify(self) -> None:
        """Refuse a bucket that is missing, or that would let two racing writers both win."""
        if isinstance(self._store, store.LocalStore):
            return
        # A server that may only read has no races to lose.
        with storage_failures(), suppress(exceptions.AlreadyExistsError, exceptions.PermissionDeniedError):
            try:
                for _ in range(2):
                    self._store.put(_PROBE, b"", mode="create")
            except FileNotFoundError:
                raise Unavailable("The bucket that NUMERANT_STORAGE_URL names does not exist. Create it.") from None
            raise Unavailable(
                "The store that NUMERANT_STORAGE_URL names ignores conditional writes (If-None-Match), so racing "
                "writers would overwrite each other. Use one that supports them, as AWS S3 does."
            )

    def check_writable(self) -> None:
        self.write(_PROBE, b"")

    def write(self, key: str, data: bytes) -> None:
        """Readers see the old file or the new one, never a part."""
        with storage_failures():
            self._put(key, data, "overwrite")

    def create(self, key: str, data: bytes) -> bool:
        """Write unless the key exists. Of several racing callers whose data differ, exactly one gets True."""
        for attempt in range(TRIES):
            try:
                with storage_failures(), suppress(exceptions.AlreadyExistsError):
                    self._put(key, data, "create")
                    return True
            except StorageOutage:
                if not isinstance(self._store, store.LocalStore) and self.read(key) == data:
                    return True  # only the reply was lost
                raise
            # A request that was retried meets its own first write. And S3 reports two creates that overlap as
            # a conflict, though neither may be stored.
            if (found := self.read(key)) is not None:
                return found == data
            time.sleep(0.1 * 2**attempt)
        raise StorageOutage("The storage keeps reporting a conflict with a write that is not there.")

    def delete(self, key: str) -> None:
        with storage_failures(), suppress(FileNotFoundError):
            self._store.delete(key)

    def keys(self, prefix: str) -> list[str]:
        with storage_failures():
            return sorted(entry["path"] for entry in self._store.list(prefix).collect())

    def clear(self, prefix: str) -> None:
        for key in self.keys(prefix):
            self.delete(key)
        self.discard_partial_writes(prefix, 0)

    def keys_older_than(self, prefix: str, seconds: float) -> list[str]:
        with storage_failures():
            entries = self._store.list(prefix).collect()
        return sorted(each["path"] for each in entries if each["last_modified"].timestamp() < time.time() - seconds)

    def discard_partial_writes(self, prefix: str, older_than_seconds: float) -> None:
        """In a folder, obstore writes `KEY#1` and then renames it. It lists no such file, and a crash leaves them."""
        if not isinstance(self._store, store.LocalStore):
            return
        root = Path(self._store.prefix or "")
        for folder, _, names in os.walk(root / prefix):
            for path in (Path(folder, name) for name in names if re.search(r"#\d+$", name)):
                with suppress(OSError):  # it has been renamed, or its folder holds more
                    if path.stat().st_mtime <= time.time() - older_than_seconds:
                        path.unlink()
                        for above in path.relative_to(root).parents[:-1]:
                            (root / above).rmdir()

    def folders(self, prefix: str) -> list[str]:
        with storage_failures():
            paths = self._store.list_with_delimiter(prefix)["common_prefixes"]
        return sorted(path.rpartition("/")[2] for path in paths)

    def _connect(self, **timeouts: str) -> store.ObjectStore:
        options: Any = {"connect_timeout": "2s", **timeouts}
        options["allow_http"] = True  # plain HTTP is used only if the operator's endpoint names it
        return store.from_url(self._url, client_options=options, retry_config=_PROMPT_FAILURE)

    def _put(self, key: str, data: bytes, mode: Literal["create", "overwrite"]) -> None:
        if not isinstance(self._store, store.LocalStore):
            # The readers' `read_timeout` would also time the sending of the body.
            timeout = "30s" if len(data) <= SMALL_WRITE else "10m"
            if timeout not in self._writers:
                self._writers[timeout] = self._connect(read_timeout=timeout, timeout=timeout)
            self._writers[timeout].put(key, data, mode=mode)
            return
        for tries_left in reversed(range(TRIES)):
            try:
                self._store.put(key, data, mode=mode)
                break
            except (exceptions.GenericError, FileNotFoundError) as error:
                # Deleting a folder's last file removes the folder, perhaps from under this write.
                if not tries_left or error_number(error) != errno.ENOENT:
                    raise
        with suppress(FileNotFoundError):  # deleted already
            self._flush(key)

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
