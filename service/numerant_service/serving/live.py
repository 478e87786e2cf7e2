"""The models that this process has loaded, kept in step with the registry."""

import asyncio
import ctypes
import sys
import threading
from contextlib import suppress
from functools import partial

from numerant.errors import NotFound, NumerantError, Unavailable
from numerant.registry.model import Model
from numerant.registry.traffic import Canary
from numerant.registry.versions import Registry
from numerant_service.logs import log
from numerant_service.serving.shadows import Shadows
from numerant_service.serving.trial_counts import Tallies
from numerant_service.serving.trials import RunningTrial

SECONDS_BETWEEN_LOOKS = 0.5
MOST_ON_DEMAND = 16  # beside the default models, which are never dropped

Choice = tuple[str, str | None]  # a name and a version, or None for the live one


class LiveModels:
    def __init__(self, registry: Registry, defaults: tuple[str, ...]) -> None:
        self._registry, self._defaults = registry, [(name, None) for name in defaults]
        self._loaded: dict[Choice, Model] = {}
        self._complaints: dict[Choice, str] = {}
        self._loading, self._stopping = threading.RLock(), threading.Event()
        self.trials: dict[str, RunningTrial] = {}  # by the model's name
        self.tallies, self._shadows = Tallies(registry), Shadows()

    def get(self, name: str, version: str | None = None) -> Model:
        """Blocks on first use, to load the model."""
        if model := self.at_hand(name, version):
            return model
        with self._loading:
            if not (model := self._loaded.get((name, version))):
                model = _settled(self._registry.load_for_serving(name, version))
                if version is None:
                    with suppress(NumerantError):  # `refresh` reports it
                        self._follow_trial(name)
                self._loaded[name, version] = model
                for choice in [each for each in self._loaded.copy() if each not in self._defaults][:-MOST_ON_DEMAND]:
                    self._drop(choice)
            return model

    def at_hand(self, name: str, version: str | None = None) -> Model | None:
        if model := self._loaded.get((name, version)):
            return model
        return live if (live := self._loaded.get((name, None))) and live.version == version else None

    async def fetch(self, name: str, version: str | None = None) -> Model:
        return self.at_hand(name, version) or await asyncio.to_thread(self.get, name, version)

    def serving(self) -> dict[str, str]:
        return {name: model.version for (name, version), model in self._loaded.copy().items() if version is None}

    def canaries(self) -> dict[str, Canary]:
        return {name: canary for name, each in self.trials.copy().items() if (canary := each.trial.split.canary)}

    def refresh(self) -> None:
        """Follow promotions, trials and deletions. A new version is loaded before the old one is dropped."""
        for choice in {*self._defaults, *self._loaded.copy()}:
            try:
                self._follow(choice)
                self._complaints.pop(choice, None)
            except NumerantError as error:
                if self._complaints.get(choice) != str(error):
                    log.error("Cannot follow %s; what is loaded goes on serving. %s", choice[0], error)
                    self._complaints[choice] = str(error)
                if isinstance(error, Unavailable):
                    return

    def start(self) -> None:
        for name, _ in self._defaults:
            with suppress(NumerantError):  # `refresh` reports it, and /readyz shows it
                self.get(name)
        threading.Thread(target=self._watch, name="model watcher", daemon=True).start()
        self.tallies.start()

    def stop(self) -> None:
        self._stopping.set()
        self._shadows.stop()
        self.tallies.stop()

    def _watch(self) -> None:
        while not self._stopping.wait(SECONDS_BETWEEN_LOOKS):
            self.refresh()

    def _follow(self, choice: Choice) -> None:
        name, version = choice
        if version:
            if not self._registry.has(name, version):
                self._drop(choice)
            return
        try:
            pointer = self._registry.pointer(name)
            live, trial = (pointer.version, pointer.trial) if pointer else (self._registry.live(name), None)
        except NotFound:
            if choice in self._defaults:  # deleted by a process that has other defaults
                raise
            self._drop(choice)
            return
        running = self.trials.get(name)
        if live != self.serving().get(name) or trial != (running and running.trial):
            with self._loading:  # the pointer is read again inside, so a slow load cannot undo a later change
                try:
                    if self._registry.live(name) != self.serving().get(name):
                        self._loaded[choice] = _settled(self._registry.load(name))
                finally:  # a canary must be able to end while the live version is damaged
                    self._follow_trial(name)

    def _follow_trial(self, name: str) -> None:
        """Until both the canary and the shadow are loaded, the live version answers alone."""
        trial = self._registry.trial(name)
        if ended := self.trials.pop(name, None):
            for version in set(ended.trial.by_role.values()).difference(trial.by_role.values() if trial else ()):
                self._drop((name, version))  # or it would keep its memory until others crowd it out
        if trial:
            self.trials[name] = RunningTrial(
                trial, partial(self.get, name), self.tallies.of(name, trial), self._shadows
            )

    def _drop(self, choice: Choice) -> None:
        self._loaded.pop(choice, None)
        if choice[1] is None:
            self.trials.pop(choice[0], None)


def _settled(model: Model) -> Model:
    """Timed here, so that the event loop never has to."""
    with suppress(Exception):  # a model that cannot run says so to whoever asks it
        _ = model.seconds_per_image
    _return_freed_memory()
    return model


def _return_freed_memory() -> None:
    """Loading a model makes several passing copies of it, whose pages glibc would otherwise keep."""
    if sys.platform == "linux":
        with suppress(AttributeError, OSError):  # another C library
            ctypes.CDLL(None).malloc_trim(0)
