"""`numerant compare`, `numerant tune` and `numerant plot`."""

from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

import typer

from numerant_service.cli import common
from numerant_service.cli.common import SetOption, print_table, progress_bar, split_version

if TYPE_CHECKING:
    from numerant.registry.versions import Registry
    from numerant_training.experiments import Results
    from numerant_training.recipes.schema import Recipe

Jobs = Annotated[int | None, typer.Option(min=1, help="Runs at a time. By default, one for each core.")]


def compare(
    recipes: Annotated[
        list[str],
        typer.Argument(help="Recipe names, TOML files, or MODEL/VERSION and MODEL/ for the recipes that made those."),
    ],
    seeds: Annotated[int, typer.Option(min=1, help="Runs of each, with a new seed and split every time.")] = 5,
    changes: SetOption = None,
    jobs: Jobs = None,
) -> None:
    """Train recipes side by side over several seeds. Nothing is published."""
    from numerant.settings import load_settings
    from numerant_training import experiments

    registry = common.open_registry()
    chosen = [_recipe(title, common.assignments(changes), registry) for title in recipes]
    with progress_bar() as bar:
        task = bar.add_task("training", total=len(chosen) * seeds)
        results = experiments.compare(chosen, seeds, load_settings(), lambda _: bar.advance(task), jobs)
    rows = (
        (title, *_accuracies(each), _with_margin(each, "test"), f"{each.mean('seconds'):.1f}")
        for title, each in zip(recipes, results, strict=True)
    )
    print_table(["recipe", "training", "validation", "gap", "test", "seconds"], rows)
    print(f"\nAccuracy in percent: the mean of {seeds} runs ± its 95% interval. The gap is training less validation.")


def tune(
    recipe: Annotated[str, typer.Argument(help="The recipe to start from.")],
    space: Annotated[list[str], typer.Argument(metavar="KEY=A,B,C...", help="Such as regularization.l2=0,0.1,1.")],
    folds: Annotated[int | None, typer.Option(min=2, help="Cross-validate, instead of using one split.")] = None,
    trials: Annotated[int | None, typer.Option(min=1, help="Try only this many combinations, at random.")] = None,
    output: Annotated[Path | None, typer.Option(help="Where to write the best. By default, NAME-best.toml.")] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw accuracy against the first key, as a PNG.")] = None,
    changes: SetOption = None,
    jobs: Jobs = None,
) -> None:
    """Search over recipe keys on validation data, and write the best recipe."""
    from numerant.settings import load_settings
    from numerant_training import experiments
    from numerant_training.recipes import cookbook

    common.open_registry()
    name, start = cookbook.find(recipe, common.assignments(changes))
    values = {key: list(map(common.parse_value, text.split(","))) for key, text in map(common.split_assignment, space)}
    first_key, target = next(iter(values)), output or Path(f"{name}-best.toml")
    if plot and not all(isinstance(value, int | float) for value in values[first_key]):
        raise typer.BadParameter(f"--plot needs numbers for the first key, {first_key}.")
    if target.exists() and not output:
        raise typer.BadParameter(f"{target} exists. Name it with --output to replace it.")
    tried = experiments.candidates(values, trials, start.seed)
    recipes = [cookbook.override(start, each) for each in tried]
    with progress_bar() as bar:
        task = bar.add_task("searching", total=len(recipes) * (folds or 1))
        results = experiments.tune(recipes, folds, load_settings(), lambda _: bar.advance(task), jobs)
    best = experiments.best(results)
    rows = (
        (*each.values(), *_accuracies(result), f"{result.mean('validation_loss'):.4f}", "best" * (index == best))
        for index, (each, result) in enumerate(zip(tried, results, strict=True))
    )
    print_table([*values, "training", "validation", "gap", "validation loss", ""], rows)
    target.write_text(cookbook.to_toml(recipes[best]), encoding="utf-8")
    print(f"\nTrain the best with: numerant train {target}")
    if plot:
        from numerant_training.evaluation import plots

        series = {
            label: [each.mean(part) for each in results]
            for label, part in (("validation", "validation"), ("training", "train"))
        }
        plot.write_bytes(plots.png(plots.against(first_key, [each[first_key] for each in tried], series)))


def plot(
    model: Annotated[str, typer.Argument(help="NAME or NAME/VERSION.")],
    names: Annotated[
        list[str] | None,
        typer.Argument(
            help="Any of curves, confusion, bands, misread, weights, histogram and lambda. By default, all."
        ),
    ] = None,
    folder: Annotated[Path, typer.Option(help="Where to write the PNG files.")] = Path("plots"),
) -> None:
    """Draw a version's curves, confusions, misread digits and weights."""
    from numerant_training.evaluation import plots
    from numerant_training.evaluation.plot_names import PlotName

    if unknown := set(names or ()) - set(get_args(PlotName)):
        raise typer.BadParameter(f"There is no plot {min(unknown)!r}. There are: {', '.join(get_args(PlotName))}.")
    registry = common.open_registry()
    card = registry.card(*split_version(model))
    folder.mkdir(parents=True, exist_ok=True)
    for name in get_args(PlotName):
        if not names or name in names:
            path = folder / f"{card.model}-{name}.png"
            path.write_bytes(plots.png(plots.of_version(name, registry, card)))
            print(path)


def _recipe(title: str, changes: dict[str, Any], registry: "Registry") -> "Recipe":
    from numerant_training.recipes import cookbook

    if "/" in title and not cookbook.is_file_name(title):
        if (keys := registry.card(*split_version(title)).recipe) is None:
            raise typer.BadParameter(f"{title} was not trained here, so it has no recipe.")
        return cookbook.override(cookbook.build(keys), changes)
    return cookbook.find(title, changes)[1]


def _accuracies(results: "Results") -> tuple[str, str, str]:
    gap = 100 * (results.mean("train") - results.mean("validation"))
    return (_with_margin(results, "train"), _with_margin(results, "validation"), "" if isnan(gap) else f"{gap:.2f}")


def _with_margin(results: "Results", figure: str) -> str:
    mean, margin = 100 * results.mean(figure), 100 * results.margin(figure)
    return "diverged" if isnan(mean) else f"{mean:.2f}" if isnan(margin) else f"{mean:.2f} ± {margin:.2f}"
