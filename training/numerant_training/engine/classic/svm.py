"""A support vector machine in place of the output layer."""

from dataclasses import dataclass
from itertools import combinations

import jax.numpy as jnp
import numpy as np
from jax import Array

from numerant import arrays, limits
from numerant_training.engine.onnx_builder import OnnxBuilder
from numerant_training.engine.steps import Linear, Mode, Solved, Values
from numerant_training.recipes.schema import Svm

NO_CONTEST = 20.0  # a margin far past any that a machine gives


@dataclass(frozen=True)
class SupportVectors(Linear, Solved):
    """An output layer that is linear while the features learn, and then gives way to an RBF SVM.

    Each pair of classes has a machine. A class's logit is its smallest margin over any other.
    """

    spec: Svm

    stage = "after"
    most_samples = limits.SVM_SAMPLES

    def fixed(self) -> Values:
        return dict.fromkeys(("vectors", "gamma", "votes", "intercepts"), np.zeros(0, np.float32))

    def solve(self, features: arrays.Array, labels: arrays.Array) -> Values:
        from sklearn.svm import SVC

        gamma, present = self.spec.gamma / (features.var(axis=0).sum() + 1e-9), np.unique(labels)
        votes = np.zeros((len(labels), self.units, self.units), np.float32)
        intercepts = np.full((self.units, self.units), -NO_CONTEST, np.float32)
        intercepts[present] = NO_CONTEST
        supports = np.arange(len(labels)) == 0  # never empty, even with one class
        for first, second in combinations(present, 2):
            rows = np.flatnonzero((labels == first) | (labels == second))
            machine = SVC(C=self.spec.c, gamma=gamma).fit(features[rows], labels[rows] == first)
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

    def export(self, values: Values, x: str, graph: OnnxBuilder) -> str:
        vectors = values["vectors"]
        rest = super().export({"weights": -2 * vectors, "bias": (vectors * vectors).sum(axis=0)}, x, graph)
        distances = graph.add("Add", graph.add("ReduceSumSquare", graph.add("Flatten", x), [1]), rest)
        kernel = graph.add("Exp", graph.add("Mul", distances, -values["gamma"]))
        margins = graph.add("Gemm", kernel, values["votes"], values["intercepts"])
        return graph.add("ReduceMin", graph.add("Reshape", margins, [-1, self.units, self.units]), [2], keepdims=0)
