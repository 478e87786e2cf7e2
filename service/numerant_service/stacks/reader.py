"""A process that reads parts of stacks on one core: orders on standard input, reports on standard output."""

import logging.config
import os
import threading
from collections.abc import Callable
from queue import SimpleQueue

import cv2
import msgspec

from numerant.answers import PageReading
from numerant.errors import InvalidInput, NumerantError, TooLarge
from numerant.pages import PageModels, read_page
from numerant.registry.outages import StorageOutage
from numerant.registry.storage import Storage
from numerant.registry.versions import Registry
from numerant.settings import Settings
from numerant_service import logs
from numerant_service.logs import log
from numerant_service.stacks.folder import Folder
from numerant_service.stacks.messages import Order, Report
from numerant_service.stacks.originals import Originals
from numerant_service.stacks.stored import ReadPage, StoredStack

FATAL = "Reading it crashed the process, or did not end."


class OpenRun:
    """What the parts of one run share, and what is therefore kept from one order to the next."""

    def __init__(self, settings: Settings, order: Order) -> None:
        storage = Storage(settings)
        self._stack = StoredStack(Folder(storage, settings.home, order.stack))
        self.key, self._run = (order.stack, order.run), self._stack.run(order.run)
        registry = Registry(storage)
        self._model = registry.load(self._run.model, self._run.version)
        self._models = PageModels(self._model, registry.load_for_serving)
        self._form = self._stack.form()
        self.originals = Originals(self._stack.folder)

    def carry_out(self, order: Order, announce: Callable[[int], None]) -> Report:
        if order.part is None:
            return Report(parts=self._stack.parts)
        pages = []
        for number in self._stack.pages_of(order.part):
            announce(number)
            pages.append(self._read(number, number in order.fatal_pages))
        self._stack.save_part(order.run, order.part, pages)
        return Report()

    def _read(self, number: int, is_fatal: bool) -> ReadPage:
        entry, size = self.originals.entries[number - 1], None
        reading = PageReading("invalid", self._model.name, self._model.version, detail=FATAL)
        try:
            if not is_fatal:
                page = entry.load()
                self._stack.save_picture(number, page)
                size = page.size
                reading = read_page(page, self._models, self._form, pictures=True)
        except (InvalidInput, TooLarge) as error:
            reading.detail = str(error)
        except NumerantError:  # no fault of this page
            raise
        except Exception as error:
            log.exception("A page could not be read.", extra={"fields": {"stack": self._stack.id, "page": number}})
            reading.detail = f"Reading it failed with {type(error).__name__}. The log has the cause."
        return ReadPage(entry.file, entry.number, reading, number, size)


class Reader:
    def __init__(self) -> None:
        # A library that prints must not corrupt the reports.
        self._pipe = os.fdopen(os.dup(1), "wb", buffering=0)
        os.dup2(2, 1)
        self._settings, self._orders = Settings(), SimpleQueue[bytes]()
        self._open: OpenRun | None = None
        threading.Thread(target=self._listen, daemon=True).start()

    def serve(self) -> None:
        """Any other error ends the process, and the worker treats that as it does a crash."""
        while True:
            order = msgspec.json.decode(self._orders.get(), type=Order)
            try:
                if not self._open or self._open.key != (order.stack, order.run):
                    self._close()
                    self._open = OpenRun(self._settings, order)
                report = self._open.carry_out(order, lambda page: self._send(Report(page)))
            except StorageOutage:
                report = Report(outage=True)
            except NumerantError as error:
                self._close()
                report = Report(error=str(error))
            self._send(report)

    def _send(self, report: Report) -> None:
        self._pipe.write(msgspec.json.encode(report) + b"\n")

    def _close(self) -> None:
        closing, self._open = self._open, None
        if closing:
            closing.originals.close()

    def _listen(self) -> None:
        with open(0, "rb", buffering=0) as orders:  # `sys.stdin`'s lock would be held at exit
            for line in orders:
                self._orders.put(line)
        self._close()
        os._exit(0)  # the worker has no more work, or is gone


if __name__ == "__main__":
    logging.config.dictConfig(logs.CONFIG)
    cv2.setNumThreads(1)
    Reader().serve()
