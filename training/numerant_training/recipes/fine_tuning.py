"""`fine-tune` stands for one recipe for each task, and starts from that task's default model."""

from collections.abc import Callable, Mapping
from typing import Any

from numerant.registry.versions import Registry
from numerant.settings import Settings
from numerant.tasks import DigitTask, TaskName
from numerant_training.recipes import cookbook
from numerant_training.recipes.planning import Outline
from numerant_training.recipes.schema import Recipe

FOR_DIGITS, FOR_NUMBERS = "fine-tune", "fine-tune-numbers"
RECIPES: dict[TaskName, str] = {"digit": FOR_DIGITS, "number": FOR_NUMBERS}


def resolve(
    registry: Registry,
    outline_of: Callable[[str], Outline],
    settings: Settings,
    keys: Mapping[str, Any],
    model: str | None,
) -> dict[str, Any]:
    """The `base` and `parent` to lay over a recipe's keys, if it needs others. `model` is the name to publish under."""
    if keys.get("base") not in RECIPES.values():
        return {}
    if keys["base"] == FOR_DIGITS:
        recipe = cookbook.build(keys)
        named = recipe.parent if "parent" in keys else None
        if not recipe.parent or RECIPES.get(_task(recipe, named, model, registry, outline_of)) == FOR_DIGITS:
            return {}
    return {"base": FOR_NUMBERS, "parent": keys.get("parent", settings.numbers_model)}


def _task(
    recipe: Recipe, parent: str | None, model: str | None, registry: Registry, outline_of: Callable[[str], Outline]
) -> TaskName:
    if parent:
        return registry.card(parent, recipe.parent_version).task
    data = outline_of(recipe.dataset)
    if model and data.suits(DigitTask) and (live := registry.pointer(model)):  # either task would do
        return registry.card(model, live.version).task
    return data.main_task
