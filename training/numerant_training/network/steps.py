"""The steps that networks are made of. Images are (N, H, W, C) in JAX and (N, C, H, W) in ONNX."""

from collections.abc import Callable
from dataclasses import dataclass
from math import prod
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from numerant_training import layer_specs as specs
from numerant_training.layer_specs import Shape, pair
from numerant_training.network.graph import Graph
from numerant_training.regularisers import dropout

Values = dict[str, Any]  # a step's arrays, by name. Only those named "weights" are penalised
Initialiser = Callable[[Shape, int], Values]  # (shape of the weights, number of outputs) -> starting values

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {"relu": jax.nn.relu, "sigmoid": jax.nn.sigmoid, "tanh": jnp.tanh}


@dataclass(frozen=True)
class Mode:
    key: Array | None = None  # randomness, given only in training
    batch_statistics: bool = False


class Step:
    def learned(self, initialise: Initialiser) -> Values:
        """What gradients will change."""
        return {}

    def fixed(self) -> Values:
        """What gradients leave alone."""
        return {}

    def observe(self, fixed: Values, x: Array) -> Values:
        """The fixed values after seeing a training batch."""
        return fixed

    def apply(self, values: Values, x: Array, mode: Mode) -> Array:
        raise NotImplementedError

    def export(self, values: Values, x: str, graph: Graph) -> str:
        raise NotImplementedError


@dataclass(frozen=True)
class Linear(Step):
    shape: Shape
    units: int

    def learned(self, initialise: Initialiser) -> Values:
        return initialise((prod(self.shape), self.units), self.units)

    def apply(self, values: Values, x: Array, mode: Mode) -> Array:
        return jnp.dot(x.reshape(len(x), -1), values["weights"]) + jnp.asarray(values.get("bias", 0))

    def export(self, values: Values, x: str, graph: Graph) -> str:
        weights = values["weights"]
        if len(self.shape) == 3:
            weights = weights.reshape(*self.shape, -1).transpose(2, 0, 1, 3).reshape(weights.shape)
            x = graph.add("Flatten", x)
        return graph.add("Gemm", x, weights, values.get("bias", np.zeros(self.units)))


@dataclass(frozen=True)
class Convolution(Step):
    shape: Shape
    spec: specs.Conv

    def learned(self, initialise: Initialiser) -> Values:
        return initialise((*pair(self.spec.size), self.shape[-1], self.spec.channels), self.spec.channels)

    def apply(self, values: Values, x: Array, mode: Mode) -> Array:
        padding = [(margin, margin) for margin in self.spec.margins]
        layout = ("NHWC", "HWIO", "NHWC")
        x = lax.conv_general_dilated(x, values["weights"], pair(self.spec.stride), padding, None, None, layout)
        return x + jnp.asarray(values.get("bias", 0))

    def export(self, values: Values, x: str, graph: Graph) -> str:
        weights, bias = (values["weights"].transpose(3, 2, 0, 1), values.get("bias", np.zeros(self.spec.channels)))
        return graph.add("Conv", x, weights, bias, strides=pair(self.spec.stride), pads=self.spec.margins * 2)


@dataclass(frozen=True)
class Pooling(Step):
    spec: specs.Pool

    def apply(self, values: Values, x: Array, mode: Mode) -> Array:
        size = self.spec.size
        height, width = x.shape[1] // size, x.shape[2] // size
        # On a CPU, the gradient of a reshape is several times faster than that of reduce_window.
        blocks = x[:, : height * size, : width * size].reshape(len(x), height, size, width, size, -1)
        return blocks.max(axis=(2, 4)) if self.spec.mode == "max" else blocks.mean(axis=(2, 4))

    def export(self, values: Values, x: str, graph: Graph) -> str:
        operator = "MaxPool" if self.spec.mode == "max" else "AveragePool"
        return graph.add(operator, x, kernel_shape=pair(self.spec.size), strides=pair(self.spec.size))


@dataclass(frozen=True)
class Normalisation(Step):
    channels: int
    epsilon: float = 1e-5
    memory: float = 0.95  # of the running moments, per batch

    def learned(self, initialise: Initialiser) -> Values:
        return {"scale": np.ones(self.channels, np.float32), "shift": np.zeros(self.channels, np.float32)}

    def fixed(self) -> Values:
        zeros = np.zeros(self.channels, np.float32)
        return {"mean": zeros, "variance": zeros + 1, "batches": np.zeros((), np.float32)}

    def observe(self, fixed: Values, x: Array) -> Values:
        # A plain average at first, so that the starting values leave no trace in a short run.
        pull = jnp.maximum(1 - self.memory, 1 / (fixed["batches"] + 1))
        running = {name: fixed[name] + pull * (now - fixed[name]) for name, now in _moments(x).items()}
        return {**running, "batches": fixed["batches"] + 1}

    def apply(self, values: Values, x: Array, mode: Mode) -> Array:
        moments = _moments(x) if mode.batch_statistics else values
        gain = values["scale"] * lax.rsqrt(moments["variance"] + self.epsilon)
        return jnp.asarray((x - moments["mean"]) * gain + values["shift"])

    def export(self, values: Values, x: str, graph: Graph) -> str:
        arrays = (values[name] for name in ("scale", "shift", "mean", "variance"))
        return graph.add("BatchNormalization", x, *arrays, epsilon=self.epsilon)


@dataclass(frozen=True)
class Activation(Step):
    name: str

    def apply(self, values: Values, x: Array, mode: Mode) -> Array:
        return ACTIVATIONS[self.name](x)

    def export(self, values: Values, x: str, graph: Graph) -> str:
        return graph.add(self.name.capitalize(), x)


@dataclass(frozen=True)
class Dropout(Step):
    share: float

    def apply(self, values: Values, x: Array, mode: Mode) -> Array:
        return x if mode.key is None or not self.share else dropout(x, 1 - self.share, mode.key)

    def export(self, values: Values, x: str, graph: Graph) -> str:
        return x


def _moments(x: Array) -> dict[str, Array]:
    flat = x.reshape(-1, x.shape[-1])
    mean = flat.mean(axis=0)
    return {"mean": mean, "variance": jnp.maximum((flat * flat).mean(axis=0) - mean * mean, 0)}
