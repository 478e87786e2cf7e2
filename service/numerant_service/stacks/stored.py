"""A stack in the storage. That alone says what has been read, so the job database may forget its jobs.

A *run* is one reading of the whole stack by one model version. It is done in *parts* of a few pages. Each part's
readings are one file, written whole, so doing a part twice doubles nothing.
"""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cached_property
from typing import Self

import cv2
import msgspec
import numpy as np
from msgspec import Struct

from numerant.arrays import Size
from numerant.errors import Conflict, InvalidInput, NotFound
from numerant.inputs.documents import Documents, Page
from numerant.pages import Definition, Form, PageResult, form_from_bytes, form_to_bytes
from numerant.registry.model import Model
from numerant_service.stacks.folder import Folder
from numerant_service.stacks.originals import store_originals

FORMAT = 1
PART_PAGES = 8  # part of the stored format
LISTED_LEFT_OUT = 100
JPEG_QUALITY = 85


class Record(Struct):
    created: datetime
    form: str | None
    first_file: str
    pages: int
    left_out: list[str]
    format: int = FORMAT


class Run(Struct):
    number: int  # from 1
    started: datetime
    model: str
    version: str


class ReadPage(PageResult):
    number: int  # within the stack, from 1
    size: Size | None  # with none, it could not be opened


class StoredStack:
    def __init__(self, folder: Folder) -> None:
        self.id, self.folder = folder.id, folder
        self.record = msgspec.json.decode(folder.record(), type=Record)
        if self.record.format > FORMAT:
            raise Conflict(f"The stack has format {self.record.format}; this release reads up to {FORMAT}.")
        self.parts = -(-self.record.pages // PART_PAGES)

    @classmethod
    def create(cls, folder: Folder, entries: Documents, form: tuple[str, Form] | None, model: Model) -> Self:
        """With its first run. It takes a copy of the form, which may then be changed or deleted."""
        if not entries:
            raise InvalidInput("There are no images or PDFs to read.")
        store_originals(folder, entries)
        if form:
            folder.fill("form.npz", form_to_bytes(form[1]))
            folder.fill("definition.json", form[1].definition.model_dump_json(exclude_defaults=True).encode())
        folder.fill(_run_file(1), _new_run(1, model))
        name, left_out = form[0] if form else None, entries.left_out[:LISTED_LEFT_OUT]
        folder.publish(msgspec.json.encode(Record(datetime.now(UTC), name, entries[0].file, len(entries), left_out)))
        return cls(folder)

    @cached_property
    def definition(self) -> Definition | None:
        return Definition.model_validate_json(self.folder.read("definition.json")) if self.record.form else None

    def form(self, run: int | None = None) -> Form | None:
        """As it was sent or, if that run has prepared it, as that left it."""
        if not self.record.form:
            return None
        return form_from_bytes((run and self.folder.get(_run_file(run, "form.npz"))) or self.folder.read("form.npz"))

    def save_form(self, run: int, form: Form) -> None:
        self.folder.write(_run_file(run, "form.npz"), form_to_bytes(form))

    def run(self, number: int) -> Run:
        return msgspec.json.decode(self.folder.read(_run_file(number)), type=Run)

    def progress(self) -> tuple[Run, int]:
        """The latest run, and how many pages it has read."""
        names = self.folder.names("runs")
        latest = max((int(name.split("/")[1]) for name in names if name.endswith("/run.json")), default=1)
        return self.run(latest), sum(len(self.pages_of(part)) for run, part in _readings(names) if run == latest)

    def add_run(self, number: int, model: Model) -> bool:
        """False if another caller was first. Earlier readings are shown until this run replaces them."""
        readings = _readings(self.folder.names("runs"))
        newest = {part: run for run, part in readings}
        for run, part in readings:
            if run < newest[part]:
                self.folder.remove(_run_file(run, f"{part}.json"))
        return self.folder.create(_run_file(number), _new_run(number, model))

    def remove_run(self, number: int) -> None:
        self.folder.remove(_run_file(number))

    def pages_of(self, part: int) -> range:
        return range(part * PART_PAGES + 1, min((part + 1) * PART_PAGES, self.record.pages) + 1)

    def save_part(self, run: int, part: int, pages: list[ReadPage]) -> None:
        self.folder.write(_run_file(run, f"{part}.json"), msgspec.json.encode(pages))

    def read_pages(self, start: int = 1, stop: int | None = None) -> Iterator[ReadPage]:
        """The latest reading of each page in that range that has one, as the model left it."""
        newest = {part: run for run, part in _readings(self.folder.names("runs"))}
        stop = stop or self.record.pages + 1
        for part, run in sorted(newest.items()):
            if (own := self.pages_of(part)).stop > start and own.start < stop:
                pages = msgspec.json.decode(self.folder.read(_run_file(run, f"{part}.json")), type=list[ReadPage])
                yield from (page for page in pages if start <= page.number < stop)

    def save_picture(self, number: int, page: Page) -> None:
        """So that showing a page, or cutting a cell from it, never needs the file that it came in."""
        jpeg = cv2.imencode(".jpg", page.picture, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1]
        self.folder.write(f"pages/{number}.jpg", jpeg.tobytes())

    def jpeg(self, number: int) -> bytes:
        if not (1 <= number <= self.record.pages and (data := self.folder.get(f"pages/{number}.jpg"))):
            raise NotFound(f"The stack has no picture of a page {number}: only of those that have been read.")
        return data

    def picture(self, page: ReadPage) -> Page:
        picture = cv2.imdecode(np.frombuffer(self.jpeg(page.number), np.uint8), cv2.IMREAD_GRAYSCALE)
        assert picture is not None and page.size
        return Page(np.asarray(picture, np.uint8), page.size)


def _run_file(run: int, name: str = "run.json") -> str:
    return f"runs/{run}/{name}"


def _new_run(number: int, model: Model) -> bytes:
    return msgspec.json.encode(Run(number, datetime.now(UTC), model.name, model.version))


def _readings(names: list[str]) -> list[tuple[int, int]]:
    """The run and the part of each file of readings, oldest run first."""
    found = (re.fullmatch(r"runs/(\d+)/(\d+)\.json", name) for name in names)
    return sorted((int(each[1]), int(each[2])) for each in found if each)
