"""The historical methods. They plug in through these functions, and the fit loop knows none of them.

`engine/boosting.py` stands above the loop instead, and calls it three times.
"""

from numerant_training.engine.classic.alignment import Alignment
from numerant_training.engine.classic.convex import ConvexStack, Stacking
from numerant_training.engine.classic.pretraining import PretrainedConvolution
from numerant_training.engine.classic.projection import Projecting
from numerant_training.engine.classic.svm import SupportVectors
from numerant_training.engine.classic.swarm import Swarm
from numerant_training.engine.steps import Step
from numerant_training.recipes.layers import Conv, Layer, Shape
from numerant_training.recipes.schema import Recipe


def optimiser(recipe: Recipe) -> type[Stacking | Swarm] | None:
    """What runs the epochs in place of plain descent. A fine-tune adds no modules to a stack."""
    if recipe.convex and not recipe.parent:
        return Stacking
    return Swarm if recipe.optimizer.kind == "swarm" else None


def pixel_step(recipe: Recipe, shape: Shape) -> Step | None:
    """What is done to the pixels (N, H, W), before they are scaled."""
    return Alignment(shape, recipe.deskew, recipe.width) if recipe.deskew or recipe.width else None


def input_step(recipe: Recipe, shape: Shape) -> tuple[Step, Shape] | None:
    """What comes before the first layer, and the shape that it gives."""
    if projection := recipe.projection:
        return Projecting(shape, projection.components, projection, recipe.seed), projection.output(shape)
    return None


def layer_step(recipe: Recipe, layer: Layer, shape: Shape) -> Step | None:
    """What replaces a hidden layer."""
    if recipe.pretraining and isinstance(layer, Conv):
        return PretrainedConvolution(shape, layer, recipe.pretraining, recipe.biases, recipe.seed)
    return None


def output_step(recipe: Recipe, shape: Shape, classes: int) -> Step | None:
    """What replaces the output layer."""
    if recipe.convex:
        return ConvexStack(shape, classes, recipe.convex, recipe.seed)
    return SupportVectors(shape, classes, recipe.svm) if recipe.svm else None
