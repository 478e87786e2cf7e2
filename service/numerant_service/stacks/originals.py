"""The files that were sent. They are stored in pieces, so that no large PDF is ever held in memory."""

import secrets
import shutil
from itertools import count
from pathlib import Path

import msgspec

from numerant import limits
from numerant.inputs.documents import Documents, PageEntry
from numerant.registry.home import private_entry
from numerant.registry.outages import storage_failures
from numerant_service.stacks.folder import COPIES, Folder

PIECE_BYTES = 8 * limits.MEGABYTE

Listed = tuple[str, int, int | None, str | None]  # a `PageEntry`, with the stored file's number for its path


def store_originals(folder: Folder, entries: Documents) -> None:
    numbers: dict[Path, int] = {}
    listed: list[Listed] = []
    for file, page, path, error in entries:
        if path and path not in numbers:
            numbers[path] = len(numbers)
            with path.open("rb") as opened:
                for piece in range(path.stat().st_size // PIECE_BYTES + 1):  # the last is short, or empty
                    folder.fill(f"files/{numbers[path]}-{piece}", opened.read(PIECE_BYTES))
        listed.append((file, page, numbers[path] if path else None, error))
    folder.fill("entries.json", msgspec.json.encode(listed))


def listed_pages(folder: Folder) -> list[PageEntry]:
    """Each path is only the name of a stored file."""
    listed = msgspec.json.decode(folder.read("entries.json"), type=list[Listed])
    return [PageEntry(file, page, None if at is None else Path(str(at)), error) for file, page, at, error in listed]


class Originals:
    """A stack's pages, for one reader. The file of the latest page that was fetched is kept on this machine's disk."""

    def __init__(self, folder: Folder) -> None:
        self._folder, self._scratch = folder, private_entry(folder.home, COPIES) / f"{folder.id}-{secrets.token_hex(4)}"
        self._fetched: Path | None = None
        self.entries = listed_pages(folder)

    def fetched(self, number: int) -> PageEntry:
        """A page, from 1, that can be loaded until the next is fetched."""
        entry = self.entries[number - 1]
        if entry.path is None:
            return entry
        if entry.path != self._fetched and not self._fetch(entry.path):
            return entry._replace(path=None, error="The storage has lost the file.")
        return entry._replace(path=self._scratch / entry.path)

    def close(self) -> None:
        self._fetched = None
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _fetch(self, name: Path) -> bool:
        self.close()
        with storage_failures():
            self._scratch.mkdir(parents=True)
            with (self._scratch / name).open("wb") as copy:
                for piece in count():
                    if (data := self._folder.get(f"files/{name}-{piece}")) is None:
                        return False
                    if copy.write(data) < PIECE_BYTES:
                        break
        self._fetched = name
        return True
