"""One training run, in a process of its own: an order on standard input, updates on standard output."""

import logging.config
import os
import sys
import threading
import time
import traceback
from contextlib import suppress
from typing import TYPE_CHECKING

from numerant.errors import NumerantError
from numerant.registry.outages import StorageOutage
from numerant.registry.storage import Storage
from numerant.settings import Settings
from numerant_service import logs
from numerant_service.jobs import processes
from numerant_service.jobs.job import Order, Update
from numerant_training.progress import Progress, curves_of

if TYPE_CHECKING:
    from numerant_training.evaluation.gate import Published

SECONDS_BETWEEN_UPDATES = 0.25
SECONDS_BETWEEN_PROBES = 2
OUTAGES = 20  # a storage that takes every probe and fails every run will not get better


class Reporter:
    def __init__(self) -> None:
        # A library that prints must not corrupt the updates.
        self._pipe = os.fdopen(os.dup(1), "w", buffering=1)
        os.dup2(2, 1)
        self._sent_at, self._stage, self._last = 0.0, "", Update()
        self._cleared = threading.Event()
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, update: Update) -> None:
        self._last = update
        print(update.model_dump_json(), file=self._pipe)

    def on_progress(self, progress: Progress) -> None:
        if progress.stage != self._stage or time.monotonic() - self._sent_at > SECONDS_BETWEEN_UPDATES:
            self._sent_at, self._stage = time.monotonic(), progress.stage
            self.send(Update(stage=progress.stage, progress=progress.fraction, curves=curves_of(progress.history)))
        if progress.stage == "publishing":
            self._cleared.wait()  # the worker checks that the job has not just been cancelled

    def on_outage(self) -> None:
        self._cleared.clear()
        self._stage = "waiting for storage"
        self.send(self._last.model_copy(update={"stage": self._stage}))

    def _listen(self) -> None:
        while os.read(0, 64):
            self._cleared.set()
        processes.end_group(os.getpid())  # the worker is gone, and no orphan may go on training


def main() -> None:
    logging.config.dictConfig(logs.CONFIG)
    processes.lower_priority(19)
    order, reporter = Order.model_validate_json(sys.stdin.readline()), Reporter()
    try:
        reporter.on_progress(Progress("starting"))
        result = _train(order, reporter)
        card, verdict = result.card, result.verdict
        outcome = Update(stage="finished", progress=1, version=card.version, accuracy=card.evaluation.accuracy)
        outcome.promoted, outcome.reason, outcome.curves = verdict.promoted, verdict.reason, card.curves
    except NumerantError as error:
        outcome = Update(error=str(error))
    except Exception as error:
        traceback.print_exc()
        outcome = Update(error=f"Training failed with {type(error).__name__}: {str(error)[:300]}")
    reporter.send(outcome)
    os._exit(0)  # JAX's teardown takes a second that the caller need not wait for


def _train(order: Order, reporter: Reporter) -> "Published":
    """An outage of the storage, however long, is waited out. The run then resumes from its last checkpoint."""
    from numerant_training.pipeline import train  # after the reporter, since JAX takes a while

    settings, outages = Settings(), 0
    while True:
        try:
            return train(
                order.recipe,
                order.model,
                settings,
                promote=order.promote,
                version=order.version,
                on_progress=reporter.on_progress,
            )
        except StorageOutage:
            if (outages := outages + 1) > OUTAGES:
                raise
            reporter.on_outage()
            _wait_for_storage(settings)


def _wait_for_storage(settings: Settings) -> None:
    while True:
        time.sleep(SECONDS_BETWEEN_PROBES)
        with suppress(StorageOutage):
            return Storage(settings).check_writable()


if __name__ == "__main__":
    main()
