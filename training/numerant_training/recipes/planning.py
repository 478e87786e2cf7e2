"""Everything that can be settled about a run before it starts. The web process uses this, so no JAX."""

from collections.abc import Callable
from dataclasses import dataclass
from math import prod
from typing import Any, NamedTuple

from numerant import limits
from numerant.errors import InvalidRecipe
from numerant.preprocessing import LINE_FRAMINGS, Preprocessing
from numerant.registry.card import Card
from numerant.registry.versions import Registry
from numerant.tasks import TASKS, Task, TaskName
from numerant.tasks.number.task import ALPHABET
from numerant_training.recipes.cookbook import check_size, override
from numerant_training.recipes.schema import Recipe

WEIGHTS = "weights.npz"
INHERITED = (
    *("layers", "members", "screen", "biases", "inputs", "loss"),
    *("deskew", "width", "projection", "svm", "pretraining", "convex", "boosting", "looks", "int8"),
)


class Outline(NamedTuple):
    """What planning needs to know of a data set."""

    task: TaskName
    side: int  # for single digits
    samples: int  # about how many there are to train on
    preprocessing: Preprocessing = "frame-3"  # unless the recipe says otherwise, or it is for the other task
    built_in: bool = False  # then its task and side are not negotiable
    digits: "Outline | None" = None  # of corrections that mix both tasks, the part that a digit model takes
    alphabet: str = ALPHABET  # of a new line model

    @property
    def main_task(self) -> TaskName:
        """The task to take it for, when no model is named."""
        return "digit" if self.digits and 2 * self.digits.samples >= self.samples else self.task

    def part_for(self, task: type[Task[Any, Any]]) -> "Outline":
        """All of it, unless the task can read only its single digits."""
        return self.digits if self.digits and not task.can_read(self.task) else self

    def suits(self, task: type[Task[Any, Any]]) -> bool:
        return self.task == task.name if self.built_in else task.can_read(self.part_for(task).task)


@dataclass(frozen=True)
class Plan:
    recipe: Recipe  # a fine-tune's has its parent's networks, and names the parent's version
    parent: Card | None
    task: Task[Any, Any]


def plan(recipe: Recipe, registry: Registry, outline_of: Callable[[str], Outline]) -> Plan:
    data = outline_of(recipe.dataset)
    parent = registry.card(recipe.parent, recipe.parent_version) if recipe.parent else None
    recipe = inherit(recipe, parent) if parent else recipe
    data = data.part_for(TASKS[recipe.task])
    task = parent.as_task() if parent and not recipe.upgrade else _new_task(recipe, data)
    if parent and (task.side != parent.side or not set(parent.alphabet) <= set(task.alphabet)):
        raise InvalidRecipe(f"upgrade cannot take symbols from {parent.title}, or change the height of what it sees.")
    if not data.suits(type(task)):
        reader = repr(parent.model) if parent else f"A network with the {recipe.loss} loss"
        raise InvalidRecipe(f"{reader} reads {task.reads}, but {recipe.dataset!r} holds {TASKS[data.task].reads}.")
    if parent and data.built_in and data.side and parent.side != data.side:
        raise InvalidRecipe(f"{parent.model!r} reads {parent.side}x{parent.side}, unlike {recipe.dataset!r}.")
    if data.built_in and not (data.samples or recipe.data.scenes):
        raise InvalidRecipe(f"The {recipe.dataset} data set is made of scenes: set data.scenes.")
    if recipe.data.scenes * prod(task.shape) > limits.SCENE_PIXELS:
        raise InvalidRecipe(f"data.scenes is past the limit of {limits.SCENE_PIXELS // prod(task.shape):,}.")
    check_size(recipe, task.shape, recipe.data.train_samples or data.samples + recipe.data.scenes)
    return Plan(recipe, parent, task)


def _new_task(recipe: Recipe, data: Outline) -> Task[Any, Any]:
    kind = TASKS[recipe.task]
    if kind.reads_lines:
        preprocessing = recipe.preprocessing or (
            data.preprocessing if data.preprocessing in LINE_FRAMINGS else "line-2"
        )
        return kind(preprocessing, LINE_FRAMINGS[preprocessing].height, data.alphabet)
    return kind("scale-only" if data.side == 8 else recipe.preprocessing or data.preprocessing, data.side)


def inherit(recipe: Recipe, parent: Card) -> Recipe:
    if parent.recipe is None or WEIGHTS not in parent.files:
        raise InvalidRecipe(f"{parent.title} was not trained here, so it has no weights to fine-tune.")
    theirs = Recipe().model_dump(mode="json") | parent.recipe  # a card lacks the keys that are newer than it
    keys = {key: theirs[key] for key in INHERITED}
    keys["members"] = [{**member, "epochs": None} for member in keys["members"]]
    keys["screen"] = keys["screen"] and {**keys["screen"], "epochs": None}
    keys["preprocessing"] = (recipe.upgrade and recipe.preprocessing) or parent.preprocessing
    return override(recipe, {**keys, "parent_version": parent.version})
