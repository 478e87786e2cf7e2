"""The files of a data set, whether they lie in a folder or in a zip. Nothing is unpacked to disk."""

import gzip
import io
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from numerant import limits
from numerant.errors import InvalidDataset, TooLarge

LITTER = ("__macosx", "thumbs.db", "desktop.ini")
LARGEST_FILE = 512 * limits.MEGABYTE


@dataclass(frozen=True)
class Entry:
    path: PurePosixPath
    open: Callable[[], IO[bytes]]

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.path.name.lower().removesuffix(".gz")).suffix

    def __str__(self) -> str:
        return str(self.path)


class Reader:
    """Reads entries against one budget, so that no archive can expand without bound."""

    def __init__(self) -> None:
        self._left = limits.UNPACKED_BYTES

    def read(self, entry: Entry) -> bytes:
        try:
            with entry.open() as file:
                data = self._take(file, entry)
            return self._take(gzip.GzipFile(fileobj=io.BytesIO(data)), entry) if data[:2] == b"\x1f\x8b" else data
        except (OSError, EOFError, RuntimeError, ValueError, zlib.error, zipfile.BadZipFile) as error:
            raise InvalidDataset(f"{entry} cannot be read: {error}.") from None

    def spend(self, size: int, what: object) -> None:
        self._left -= size
        if self._left < 0:
            raise TooLarge(f"With {what}, the data set unpacks to over {limits.UNPACKED_BYTES:,} bytes, the limit.")

    def _take(self, file: IO[bytes] | gzip.GzipFile, entry: Entry) -> bytes:
        data = bytearray()
        while chunk := file.read(limits.MEGABYTE):
            data += chunk
            self.spend(len(chunk), entry)
            if len(data) > LARGEST_FILE:
                raise TooLarge(f"{entry} unpacks to over {LARGEST_FILE:,} bytes, the limit for one file.")
        return bytes(data)


def from_paths(paths: Iterable[Path]) -> list[Entry]:
    entries: list[Entry] = []
    for path in paths:
        if path.is_dir():
            files = (file for file in path.rglob("*") if file.is_file())
            entries += (Entry(_clean(file.relative_to(path).as_posix()), partial(io.FileIO, file)) for file in files)
        elif not path.is_file():
            raise InvalidDataset(f"There is no file or folder {path}.")
        else:
            entries += from_file(path.name, io.BytesIO(path.read_bytes()))
    return entries


def from_file(name: str, file: IO[bytes]) -> Iterator[Entry]:
    """The file itself or, if it is a zip, what it holds. An `.npz` is a zip too, but stays whole."""
    zipped = file.read(2) == b"PK"
    file.seek(0)
    if zipped:
        archive = open_zip(name, file)
        members = [member for member in archive.infolist() if not member.filename.endswith(("/", "\\"))]
        if not members or not all(member.filename.endswith(".npy") for member in members):
            yield from (Entry(_clean(member.filename), partial(archive.open, member)) for member in members)
            return
        file.seek(0)
    yield Entry(_clean(name), lambda: file)


def open_zip(name: str, file: IO[bytes]) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError) as error:
        raise InvalidDataset(f"{name} is a damaged zip: {error}.") from None
    members = archive.infolist()
    if len(members) > 3 * limits.DATASET_SAMPLES or sum(m.file_size for m in members) > limits.UNPACKED_BYTES:
        raise TooLarge(
            f"{name} unpacks past the limit of {limits.DATASET_SAMPLES:,} images or {limits.UNPACKED_BYTES:,} bytes."
        )
    # zipfile bounds how far it inflates these two at a time, but not bzip2 or LZMA.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise InvalidDataset(f"{name} uses an unusual compression. Zip it again with the default, deflate.")
    return archive


def is_litter(entry: Entry) -> bool:
    return any(part.lower() in LITTER or (part[0] in ".~" and part != "..") for part in entry.path.parts)


def _clean(name: str) -> PurePosixPath:
    return PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/"))
