"""Zips from strangers: opened within a limit, and with the names that their makers saw."""

import re
import zipfile
from typing import IO, Any, cast

from numerant.errors import TooLarge

# zipfile bounds how far it inflates these two at a time, but not bzip2 or LZMA.
SAFE_COMPRESSIONS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
# Explorer writes names in its country's DOS code page, and does not say which.
CODE_PAGES = (
    *("cp437", "cp850", "cp852", "cp857", "cp737", "cp862", "cp866"),
    *("cp874", "cp932", "cp949", "gb18030", "big5"),
)
ENTRY_BYTES = 400  # of the directory, on average; 46 are fixed, and the rest is mostly the name
_ENTRY = b"PK\1\2"  # starts each entry in the directory
_UTF8 = 0x800  # a flag of an entry


class ZipOpener:
    """Opens zips that together have at most so many entries. Each entry takes most of a kilobyte of memory."""

    def __init__(self, most_entries: int) -> None:
        self._most = self._left = most_entries

    def open(self, file: IO[bytes]) -> zipfile.ZipFile:
        """Damage raises whatever zipfile does."""
        refusal = TooLarge(f"The zips list over {self._most:,} files and folders, the limit, or have endless names.")
        guarded = _Guarded(file, self._left, self._most * ENTRY_BYTES, refusal)
        archive = zipfile.ZipFile(cast(IO[bytes], guarded))
        guarded.read = file.read  # type: ignore[method-assign, assignment]
        self._left -= len(archive.infolist())
        return archive


class _Guarded:
    """zipfile reads the whole directory in one call before it parses any, and ignores the count that a zip states."""

    def __init__(self, file: IO[bytes], most_entries: int, most_bytes: int, refusal: TooLarge) -> None:
        self._file, self._most_entries, self._most_bytes, self._refusal = file, most_entries, most_bytes, refusal

    def read(self, size: int = -1) -> bytes:
        if size > self._most_bytes or (data := self._file.read(size)).count(_ENTRY) > self._most_entries:
            raise self._refusal
        return data

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)


def named_files(archive: zipfile.ZipFile) -> list[tuple[str, zipfile.ZipInfo]]:
    """Each file's path, with forward slashes. Folders are left out."""
    members = archive.infolist()
    # zipfile has taken these for code page 437, which loses nothing.
    unflagged = {each: each.orig_filename.encode("cp437") for each in members if not each.flag_bits & _UTF8}
    encoding = _encoding_of(b"\n".join(name for name in unflagged.values() if not name.isascii()))

    def name_of(member: zipfile.ZipInfo) -> str:
        if member not in unflagged or encoding == "utf-8":
            return (unflagged[member].decode() if member in unflagged else member.orig_filename).replace("\\", "/")
        # If the guess is wrong, a backslash after a letter that is not ASCII may really be that letter's second byte.
        return re.sub(r"(?<![^\0-\x7f])\\", "/", unflagged[member].decode(encoding, "replace"))

    named = ((name_of(member).partition("\0")[0], member) for member in members)
    return [(name, member) for name, member in named if not name.endswith("/")]


def _encoding_of(names: bytes) -> str:
    """macOS and Linux write UTF-8 without the flag that says so."""
    try:
        names.decode()
    except UnicodeDecodeError:
        import chardet  # few zips need its tables

        return chardet.detect(names, include_encodings=CODE_PAGES, no_match_encoding="cp437")["encoding"] or "cp437"
    return "utf-8"
