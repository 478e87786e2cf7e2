"""Finding out, by trying a file on digits, how it wants to be fed and how far to believe it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from numerant.arrays import Array
from numerant.errors import InvalidModel
from numerant.registry.imported.sandbox import Sandbox
from numerant.registry.imported.tensors import Tensors
from numerant_training.evaluation.calibration import temperature
from numerant_training.evaluation.gate import BELIEVABLE
from numerant_training.heads import ClassHead
from numerant_training.importing.layouts import Scale, layouts, variations
from numerant_training.importing.references import references_for

TEN = ClassHead.numbered(10)
FEW, MANY = 32, 480  # digits, for every candidate and for the finalists
MOST_LAYOUTS = 6  # a file that leaves everything open must not be tried for an hour
FINALISTS = 4
CLOSE = 0.15  # in accuracy, on so few digits
ALIKE = 0.01  # the most that a probability may differ between two runs, for rounding


@dataclass(frozen=True)
class Probe:
    """One way of feeding the file, and its scores on reference digits."""

    tensors: Tensors
    scores: Array
    labels: Array

    @classmethod
    def of(cls, sandbox: Sandbox, tensors: Tensors, digits: int | None) -> "Probe":
        samples = references_for(tensors.side).fitting[:digits]
        scores = tensors.raw_scores(sandbox, samples.images)
        bounded = ((scores >= 0) & (scores <= 1.001)).all(where=np.isfinite(scores))
        return cls(
            tensors.model_copy(update={"scores": "probabilities" if bounded else "logits"}), scores, samples.labels
        )

    @cached_property
    def logits(self) -> Array:
        return self.tensors.logits(self.scores)

    @cached_property
    def accuracy(self) -> float:
        return float(TEN.is_right(self.logits, self.labels).mean())

    @cached_property
    def calibrated(self) -> Tensors:
        """Logits may be of any size, such as an SVM's votes, so the search starts from their usual lead."""
        ranked = np.sort(self.logits, axis=1)
        leads = ranked[:, -1] - ranked[:, -2]
        unit = float(np.median(leads[leads > 0]) if leads.any() else 1) / 100
        divisor = unit * temperature(TEN, self.logits / unit, self.labels, bounds=(1, 200))
        return self.tensors.model_copy(update={"temperature": float(f"{divisor:.4g}")})

    def misfit(self) -> float:
        """Accuracy cannot tell scales apart, since a network of ReLUs ranks the digits alike at many of them.

        The log loss can: when calibrated, it shows what a wrong scale spoils, and when not, that the model is too sure.
        """
        return self._log_loss(self.calibrated.temperature) + self._log_loss(1) / 4

    def _log_loss(self, divisor: float) -> float:
        logs = special.log_softmax(self.logits / divisor, axis=1)[np.arange(len(self.labels)), TEN.targets(self.labels)]
        return float(-logs.clip(-20).mean())


def find_tensors(sandbox: Sandbox, scale: Scale | None) -> Tensors:
    """The way of feeding the file that reads the reference digits best."""
    candidates = [each for layout in _working_layouts(sandbox) for each in variations(layout, scale)]
    best = _best(sandbox, candidates)
    if best.accuracy < BELIEVABLE:
        swapped = _best(sandbox, [each.model_copy(update={"transposed": True}) for each in candidates])
        best = max(best, swapped, key=lambda probe: probe.accuracy)
    if best.accuracy < BELIEVABLE:
        advice = "Check the scale, or leave it out" if scale else "If it takes an unusual scale, give that"
        raise InvalidModel(
            f"The model is no digit classifier: at best it reads {best.accuracy:.0%} of the reference digits. {advice}."
        )
    _try_extremes(sandbox, best.tensors)
    return _steady(sandbox, best.calibrated)


def _working_layouts(sandbox: Sandbox) -> list[Tensors]:
    working, faults = [], []
    for layout in layouts(sandbox.inputs, sandbox.outputs):
        # An export may promise any batch, and yet hold a Reshape for the one that it was traced on.
        for batch in [None, 1] if layout.batch is None else [layout.batch]:
            try:
                working.append(Probe.of(sandbox, layout.model_copy(update={"batch": batch}), 3).tensors)
                break
            except InvalidModel as fault:
                if not sandbox.usable:
                    raise
                faults.append(fault)
    if not working:
        raise faults[0]
    return working[:MOST_LAYOUTS]


def _best(sandbox: Sandbox, candidates: list[Tensors]) -> Probe:
    first = [Probe.of(sandbox, each, FEW) for each in candidates]
    most = max(probe.accuracy for probe in first)
    close = sorted((probe for probe in first if probe.accuracy >= most - CLOSE), key=Probe.misfit)
    return min((Probe.of(sandbox, probe.tensors, MANY) for probe in close[:FINALISTS]), key=Probe.misfit)


def _try_extremes(sandbox: Sandbox, tensors: Tensors) -> None:
    """No ink, all ink and noise. The answers do not matter, only that it gives some within the limits."""
    noise = np.random.default_rng(0).integers(256, size=references_for(tensors.side).task.shape, dtype=np.uint8)
    tensors.raw_scores(sandbox, np.array([noise & 0, noise | 255, noise]))


def _steady(sandbox: Sandbox, tensors: Tensors) -> Tensors:
    """An answer must not depend on chance, nor on the other images of a batch, which may be other callers'."""
    images = references_for(tensors.side).fitting.images[:FEW]

    def alike(first: Array, second: Array) -> bool:
        return bool(np.abs(tensors.probabilities(first) - tensors.probabilities(second)).max() <= ALIKE)

    def alone() -> Array:
        return np.concatenate([tensors.raw_scores(sandbox, image[None]) for image in images])

    if alike(singly := alone(), tensors.raw_scores(sandbox, images)):
        return tensors
    if tensors.batch is None and alike(singly, alone()):
        return tensors.model_copy(update={"batch": 1})
    raise InvalidModel(
        "The model gives different answers for the same image. Export it in evaluation mode, "
        "as after `model.eval()`, so that dropout and batch statistics are off."
    )
