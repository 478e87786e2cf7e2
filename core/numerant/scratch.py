"""Temporary folders for users' files. One that a killed process leaves behind is removed by the next."""

import shutil
import sys
import tempfile
import weakref
from contextlib import suppress
from pathlib import Path
from typing import IO, Self

PREFIX = "numerant-scratch-"
_IN_USE = ".in-use"  # a file that the owner holds for as long as it lives


class Scratch:
    def __init__(self) -> None:
        discard_abandoned()
        self.path = Path(tempfile.mkdtemp(prefix=PREFIX))
        held = (self.path / _IN_USE).open("wb", buffering=0)
        self.close = weakref.finalize(self, _remove, self.path, held)
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(held, fcntl.LOCK_EX)
        held.write(b"held")  # until now, nobody could tell that it has an owner

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()


def discard_abandoned() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{PREFIX}*"):
        with suppress(OSError):  # it is in use, or another user's
            if (folder / _IN_USE).stat().st_size:
                _claim(folder / _IN_USE)
                shutil.rmtree(folder)


def _claim(file: Path) -> None:
    """OSError while its owner lives."""
    if sys.platform == "win32":
        file.unlink()  # which is refused while it is open
    else:
        import fcntl

        with file.open("r+b") as opened:
            fcntl.flock(opened, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _remove(folder: Path, held: IO[bytes]) -> None:
    held.close()
    shutil.rmtree(folder, ignore_errors=True)
