"""Many pages, over all cores, with only a few in memory at a time."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from typing import Any

import cv2

from numerant.answers import PageReading
from numerant.inputs.documents import PageEntry
from numerant.pages.locating.forms.form import Form
from numerant.pages.locating.forms.store import form_from_bytes, form_to_bytes
from numerant.pages.models import PageModels
from numerant.pages.reading import PageResult, read_entry
from numerant.registry.storage import Storage
from numerant.registry.versions import Registry
from numerant.settings import Settings

PAGES_TO_A_PROCESS = 4  # fewer do not repay the second that it takes to start
AHEAD = 3  # pages that wait for each process

_read: Callable[[PageEntry], PageResult]  # in a child process


def read_entries(
    entries: Sequence[PageEntry],
    models: PageModels,
    form: Form | None = None,
    *,
    settings: Settings,
    threshold: float | None = None,
    pictures: bool = False,
    processes: int | None = None,
) -> Iterator[PageResult]:
    """`read_entry` for each, in order. A page that brings its process down fails alone. `settings` has the model."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    processes = min(processes or min(cores, len(entries) // PAGES_TO_A_PROCESS), len(entries))
    model = models.numbers
    options: dict[str, Any] = {"threshold": threshold, "pictures": pictures}
    if processes <= 1:
        yield from (read_entry(entry, models, form, **options) for entry in entries)
        return
    given = settings, model.name, model.version, form and form_to_bytes(form), options
    pool = partial(
        ProcessPoolExecutor, mp_context=multiprocessing.get_context("spawn"), initializer=_start, initargs=given
    )
    done, alone_until = 0, 0
    while done < len(entries):
        # After a crash, the pages that were under way are read one by one, to find whose it was.
        alone = done < alone_until
        part = entries[done : alone_until if alone else len(entries)]
        try:
            with pool(1 if alone else processes) as running:
                for result in _in_order(running, part, 1 if alone else AHEAD * processes):
                    done += 1
                    yield result
        except BrokenProcessPool:
            if alone:
                failed = PageReading("invalid", model.name, model.version, detail="Reading it crashed the process.")
                yield PageResult(entries[done].file, entries[done].number, failed)
                done += 1
            else:
                alone_until = done + AHEAD * processes


def _in_order(pool: ProcessPoolExecutor, entries: Sequence[PageEntry], ahead: int) -> Iterator[PageResult]:
    waiting: deque[Future[PageResult]] = deque()
    try:
        for entry in entries:
            waiting.append(pool.submit(_read_one, entry))
            if len(waiting) == ahead:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        for future in waiting:
            future.cancel()


def _start(settings: Settings, name: str, version: str, form: bytes | None, options: dict[str, Any]) -> None:
    global _read
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to deal with
    threading.Thread(target=_end_with_parent, daemon=True).start()
    cv2.setNumThreads(1)
    registry = Registry(Storage(settings))
    models = PageModels(registry.load(name, version), registry.load_for_serving)
    _read = partial(read_entry, models=models, form=form_from_bytes(form) if form else None, **options)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _read_one(entry: PageEntry) -> PageResult:
    return _read(entry)
