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
from numerant_training.datasets.uploads.tables import decoded

LITTER = re.compile(r"__macosx|thumbs\.db|desktop\.ini|\.ds_store|\.git|(\._|~\$|\.~lock).*", re.IGNORECASE)
OFFICE_PARTS = {"[Content_Types].xml", "META-INF/manifest.xml"}  # a spreadsheet is a zip that holds one of these
UTF8_NAME = 0x800  # a flag of a zip's member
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


def from_file(name: str, file: IO[bytes]) -> Iterator[Entry]:
    """The file itself or, if it is a zip, what it holds. An `.npz` or a spreadsheet is a zip too, but stays whole."""
    if starts_with(file, b"PK"):
        archive = open_zip(name, file)
        members = [member for member in archive.infolist() if not member.filename.endswith(("/", "\\"))]
        if not is_npz(archive) and OFFICE_PARTS.isdisjoint(archive.namelist()):
            yield from (Entry(_clean(member.filename), partial(archive.open, member)) for member in members)
            return
        file.seek(0)
    yield Entry(_clean(name), lambda: file)


def is_npz(archive: zipfile.ZipFile) -> bool:
    names = [name for name in archive.namelist() if not name.endswith(("/", "\\"))]
    return bool(names) and all(name.endswith(".npy") for name in names)


def open_zip(name: str, file: IO[bytes]) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(file)
        if (encoding := _encoding_of_names(archive)) != "cp437":
            archive = zipfile.ZipFile(file, metadata_encoding=encoding)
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


def is_litter(path: PurePath) -> bool:
    """Whether a system or an editor made this file, and not the user."""
    return any(map(LITTER.fullmatch, path.parts))


def is_hidden(path: PurePath) -> bool:
    return any(part[0] in ".~" and part != ".." for part in path.parts)


def _encoding_of_names(archive: zipfile.ZipFile) -> str:
    """Names without the UTF-8 flag are in code page 437 by the standard, but in UTF-8 from macOS and Linux."""
    names = "\n".join(member.orig_filename for member in archive.infolist() if not member.flag_bits & UTF8_NAME)
    if names.isascii():
        return "cp437"
    found = decoded(names.encode("cp437"), ["utf_8", "cp437"])
    return found.encoding if found else "cp437"


def _clean(name: str) -> PurePosixPath:
    name = name.encode(errors="surrogateescape").decode(errors="replace")  # a name on disk may be any bytes
    return PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/"))
