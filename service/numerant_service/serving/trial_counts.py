"""What each version in a trial has done. Each web process keeps a file of its own counts, and a report adds them up."""

import secrets
import threading
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Literal

import msgspec
from pydantic import BaseModel, ConfigDict, Field

from numerant.errors import Conflict, InvalidDataset, NotFound, NumerantError
from numerant.registry.model import Model
from numerant.registry.outages import log_cause
from numerant.registry.traffic import Split, Trial
from numerant.registry.versions import Registry
from numerant_service.serving import telemetry
from numerant_training.evaluation.corrections import CorrectionScores

SECONDS_BETWEEN_SAVES = 1
STATUSES = ("ok", "uncertain", "blank", "words")
SHADOW_OUTCOMES = ("agreed", "disagreed", "dropped", "failed")
Counts = dict[str, dict[str, int]]  # by role, and then by outcome


class VersionCounts(BaseModel):
    version: str
    role: Literal["live", "canary", "shadow"]
    answers: int = Field(description="Images, and cells of pages, that it read for requests that named no version.")
    ok: int
    uncertain: int
    blank: int
    ok_share: float | None = Field(description="Of its answers. Null until it has some.")
    failed: int = Field(description="Requests on which it failed to run.")
    right_on_corrections: int | None = Field(default=None, description="How many of `corrections` it reads rightly.")


class Agreement(BaseModel):
    compared: int = Field(description="Answers that callers got, and that the shadow gave as well.")
    agreed: int
    share: float | None = Field(description="Of those compared. Null until there are some.")
    both_ok_but_differ: int = Field(description="Each is a wrong answer marked `ok`, by one of the two.")
    dropped: int = Field(description="Copies that the shadow never saw, because the server was busy.")


class Traffic(Split):
    model_config = ConfigDict(frozen=False, extra="ignore")

    model: str
    live: str
    since: datetime | None = Field(default=None, description="When these versions began to share the traffic.")
    versions: list[VersionCounts] = Field(default=[], description="Empty without a canary or a shadow.")
    agreement: Agreement | None = Field(default=None, description="With a shadow.")
    corrections: int | None = Field(
        default=None, description="How many none of the versions trained on. Null if none, or without permission."
    )


class Tally:
    """One process's counts for one trial."""

    def __init__(self, trial: Trial) -> None:
        self.trial, self.over = trial, False
        self._counts: Counts = {role: defaultdict(int) for role in trial.by_role}
        # Only the event loop adds to these, so a single prediction pays for no call and no lock.
        self.on_loop: Counts = {role: defaultdict(int) for role in trial.by_role}
        self._lock, self._file = threading.Lock(), f"{secrets.token_hex(8)}.json"
        self._saved, self._exported = self._snapshot(), Counter[str]()

    def add(self, role: str, outcome: str, count: int = 1) -> None:
        with self._lock:
            self._counts[role][outcome] += count

    def save(self, name: str, registry: Registry) -> None:
        if (counts := self._snapshot()) == self._saved:
            return
        # Here and not as they happen, since under load nearly every request drops a copy.
        shadows = Counter(counts.get("shadow"))
        for outcome in SHADOW_OUTCOMES if shadows else ():
            fresh = shadows[outcome] - self._exported[outcome]
            telemetry.SHADOW_COPIES.labels(name, self.trial.by_role["shadow"], outcome).inc(fresh)
        self._exported = shadows
        if (current := registry.trial(name)) and current.id == self.trial.id:
            registry.storage.write(f"{current.counts_folder(name)}/{self._file}", msgspec.json.encode(counts))
        else:
            self.over = True
        self._saved = counts

    def _snapshot(self) -> Counts:
        with self._lock:
            return {role: Counter(own) + Counter(dict(self.on_loop[role])) for role, own in self._counts.items()}


class Tallies:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._by_name: dict[str, Tally] = {}
        self._saving, self._stopping = threading.Lock(), threading.Event()

    def of(self, name: str, trial: Trial) -> Tally:
        if not ((tally := self._by_name.get(name)) and tally.trial.id == trial.id):
            if tally:
                tally.over = True
            tally = self._by_name[name] = Tally(trial)
        return tally

    def save(self) -> None:
        """While the storage is down, the counts wait in memory."""
        if self._saving.acquire(timeout=2):  # or requests would queue up behind a storage that hangs
            try:
                with suppress(NumerantError):
                    for name, tally in self._by_name.copy().items():
                        tally.save(name, self._registry)
            finally:
                self._saving.release()

    def start(self) -> None:
        threading.Thread(target=self._keep_saving, name="trial counts", daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()
        self.save()

    def _keep_saving(self) -> None:
        while not self._stopping.wait(SECONDS_BETWEEN_SAVES):
            self.save()


def traffic_of(name: str, registry: Registry) -> Traffic:
    if not (trial := registry.trial(name)):
        return Traffic(model=name, live=registry.live(name))
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for key in registry.storage.keys(trial.counts_folder(name)):
        with suppress(msgspec.DecodeError):  # emptied by a power cut
            for role, outcomes in msgspec.json.decode(registry.storage.read(key) or b"", type=Counts).items():
                totals[role].update(outcomes)
    return Traffic(
        **dict(trial.split),
        model=name,
        live=trial.live,
        since=trial.since,
        versions=[_version_counts(version, role, totals[role]) for role, version in trial.by_role.items()],
        agreement=_agreement(totals["shadow"]) if trial.split.shadow else None,
    )


def score_on_corrections(traffic: Traffic, load: Callable[[str, str], Model], scores: CorrectionScores) -> None:
    try:
        traffic.corrections, right = scores.side_by_side(
            [load(traffic.model, each.version) for each in traffic.versions]
        )
    except (Conflict, InvalidDataset, NotFound):  # there are none that all of them can be judged on
        return
    except Exception as error:  # a version that fails must not hide the counts that say so
        log_cause(f"Scoring the trial of {traffic.model} on corrections", error)
        return
    for each, count in zip(traffic.versions, right, strict=True):
        each.right_on_corrections = count


def _version_counts(version: str, role: str, counts: Counter[str]) -> VersionCounts:
    answers = sum(counts[status] for status in STATUSES)
    figures = {outcome: counts[outcome] for outcome in ("ok", "uncertain", "blank", "failed")}
    share = counts["ok"] / answers if answers else None
    return VersionCounts.model_validate(dict(figures, version=version, role=role, answers=answers, ok_share=share))


def _agreement(counts: Counter[str]) -> Agreement:
    compared = counts["agreed"] + counts["disagreed"]
    return Agreement(
        compared=compared,
        agreed=counts["agreed"],
        share=counts["agreed"] / compared if compared else None,
        both_ok_but_differ=counts["both_ok_but_differ"],
        dropped=counts["dropped"],
    )
