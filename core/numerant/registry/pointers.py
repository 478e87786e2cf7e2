"""Which version of each name is live, and which are on trial beside it.

A change creates the next numbered pointer: the highest number counts, and two writers cannot create the same one.
Pointers are never deleted, since every running process counts on from the last one that it saw.
"""

import secrets
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, ValidationError

from numerant.errors import Conflict
from numerant.registry.storage import Storage, checked_name
from numerant.registry.traffic import Trial


class Pointer(BaseModel):
    number: int = 0
    version: str  # empty once the whole model has been deleted
    back: int | None = None  # the pointer that a rollback returns to
    by_default: bool = False  # a shipped version that nobody chose, which a newer release may replace
    deleting: str | None = None  # a version on its way out, which a racing promotion must not pick
    trial: Trial | None = None
    amends: int | None = None  # the pointer from which this one differs only in its trial
    token: str = ""  # lets a writer tell its own pointer from an equal one of a rival

    @property
    def origin(self) -> int:
        return self.amends or self.number


class Pointers:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._seen: dict[str, Pointer] = {}

    def current(self, name: str) -> Pointer | None:
        """After the first call this costs one look for the next number."""
        newest = self._newest(name)
        return newest if newest and newest.version else None

    def advance(self, name: str, current: Pointer | None, pointer: Pointer) -> None:
        """Write `pointer`, provided that `current` is still the current one."""
        last = current or self._newest(name)
        pointer.number, pointer.token = last.number + 1 if last else 1, secrets.token_hex(8)
        overtaken = current is None and last is not None and last.version
        if overtaken or not self._storage.create(_key(name, pointer.number), pointer.model_dump_json().encode()):
            raise Conflict(f"Another change to {name!r} came first. Look at the model again, then retry.")

    def earlier(self, name: str, pointer: Pointer | None) -> Iterator[Pointer]:
        while pointer and pointer.back and (pointer := self._read(name, pointer.back)):
            yield pointer

    def _newest(self, name: str) -> Pointer | None:
        newest = self._seen.get(name)
        if newest is None and (keys := self._storage.keys(f"live/{checked_name(name, 'model')}")):
            newest = self._read(name, int(Path(keys[-1]).stem))
        while newest and (newer := self._read(name, newest.number + 1)):
            newest = newer
        if newest:
            self._seen[name] = newest
        return newest

    def _read(self, name: str, number: int) -> Pointer | None:
        data = self._storage.read(_key(name, number))
        if data is None:
            return None
        try:
            return Pointer.model_validate_json(data)
        except ValidationError:  # emptied by a power cut: it changes nothing, but keeps its place in the count
            before = self._read(name, number - 1)
            return (before or Pointer(version="unknown")).model_copy(update={"number": number})


def _key(name: str, number: int) -> str:
    return f"live/{name}/{number:09}.json"
