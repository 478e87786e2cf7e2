"""Where a stack is kept, and how it comes to be wholly gone. It exists for as long as its record does."""

import re
import secrets
import shutil
import time
from pathlib import Path

from numerant.errors import NotFound
from numerant.registry.storage import Storage

RECORDS, CONTENTS = "stacks/records", "stacks/contents"
COPIES = "store-copies"  # in the home: the files that are being read, in a folder for each stack and process
UPLOAD_SECONDS = 6 * 3600  # contents with no record may be those of an upload that is still being stored


class Folder:
    def __init__(self, storage: Storage, home: Path, identity: str) -> None:
        self.id, self.home, self._storage = identity, home, storage
        self._record, self._prefix = f"{RECORDS}/{identity}", f"{CONTENTS}/{identity}/"
        if not re.fullmatch(r"[0-9a-f]{20}", identity):
            raise self.missing()

    def record(self) -> bytes:
        if (record := self._storage.read(self._record)) is None:
            raise self.missing()
        return record

    def fill(self, name: str, data: bytes) -> None:
        """Write to a stack that has no record yet."""
        self._storage.write(self._prefix + name, data)

    def publish(self, record: bytes) -> None:
        self._storage.write(self._record, record)

    def get(self, name: str) -> bytes | None:
        return self._storage.read(self._prefix + name)

    def read(self, name: str) -> bytes:
        if (data := self.get(name)) is None:
            self.record()
            raise NotFound(f"The storage has lost {name} of the stack {self.id}.")
        return data

    def names(self, folder: str) -> list[str]:
        return [key.removeprefix(self._prefix) for key in self._storage.keys(self._prefix + folder)]

    def write(self, name: str, data: bytes) -> None:
        self.fill(name, data)
        self.check_alive()

    def create(self, name: str, data: bytes) -> bool:
        created = self._storage.create(self._prefix + name, data)
        self.check_alive()
        return created

    def remove(self, name: str) -> None:
        self._storage.delete(self._prefix + name)

    def check_alive(self) -> None:
        """Called after each write. Deleting starts with the record, so either it sees the write or this sees it."""
        if not self._storage.exists(self._record):
            self.delete()
            raise self.missing()

    def is_empty(self) -> bool:
        return not (self._storage.folders(self._prefix) or self._storage.exists(self._record))

    def delete(self) -> None:
        self._storage.delete(self._record)
        self._storage.clear(self._prefix)
        for copies in self.home.glob(f"{COPIES}/{self.id}-*"):
            shutil.rmtree(copies, ignore_errors=True)

    def missing(self) -> NotFound:
        return NotFound(f"There is no stack {self.id[:80]!r}. It may have been deleted.")


def new_id() -> str:
    """It starts with the time in milliseconds, so that ids sort by age."""
    return f"{time.time_ns() // 10**6:012x}{secrets.token_hex(4)}"


def newest_first(storage: Storage) -> list[str]:
    return [key.rpartition("/")[2] for key in reversed(storage.keys(RECORDS))]


def discard_remains(storage: Storage, home: Path) -> None:
    """Of the uploads and deletions that a crash cut short."""
    copied = {path.name.partition("-")[0] for path in home.glob(f"{COPIES}/*")}
    for identity in (copied | set(storage.folders(CONTENTS))) - set(newest_first(storage)):
        if re.fullmatch(r"[0-9a-f]{20}", identity) and (
            identity in copied or int(identity[:12], 16) / 1000 < time.time() - UPLOAD_SECONDS
        ):
            Folder(storage, home, identity).delete()
