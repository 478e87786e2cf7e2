"""Everything that can be settled about a run before it starts. The web process uses this, so no JAX."""

from dataclasses import dataclass

from numerant import limits
from numerant.errors import InvalidRecipe
from numerant.registry.card import Card
from numerant.registry.versions import Registry
from numerant_training.datasets.store import DatasetStore
from numerant_training.recipes.cookbook import check_size, override
from numerant_training.recipes.schema import Recipe

INHERITED = (
    *("layers", "members", "screen", "biases", "inputs", "loss"),
    *("deskew", "width", "projection", "svm", "looks", "int8"),
)


@dataclass(frozen=True)
class Plan:
    recipe: Recipe  # a fine-tune's has its parent's networks, and names the parent's version
    parent: Card | None
    side: int


def plan(recipe: Recipe, registry: Registry, store: DatasetStore) -> Plan:
    shape, samples = store.measure(recipe.dataset)
    parent = registry.card(recipe.parent, recipe.parent_version) if recipe.parent else None
    if parent:
        recipe = _inherit(recipe, parent)
        if recipe.dataset in ("digits", "optdigits", "mnist", "handwriting") and parent.side != shape[0]:
            raise InvalidRecipe(f"{parent.model!r} reads {parent.side}x{parent.side}, unlike {recipe.dataset!r}.")
        shape = shape if parent.reads_numbers else (parent.side, parent.side)
    if recipe.dataset == "numbers" and not recipe.data.scenes:
        raise InvalidRecipe("The numbers data set is all synthesised: set data.scenes.")
    if recipe.data.scenes * shape[0] * shape[1] > limits.SCENE_PIXELS:
        raise InvalidRecipe(f"data.scenes is past the limit of {limits.SCENE_PIXELS // (shape[0] * shape[1]):,}.")
    check_size(recipe, shape, recipe.data.train_samples or samples + recipe.data.scenes)
    return Plan(recipe, parent, shape[0])


def _inherit(recipe: Recipe, parent: Card) -> Recipe:
    if parent.reads_numbers and recipe.dataset != "numbers":
        raise InvalidRecipe(f"{parent.model!r} reads whole numbers; it can be fine-tuned only on the numbers data set.")
    theirs = Recipe().model_dump(mode="json") | parent.recipe  # a card lacks the keys that are newer than it
    keys = {key: theirs[key] for key in INHERITED}
    keys["members"] = [{**member, "epochs": None} for member in keys["members"]]
    keys["screen"] = keys["screen"] and {**keys["screen"], "epochs": None}
    return override(recipe, {**keys, "preprocessing": parent.preprocessing, "parent_version": parent.version})
