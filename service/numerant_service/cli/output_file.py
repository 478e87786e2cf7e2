"""Where a command's result goes: written whole or not at all, and never thrown away once it has been made."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import IO

from numerant.errors import InvalidInput


class OutputFile:
    def __init__(self, path: Path | None) -> None:
        """With no path, it is standard output."""
        self.path = path
        self.diversion: str | None = None  # why `path` is no longer the one that was asked for

    @contextmanager
    def writing(self) -> Iterator[IO[bytes]]:
        """A run that is stopped leaves the last one's file as it was."""
        if self.path is None:
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
            return
        if not self.path.parent.is_dir():
            raise InvalidInput(f"There is no folder {self.path.parent}.")
        partial = self.path.with_name(f".{self.path.name}.{os.getpid()}")
        try:
            with partial.open("wb") as file:
                yield file
            self._put_in_place(partial, self.path)
        finally:
            partial.unlink(missing_ok=True)

    def _put_in_place(self, partial: Path, wanted: Path) -> None:
        try:
            partial.replace(wanted)
        except OSError as error:  # Windows does not let a file be replaced while Excel has it open
            beside = (wanted.with_stem(f"{wanted.stem} ({number})") for number in count(2))
            self.path = partial.rename(next(each for each in beside if not each.exists()))
            self.diversion = f"{wanted} could not be replaced ({error.strerror}). Is it open in another program?"
