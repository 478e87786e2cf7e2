"""`numerant train` and `numerant recipes`."""

import sys
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from numerant_service.cli.common import SetOption, assignments, open_registry, print_table, progress_bar
from numerant_service.cli.data import stored_name

if TYPE_CHECKING:
    from numerant_training.evaluation.gate import Published
    from numerant_training.progress import Progress


class Promote(StrEnum):
    if_better = "if_better"
    never = "never"
    always = "always"


PromoteOption = Annotated[Promote, typer.Option(help="When the new version goes live.")]


def train(
    recipe: Annotated[str, typer.Argument(help="A built-in recipe's name, or a TOML file.")],
    dataset: Annotated[str | None, typer.Option(help="A data set's name, or a file or folder to store as one.")] = None,
    model: Annotated[str | None, typer.Option(help="The name to publish under. By default, the recipe's.")] = None,
    seed: Annotated[int | None, typer.Option(help="The same recipe and seed give the same model.")] = None,
    promote: PromoteOption = Promote.if_better,
    changes: SetOption = None,
) -> None:
    """Train a recipe and publish the result as a new version."""
    from numerant.settings import load_settings
    from numerant_training.datasets.store import DatasetStore
    from numerant_training.recipes import cookbook, fine_tuning

    overrides = assignments(changes) | ({} if seed is None else {"seed": seed})
    cookbook.find(recipe, overrides)  # a faulty recipe must not leave a data set behind
    registry, settings = open_registry(), load_settings()
    overrides |= {"dataset": stored_name(dataset)} if dataset else {}
    resolve = partial(fine_tuning.resolve, registry, DatasetStore(registry.storage).outline, settings, model=model)
    name, chosen = cookbook.find(recipe, overrides, resolve)
    policy: Any = promote.value
    try:
        with progress_bar() as bar:
            task = bar.add_task("starting", total=1)
            from numerant_training import pipeline

            result = pipeline.train(
                chosen,
                model or name,
                settings,
                promote=policy,
                on_progress=lambda progress: bar.update(
                    task, completed=progress.fraction, description=_caption(progress)
                ),
            )
    except KeyboardInterrupt:
        print("Stopped. The same command resumes from the last checkpoint.", file=sys.stderr)
        raise typer.Exit(130) from None
    print_published(result)


def print_published(result: "Published") -> None:
    card, figures = result.card, result.card.evaluation
    low, high = figures.accuracy_interval
    print(f"Published {card.model}/{card.version}")
    print(f"Accuracy {figures.accuracy:.2%} ({low:.2%} to {high:.2%}) on {figures.samples:,} images: {figures.dataset}")
    print(f"{'Live.' if result.verdict.promoted else 'Not live.'} {result.verdict.reason}")


def recipes(name: Annotated[str | None, typer.Argument(help="Print this one in full, as TOML.")] = None) -> None:
    """List the built-in recipes."""
    from numerant_training.recipes import cookbook

    if name:
        print(cookbook.to_toml(cookbook.find(name)[1]), end="")
    else:
        print_table(["recipe", "description"], ((key, each.description) for key, each in cookbook.built_in().items()))


def _caption(progress: "Progress") -> str:
    if progress.stage != "training" or not progress.history:
        return progress.stage
    last = progress.history[-1]
    return f"epoch {last.epoch}, loss {last.train_loss:.3g}, validation {last.validation_accuracy:.2%}"
