"""Deskewing and width normalisation, from each image's moments. They run inside the network and its ONNX file."""

from dataclasses import dataclass

import jax.numpy as jnp
from jax import Array

from numerant import arrays
from numerant_training.engine.distortions import centred_positions, resample
from numerant_training.engine.onnx_builder import OnnxBuilder
from numerant_training.engine.steps import Mode, Step, Values
from numerant_training.recipes.layers import Shape

WIDTH_IN_DEVIATIONS = 3.5  # of a digit's ink about its centre; an even bar has √12
MOST_STRETCH = 1.6  # so that a 1 stays a stroke
SOFTENING = 0.01  # keeps blank and flat images from dividing by zero


@dataclass(frozen=True)
class Alignment(Step):
    """Both change only where in its row a pixel is read from. Pixels are (N, H, W), with paper 0."""

    shape: Shape
    deskew: bool
    width: int | None

    def apply(self, values: Values, pixels: Array, mode: Mode) -> Array:
        y, x = centred_positions(self.shape)
        weights = pixels / (pixels.sum(axis=(1, 2), keepdims=True) + SOFTENING)

        def mean(values: Array | arrays.Array) -> Array:
            return (weights * values).sum(axis=(1, 2), keepdims=True)

        down, across = y - mean(y), x - mean(x)
        lean = mean(down * across) / (mean(down * down) + SOFTENING) * down * self.deskew
        columns: Array = lean + x
        if self.width:
            own_width = WIDTH_IN_DEVIATIONS * jnp.sqrt(mean((across - lean) ** 2))
            columns += across * (jnp.maximum(own_width / self.width, 1 / MOST_STRETCH) - 1)
        return resample(pixels, jnp.broadcast_to(y, columns.shape), columns)

    def export(self, values: Values, pixels: str, graph: OnnxBuilder) -> str:
        (y, x), add = centred_positions(self.shape), graph.add
        weights = add("Div", pixels, add("Add", add("ReduceSum", pixels, [1, 2]), SOFTENING))

        def mean(values: str | arrays.Array) -> str:
            return add("ReduceSum", add("Mul", weights, values), [1, 2])

        down, across = add("Sub", y, mean(y)), add("Sub", x, mean(x))
        slope = add("Div", mean(add("Mul", down, across)), add("Add", mean(add("Mul", down, down)), SOFTENING))
        lean = add("Mul", add("Mul", slope, float(self.deskew)), down)
        columns = add("Add", x, lean)
        if self.width:
            upright = add("Sub", across, lean)
            ratio = add("Mul", add("Sqrt", mean(add("Mul", upright, upright))), WIDTH_IN_DEVIATIONS / self.width)
            columns = add("Add", columns, add("Mul", across, add("Sub", add("Max", ratio, 1 / MOST_STRETCH), 1.0)))
        # GridSample takes (x, y) pairs, in half sides from the centre.
        grid = add("Mul", add("Unsqueeze", columns, [3]), [2 / self.shape[1], 0])
        grid = add("Add", grid, y[..., None] * [0, 2 / self.shape[0]])
        return add("Squeeze", add("GridSample", add("Unsqueeze", pixels, [1]), grid), [1])
