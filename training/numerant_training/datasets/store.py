"""Users' data sets and corrections, kept as the grey pictures that they decoded to."""

import io
import secrets
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from numpy.lib import format as npy
from pydantic import BaseModel, Field

from numerant.arrays import Array, Picture
from numerant.errors import Conflict, InvalidDataset, NotFound
from numerant.inputs.images import to_bytes
from numerant.preprocessing.levels import shrink
from numerant.registry.storage import Storage, checked_name, unpack
from numerant.tasks import DigitTask, Task, TaskName
from numerant.tasks.digit import DIGITS
from numerant.tasks.finder import PATCH
from numerant_training.datasets.samples import as_texts, fingerprint
from numerant_training.datasets.text_alphabet import TEXT_ALPHABET
from numerant_training.recipes.planning import Outline

FORMAT = 2  # format 1 had digits for labels, where this has texts
FEEDBACK = "feedback"
STORED_PIXELS = 320 * 320  # a larger picture is halved until it fits; framing works at less than this
PACKED_TOGETHER = 256

BUILT_IN = {
    "digits": Outline("digit", 8, 1797, built_in=True),
    "optdigits": Outline("digit", 8, 3823, built_in=True),
    "mnist": Outline("digit", 28, 55_000, "scale-only", built_in=True),
    "handwriting": Outline("digit", 28, 65_000, built_in=True),
    "numbers": Outline("number", 0, 0, built_in=True),
    "text": Outline("number", 0, 0, "text-1", built_in=True, alphabet=TEXT_ALPHABET),
    "pages": Outline("finder", PATCH, 0, "page-1", built_in=True),
}


@dataclass(frozen=True)
class Pictures:
    pictures: Sequence[Picture]  # uint8, of any sizes
    labels: Array  # texts; an empty one is a blank field
    names: Array  # the file or row that each came from
    groups: Array  # the writer, or "" where unknown

    @classmethod
    def unpack(cls, data: bytes) -> Self:
        arrays = unpack(data)
        if arrays["format"] > FORMAT:
            raise Conflict(f"The data set has format {arrays['format']}; this release reads up to {FORMAT}.")
        shapes = arrays["shapes"]
        flat = np.split(arrays["pixels"], shapes.prod(axis=1).cumsum()[:-1])
        pictures = [pixels.reshape(shape) for pixels, shape in zip(flat, shapes.tolist(), strict=True)]
        return cls(pictures, as_texts(arrays["labels"]), arrays["names"], arrays["groups"])

    @property
    def task(self) -> TaskName:
        return "digit" if np.isin(self.labels, list(DIGITS)).all() else "number"

    @property
    def side(self) -> int:
        return 8 if all(picture.shape == (8, 8) for picture in self.pictures) else 28

    def readable_by(self, task: Task[Any, Any], name: str) -> Self:
        """Corrections to every model share one data set, so of that a digit model takes the single digits."""
        if task.can_read(self.task):
            return self
        if digits := self._digit_corrections(name):
            return digits
        raise InvalidDataset(f"{name!r} holds whole numbers, which a model of single digits cannot read.")

    def outline(self, name: str) -> Outline:
        digits = None if DigitTask.can_read(self.task) else self._digit_corrections(name)
        return Outline(self.task, self.side, len(self.labels), digits=digits.outline(name) if digits else None)

    def _digit_corrections(self, name: str) -> Self | None:
        rows = np.flatnonzero(np.isin(self.labels, list(DIGITS))).tolist()
        return self[rows] if rows and name == FEEDBACK else None

    def __getitem__(self, rows: list[int]) -> Self:
        return type(self)([self.pictures[row] for row in rows], self.labels[rows], self.names[rows], self.groups[rows])

    def pack(self) -> bytes:
        """As an `.npz`. NumPy's own writer would need a copy of all the pixels, and twice the time to compress them."""
        shapes = np.array([picture.shape for picture in self.pictures])
        columns = {
            "format": FORMAT,
            "shapes": shapes,
            "labels": self.labels,
            "names": self.names,
            "groups": self.groups,
        }
        with ZipFile(buffer := io.BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as archive:
            for name, column in columns.items():
                with archive.open(f"{name}.npy", "w") as file:
                    npy.write_array(file, np.asarray(column), allow_pickle=False)
            with archive.open("pixels.npy", "w") as file:
                count = int(shapes.prod(axis=1).sum())
                npy.write_array_header_1_0(file, {"descr": "|u1", "fortran_order": False, "shape": (count,)})
                for start in range(0, len(shapes), PACKED_TOGETHER):
                    file.write(
                        np.concatenate(self.pictures[start : start + PACKED_TOGETHER], None, dtype=np.uint8).data
                    )
        return buffer.getvalue()

    def bundles(self, hashes: Array) -> Array:
        """A number for each row, shared by rows that must not be split: copies, and one writer's digits."""
        from scipy.sparse import coo_array, csgraph

        rows = np.arange(len(hashes))
        known = (self.groups != "") & (len(set(self.groups)) > 1)  # a lone writer has to be on both sides
        sources, targets = np.concatenate([rows, rows[known]]), []
        for keys, where in ((hashes, rows), (self.groups[known], rows[known])):
            _, first, same = np.unique(keys, return_index=True, return_inverse=True)
            targets.append(where[first[same]])
        links = coo_array((np.ones(len(sources)), (sources, np.concatenate(targets))), (len(rows),) * 2)
        return np.asarray(csgraph.connected_components(links, directed=False)[1])


class Doubt(BaseModel):
    sample: str
    label: int | str
    predicted: int | str
    confidence: float


class LeftOut(BaseModel):
    file: str = Field(description="The file, or the part of one, that was not taken.")
    reason: str = Field(description="Why it was not taken.")


class DatasetInfo(BaseModel):
    format: int = FORMAT
    name: str
    created: datetime
    task: TaskName = Field(default="digit", description="`digit` if every label is one digit, or else `number`.")
    samples: int
    side: int = Field(description="8 if every image is 8x8, or else 28.")
    counts: list[int] = Field(description="How often each digit, from 0 to 9, occurs in the labels.")
    groups: int = Field(description="Distinct writers.")
    duplicates: int = Field(description="Samples that repeat an earlier one.")
    blanks: int = Field(description="Samples with no ink, which training leaves out.")
    doubted: int = Field(description="Samples that the live model is very sure are something else.")
    doubts: list[Doubt] = Field(description="The surest hundred of those.")
    unlisted: int = Field(default=0, description="Image files left out because labels.csv does not list them.")
    left_out: list[LeftOut] = Field(default=[], description="The first hundred things left out of the upload, and why.")
    left_out_count: int = Field(default=0, description="How many things were left out of the upload in all.")
    file: str = Field(default="", description="Where the store keeps the images.")


class DatasetStore:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._corrections: dict[str, Pictures] = {}  # each file is read once

    def names(self) -> list[str]:
        names = [key.split("/")[1] for key in self._storage.keys("datasets") if key.endswith("/info.json")]
        return names + [FEEDBACK] * self.has_feedback()

    def has_feedback(self) -> bool:
        return bool(self._storage.keys(FEEDBACK))

    def check_free(self, name: str) -> None:
        if checked_name(name, "data set") in (*BUILT_IN, FEEDBACK):
            raise InvalidDataset(f"{name!r} is the name of a built-in data set. Choose another.")
        if self._storage.exists(_info_key(name)):
            raise Conflict(f"The data set {name!r} exists already. Delete it first, or choose another name.")

    def add(self, info: DatasetInfo, pictures: Pictures) -> DatasetInfo:
        """The images go first, under a key of their own, so the data set appears whole or not at all."""
        self.check_free(info.name)
        info = info.model_copy(update={"file": f"datasets/{info.name}/{secrets.token_hex(8)}.npz"})
        self._storage.write(info.file, pictures.pack())
        if not self._storage.create(_info_key(info.name), info.model_dump_json().encode()):
            self._storage.delete(info.file)
            raise Conflict(f"Another upload took the name {info.name!r} first.")
        return info

    def info(self, name: str) -> DatasetInfo:
        data = self._storage.read(_info_key(name))
        if data is None:
            raise NotFound(f"There is no data set {name!r}. There are: {', '.join([*BUILT_IN, *self.names()])}.")
        return DatasetInfo.model_validate_json(data)

    def read(self, name: str) -> Pictures:
        if name == FEEDBACK:
            return self._read_feedback()
        data = self._storage.read(self.info(name).file)
        if data is None:
            raise NotFound(f"The data set {name!r} has just been deleted.")
        return Pictures.unpack(data)

    def outline(self, name: str) -> Outline:
        if name in BUILT_IN:
            return BUILT_IN[name]
        if name == FEEDBACK:
            return self._read_feedback().outline(name)
        info = self.info(name)
        return Outline(info.task, info.side, info.samples)

    def delete(self, name: str) -> None:
        if name == FEEDBACK:
            return self._storage.clear(FEEDBACK)
        file = self.info(name).file
        self._storage.delete(_info_key(name))
        return self._storage.delete(file)

    def purge(self, name: str) -> None:
        """As `delete`, but the data set may be gone already, and images that a crash left behind go too."""
        self._storage.delete(_info_key(name))
        self._storage.clear(FEEDBACK if name == FEEDBACK else f"datasets/{name}")

    def correction(self, identity: str) -> Pictures:
        data = self._storage.read(self._correction_keys(identity)[-1])
        if data is None:
            raise NotFound(f"The correction {identity!r} has just been deleted.")
        return Pictures.unpack(data)

    def delete_correction(self, identity: str) -> None:
        for key in self._correction_keys(identity):  # oldest first, so that a crash cannot revive an earlier label
            self._storage.delete(key)

    def add_feedback(self, picture: Picture, label: str) -> str:
        stored = for_storage(picture)
        identity = fingerprint(np.array(stored.shape), stored)[:20]
        one = Pictures([stored], np.array([label]), np.array([identity]), np.array([""]))
        self._storage.write(f"{FEEDBACK}/{time.time_ns():020}-{identity}.npz", one.pack())
        return identity

    def _correction_keys(self, identity: str) -> list[str]:
        if keys := [key for key in self._storage.keys(FEEDBACK) if key.partition("-")[2] == f"{identity}.npz"]:
            return keys
        raise NotFound(f"There is no correction {identity[:80]!r}. Use the id that POST /feedback returned.")

    def _read_feedback(self) -> Pictures:
        # Keys sort by time, so the latest label given to an image is the one that counts.
        keys = list({key.partition("-")[2]: key for key in self._storage.keys(FEEDBACK)}.values())
        known = {key: self._corrections[key] for key in keys if key in self._corrections}
        if fresh := [key for key in keys if key not in known]:
            with ThreadPoolExecutor(8) as pool:
                files = zip(fresh, pool.map(self._storage.read, fresh), strict=True)
                known |= {key: Pictures.unpack(data) for key, data in files if data}
        self._corrections = known
        if not known:
            raise NotFound("There is no feedback yet. Send some to POST /feedback.")
        each = [known[key] for key in keys if key in known]
        columns = (np.concatenate([getattr(one, name) for one in each]) for name in ("labels", "names", "groups"))
        return Pictures([one.pictures[0] for one in each], *columns)


def for_storage(picture: Picture) -> Picture:
    return np.ascontiguousarray(shrink(to_bytes(picture), STORED_PIXELS)[0])


def _info_key(name: str) -> str:
    return f"datasets/{checked_name(name, 'data set')}/info.json"
