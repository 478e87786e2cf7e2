"""Whole numbers from the names of the folders that images lie in, such as `12,5`, `label_007` and `blank`."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from numerant_training.datasets.uploads.labels import digit_in, text_in

BLANK_NAMES = ("blank", "empty")
_DECLARED = re.compile(r"(?:label|number)[ _](.*)", re.IGNORECASE)
_DECIMAL = re.compile(r"-?\d{1,3}[.,]\d+")


class NumberFolders:
    def __init__(self, images: Sequence[PurePosixPath]) -> None:
        folders = {image.parent for image in images}
        self._texts = {folder: text for folder in folders if (text := _text(folder.name)) is not None}
        # At two depths, 3/4 could be a fraction as well as a 4.
        depths = {len(folder.parts) for folder in folders if not _DECLARED.fullmatch(folder.name)}
        self.complete = len(self._texts) == len(folders) and len(depths) <= 1
        # Whether a name is one that no writer, batch or digit would have.
        self.evident = self.complete and any(
            (_DECLARED.fullmatch(folder.name) or _DECIMAL.fullmatch(text)) and (not digit_in(text) or text[:2] == "00")
            for folder, text in self._texts.items()
        )

    def label(self, image: PurePosixPath) -> str:
        return self._texts[image.parent]


def _text(name: str) -> str | None:
    name = declared[1] if (declared := _DECLARED.fullmatch(name)) else name
    if name.lower() in BLANK_NAMES:
        return ""
    text = text_in(name)
    return text if text and any(map(str.isdigit, text)) else None
