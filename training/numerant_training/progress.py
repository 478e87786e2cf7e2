"""How far a run has come. The web process reads these, so no JAX."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from numerant.registry.card import Curves

LIVE_POINTS = 200


class Epoch(NamedTuple):
    epoch: int
    train_loss: float
    validation_loss: float
    train_accuracy: float
    validation_accuracy: float
    seconds: float  # since the run began, not counting time that it spent interrupted


@dataclass(frozen=True)
class Progress:
    stage: str
    fraction: float = 0
    history: list[Epoch] = field(default_factory=list)  # of the first network, thinned out if long


def curves_of(epochs: list[Epoch], kept_epoch: int = 0) -> Curves:
    columns = {name: [round(getattr(epoch, name), 6) for epoch in epochs] for name in Epoch._fields[:-1]}
    return Curves(**columns, kept_epoch=kept_epoch)


class Tracker:
    """Folds the epochs of a recipe's networks into one figure."""

    def __init__(self, epochs: list[int], on_progress: Callable[[Progress], None]) -> None:
        self._epochs, self._done, self._on_progress = epochs, [0] * len(epochs), on_progress
        self._history: list[Epoch] = []
        self.progress = Progress("training")

    def record(self, event: tuple[int, Epoch]) -> None:
        network, epoch = event
        self._done[network] = epoch.epoch
        if network == 0 and epoch.epoch % -(-self._epochs[0] // LIVE_POINTS) == 0:
            self._history = [*self._history, epoch]
        self.progress = Progress("training", sum(self._done) / sum(self._epochs), self._history)
        self._on_progress(self.progress)
