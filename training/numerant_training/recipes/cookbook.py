"""The built-in recipes, and how a file or a request builds on one."""

import difflib
import tomllib
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import ValidationError

from numerant import limits
from numerant.errors import InvalidRecipe
from numerant_training.recipes.layers import Dense
from numerant_training.recipes.schema import Recipe

DEFAULT = "regularized8"
FOLDER = Path(__file__).parent

Rebase = Callable[[Mapping[str, Any]], dict[str, Any]]  # from a recipe's keys to those that should replace some


@cache
def built_in() -> dict[str, Recipe]:
    return {name: from_file(path) for name, path in _files().items()}


def find(
    name_or_path: str, overrides: Mapping[str, Any] | None = None, rebase: Rebase = lambda keys: {}
) -> tuple[str, Recipe]:
    """For the command line: a recipe and its name, from a TOML file or among the built-in ones."""
    path, overrides = Path(name_or_path), overrides or {}
    if is_file_name(name_or_path):
        recipe = from_file(path, lambda keys: rebase({**keys, **overrides}))
        return path.stem.lower().replace(" ", "-"), override(recipe, overrides)
    keys = {"base": name_or_path, **overrides}
    changes = rebase(keys)
    return changes.get("base", name_or_path), build(keys | changes)


def is_file_name(name: str) -> bool:
    return name.lower().endswith(".toml")


def from_file(path: Path, rebase: Rebase = lambda keys: {}) -> Recipe:
    try:
        keys = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return build(keys | rebase(keys))
    except (OSError, ValueError) as error:
        raise InvalidRecipe(f"{path}: {getattr(error, 'strerror', error)}") from None


def build(keys: Mapping[str, Any]) -> Recipe:
    """A recipe from its keys, laid over the built-in recipe that `base` names, if it names one."""
    own = {key: value for key, value in keys.items() if key != "base"}
    if "base" not in keys:
        return override(Recipe(), own)
    names = list(_files())
    if keys["base"] not in names:
        raise InvalidRecipe(f"There is no recipe {keys['base']!r}. There are: {', '.join(names)}.")
    return override(from_file(_files()[keys["base"]]), own)


def override(recipe: Recipe, changes: Mapping[str, Any]) -> Recipe:
    """Tables merge key by key, and lists are replaced. A key may be a path, such as `layers.0.units`."""
    keys = recipe.model_dump(mode="json")
    for path, value in changes.items():
        _merge(keys, path.split(".", limits.JSON_DEPTH), value)
    return _validated(keys)


def to_toml(recipe: Recipe) -> str:
    return tomli_w.dumps(recipe.model_dump(mode="json", exclude_none=True))


def check_size(recipe: Recipe, image_shape: tuple[int, ...], samples: int) -> int:
    """Refuse networks that do not fit the images or the limits. Returns the number of parameters."""
    try:
        sizes = [network.measure((*image_shape, 1)) for network in recipe.networks()]
    except ValueError as error:
        raise InvalidRecipe(f"{error}.") from None
    parameters = sum(count for count, _ in sizes)
    if parameters > limits.PARAMETERS:
        raise InvalidRecipe(f"The recipe has {parameters:,} parameters; the limit is {limits.PARAMETERS:,}.")
    if recipe.optimizer.kind == "swarm" and (flown := parameters * recipe.optimizer.particles) > limits.PARAMETERS:
        raise InvalidRecipe(f"The swarm has {flown:,} parameters in all; the limit is {limits.PARAMETERS:,}.")
    if recipe.optimizer.kind == "lbfgs" and parameters > limits.LBFGS_PARAMETERS:
        raise InvalidRecipe(
            f"The recipe has {parameters:,} parameters; the limit for lbfgs, which keeps many copies of them, is "
            f"{limits.LBFGS_PARAMETERS:,}. Use another optimizer.kind or a smaller network."
        )
    wanted = recipe.optimizer.batch_size
    batch = samples if wanted == "full" or recipe.optimizer.searches else min(wanted, samples)
    if (held := batch * max(values for _, values in sizes)) > limits.ACTIVATIONS:
        raise InvalidRecipe(
            f"A batch of {batch:,} would hold {held:,} values; the limit is {limits.ACTIVATIONS:,}. "
            "Use a smaller optimizer.batch_size or a smaller network."
        )
    return parameters


def _files() -> dict[str, Path]:
    return dict(sorted((path.stem, path) for path in FOLDER.glob("*/*.toml")))


def _merge(parent: Any, path: list[str], value: Any) -> None:
    key: Any = path[0]
    if isinstance(parent, list):
        if not (key.isdecimal() and int(key) < len(parent)):
            raise InvalidRecipe(f"{key!r} is not a position in a list of {len(parent)}, which counts from 0.")
        key = int(key)
    elif not isinstance(parent, dict):
        raise InvalidRecipe(f"{key!r} cannot be set inside the plain value {parent!r}.")
    elif parent.get(key) is None and len(path) > 1:
        parent[key] = {}
    if len(path) > 1:
        _merge(parent[key], path[1:], value)
    elif isinstance(value, dict) and isinstance(parent, dict) and isinstance(parent.get(key), dict):
        for inner, inner_value in value.items():
            _merge(parent[key], [inner], inner_value)
    else:
        parent[key] = value


def _validated(keys: Mapping[str, Any]) -> Recipe:
    try:
        return Recipe.model_validate(keys)
    except ValidationError as error:
        raise InvalidRecipe(" ".join(map(_explain, error.errors()[:3]))) from None


def _explain(problem: Any) -> str:
    where = ".".join(map(str, problem["loc"]))[:120]
    if problem["type"] != "extra_forbidden":
        return f"{where or 'The recipe'}: {problem['msg'].removeprefix('Value error, ')[:200]}."
    known = {path.rpartition(".")[2]: path for path in _paths(Recipe(layers=(Dense(units=1),)).model_dump())}
    close = difflib.get_close_matches(str(problem["loc"][-1]), known, n=1)
    return f"{where} is not a recipe key." + (f" Did you mean {known[close[0]]}?" if close else "")


def _paths(value: Any, prefix: str = "") -> list[str]:
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, tuple) else ()
    return [path for key, inner in items for path in (f"{prefix}{key}", *_paths(inner, f"{prefix}{key}."))]
