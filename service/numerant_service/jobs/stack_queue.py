"""The web process's side of a stack: its files in the storage and its jobs in the database, kept in step."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

import msgspec

from numerant import limits
from numerant.answers import UNDER_WAY
from numerant.errors import Conflict, NotFound, Overloaded, Unavailable
from numerant.inputs.documents import Documents
from numerant.pages import Form
from numerant.pages.learning import report
from numerant.pages.learning.report import Learning
from numerant.registry.model import Model
from numerant.registry.storage import Storage
from numerant.registry.versions import Registry
from numerant.settings import Settings
from numerant_service.jobs.job import Status
from numerant_service.jobs.kinds import STACKS
from numerant_service.jobs.queue import JobQueue
from numerant_service.stacks import samples
from numerant_service.stacks.dataset import erase_derived
from numerant_service.stacks.folder import Folder, new_id, newest_first
from numerant_service.stacks.learnings import Learnings
from numerant_service.stacks.offers import Offers
from numerant_service.stacks.reader import Order
from numerant_service.stacks.resolved import ResolvedStack, ResolvedStacks
from numerant_service.stacks.stored import StoredStack
from numerant_service.stacks.views import Stack

QUEUEING = timedelta(seconds=30)  # a run is stored a moment before its job is
BUSY = "The stack is being read, or is learning. Wait for that to end."
STOPPED = "The reading stopped before the end. Read the stack again."


class StackQueue:
    def __init__(self, settings: Settings, storage: Storage, jobs: JobQueue) -> None:
        self._home, self._storage, self._jobs = settings.home, storage, jobs
        self._registry, self._resolved = Registry(storage), ResolvedStacks()
        self.offers = Offers(storage, settings.home)

    def open(self, identity: str) -> StoredStack:
        return StoredStack(self._folder(identity))

    def resolved(self, identity: str) -> ResolvedStack:
        return self._resolved.open(self.open(identity))

    def counts(self) -> dict[str, int]:
        """Of the stacks that are under way. One is running from when its first job starts until its last part ends."""
        stacks, running = set(), set()
        for job_id, status in self._jobs.unfinished(STACKS).items():
            stack, _, part = job_id.rsplit("-", 2)
            stacks.add(stack)
            if part or status == "running":
                running.add(stack)
        return {"queued": len(stacks - running), "running": len(running)}

    def check_room(self) -> None:
        if sum(self.counts().values()) >= limits.STACKS_UNDER_WAY:
            raise Overloaded(
                f"{limits.STACKS_UNDER_WAY} stacks are waiting or being read, which is the limit. Wait, or delete one."
            )

    def submit(self, entries: Documents, form: tuple[str, Form] | None, model: Model, learnt_from: str | None) -> Stack:
        self.check_room()
        learnt_from = learnt_from and self.offers.chosen(learnt_from, form[0] if form else None)
        folder = self._folder(new_id())
        try:
            stack = StoredStack.create(folder, entries, form, model, learnt_from)
            self._enqueue(stack, Order(stack.id, 1))
        except Exception:
            with suppress(Unavailable):
                folder.delete()
            raise
        return self.describe(stack)

    def read_again(self, identity: str, model: Model, *, as_learnt: bool = True) -> Stack:
        stack = self.open(identity)
        before = self.describe(stack)
        self.check_room()
        sources = (each for each in (identity, before.learnt_from) if as_learnt and each)
        learnt_from = next((each for each in sources if self.offers.stands(each, before.form)), None)
        if before.status in UNDER_WAY or not stack.add_run(before.run + 1, model, learnt_from):
            raise Conflict(BUSY)
        try:
            self._enqueue(stack, Order(identity, before.run + 1))
        except Unavailable:
            stack.remove_run(before.run + 1)
            raise
        return self.describe(stack)

    def learn(self, identity: str) -> Stack:
        stack = self.open(identity)
        attempt, before = Learnings(stack.folder).next(), self.describe(stack)
        self.check_room()
        if before.status == "failed":
            raise Conflict("The stack has not been read to its end. Read it again first.")
        if before.status in UNDER_WAY or not attempt.start(before.run):
            raise Conflict(BUSY)
        try:
            self._enqueue(stack, Order(identity, before.run, learning=attempt.number))
        except Unavailable as error:
            attempt.end(report.failed(str(error)))
            raise
        return self.describe(stack)

    def stop_learning(self, identity: str) -> Stack:
        """Cancel it, or else go back to the readings from before it."""
        stack = self.open(identity)
        learnings, now = Learnings(stack.folder), self.describe(stack)
        if now.learning and now.learning.status in UNDER_WAY and (latest := learnings.latest()):
            if not latest.end(report.CANCELLED):
                raise Conflict("The learning has just ended. Look at what came of it.")
        elif adopted := learnings.adopted(now.run):
            adopted.undo(report.UNDONE)
        else:
            raise Conflict("The stack is not learning, and has no earlier readings to go back to.")
        return self.describe(stack)

    def get(self, identity: str) -> Stack:
        stack = self.open(identity)
        quality = samples.quality(stack, lambda: self._resolved.corrections(stack))
        return self.describe(stack).model_copy(update={"quality": quality})

    def recent(self, limit: int) -> list[Stack]:
        found = []
        for identity in newest_first(self._storage)[:limit]:
            with suppress(NotFound):  # deleted meanwhile
                found.append(self.describe(self.open(identity)))
        return found

    def delete(self, identity: str) -> None:
        """Whatever is left counts as the stack, so a deletion that was interrupted can be repeated."""
        folder = self._folder(identity)
        was_empty = folder.is_empty()
        erase_derived(self._registry, identity)  # while the stack is still listed, in case this call is cut short
        folder.delete()
        erase_derived(self._registry, identity)  # whatever was made meanwhile
        self._resolved.forget(identity)
        if not self._jobs.forget(STACKS, f"{identity}-") and was_empty:
            raise folder.missing()

    def describe(self, stack: StoredStack) -> Stack:
        record, (run, pages_read) = stack.record, stack.progress()
        status: Status | None = None
        error = None
        if pages_read < record.pages:
            status, error = self._jobs.state_of(STACKS, Order(stack.id, run.number).job_id)
            if status not in UNDER_WAY:  # its last part may have ended since the storage was asked
                run, pages_read = stack.progress()
        if pages_read == record.pages:
            status, error = "succeeded", None
        elif status is None and datetime.now(UTC) - run.started < QUEUEING:
            status = "queued"
        elif status not in UNDER_WAY:
            status, error = "failed", error or STOPPED
        progress, learning = pages_read / record.pages, self._learning(stack, run.number)
        if learning and (learning.status == "queued" or learning.status == "running"):
            status, progress = learning.status, learning.progress
        return Stack(
            id=stack.id,
            status=status,
            progress=progress,
            pages=record.pages,
            pages_read=pages_read,
            created=record.created,
            title=record.title or record.first_file,
            first_file=record.first_file,
            left_out=record.left_out,
            form=record.form,
            run=run.number,
            model=run.model,
            version=run.version,
            learnt_from=run.learnt_from,
            learning=learning,
            error=error,
        )

    def _learning(self, stack: StoredStack, run: int) -> Learning | None:
        if not (attempt := Learnings(stack.folder).latest()):
            return None
        if not (outcome := attempt.outcome()):
            started = attempt.started()
            status, error = self._jobs.state_of(STACKS, Order(stack.id, started.run, learning=attempt.number).job_id)
            if status in UNDER_WAY or (status is None and datetime.now(UTC) - started.at < QUEUEING):
                return attempt.progress() or report.QUEUED
            outcome = attempt.outcome() or report.failed(error or "It stopped before its end.")
        return outcome.model_copy(update={"can_go_back": Learnings(stack.folder).adopted(run) is not None})

    def _enqueue(self, stack: StoredStack, order: Order) -> None:
        self._jobs.enqueue(STACKS, order.job_id, msgspec.to_builtins(order))
        try:
            stack.folder.record()
        except NotFound:
            self._jobs.forget(STACKS, order.job_id)
            raise

    def _folder(self, identity: str) -> Folder:
        return Folder(self._storage, self._home, identity)
