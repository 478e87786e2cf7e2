"""Steps whose values scikit-learn works out, before the gradient steps or after them."""

import warnings
from dataclasses import dataclass
from itertools import combinations
from math import prod

import jax.numpy as jnp
import numpy as np
from jax import Array

from numerant import arrays
from numerant.errors import TrainingFailed
from numerant_training.engine.onnx_builder import Graph
from numerant_training.engine.steps import Linear, Mode, Values
from numerant_training.recipes.layers import Projection

NO_CONTEST = 20.0  # a margin far past any that a machine gives


@dataclass(frozen=True)
class Projecting(Linear):
    """PCA or ICA, as a dense layer that gradients leave alone."""

    spec: Projection

    def learned(self, initialise: object) -> Values:
        return {}

    def fixed(self) -> Values:
        return {"weights": np.zeros((prod(self.shape), self.units), np.float32), "bias": np.zeros(self.units, "f")}

    def fit(self, inputs: arrays.Array, seed: int) -> Values:
        from sklearn.decomposition import PCA, FastICA
        from sklearn.exceptions import ConvergenceWarning

        if (rank := np.linalg.matrix_rank(np.cov(inputs.T), hermitian=True, rtol=1e-7)) < self.units:
            raise TrainingFailed(f"These images vary in only {rank} ways: lower projection.components to that.")
        method = {"pca": PCA, "ica": FastICA}[self.spec.method]
        # ICA's axes serve as inputs whether or not they have quite settled.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fitted = method(self.units, random_state=seed).fit(inputs.astype(float))
        axes = fitted.components_.T
        return {"weights": axes.astype(np.float32), "bias": (-fitted.mean_ @ axes).astype(np.float32)}


@dataclass(frozen=True)
class SupportVectors(Linear):
    """An output layer that is linear while the features learn, and then gives way to an RBF SVM.

    Each pair of classes has a machine. A class's logit is its smallest margin over any other.
    """

    def fixed(self) -> Values:
        return dict.fromkeys(("vectors", "gamma", "votes", "intercepts"), np.zeros(0, np.float32))

    def fit(self, features: arrays.Array, labels: arrays.Array, c: float) -> Values:
        from sklearn.svm import SVC

        gamma, present = 1 / (features.var(axis=0).sum() + 1e-9), np.unique(labels)
        votes = np.zeros((len(labels), self.units, self.units), np.float32)
        intercepts = np.full((self.units, self.units), -NO_CONTEST, np.float32)
        intercepts[present] = NO_CONTEST
        supports = np.arange(len(labels)) == 0  # never empty, even with one class
        for first, second in combinations(present, 2):
            rows = np.flatnonzero((labels == first) | (labels == second))
            machine = SVC(C=c, gamma=gamma).fit(features[rows], labels[rows] == first)
            rows = rows[machine.support_]
            supports[rows] = True
            for sign, one, other in ((1, first, second), (-1, second, first)):
                votes[rows, one, other] = sign * machine.dual_coef_[0]
                intercepts[one, other] = sign * machine.intercept_[0]
        return {
            "vectors": features[supports].T,
            "gamma": np.float32(gamma),
            "votes": votes[supports].reshape(-1, intercepts.size),
            "intercepts": intercepts.ravel(),
        }

    def apply(self, values: Values, x: Array, mode: Mode) -> Array:
        vectors = values["vectors"]
        if not vectors.size:
            return super().apply(values, x, mode)
        x = x.reshape(len(x), -1)
        distances = (x * x).sum(axis=1, keepdims=True) - 2 * x @ vectors + (vectors * vectors).sum(axis=0)
        margins = jnp.exp(-values["gamma"] * distances) @ values["votes"] + values["intercepts"]
        return jnp.min(margins.reshape(len(x), self.units, self.units), axis=2)

    def export(self, values: Values, x: str, graph: Graph) -> str:
        vectors = values["vectors"]
        rest = super().export({"weights": -2 * vectors, "bias": (vectors * vectors).sum(axis=0)}, x, graph)
        distances = graph.add("Add", graph.add("ReduceSumSquare", graph.add("Flatten", x), [1]), rest)
        kernel = graph.add("Exp", graph.add("Mul", distances, -values["gamma"]))
        margins = graph.add("Gemm", kernel, values["votes"], values["intercepts"])
        return graph.add("ReduceMin", graph.add("Reshape", margins, [-1, self.units, self.units]), [2], keepdims=0)
