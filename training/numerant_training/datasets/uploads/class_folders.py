"""Labels from the names of folders. Writers, batches and shards have numbers too, so a doubtful name is refused."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from numerant.errors import InvalidDataset
from numerant_training.datasets.uploads.labels import WORDS

_NUMBERED = re.compile(r"((?:digit|class|label)[ _-]?)?([0-9]{1,9})")


class _Folder(NamedTuple):
    path: tuple[str, ...]
    number: int
    declared: bool  # digit_3
    padded: bool  # 03


class ClassFolders:
    def __init__(self, images: Sequence[PurePosixPath]) -> None:
        self._folders = {parent: _numbered(parent.parts) for parent in {image.parent for image in images}}
        self._at_depth: dict[int, set[int]] = defaultdict(set)
        self._past_nine: set[tuple[str, ...]] = set()  # folders whose numbered children cannot be digits
        for folder in (folder for each in self._folders.values() for folder in each):
            self._at_depth[len(folder.path)].add(folder.number)
            if 9 < folder.number < 100:  # not a year or a date
                self._past_nine.add(folder.path[:-1])

    def label(self, image: PurePosixPath) -> int | None:
        """The digit that the image's folders name, or None if they name none."""
        folders = [folder for folder in self._folders[image.parent] if folder.number <= 9]
        folders = [folder for folder in folders if folder.declared] or [
            folder for folder in folders if folder.path[:-1] not in self._past_nine
        ]
        if len({folder.number for folder in folders}) > 1:
            # Only a level with all ten digits outranks another, and only one that is padded or never varies.
            whole = [folder for folder in folders if len(self._level(folder)) >= 10]
            rivals = [each for each in folders if each not in whole and not each.padded and len(self._level(each)) > 1]
            if len(whole) != 1 or rivals:
                names = " or ".join(repr(folder.path[-1]) for folder in folders[:4])
                raise InvalidDataset(
                    f"{image}: its label could be the folder {names}. Name the right one like digit_3, "
                    "or list the images in labels.csv."
                )
            folders = whole
        # People count writers from 01, and digits from 00.
        return next((each.number for each in folders if not each.padded or 0 in self._level(each)), None)

    def _level(self, folder: _Folder) -> set[int]:
        return self._at_depth[len(folder.path)]


def _numbered(parts: tuple[str, ...]) -> list[_Folder]:
    found = []
    for depth, name in enumerate(map(str.lower, parts), 1):
        if name in WORDS:
            found.append(_Folder(parts[:depth], WORDS.index(name), declared=False, padded=False))
        elif match := _NUMBERED.fullmatch(name):
            found.append(_Folder(parts[:depth], int(match[2]), bool(match[1]), len(name) > 1 and name[0] == "0"))
    return found
