"""Immutable versions, and which version of each name is live.

A version's card is written last, so a version exists whole or not at all.
"""

import hashlib
import secrets
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from numerant.errors import Conflict, CorruptVersion, NotFound, Unavailable
from numerant.registry.card import FORMAT, Card
from numerant.registry.model import Model
from numerant.registry.pointers import Pointer as Pointer
from numerant.registry.pointers import Pointers
from numerant.registry.storage import Storage, checked_name
from numerant.registry.traffic import Split, Trial, next_trial

_PACKAGE = Path(__file__).parents[1]
SHIPPED = _PACKAGE / "models" if (_PACKAGE / "models").is_dir() else _PACKAGE.parents[1] / "models"
SAMPLES = "samples.npz"


class Registry:
    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self._pointers = Pointers(storage)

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
        onnx = self.file(card, "model.onnx")
        for filename in card.files.keys() - {"model.onnx", SAMPLES}:  # samples may be erased while this runs
            self.file(card, filename)
        try:
            return Model(card, onnx)
        except Exception as error:  # onnxruntime's errors have no other base in common
            raise _cannot_run(card, error) from error

    def load_for_serving(self, name: str, version: str | None = None) -> Model:
        """As `load`, but a damaged live version gives way to the latest sound one that was live before it."""
        if version:
            return self.load(name, version)
        try:
            return self.load(name)
        except (CorruptVersion, NotFound):
            for pointer in self._pointers.earlier(name, self.pointer(name)):
                try:
                    return self.load(name, pointer.version)
                except (CorruptVersion, NotFound):
                    continue
            raise

    def publish(self, card: Card, files: Mapping[str, bytes]) -> None:
        taken = Conflict(f"{card.model}/{card.version} exists already, and versions never change.")
        if self.has(card.model, card.version):
            raise taken
        for filename, data in files.items():
            self.storage.write(_key(card.model, card.version, filename), data)
        if not self.storage.create(_key(card.model, card.version, "card.json"), card.model_dump_json().encode()):
            raise taken

    def promote(self, name: str, version: str, *, force: bool = False) -> None:
        self.replace(name, self.pointer(name), version, force=force)

    def replace(
        self, name: str, current: Pointer | None, version: str, *, force: bool = False, by_default: bool = False
    ) -> None:
        """Make `version` live, provided that `current` is still the newest pointer.

        It must run, and unless `force` is set it must read images of the size that the live one reads.
        """
        incoming = self._ready_to_serve(name, version, current)
        if current and (newest := self.pointer(name)) and newest.origin == current.origin:
            current = newest  # a canary that was set during the gate's comparison does not overturn it
        if current and current.version == version:
            back = current.back
        else:
            back = current.number if current else None
            self._refuse_change_of_input(incoming, current, force)
        self._advance(name, current, Pointer(version=version, back=back, by_default=by_default), version)

    def rollback(self, name: str, from_version: str | None = None) -> None:
        """Return to the version that was live before this one. Doing it again goes further back.

        With `from_version`, only if that is the live one, so that of several such calls one succeeds.
        """
        current = self.pointer(name)
        live = current.version if current else self.live(name)
        if from_version and from_version != live:
            raise Conflict(f"Nothing was rolled back: the live version of {name!r} is now {live}.")
        for earlier in self.ways_back(name, current):
            try:
                _tried(self.load(name, earlier.version))
            except (CorruptVersion, NotFound):
                continue
            restored = Pointer(version=earlier.version, back=earlier.back)
            return self._advance(name, current, restored, restored.version)
        raise Conflict(f"No earlier version of {name!r} is there to roll back to.")

    def ways_back(self, name: str, current: Pointer | None) -> Iterator[Pointer]:
        """What a rollback tries, in turn. Their versions may since have been deleted or damaged."""
        barred = (current.version, current.deleting) if current else ()
        return (each for each in self._pointers.earlier(name, current) if each.version not in barred)

    def split_traffic(self, name: str, split: Split) -> None:
        """Set the canary and the shadow. Each must run, and must read what the live version reads."""
        if not (current := self.pointer(name)):
            self.live(name)  # which says what is missing
            return self.split_traffic(name, split)
        live = self.card(name, current.version)
        before = current.trial.split.by_role if current.trial else {}
        for role, version in split.by_role.items():
            if checked_name(version, "version") == live.version:
                raise Conflict(f"{live.title} is live, so it cannot also be the {role}.")
            if version not in before.values():
                reads = self._ready_to_serve(name, version, current).as_task().takes
                if reads != (needed := live.as_task().takes):
                    raise Conflict(f"The {role} must read {needed}, as the live version does; {version} reads {reads}.")
        return self._advance(name, current, current.model_copy(update={"amends": current.origin}), split=split)

    def trial(self, name: str) -> Trial | None:
        return pointer.trial if (pointer := self.pointer(name)) else None

    def delete(self, name: str, version: str) -> None:
        if not self.has(name, version):
            raise NotFound(f"{name!r} has no version {version!r}.")
        if current := self.pointer(name):
            if current.version == version:
                raise Conflict(f"{name}/{version} is live. Promote another version first, or delete the model.")
            self._advance(name, current, current.model_copy(update={"deleting": version, "amends": None}), version)
        self.storage.delete(_key(name, version, "card.json"))
        self.storage.clear(_key(name, version, ""))

    def delete_model(self, name: str, *, defaults: Collection[str]) -> None:
        """Delete every version. `defaults` are the names that answer requests which name none."""
        if name in defaults:
            raise Conflict(
                f"{name!r} answers the requests that name no model, or reads pages. Roll it back and delete its "
                "other versions, or first make another model the default."
            )
        current, keys = self.pointer(name), self.storage.keys(f"models/{name}")
        if current:
            self._pointers.advance(name, current, Pointer(version=""))
        elif not keys:
            raise NotFound(f"There is no model {name!r}. There are: {', '.join(self.names())}.")
        for key in sorted(keys, key=lambda key: not key.endswith("/card.json")):  # no version may be seen in part
            self.storage.delete(key)
        self.storage.clear(f"checkpoints/{name}")
        self.storage.clear(f"traffic/{name}")
        self.storage.clear(f"installed/{name}")  # a shipped model returns, as it was shipped

    def pointer(self, name: str) -> Pointer | None:
        return self._pointers.current(name)

    def install_shipped(self, folder: Path = SHIPPED) -> None:
        """Copy in the versions that came with this release, and make them live where nobody chose another."""
        self.storage.verify()
        for path in sorted(folder.glob("*/*/card.json")):
            name, version = path.parts[-3:-1]
            if self.storage.exists(mark := f"installed/{name}/{version}"):  # so a deleted one stays deleted
                continue
            card, current = Card.model_validate_json(path.read_bytes()), self.pointer(name)
            with suppress(Conflict):  # another process is starting too
                self.publish(card, {filename: path.with_name(filename).read_bytes() for filename in card.files})
            if current is None or (current.by_default and current.version < version):
                with suppress(Conflict):
                    self.replace(name, current, version, force=True, by_default=True)
            self.storage.write(mark, b"")

    def _ready_to_serve(self, name: str, version: str, current: Pointer | None) -> Card:
        card = _tried(self.load(name, version))
        if current and current.deleting == version:
            raise NotFound(f"{name}/{version} is being deleted.")
        return card

    def _advance(
        self, name: str, current: Pointer | None, pointer: Pointer, leaving: str = "", split: Split | None = None
    ) -> None:
        """The trial goes on with `split`, or else without the version that is `leaving` it."""
        before = current.trial if current else None
        split = split or (before.split.without(leaving) if before else Split())
        pointer.trial = after = next_trial(before, pointer.version, split)
        self._pointers.advance(name, current, pointer)
        if before and not (after and after.id == before.id):
            with suppress(Unavailable):  # the change has been made, and the old counts are only litter
                self.storage.clear(before.counts_folder(name))

    def _refuse_change_of_input(self, incoming: Card, current: Pointer | None, force: bool) -> None:
        try:
            outgoing = self.card(incoming.model, current.version) if current else incoming
        except (CorruptVersion, NotFound):
            return
        if outgoing.task != incoming.task:
            raise Conflict("A model of single digits and one of whole numbers cannot replace each other.")
        if outgoing.as_task().takes != incoming.as_task().takes and not force:
            raise Conflict(
                f"{incoming.model}/{incoming.version} reads images {incoming.side} pixels high, and the live version "
                f"reads them {outgoing.side} high. If that is meant, promote it with `force`."
            )


def new_version() -> str:
    """Sorts by time, and cannot collide between machines."""
    now = datetime.now(UTC)
    return f"{now:%Y%m%d-%H%M%S}-{now.microsecond // 1000:03}{secrets.token_hex(4)}"


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _key(name: str, version: str, filename: str) -> str:
    return f"models/{checked_name(name, 'model')}/{checked_name(version, 'version')}/{filename}".rstrip("/")


def _tried(model: Model) -> Card:
    """The card of a model that has just answered for a drawn stroke."""
    card = model.card
    stroke = np.zeros((1, *model.task.shape), np.uint8)
    stroke[0, 1:-1, card.side // 2 - 1 : card.side // 2 + 1] = 255
    try:
        answer = model.run(stroke)
    except Exception as error:
        raise _cannot_run(card, error) from error
    if not (np.isfinite(answer).all() and len(answer) == 1 and model.task.fits(answer[0])):
        raise _cannot_run(card, "its answers are not probabilities")
    return card


def _cannot_run(card: Card, cause: object) -> CorruptVersion:
    return CorruptVersion(f"{card.model}/{card.version} cannot run: {str(cause)[:200].rstrip('. ')}.")
