"""Each time that a stack was asked to learn, and what came of it.

An attempt has a folder, and ends when its `outcome.json` is created. Only one writer can do that, so the job and a
person who cancels it cannot both win, and the new readings come into force all at once or not at all.
"""

from datetime import UTC, datetime

import msgspec
from msgspec import Struct

from numerant.pages.learning.learnt import Learnt
from numerant.pages.learning.report import Learning
from numerant.pages.recognised import RecognisedPage
from numerant_service.stacks.folder import Folder

FOLDER = "learning"
STARTED, PROGRESS, OUTCOME, MODEL, UNDONE = "started.json", "progress.json", "outcome.json", "model", "undone"


class Started(Struct):
    run: int  # whose readings it learns from
    at: datetime


class Attempt:
    def __init__(self, folder: Folder, number: int) -> None:
        self._folder, self.number, self._prefix = folder, number, f"{FOLDER}/{number}/"

    def start(self, run: int) -> bool:
        """False if another caller was first."""
        return self._folder.create(self._prefix + STARTED, msgspec.json.encode(Started(run, datetime.now(UTC))))

    def started(self) -> Started:
        return msgspec.json.decode(self._folder.read(self._prefix + STARTED), type=Started)

    def report(self, progress: Learning) -> None:
        self._folder.write(self._prefix + PROGRESS, progress.model_dump_json().encode())

    def progress(self) -> Learning | None:
        return self._learning(PROGRESS)

    def save_part(self, part: int, pages: list[RecognisedPage]) -> None:
        self._folder.write(self.part_file(part), msgspec.msgpack.encode(pages))

    def part_file(self, part: int) -> str:
        return f"{self._prefix}{part}.msgpack"

    def save_model(self, learnt: Learnt) -> None:
        self._folder.write(self._prefix + MODEL, learnt.packed())

    def model(self) -> Learnt:
        return Learnt.unpacked(self._folder.read(self._prefix + MODEL))

    def end(self, outcome: Learning) -> bool:
        """False if it had ended already."""
        is_first = self._folder.create(self._prefix + OUTCOME, outcome.model_dump_json().encode())
        self.tidy()
        return is_first

    def outcome(self) -> Learning | None:
        return self._learning(UNDONE) or self._learning(OUTCOME)

    def undo(self, outcome: Learning) -> None:
        self._folder.write(self._prefix + UNDONE, outcome.model_dump_json().encode())
        self.tidy()

    def tidy(self) -> None:
        """Remove a model that is not in force. Readings that were undone stay, since a request may be using them."""
        if (outcome := self.outcome()) and outcome.status != "adopted":
            kept = (STARTED, OUTCOME, UNDONE, *[".msgpack"] * (outcome.status == "undone"))
            for name in self._folder.names(self._prefix):
                if not name.endswith(kept):
                    self._folder.remove(name)

    def _learning(self, name: str) -> Learning | None:
        stored = self._folder.get(self._prefix + name)
        return Learning.model_validate_json(stored) if stored else None


class Learnings:
    """As they stood when this was made."""

    def __init__(self, folder: Folder) -> None:
        self._folder, self._files = folder, set(folder.names(FOLDER))
        self._numbers = sorted(int(name.split("/")[1]) for name in self._files if name.endswith(STARTED))

    def latest(self) -> Attempt | None:
        return Attempt(self._folder, self._numbers[-1]) if self._numbers else None

    def next(self) -> Attempt:
        return Attempt(self._folder, max(self._numbers, default=0) + 1)

    def adopted(self, run: int | None = None) -> Attempt | None:
        """The latest that was adopted and has not been undone; with `run`, only if it learnt from that one."""
        for number in reversed(self._numbers):
            attempt = Attempt(self._folder, number)
            ended = attempt.outcome() if f"{FOLDER}/{number}/{MODEL}" in self._files else None
            if ended and ended.status == "adopted":
                return attempt if run in (None, attempt.started().run) else None
        return None
