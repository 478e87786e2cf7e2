"""Pictures of a version, and of a search. No pyplot, so there is no global state and no screen is needed."""

import io
from collections.abc import Mapping, Sequence
from math import ceil

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, LogNorm
from matplotlib.figure import Figure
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
            if not card.curves.epoch:
                raise NotFound(f"{card.title} was not trained here, so it has no curves.")
            figure = curves(card.curves)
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


def _chart(x_label: str, y_label: str, size: tuple[float, float] = (6.4, 3.8)) -> tuple[Figure, Axes]:
    figure = Figure(figsize=size, layout="constrained")
    axes = figure.add_subplot(xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _tiles(count: int, columns: int, row_height: float) -> tuple[Figure, list[Axes]]:
    rows = max(1, ceil(count / columns))
    height = rows * row_height + 0.65
    figure = Figure(figsize=(8, height))
    figure.subplots_adjust(0.01, 0.05 / height, 0.99, 1 - 0.6 / height, wspace=0.1, hspace=0.3)
    return figure, [figure.add_subplot(rows, columns, index + 1, xticks=[], yticks=[]) for index in range(count)]


def _first_weights(registry: Registry, card: Card) -> Array:
    if WEIGHTS not in card.files:
        raise NotFound(f"{card.title} was not trained here, so it has no weights to show.")
    return next(array for array in unpack(registry.file(card, WEIGHTS)).values() if array.ndim > 1)
