"""Immutable versions, and which version of each name is live.

A version's card is written last, so a version exists whole or not at all. Making one live creates
the next numbered pointer: the highest number counts, and two writers cannot create the same one.
"""

import hashlib
import secrets
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel, ValidationError

from numerant.card import FORMAT, Card
from numerant.errors import Conflict, CorruptVersion, NotFound
from numerant.model import Model
from numerant.storage import Storage, checked_name

_PACKAGE = Path(__file__).parent
SHIPPED = _PACKAGE / "models" if (_PACKAGE / "models").is_dir() else _PACKAGE.parents[1] / "models"


class Pointer(BaseModel):
    number: int
    version: str
    back: int | None = None  # the pointer that a rollback returns to
    by_default: bool = False  # a shipped version that nobody chose, which a newer release may replace
    deleting: str | None = None  # a version on its way out, which a racing promotion must not pick


class Registry:
    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self._newest: dict[str, Pointer] = {}

    def names(self) -> list[str]:
        return [name for name in self.storage.folders("models") if self.pointer(name) or self.versions(name)]

    def versions(self, name: str) -> list[str]:
        """Oldest first."""
        keys = self.storage.keys(f"models/{checked_name(name, 'model')}")
        return sorted(key.split("/")[2] for key in keys if key.endswith("/card.json"))

    def has(self, name: str, version: str) -> bool:
        return self.storage.exists(_key(name, version, "card.json"))

    def live(self, name: str) -> str:
        if pointer := self.pointer(name):
            return pointer.version
        if versions := self.versions(name):
            raise NotFound(f"No version of {name!r} is live. Promote one, or name one, such as {versions[-1]}.")
        raise NotFound(f"There is no model {name!r}. There are: {', '.join(self.names())}.")

    def card(self, name: str, version: str | None = None) -> Card:
        version = version or self.live(name)
        data = self.storage.read(_key(name, version, "card.json"))
        if data is None:
            self.live(name)
            raise NotFound(f"{name!r} has no version {version!r}. GET /models/{name} lists them.")
        try:
            card = Card.model_validate_json(data)
        except ValidationError:
            raise CorruptVersion(f"The card of {name}/{version} is damaged.") from None
        if card.format > FORMAT:
            raise CorruptVersion(f"{name}/{version} has format {card.format}; this release reads up to {FORMAT}.")
        return card

    def file(self, card: Card, filename: str) -> bytes:
        data = self.storage.read(_key(card.model, card.version, filename))
        if data is None or digest(data) != card.files.get(filename):
            raise CorruptVersion(f"{filename} of {card.model}/{card.version} does not match the hash in its card.")
        return data

    def load(self, name: str, version: str | None = None) -> Model:
        card = self.card(name, version)
        files = {filename: self.file(card, filename) for filename in card.files}
        return Model(card, files["model.onnx"])

    def load_for_serving(self, name: str, version: str | None = None) -> Model:
        """As `load`, but a damaged live version gives way to the latest sound one that was live before it."""
        if version:
            return self.load(name, version)
        try:
            return self.load(name)
        except (CorruptVersion, NotFound):
            for pointer in self._earlier(name, self.pointer(name)):
                try:
                    return self.load(name, pointer.version)
                except (CorruptVersion, NotFound):
                    continue
            raise

    def publish(self, card: Card, files: Mapping[str, bytes]) -> None:
        if self.has(card.model, card.version):
            raise Conflict(f"{card.model}/{card.version} exists already, and versions never change.")
        for filename, data in files.items():
            self.storage.write(_key(card.model, card.version, filename), data)
        self.storage.create(_key(card.model, card.version, "card.json"), card.model_dump_json().encode())

    def promote(self, name: str, version: str) -> None:
        self.replace(name, self.pointer(name), version)

    def replace(self, name: str, current: Pointer | None, version: str, *, by_default: bool = False) -> None:
        """Make `version` live, provided that `current` is still the newest pointer."""
        incoming = self.load(name, version).card
        if current and current.deleting == version:
            raise NotFound(f"{name}/{version} is being deleted.")
        if current and current.version == version:
            back = current.back
        else:
            back = current.number if current else None
            self._refuse_change_of_job(incoming, current)
        self._point(name, current, Pointer(number=0, version=version, back=back, by_default=by_default))

    def rollback(self, name: str) -> None:
        """Return to the version that was live before this one. Doing it again goes further back."""
        current = self.pointer(name)
        live = self.live(name)
        for earlier in self._earlier(name, current):
            if earlier.version != live and current and earlier.version != current.deleting:
                try:
                    self.load(name, earlier.version)
                except (CorruptVersion, NotFound):
                    continue
                return self._point(name, current, Pointer(number=0, version=earlier.version, back=earlier.back))
        raise Conflict(f"No earlier version of {name!r} is there to roll back to.")

    def delete(self, name: str, version: str) -> None:
        if not self.has(name, version):
            raise NotFound(f"{name!r} has no version {version!r}.")
        if current := self.pointer(name):
            if current.version == version:
                raise Conflict(f"{name}/{version} is live. Promote another version first.")
            self._point(name, current, current.model_copy(update={"deleting": version}))
        self.storage.delete(_key(name, version, "card.json"))
        self.storage.clear(_key(name, version, ""))

    def pointer(self, name: str) -> Pointer | None:
        """The newest pointer. After the first call this costs one look for the next number."""
        newest = self._newest.get(name)
        if newest is None and (keys := self.storage.keys(f"live/{checked_name(name, 'model')}")):
            newest = self._read_pointer(name, int(Path(keys[-1]).stem))
        while newest and (newer := self._read_pointer(name, newest.number + 1)):
            newest = newer
        if newest:
            self._newest[name] = newest
        return newest

    def install_shipped(self, folder: Path = SHIPPED) -> None:
        """Copy in the versions that came with this release, and make them live where nobody chose another."""
        for path in sorted(folder.glob("*/*/card.json")):
            name, version = path.parts[-3:-1]
            if self.storage.exists(mark := f"installed/{name}/{version}"):  # so a deleted one stays deleted
                continue
            card, current = Card.model_validate_json(path.read_bytes()), self.pointer(name)
            with suppress(Conflict):  # another process is starting too
                self.publish(card, {filename: path.with_name(filename).read_bytes() for filename in card.files})
            if current is None or (current.by_default and current.version < version):
                with suppress(Conflict):
                    self.replace(name, current, version, by_default=True)
            self.storage.write(mark, b"")

    def _refuse_change_of_job(self, incoming: Card, current: Pointer | None) -> None:
        try:
            outgoing = self.card(incoming.model, current.version) if current else incoming
        except (CorruptVersion, NotFound):
            return
        if outgoing.reads_numbers != incoming.reads_numbers:
            raise Conflict("A model of single digits and one of whole numbers cannot replace each other.")

    def _point(self, name: str, current: Pointer | None, pointer: Pointer) -> None:
        pointer.number = current.number + 1 if current else 1
        if not self.storage.create(_pointer_key(name, pointer.number), pointer.model_dump_json().encode()):
            raise Conflict(f"Another change to {name!r} came first. Look at the model again, then retry.")

    def _earlier(self, name: str, pointer: Pointer | None) -> Iterator[Pointer]:
        while pointer and pointer.back and (pointer := self._read_pointer(name, pointer.back)):
            yield pointer

    def _read_pointer(self, name: str, number: int) -> Pointer | None:
        data = self.storage.read(_pointer_key(name, number))
        if data is None:
            return None
        try:
            return Pointer.model_validate_json(data)
        except ValidationError:  # emptied by a power cut: it changes nothing, but keeps its place in the count
            before = self._read_pointer(name, number - 1)
            return (before or Pointer(number=0, version="unknown")).model_copy(update={"number": number})


def new_version() -> str:
    """Sorts by time, and cannot collide between machines."""
    now = datetime.now(UTC)
    return f"{now:%Y%m%d-%H%M%S}-{now.microsecond // 1000:03}{secrets.token_hex(4)}"


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _key(name: str, version: str, filename: str) -> str:
    return f"models/{checked_name(name, 'model')}/{checked_name(version, 'version')}/{filename}".rstrip("/")


def _pointer_key(name: str, number: int) -> str:
    return f"live/{name}/{number:09}.json"
