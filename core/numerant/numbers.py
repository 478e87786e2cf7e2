"""From a line model's columns of probabilities to a number."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from numerant.arrays import Array

SYMBOLS = "0123456789.,-?"  # "?" is writing that is no part of a number
BLANK = len(SYMBOLS)  # CTC's "nothing new in this column"


def spell(symbols: Iterable[int]) -> str:
    return "".join(SYMBOLS[symbol] for symbol in symbols if symbol != BLANK)


def best_path(columns: Array) -> list[int]:
    """The likeliest symbol of each column (columns, classes), without repeats and blanks."""
    return [symbol for symbol, _ in runs(columns.argmax(axis=1))]


def runs(alignment: Array) -> list[tuple[int, slice]]:
    """Each symbol of a column-by-column alignment, and the columns that it covers."""
    edges = [0, *(np.flatnonzero(np.diff(alignment)) + 1).tolist(), len(alignment)]
    return [(int(alignment[a]), slice(a, b)) for a, b in pairwise(edges) if alignment[a] != BLANK]


def alignment_of_length(columns: Array, digits: int) -> Array:
    """The likeliest symbol for each column, among alignments that spell exactly this many digits (Viterbi)."""
    classes = np.arange(columns.shape[1])
    adds_digit = (classes[None, :] < 10) & (classes[:, None] != classes[None, :])  # [previous, next]
    best = np.full((digits + 2, len(classes)), -np.inf)  # [digits so far, symbol]; the last row stays impossible
    best[0, BLANK] = 0
    came_from = []
    for scores in np.log(columns + 1e-20):
        options = np.where(adds_digit, np.roll(best, 1, axis=0)[:, :, None], best[:, :, None])
        came_from.append(options.argmax(axis=1))
        best = options.max(axis=1) + scores
        best[-1] = -np.inf
    if best[digits].max() == -np.inf:  # too few columns
        return np.asarray(columns.argmax(axis=1))
    symbol, alignment = int(best[digits].argmax()), []
    for choices in reversed(came_from):
        alignment.append(symbol)
        previous = int(choices[digits, symbol])
        digits, symbol = digits - int(adds_digit[previous, symbol]), previous
    return np.array(alignment[::-1])


def path_confidence(columns: Array, path: list[int]) -> float:
    """The probability of `path`, summed over every way of laying it along the columns."""
    states = np.full(2 * len(path) + 1, BLANK)
    states[1::2] = path
    may_skip = (states[2:] != states[:-2]).astype(float)
    odds = np.zeros(len(states))
    odds[0] = 1
    for emitted in columns[:, states].astype(np.float64):
        arriving = odds.copy()
        arriving[1:] += odds[:-1]
        arriving[2:] += odds[:-2] * may_skip
        odds = arriving * emitted
    return min(1.0, float(odds[-2:].sum()))
