"""Principal or independent components in place of pixels."""

import warnings
from dataclasses import dataclass
from math import prod

import numpy as np

from numerant import arrays
from numerant.errors import TrainingFailed
from numerant_training.engine.steps import Linear, Solved, Values
from numerant_training.recipes.layers import Projection


@dataclass(frozen=True)
class Projecting(Linear, Solved):
    """PCA or ICA, as a dense layer that gradients leave alone."""

    spec: Projection
    seed: int

    stage = "before"
    most_samples = 20_000

    def learned(self, initialise: object) -> Values:
        return {}

    def fixed(self) -> Values:
        return {"weights": np.zeros((prod(self.shape), self.units), np.float32), "bias": np.zeros(self.units, "f")}

    def solve(self, inputs: arrays.Array, targets: arrays.Array) -> Values:
        from sklearn.decomposition import PCA, FastICA
        from sklearn.exceptions import ConvergenceWarning

        if (rank := np.linalg.matrix_rank(np.cov(inputs.T), hermitian=True, rtol=1e-7)) < self.units:
            raise TrainingFailed(f"These images vary in only {rank} ways: lower projection.components to that.")
        method = {"pca": PCA, "ica": FastICA}[self.spec.method]
        # ICA's axes serve as inputs whether or not they have quite settled.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fitted = method(self.units, random_state=self.seed).fit(inputs.astype(float))
        axes = fitted.components_.T
        return {"weights": axes.astype(np.float32), "bias": (-fitted.mean_ @ axes).astype(np.float32)}
