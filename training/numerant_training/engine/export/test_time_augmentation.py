"""Several looks at each image, whose logits the exported file averages. Training sees none of this."""

from collections.abc import Callable

import cv2
import numpy as np

from numerant.arrays import Array
from numerant_training.engine.distortions import centred_positions
from numerant_training.engine.onnx_builder import OnnxBuilder
from numerant_training.recipes.layers import Shape

LOOKS = [(0, 1), (-7, 1), (7, 1), (0, 0.92), (0, 1.08)]  # degrees and size; shifts helped half as much


def averaged(logits_of: Callable[[str], str], pixels: str, shape: Shape, classes: int, graph: OnnxBuilder) -> str:
    """`logits_of` adds the nodes from pixels (N, H, W) to logits, and runs once on all the looks."""
    # As channels of one picture, all the images share one grid.
    looks = graph.add("GridSample", graph.add("Unsqueeze", pixels, [0]), _grid(shape))
    logits = logits_of(graph.add("Reshape", looks, [-1, *shape]))
    return graph.add("ReduceMean", graph.add("Reshape", logits, [-1, len(LOOKS), classes]), [1], keepdims=0)


def _grid(shape: Shape) -> Array:
    """The looks one below another, as (x, y) pairs in half sides from the centre."""
    y, x = centred_positions(shape)
    pairs = np.stack(np.broadcast_arrays(x, y), axis=-1)
    turns = (cv2.getRotationMatrix2D((0, 0), degrees, 1 / size)[:, :2] for degrees, size in LOOKS)
    return np.array(np.concatenate([pairs @ turn for turn in turns]) * 2 / shape[::-1], ndmin=4)
