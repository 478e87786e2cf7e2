"""A recipe's layers as one function from pixels to logits."""

from collections.abc import Iterator
from math import prod
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from numerant import arrays, limits
from numerant_training.datasets.samples import Samples
from numerant_training.engine import steps
from numerant_training.engine.classic.alignment import Alignment
from numerant_training.engine.classic.svm import Projecting, SupportVectors
from numerant_training.engine.onnx_builder import Graph
from numerant_training.engine.steps import Mode, Step, Values
from numerant_training.recipes import layers as specs
from numerant_training.recipes.layers import Shape
from numerant_training.recipes.schema import Recipe, Svm

PROJECTED_SAMPLES = 20_000


class Weights(NamedTuple):
    """One entry of each list for each step."""

    learned: list[Values]
    fixed: list[Values]


class Network:
    def __init__(self, recipe: Recipe, image_shape: Shape, classes: int) -> None:
        self.recipe, self.classes = recipe, classes
        aligns = recipe.deskew or recipe.width
        self._alignment = Alignment(image_shape, recipe.deskew, recipe.width) if aligns else None
        self.steps = list(self._build((*image_shape, 1)))
        self._gain, self._offset = (1 / 255, 0.0) if recipe.inputs == "unit" else (2 / 255, -1.0)

    @property
    def convolves(self) -> bool:
        return any(isinstance(step, steps.Convolution) for step in self.steps)

    def initial_weights(self) -> Weights:
        rng, limit = np.random.default_rng(self.recipe.seed), self.recipe.init_range

        def initialise(shape: Shape, outputs: int) -> Values:
            if limit:
                values = {"weights": rng.uniform(-limit, limit, shape), "bias": rng.uniform(-limit, limit, outputs)}
            else:
                values = {"weights": rng.normal(0, prod(shape[:-1]) ** -0.5, shape), "bias": np.zeros(outputs)}
            names = ("weights", "bias") if self.recipe.biases else ("weights",)
            return {name: values[name].astype(np.float32) for name in names}

        return Weights([step.learned(initialise) for step in self.steps], [step.fixed() for step in self.steps])

    def with_projection(self, weights: Weights, train: Samples) -> Weights:
        if not isinstance(step := self.steps[0], Projecting):
            return weights
        inputs = self._inputs_of(0, weights, train.spread(PROJECTED_SAMPLES))
        return Weights(weights.learned, [step.fit(inputs, self.recipe.seed), *weights.fixed[1:]])

    def with_svm(self, weights: Weights, train: Samples, svm: Svm) -> Weights:
        step, train = self.steps[-1], train.spread(limits.SVM_SAMPLES)
        assert isinstance(step, SupportVectors)
        machine = step.fit(self._inputs_of(-1, weights, train), train.labels, svm.c)
        return Weights(weights.learned, [*weights.fixed[:-1], machine])

    def apply(self, weights: Weights, pixels: Array, mode: Mode, stop: int | None = None) -> tuple[Array, list[Values]]:
        """Pixels (N, H, W) in 0..255 to logits (N, classes), and the fixed values after this batch.

        A line network gives (N, columns, classes). With `stop`, the result is what that step would be given.
        """
        x = pixels.astype(jnp.float32)
        x = (self._alignment.apply(x) if self._alignment else x)[..., None] * self._gain + self._offset
        observed = []
        for index, (step, learned, fixed) in enumerate(zip(self.steps[:stop], *weights, strict=False)):
            observed.append(step.observe(fixed, x) if mode.batch_statistics else fixed)
            key = None if mode.key is None else jax.random.fold_in(mode.key, index)
            x = step.apply(learned | fixed, x, Mode(key, mode.batch_statistics))
        return x[:, 0] if self.recipe.loss == "ctc" else x, observed

    def export(self, weights: Weights, pixels: str, graph: Graph) -> str:
        """The same function as ONNX nodes."""
        if self._alignment:
            pixels = self._alignment.export(pixels, graph)
        x = graph.add("Mul", graph.add("Unsqueeze", pixels, [1]), self._gain)
        if self._offset:
            x = graph.add("Add", x, self._offset)
        for step, learned, fixed in zip(self.steps, *jax.device_get(weights), strict=True):
            x = step.export(learned | fixed, x, graph)
        if self.recipe.loss == "ctc":
            x = graph.add("Transpose", graph.add("Squeeze", x, [2]), perm=[0, 2, 1])
        return x

    def _inputs_of(self, step: int, weights: Weights, samples: Samples) -> arrays.Array:
        run = jax.jit(lambda images: self.apply(weights, images, Mode(), step)[0].reshape(len(images), -1))
        return np.concatenate([run(samples.images[start : start + 250]) for start in range(0, len(samples), 250)])

    def _build(self, shape: Shape) -> Iterator[Step]:
        # Dropout is a step even at a share of 0, so that a fine-tune's weights line up with its parent's.
        dropout = steps.Dropout(self.recipe.regularization.dropout)
        if projection := self.recipe.projection:
            yield Projecting(shape, projection.components, projection)
            shape = projection.output(shape)
        for layer in self.recipe.layers:
            yield _step_for(layer, shape)
            shape = layer.output(shape)
            if getattr(layer, "batch_norm", False):
                yield steps.Normalisation(shape[-1])
            if (activation := getattr(layer, "activation", "none")) != "none":
                yield steps.Activation(activation)
            if isinstance(layer, specs.Dense):
                yield dropout
        if not self.recipe.has_dense_layers:
            yield dropout
        if self.recipe.loss == "ctc":
            yield steps.Convolution(shape, specs.Conv(channels=self.classes, size=(shape[0], 1), padding="valid"))
        else:
            yield (SupportVectors if self.recipe.svm else steps.Linear)(shape, self.classes)


def _step_for(layer: specs.Layer, shape: Shape) -> Step:
    match layer:
        case specs.Dense():
            return steps.Linear(shape, layer.units)
        case specs.Conv():
            return steps.Convolution(shape, layer)
        case specs.Recurrent():
            return steps.Recurrence(shape, layer.units)
        case specs.Pool():
            return steps.Pooling(layer)
        case specs.BatchNorm():
            return steps.Normalisation(shape[-1])
