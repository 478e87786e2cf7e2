"""The files of a data set, whether they lie in a folder or in a zip. Nothing is unpacked to disk."""

import gzip
import io
import posixpath
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, cast

from numerant import limits
from numerant.errors import InvalidDataset, InvalidInput, TooLarge
from numerant.inputs import zips

LITTER = re.compile(r"__macosx|thumbs\.db|desktop\.ini|\.ds_store|\.git|(\._|~\$|\.~lock).*", re.IGNORECASE)
OFFICE_PARTS = {"[Content_Types].xml", "META-INF/manifest.xml"}  # a spreadsheet is a zip that holds one of these
MOST_ENTRIES = 3 * limits.DATASET_SAMPLES  # in the zips that were sent, with folders and what macOS adds
LARGEST_FILE = 512 * limits.MEGABYTE


@dataclass(frozen=True)
class Entry:
    path: PurePosixPath
    open: Callable[[], IO[bytes]]

    @property
    def suffix(self) -> str:
        return posixpath.splitext(self.path.name.lower().removesuffix(".gz"))[1]

    def __str__(self) -> str:
        return str(self.path)


class Reader:
    """Reads entries against one budget, so that no archive can expand without bound."""

    def __init__(self) -> None:
        self._left = limits.UNPACKED_BYTES
        self.inner_zips = zips.ZipOpener(limits.ZIP_ENTRIES)

    def read(self, entry: Entry) -> bytes:
        with self.opened(entry) as file:
            return file.read()

    @contextmanager
    def opened(self, entry: Entry) -> Iterator[IO[bytes]]:
        """The entry's content, which is unpacked once beforehand to see that it is whole and within the limits."""
        with ExitStack() as stack:
            try:
                file = self._checked(stack.enter_context(entry.open()), entry)
                if starts_with(file, b"\x1f\x8b"):
                    file = self._checked(cast(IO[bytes], gzip.GzipFile(fileobj=file)), entry)
            except (OSError, EOFError, RuntimeError, ValueError, zlib.error, zipfile.BadZipFile) as error:
                raise InvalidDataset(f"{entry} cannot be read: {error}.") from None
            yield file

    def spend(self, size: int, what: object) -> None:
        self._left -= size
        if self._left < 0:
            raise TooLarge(f"With {what}, the data set unpacks to over {limits.UNPACKED_BYTES:,} bytes, the limit.")

    def _checked(self, file: IO[bytes], entry: Entry) -> IO[bytes]:
        size, last = 0, b""
        while chunk := file.read(limits.MEGABYTE):
            self.spend(len(chunk), entry)
            size, last = size + len(chunk), chunk
            if size > LARGEST_FILE:
                raise TooLarge(f"{entry} unpacks to over {LARGEST_FILE:,} bytes, the limit for one file.")
        if size == len(last):  # a small file need not be unpacked again
            return io.BytesIO(last)
        file.seek(0)
        return file


def starts_with(file: IO[bytes], *signatures: bytes) -> bool:
    start = file.read(max(map(len, signatures)))
    file.seek(0)
    return start.startswith(signatures)


def from_paths(paths: Iterable[Path]) -> list[Entry]:
    entries: list[Entry] = []
    for path in paths:
        if path.is_dir():
            files = files_under(path)
            entries += (Entry(_clean(file.relative_to(path).as_posix()), partial(io.FileIO, file)) for file in files)
        elif not path.is_file():
            raise InvalidDataset(f"There is no file or folder {path}.")
        else:
            entries += from_file(path.name, io.BytesIO(path.read_bytes()))
    return entries


def files_under(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Every file, in order. Unlike `rglob`, this passes over no linked folder, broken link or unreadable folder."""
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise InvalidInput(f"The folder {folder} cannot be read: {error.strerror}.") from None
    above = (*above, folder.resolve())
    for path in paths:
        if path.is_file() or not path.exists():
            yield path
        elif path.is_dir() and path.resolve() not in above:
            yield from files_under(path, above)


def from_files(files: Iterable[tuple[str, IO[bytes]]]) -> Iterator[Entry]:
    opener = zips.ZipOpener(MOST_ENTRIES)
    for name, file in files:
        yield from from_file(name, file, opener)


def from_file(name: str, file: IO[bytes], opener: zips.ZipOpener | None = None) -> Iterator[Entry]:
    """The file itself or, if it is a zip, what it holds. An `.npz` or a spreadsheet is a zip too, but stays whole."""
    if starts_with(file, b"PK"):
        archive = open_zip(name, file, opener or zips.ZipOpener(MOST_ENTRIES))
        if not is_npz(archive) and OFFICE_PARTS.isdisjoint(archive.namelist()):
            yield from (Entry(_clean(path), partial(archive.open, each)) for path, each in zips.named_files(archive))
            return
        file.seek(0)
    yield Entry(_clean(name.replace("\\", "/")), lambda: file)


def is_npz(archive: zipfile.ZipFile) -> bool:
    names = [name for name in archive.namelist() if not name.endswith(("/", "\\"))]
    return bool(names) and all(name.endswith(".npy") for name in names)


def open_zip(name: str, file: IO[bytes], opener: zips.ZipOpener) -> zipfile.ZipFile:
    try:
        archive = opener.open(file)
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError) as error:
        raise InvalidDataset(f"{name} is a damaged zip: {error}.") from None
    members = archive.infolist()
    if sum(member.file_size for member in members) > limits.UNPACKED_BYTES:
        raise TooLarge(f"{name} unpacks past the limit of {limits.UNPACKED_BYTES:,} bytes.")
    if any(member.compress_type not in zips.SAFE_COMPRESSIONS for member in members):
        raise InvalidDataset(f"{name} uses an unusual compression. Zip it again with the default, deflate.")
    return archive


def is_litter(path: PurePath) -> bool:
    """Whether a system or an editor made this file, and not the user."""
    return any(map(LITTER.fullmatch, path.parts))


def is_hidden(path: PurePath) -> bool:
    return any(part[0] in ".~" and part != ".." for part in path.parts)


def _clean(name: str) -> PurePosixPath:
    name = name.encode(errors="surrogateescape").decode(errors="replace")  # a name on disk may be any bytes
    return PurePosixPath(unicodedata.normalize("NFC", name))
