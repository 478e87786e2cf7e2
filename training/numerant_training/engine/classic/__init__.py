"""The historical methods. They plug in through these four names, and the fit loop knows none of them."""

from numerant_training.engine.classic.alignment import Alignment
from numerant_training.engine.classic.projection import Projecting
from numerant_training.engine.classic.svm import SupportVectors
from numerant_training.engine.classic.swarm import Swarm
from numerant_training.engine.steps import Step
from numerant_training.recipes.layers import Shape
from numerant_training.recipes.schema import Recipe

OPTIMISERS = {"swarm": Swarm}


def pixel_step(recipe: Recipe, shape: Shape) -> Step | None:
    """What is done to the pixels (N, H, W), before they are scaled."""
    return Alignment(shape, recipe.deskew, recipe.width) if recipe.deskew or recipe.width else None


def input_step(recipe: Recipe, shape: Shape) -> tuple[Step, Shape] | None:
    """What comes before the first layer, and the shape that it gives."""
    if projection := recipe.projection:
        return Projecting(shape, projection.components, projection, recipe.seed), projection.output(shape)
    return None


def output_step(recipe: Recipe, shape: Shape, classes: int) -> Step | None:
    """What replaces the output layer."""
    return SupportVectors(shape, classes, recipe.svm.c) if recipe.svm else None
