"""A stack in the storage. That alone says what has been read, so the job database may forget its jobs.

A *run* is one reading of the whole stack by one model version. It is done in *parts* of a few pages. Each part's
candidates are one file, written whole, so doing a part twice doubles nothing.
"""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cached_property
from typing import Self

import msgspec
from msgspec import Struct

from numerant.errors import Conflict, InvalidInput, NotFound
from numerant.inputs.documents import Documents, Page
from numerant.pages import Definition, Form, form_from_bytes, form_to_bytes
from numerant.pages.pictures import from_jpeg
from numerant.pages.recognised import RecognisedPage
from numerant.pages.runner import sources_of
from numerant.registry.model import Model
from numerant.tasks.base import ModelVersion
from numerant_service.stacks import first_format
from numerant_service.stacks.folder import Folder
from numerant_service.stacks.learnings import Learnings
from numerant_service.stacks.originals import listed_pages, store_originals

FORMAT = 2
PART_PAGES = 8  # part of the stored format
LISTED_LEFT_OUT = 100
UNREAD = "It has not been read."


class Record(Struct):
    created: datetime
    form: str | None
    first_file: str
    pages: int
    left_out: list[str]
    format: int = FORMAT
    title: str = ""


class Run(Struct):
    number: int  # from 1
    started: datetime
    model: str
    version: str
    learnt_from: str | None = None


class StoredStack:
    def __init__(self, folder: Folder) -> None:
        self.id, self.folder = folder.id, folder
        self.record = msgspec.json.decode(folder.record(), type=Record)
        if self.record.format > FORMAT:
            raise Conflict(f"The stack has format {self.record.format}; this release reads up to {FORMAT}.")
        self.parts = -(-self.record.pages // PART_PAGES)

    @classmethod
    def create(
        cls, folder: Folder, entries: Documents, form: tuple[str, Form] | None, model: Model, learnt_from: str | None
    ) -> Self:
        """With its first run. It takes a copy of the form, which may then be changed or deleted."""
        if not entries:
            raise InvalidInput("There are no images or PDFs to read.")
        store_originals(folder, entries)
        if form:
            folder.fill("form.npz", form_to_bytes(form[1]))
            folder.fill("definition.json", form[1].definition.model_dump_json(exclude_defaults=True).encode())
        folder.fill(_run_file(1), _new_run(1, model, learnt_from))
        name, left_out = form[0] if form else None, entries.left_out[:LISTED_LEFT_OUT]
        record = Record(datetime.now(UTC), name, entries[0].file, len(entries), left_out, title=_title(entries))
        folder.publish(msgspec.json.encode(record))
        return cls(folder)

    @cached_property
    def definition(self) -> Definition | None:
        return Definition.model_validate_json(self.folder.read("definition.json")) if self.record.form else None

    def form(self) -> Form | None:
        return form_from_bytes(self.folder.read("form.npz")) if self.record.form else None

    def run(self, number: int) -> Run:
        return msgspec.json.decode(self.folder.read(_run_file(number)), type=Run)

    def progress(self) -> tuple[Run, int]:
        """The latest run, and how many pages it has read."""
        names = self.folder.names("runs")
        latest = max((int(name.split("/")[1]) for name in names if name.endswith("/run.json")), default=1)
        return self.run(latest), sum(len(self.pages_of(part)) for run, part in _parts(names) if run == latest)

    def add_run(self, number: int, model: Model, learnt_from: str | None) -> bool:
        """False if another caller was first. Earlier readings are shown until this run replaces them."""
        parts = _parts(self.folder.names("runs"))
        newest = {part: run for run, part in parts}
        for (run, part), file in parts.items():
            if run < newest[part]:
                self.folder.remove(file)
        return self.folder.create(_run_file(number), _new_run(number, model, learnt_from))

    def remove_run(self, number: int) -> None:
        self.folder.remove(_run_file(number))

    def pages_of(self, part: int) -> range:
        return range(part * PART_PAGES + 1, min((part + 1) * PART_PAGES, self.record.pages) + 1)

    def save_part(self, run: int, part: int, pages: list[RecognisedPage]) -> None:
        self.folder.write(_run_file(run, f"{part}.msgpack"), msgspec.msgpack.encode(pages))

    def newest_parts(self) -> dict[int, str]:
        """For each part that has been read, the file of its latest reading."""
        newest = {part: (run, file) for (run, part), file in _parts(self.folder.names("runs")).items()}
        learnt = Learnings(self.folder).adopted()
        of_run = learnt.started().run if learnt else None
        return {
            part: learnt.part_file(part) if learnt and run == of_run else file for part, (run, file) in newest.items()
        }

    def save_picture(self, number: int, jpeg: bytes) -> None:
        self.folder.write(f"pages/{number}.jpg", jpeg)

    def jpeg(self, number: int) -> bytes:
        if not (1 <= number <= self.record.pages and (data := self.folder.get(f"pages/{number}.jpg"))):
            raise NotFound(f"The stack has no picture of a page {number}: only of those that have been read.")
        return data

    def picture(self, page: RecognisedPage) -> Page:
        assert page.size
        return from_jpeg(self.jpeg(page.source.number), page.size)


class Readings:
    """A stack's pages, as certain files have them. Only the part that was last asked for is held in memory."""

    def __init__(self, stack: StoredStack, files: dict[int, str]) -> None:
        self._stack, self.files = stack, files
        self._sources = list(sources_of(listed_pages(stack.folder)))
        self._held: tuple[int, list[RecognisedPage]] = -1, []

    def __iter__(self) -> Iterator[RecognisedPage]:
        return map(self.page, range(1, len(self._sources) + 1))

    def page(self, number: int) -> RecognisedPage:
        part, within = divmod(number - 1, PART_PAGES)
        if (file := self.files.get(part)) is None:
            return RecognisedPage(self._sources[number - 1], ModelVersion("", "", 0), "invalid", UNREAD)
        held, pages = self._held
        if held != part:
            stored = self._stack.folder.read(file)
            if file.endswith(".json"):
                pages = first_format.pages_in(stored, self._sources)
            else:
                pages = msgspec.msgpack.decode(stored, type=list[RecognisedPage])
            self._held = part, pages
        return pages[within]


def _title(entries: Documents) -> str:
    """The one file, or the folder or zip that holds them all, or else the first and the last."""
    files = [each.file for each in entries if each.number == 1]
    if len(files) == 1:
        return files[0]
    folder, *others = {each.partition("/")[0] if "/" in each else "" for each in files}
    return folder if folder and not others else f"{len(files):,} files, {files[0]} to {files[-1]}"


def _run_file(run: int, name: str = "run.json") -> str:
    return f"runs/{run}/{name}"


def _new_run(number: int, model: Model, learnt_from: str | None) -> bytes:
    return msgspec.json.encode(Run(number, datetime.now(UTC), model.name, model.version, learnt_from))


def _parts(names: list[str]) -> dict[tuple[int, int], str]:
    """The files of readings by their run and part, oldest run first."""
    found = (re.fullmatch(r"runs/(\d+)/(\d+)\.(json|msgpack)", name) for name in names)
    return dict(sorted(((int(each[1]), int(each[2])), each[0]) for each in found if each))
