"""Labelled images on the caller's disk, as one file to upload."""

import json
import os
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO

PathLike = str | os.PathLike[str]


@contextmanager
def zipped(data: PathLike | Mapping[PathLike, str | int]) -> Iterator[IO[bytes]]:
    """A folder as it is, or image files with a list of their labels."""
    with tempfile.TemporaryFile() as file:
        with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
            if isinstance(data, Mapping):
                names = {path: f"{number}/{Path(path).name}" for number, path in enumerate(data)}  # names may repeat
                rows = (json.dumps({"file": names[path], "label": str(label)}) for path, label in data.items())
                archive.writestr("labels.jsonl", "\n".join(rows))
            else:
                paths = (Path(folder, name) for folder, _, names in os.walk(data, followlinks=True) for name in names)
                names = {path: path.relative_to(data).as_posix() for path in paths}
            for path, name in names.items():
                archive.write(path, name)
        file.seek(0)
        yield file
