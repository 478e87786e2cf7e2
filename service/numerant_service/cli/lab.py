"""`numerant compare`, `numerant tune` and `numerant plot`."""

import json
import sys
from math import isfinite, isnan
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

import typer

from numerant.errors import NotFound
from numerant_service.cli import common
from numerant_service.cli.common import (
    Format,
    FormatOption,
    SetOption,
    print_csv,
    print_table,
    progress_bar,
    split_version,
)

if TYPE_CHECKING:
    from numerant.registry.card import Card
    from numerant.registry.versions import Registry
    from numerant_training.experiments import Results
    from numerant_training.recipes.schema import Recipe

Jobs = Annotated[int | None, typer.Option(min=1, help="Runs at a time. By default, one for each core.")]
COLUMNS = {"train": "training"}  # where a figure's column is not named as it is in a run
LONGEST_STEM = 200  # file systems allow 255 characters


def compare(
    recipes: Annotated[
        list[str],
        typer.Argument(help="Recipe names, TOML files, or MODEL/VERSION and MODEL/ for the recipes that made those."),
    ],
    seeds: Annotated[int, typer.Option(min=1, help="Runs of each, with a new seed and split every time.")] = 5,
    style: FormatOption = Format.table,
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
    if style is not Format.table:
        _print_records([{"recipe": title} for title in recipes], results, ["train", "validation", "test"], style)
        return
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
    plot: Annotated[Path | None, typer.Option(help="Draw the accuracies in this PNG file.")] = None,
    style: FormatOption = Format.table,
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
    target = output or Path(f"{name}-best.toml")
    if target.exists() and not output:
        raise typer.BadParameter(f"{target} exists. Name it with --output to replace it.")
    for path in filter(None, (target, plot)):  # to find that out after the search would lose it
        if not path.parent.is_dir():
            raise typer.BadParameter(f"There is no folder {path.parent} for {path.name}.")
    tried = experiments.candidates(values, trials, start.seed)
    recipes = [cookbook.override(start, each) for each in tried]
    with progress_bar() as bar:
        task = bar.add_task("searching", total=len(recipes) * (folds or 1))
        results = experiments.tune(recipes, folds, load_settings(), lambda _: bar.advance(task), jobs)
    best = experiments.best(results)
    if style is Format.table:
        rows = (
            (*each.values(), *_accuracies(result), f"{result.mean('validation_loss'):.4f}", "best" * (index == best))
            for index, (each, result) in enumerate(zip(tried, results, strict=True))
        )
        print_table([*values, "training", "validation", "gap", "validation loss", ""], rows)
    else:
        leads = [each | {"best": index == best} for index, each in enumerate(tried)]
        _print_records(leads, results, ["train", "validation"], style)
    target.write_text(cookbook.to_toml(recipes[best]), encoding="utf-8")
    print(f"\nTrain the best with: numerant train {target}", file=sys.stdout if style is Format.table else sys.stderr)
    if plot:
        from numerant_training.evaluation import plots

        series = {COLUMNS.get(part, part): [each.mean(part) for each in results] for part in ("validation", "train")}
        plot.write_bytes(plots.png(plots.of_search(values, tried, series, best)))


def plot(
    model: Annotated[str, typer.Argument(help="NAME or NAME/VERSION.")],
    more: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[MODEL]... [PLOT]...",
            help="More versions, whose curves are drawn over one another, and any of curves, confusion, bands, "
            "misread, weights, histogram and lambda. By default, all plots of one version or the curves of several.",
        ),
    ] = None,
    folder: Annotated[Path, typer.Option(help="Where to write the PNG files.")] = Path("plots"),
) -> None:
    """Draw a version's curves, confusions, misread digits and weights, or the curves of several together."""
    from numerant_training.evaluation import plots
    from numerant_training.evaluation.plot_names import PlotName

    registry, known, words = common.open_registry(), get_args(PlotName), more or []
    cards = [registry.card(*split_version(model))]
    try:
        cards += [registry.card(*split_version(word)) for word in words if word not in known]
    except NotFound as error:
        raise NotFound(f"{error} The plots are: {', '.join(known)}.") from None
    runs = _by_label(cards)
    folder.mkdir(parents=True, exist_ok=True)
    for name in [name for name in known if name in words] or (known if len(runs) == 1 else ["curves"]):
        if name == "curves" and len(runs) > 1:
            figures = {"-vs-".join(runs)[:LONGEST_STEM]: plots.overlaid_curves(runs)}
        else:
            figures = {label: plots.of_version(name, registry, card) for label, card in runs.items()}
        for label, figure in figures.items():
            path = folder / f"{label.replace('/', '-')}-{name}.png"
            path.write_bytes(plots.png(figure))
            print(path)


def _by_label(cards: list["Card"]) -> dict[str, "Card"]:
    """A model's name, with the version only where that is needed to tell two apart."""
    names = [card.model for card in cards]
    return {card.model if names.count(card.model) == 1 else card.title: card for card in cards}


def _recipe(title: str, changes: dict[str, Any], registry: "Registry") -> "Recipe":
    from numerant_training.recipes import cookbook

    if "/" in title and not cookbook.is_file_name(title):
        if (keys := registry.card(*split_version(title)).recipe) is None:
            raise typer.BadParameter(f"{title} was not trained here, so it has no recipe.")
        return cookbook.override(cookbook.build(keys), changes)
    return cookbook.find(title, changes)[1]


def _print_records(leads: list[dict[str, Any]], results: list["Results"], parts: list[str], style: Format) -> None:
    """A record for each of the results, which starts with its lead. JSON also lists the runs behind the means."""
    figures, records = [*parts, "validation_loss", "seconds"], []
    for lead, each in zip(leads, results, strict=True):
        record = dict(lead)
        for figure in figures:
            column = COLUMNS.get(figure, figure)
            record[column] = _number(each.mean(figure))
            if figure in parts:
                record[f"{column}_margin"] = _number(each.margin(figure))
        if style is Format.json:
            record["runs"] = [
                {COLUMNS.get(figure, figure): _number(getattr(run, figure)) for figure in figures} for run in each.runs
            ]
        records.append(record)
    if style is Format.json:
        print(json.dumps(records))
    else:
        print_csv(list(records[0]), (record.values() for record in records))


def _number(value: float) -> float | None:
    """JSON has no NaN."""
    return round(value, 6) if isfinite(value) else None


def _accuracies(results: "Results") -> tuple[str, str, str]:
    gap = 100 * (results.mean("train") - results.mean("validation"))
    return (_with_margin(results, "train"), _with_margin(results, "validation"), "" if isnan(gap) else f"{gap:.2f}")


def _with_margin(results: "Results", figure: str) -> str:
    mean, margin = 100 * results.mean(figure), 100 * results.margin(figure)
    return "diverged" if isnan(mean) else f"{mean:.2f}" if isnan(margin) else f"{mean:.2f} ± {margin:.2f}"
