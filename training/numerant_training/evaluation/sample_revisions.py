"""Where a version's samples are kept.

They are the one part of a version that can change, and only by losing images. What remains is created as the next
numbered revision, `samples-000001.npz`. The highest counts, and two writers cannot create the same one.
"""

import re

from numerant.arrays import Array
from numerant.errors import CorruptVersion
from numerant.registry.card import Card
from numerant.registry.storage import unpack
from numerant.registry.versions import SAMPLES, Registry

_REVISION = re.compile(r"/samples-(\d+)\.npz$")


def create(registry: Registry, card: Card, number: int, data: bytes) -> bool:
    return registry.storage.create(_revision_key(card, number), data)


def drop_superseded(registry: Registry, card: Card, kept: int) -> None:
    storage, folder = registry.storage, _folder(card)
    if SAMPLES in card.files and registry.has(card.model, card.version):
        # Every writer makes this same card, so their order does not matter.
        files = {name: digest for name, digest in card.files.items() if name != SAMPLES}
        storage.write(f"{folder}/card.json", card.model_copy(update={"files": files}).model_dump_json().encode())
    storage.delete(f"{folder}/{SAMPLES}")
    for number in _revisions(registry, card):
        if number < kept:
            storage.delete(_revision_key(card, number))


def newest(registry: Registry, card: Card) -> tuple[int, dict[str, Array]]:
    """A revision's number and contents. The file that the version was published with is number 0."""
    number = max(_revisions(registry, card), default=0)
    if not number and SAMPLES not in card.files:  # a version that came with none
        return 0, {}
    try:
        return number, _read_revision(registry, card, number) if number else unpack(registry.file(card, SAMPLES))
    except CorruptVersion:
        if max(_revisions(registry, card), default=0) > number:  # superseded since the listing
            return newest(registry, card)
        raise


def _read_revision(registry: Registry, card: Card, number: int) -> dict[str, Array]:
    data = registry.storage.read(_revision_key(card, number))
    try:
        return unpack(data or b"")
    except Exception:  # the archive's own checksums stand in for a hash in the card
        raise CorruptVersion(f"The samples of {card.model}/{card.version} are damaged.") from None


def _revisions(registry: Registry, card: Card) -> list[int]:
    found = (_REVISION.search(key) for key in registry.storage.keys(_folder(card)))
    return [int(match[1]) for match in found if match]


def _revision_key(card: Card, number: int) -> str:
    return f"{_folder(card)}/samples-{number:06}.npz"


def _folder(card: Card) -> str:
    return f"models/{card.model}/{card.version}"
