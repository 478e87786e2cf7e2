"""Pictures of a version, and of a search. No pyplot, so there is no global state and no screen is needed."""

import io
from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.ticker import PercentFormatter

from numerant.arrays import Array, Ink
from numerant.errors import NotFound
from numerant.registry.card import Card, Curves
from numerant.registry.storage import unpack
from numerant.registry.versions import Registry
from numerant.tasks.digit import DIGITS
from numerant_training.evaluation.alignment import symbol_name
from numerant_training.evaluation.plot_names import PlotName
from numerant_training.evaluation.reference_samples import ReferenceSamples
from numerant_training.recipes.planning import WEIGHTS

TRAIN, VALIDATION = "#2563eb", "#ea580c"
MOST_TILES = 60
NEAR_ZERO = 1e-3


def of_version(name: PlotName, registry: Registry, card: Card) -> Figure:
    match name:
        case "curves":
            figure = curves(_curves_of(card))
        case "confusion" if symbols := card.evaluation.symbol_confusion:
            figure = confusion(np.array(symbols.matrix), [symbol_name(each) for each in symbols.symbols])
        case "confusion":
            figure = confusion(np.array(card.evaluation.confusion_matrix))
        case "bands":
            figure = bands(np.array(card.evaluation.confusion_matrix))
        case "misread":
            figure = misread(ReferenceSamples.load(registry, card).mistakes())
        case "weights":
            figure = weights(_first_weights(registry, card), card.side)
        case "histogram":
            figure = histogram(_first_weights(registry, card))
        case "lambda":
            cards = [registry.card(card.model, version) for version in registry.versions(card.model)]
            alike = [
                each for each in cards if each.evaluation.dataset == card.evaluation.dataset and each.l2 is not None
            ]
            strengths = [each.l2 or 0 for each in alike]
            figure = against(
                "L2 strength λ", strengths, {card.evaluation.dataset: [c.evaluation.accuracy for c in alike]}
            )
    figure.suptitle(
        f"{card.model}: {card.evaluation.accuracy:.2%} on {card.evaluation.dataset}", parse_math=False, fontsize=11
    )
    return figure


def of_search(
    space: Mapping[str, Sequence[Any]],
    tried: Sequence[Mapping[str, Any]],
    accuracies: Mapping[str, Sequence[float]],
    best: int,
) -> Figure:
    """Lines against one key of numbers, and for any other search a grid."""
    key, *others = space
    if others or not all(type(value) in (int, float) for value in space[key]):
        return grid(space, tried, accuracies, best)
    return against(key, [each[key] for each in tried], accuracies)


def png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=100)
    return buffer.getvalue()


def curves(history: Curves) -> Figure:
    figure, axes = _chart("Epoch", "Loss")
    axes.plot(history.epoch, history.train_loss, color=TRAIN, label="training")
    axes.plot(history.epoch, history.validation_loss, color=VALIDATION, label="validation")
    if history.kept_epoch < history.epoch[-1]:
        axes.axvline(history.kept_epoch, color="grey", linestyle="--", label=f"kept: epoch {history.kept_epoch}")
    axes.set_yscale("log")
    axes.legend(frameon=False)
    return figure


def overlaid_curves(runs: Mapping[str, Card]) -> Figure:
    """Each run in a colour of its own, and under its label."""
    figure = Figure(figsize=(9, 4 + 0.2 * ceil(len(runs) / 4)), layout="constrained")
    losses, accuracies = (_axes(figure, (1, 2, n), "Epoch", name) for n, name in ((1, "Loss"), (2, "Accuracy")))
    colours = colormaps["tab10"] if len(runs) <= 10 else colormaps["turbo"].resampled(len(runs))
    keys = []
    for index, (label, card) in enumerate(runs.items()):
        run = _curves_of(card)
        kept = [run.epoch.index(run.kept_epoch)]
        panels = (
            (losses, run.train_loss, run.validation_loss),
            (accuracies, run.train_accuracy, run.validation_accuracy),
        )
        for axes, train, validation in panels:
            axes.plot(run.epoch, train, ":", color=colours(index), linewidth=1.2)
            axes.plot(run.epoch, validation, "o-", color=colours(index), markevery=kept)
        keys.append(Line2D([], [], color=colours(index), linewidth=3, label=label))
    losses.set_yscale("log")
    # An untrained network's accuracy would squeeze all the rest into the top of the panel.
    series = [each for card in runs.values() for each in (card.curves.train_accuracy, card.curves.validation_accuracy)]
    lowest = min(min(each[1:] or each) for each in series)
    accuracies.set_ylim(lowest - 0.03 * (1 - lowest) - 0.001, 1 + 0.03 * (1 - lowest))
    accuracies.yaxis.set_major_formatter(PercentFormatter(1))
    styles = {"validation": "-", "training": ":", "kept weights": "o"}
    marks = [accuracies.plot([], [], style, color="grey", label=name)[0] for name, style in styles.items()]
    accuracies.legend(handles=marks, frameon=False, loc="lower right")
    figure.legend(handles=keys, frameon=False, loc="outside upper center", ncols=4 if max(map(len, runs)) < 20 else 2)
    return figure


def confusion(matrix: Array, names: Sequence[str] = DIGITS) -> Figure:
    inches = 3.2 + 0.24 * len(names)
    figure, axes = _chart("Read as", "True digit" if names is DIGITS else "True symbol", size=(inches, inches - 0.2))
    most = max(2, matrix.max())
    axes.imshow(np.ma.masked_equal(matrix, 0), cmap="Blues", norm=LogNorm(0.5, most))
    for (row, column), count in np.ndenumerate(matrix):
        if count:
            colour = "white" if count > most**0.55 else "black"
            axes.text(column, row, str(count), ha="center", va="center", color=colour, fontsize=8)
    axes.set_xticks(range(len(names)), list(names))
    axes.set_yticks(range(len(names)), list(names))
    return figure


def bands(matrix: Array) -> Figure:
    """One band for each digit and one cell for each test image, coloured by what it was read as."""
    figure, axes = _chart("", "True digit", size=(8, 5.6))
    longest = max(1, matrix.sum(axis=1).max())
    rows = max(1, round((longest / 14) ** 0.5))
    cells = np.full((10, rows + 1, ceil(longest / rows)), np.nan)
    for digit, counts in enumerate(matrix):
        # Only counts are stored, so the cells of a band are dealt in a fixed random order.
        answers = np.random.default_rng(digit).permutation(np.repeat(np.arange(10), counts))
        cells[digit, :rows].T.flat[: len(answers)] = answers
    palette = ListedColormap(colormaps["tab10"](np.arange(10)))
    image = axes.imshow(
        np.vstack(list(cells)), cmap=palette, vmin=-0.5, vmax=9.5, aspect="auto", interpolation="nearest"
    )
    axes.set_xticks([])
    axes.set_yticks(np.arange(10) * (rows + 1) + (rows - 1) / 2, [str(digit) for digit in range(10)])
    axes.spines[:].set_visible(False)
    figure.colorbar(image, ticks=range(10), label="Read as").ax.invert_yaxis()
    return figure


def misread(mistakes: Sequence[tuple[Ink, str, str]]) -> Figure:
    shown = mistakes[:MOST_TILES]
    wide = bool(shown) and shown[0][0].shape[1] > shown[0][0].shape[0]
    figure, tiles = _tiles(len(shown), 5 if wide else 10, 0.55 if wide else 0.95)
    for axes, (image, truth, read) in zip(tiles, shown, strict=True):
        axes.imshow(image, cmap="gray_r", vmin=0, vmax=255)
        axes.set_title(f"{truth or 'blank'} → {read or 'blank'}", fontsize=9, pad=2)
    if not shown:
        figure.text(0.5, 0.4, "Nothing was misread.", ha="center")
    return figure


def weights(first_layer: Array, side: int) -> Figure:
    """What each unit of the first layer responds to. Red excites it and blue inhibits it."""
    units = np.moveaxis(first_layer, -1, 0)[:MOST_TILES]
    figure, tiles = _tiles(len(units), 10, 0.8)
    reach = np.quantile(np.abs(units), 0.995) or 1
    for axes, unit in zip(tiles, units, strict=True):
        shape = (side, side) if unit.size == side * side else (len(unit) if unit.ndim > 1 else 1, -1)
        axes.imshow(unit.reshape(shape), cmap="RdBu_r", vmin=-reach, vmax=reach)
    return figure


def histogram(first_layer: Array) -> Figure:
    zeros = (np.abs(first_layer) < NEAR_ZERO).mean()
    figure, axes = _chart(f"First-layer weight ({zeros:.0%} lie within {NEAR_ZERO} of zero)", "Count")
    reach = float(np.abs(first_layer).max()) or 1
    axes.hist(first_layer.ravel(), bins=101, range=(-reach, reach), color=TRAIN, log=True)
    return figure


def against(key: str, values: Sequence[float], accuracies: Mapping[str, Sequence[float]]) -> Figure:
    figure, axes = _chart(key, "Accuracy")
    order = np.argsort(values)
    for (name, series), colour in zip(accuracies.items(), (VALIDATION, TRAIN), strict=False):
        style = "o-" if len(set(values)) == len(values) else "o"
        axes.plot(np.array(values)[order], np.array(series)[order], style, color=colour, label=name, clip_on=False)
    positive = [value for value in values if value > 0]
    if positive and max(positive) >= 20 * min(positive):
        axes.set_xscale("symlog", linthresh=min(positive))  # logarithmic, but with room for zero
        axes.set_xlim(min(values), max(values))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False)
    return figure


def grid(
    space: Mapping[str, Sequence[Any]],
    tried: Sequence[Mapping[str, Any]],
    accuracies: Mapping[str, Sequence[float]],
    best: int,
) -> Figure:
    """A column for each value of the first key, and a row for each combination of the others that was tried."""
    key, *others = space
    places = [tuple(space[name].index(each[name]) for name in space) for each in tried]
    columns, rows = sorted({place[0] for place in places}), sorted({place[1:] for place in places})
    cells = [(rows.index(place[1:]), columns.index(place[0])) for place in places]
    row_names = [", ".join(str(space[name][at]) for name, at in zip(others, row, strict=True)) for row in rows]
    size = (1.2 + 0.08 * max(map(len, row_names)) + max(6, 1.3 * len(columns)), max(2.4, 1.2 + 0.45 * len(rows)))
    figure = Figure(figsize=size, layout="constrained")
    for number, (title, series) in enumerate(accuracies.items(), start=1):
        axes = _axes(figure, (1, len(accuracies), number), key, "\n".join(others) * (number == 1))
        # Shades go by rank: by value, one failed run would leave all the others alike.
        ranks = np.searchsorted(np.unique(series), series) / max(1, len(np.unique(series)) - 1)
        shades = np.full((len(rows), len(columns)), np.nan)
        for (row, column), accuracy, rank in zip(cells, series, ranks, strict=True):
            shades[row, column] = shade = np.nan if np.isnan(accuracy) else rank
            text = "diverged" if np.isnan(accuracy) else f"{100 * accuracy:.2f}"
            axes.text(column, row, text, ha="center", va="center", color="w" if shade > 0.65 else "k", fontsize=8.5)
        axes.imshow(shades, cmap="Blues", vmin=-0.15, vmax=1.1, aspect="auto")
        row, column = cells[best]
        axes.add_patch(Rectangle((column - 0.5, row - 0.5), 1, 1, fill=False, color=VALIDATION, lw=3, clip_on=False))
        axes.set_title(f"{title.capitalize()} accuracy, %", fontsize=11)
        axes.set_xticks(range(len(columns)), [str(space[key][at]) for at in columns], parse_math=False)
        axes.set_yticks(range(len(rows)), row_names if number == 1 else [""] * len(rows), parse_math=False)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    return figure


def _chart(x_label: str, y_label: str, size: tuple[float, float] = (6.4, 3.8)) -> tuple[Figure, Axes]:
    figure = Figure(figsize=size, layout="constrained")
    return figure, _axes(figure, (1, 1, 1), x_label, y_label)


def _axes(figure: Figure, place: tuple[int, int, int], x_label: str, y_label: str) -> Axes:
    axes = figure.add_subplot(*place, xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _tiles(count: int, columns: int, row_height: float) -> tuple[Figure, list[Axes]]:
    rows = max(1, ceil(count / columns))
    height = rows * row_height + 0.65
    figure = Figure(figsize=(8, height))
    figure.subplots_adjust(0.01, 0.05 / height, 0.99, 1 - 0.6 / height, wspace=0.1, hspace=0.3)
    return figure, [figure.add_subplot(rows, columns, index + 1, xticks=[], yticks=[]) for index in range(count)]


def _curves_of(card: Card) -> Curves:
    if not card.curves.epoch:
        raise NotFound(f"{card.title} was not trained here, so it has no curves.")
    return card.curves


def _first_weights(registry: Registry, card: Card) -> Array:
    if WEIGHTS not in card.files:
        raise NotFound(f"{card.title} was not trained here, so it has no weights to show.")
    arrays = unpack(registry.file(card, WEIGHTS))
    if "0/output/readout" in arrays:  # a convex stack, with its modules along the first axis
        return np.asarray(arrays["0/output/weights"][0, : card.side**2])
    # Frozen filters are stored after all that is learned, and the oldest files have no names.
    return arrays.get("0/layers.0/weights", next(array for array in arrays.values() if array.ndim > 1))
