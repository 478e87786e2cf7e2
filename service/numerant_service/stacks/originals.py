"""The files that were sent. They are stored in pieces, so that no large PDF is ever held in memory."""

import os
import shutil
from itertools import count
from pathlib import Path

import msgspec

from numerant import limits
from numerant.errors import InvalidImage
from numerant.inputs.documents import Documents, Page, PageEntry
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


def listed_pages(folder: Folder) -> list[Listed]:
    return msgspec.json.decode(folder.read("entries.json"), type=list[Listed])


class Originals:
    """A stack's pages, for one process. The file of the latest page that was loaded is kept on this machine's disk."""

    def __init__(self, folder: Folder) -> None:
        self._folder, self._scratch = folder, private_entry(folder.home, COPIES) / f"{folder.id}-{os.getpid()}"
        self._fetched: Path | None = None
        fetch = self._fetch

        class StoredEntry(PageEntry):
            def load(self) -> Page:
                if self.path:
                    fetch(self.path)
                return super().load()

        self.entries = [
            StoredEntry(file, page, None if number is None else self._scratch / str(number), error)
            for file, page, number, error in listed_pages(folder)
        ]

    def close(self) -> None:
        self._fetched = None
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _fetch(self, path: Path) -> None:
        if path == self._fetched:
            return
        self.close()
        with storage_failures():
            self._scratch.mkdir(parents=True)
            with path.open("wb") as copy:
                for piece in count():
                    if (data := self._folder.get(f"files/{path.name}-{piece}")) is None:
                        raise InvalidImage("The storage has lost the file.")
                    if copy.write(data) < PIECE_BYTES:
                        break
        self._fetched = path
