"""One training run, in a process of its own: an order on standard input, updates on standard output."""

import os
import signal
import sys
import threading
import time
import traceback

from numerant.errors import NumerantError
from numerant.settings import Settings
from numerant_service.jobs.job import Order, Update
from numerant_training.progress import Progress, curves_of

SECONDS_BETWEEN_UPDATES = 0.25


class Reporter:
    def __init__(self) -> None:
        # A library that prints must not corrupt the updates.
        self._pipe = os.fdopen(os.dup(1), "w", buffering=1)
        os.dup2(2, 1)
        self._sent_at, self._stage = 0.0, ""
        self._cleared = threading.Event()
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, update: Update) -> None:
        print(update.model_dump_json(), file=self._pipe)

    def on_progress(self, progress: Progress) -> None:
        if progress.stage != self._stage or time.monotonic() - self._sent_at > SECONDS_BETWEEN_UPDATES:
            self._sent_at, self._stage = time.monotonic(), progress.stage
            self.send(Update(stage=progress.stage, progress=progress.fraction, curves=curves_of(progress.history)))
        if progress.stage == "publishing":
            self._cleared.wait()  # the worker checks that the job has not just been cancelled

    def _listen(self) -> None:
        while os.read(0, 64):
            self._cleared.set()
        os.killpg(0, signal.SIGKILL)  # the worker is gone, and no orphan may go on training


def main() -> None:
    os.nice(19)
    order, reporter = Order.model_validate_json(sys.stdin.readline()), Reporter()
    try:
        reporter.on_progress(Progress("starting"))
        from numerant_training.pipeline import train  # after the reporter, since JAX takes a while

        result = train(
            order.recipe,
            order.model,
            Settings(),
            promote=order.promote,
            version=order.version,
            on_progress=reporter.on_progress,
        )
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


if __name__ == "__main__":
    main()
