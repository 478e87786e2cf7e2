"""From a line model's columns of probabilities to a number."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import exp

import numpy as np

from numerant.arrays import Array

SYMBOLS = "0123456789.,-?"  # "?" is writing that is no part of a number
FOREIGN = SYMBOLS.index("?")
BLANK = len(SYMBOLS)  # CTC's "nothing new in this column"


def spell(symbols: Iterable[int]) -> str:
    return "".join(SYMBOLS[symbol] for symbol in symbols if symbol != BLANK)


def best_path(columns: Array) -> list[int]:
    """The likeliest symbol of each column (columns, classes), without repeats and blanks."""
    return [symbol for symbol, _ in runs(columns.argmax(axis=1))]


def runs(alignment: Array) -> list[tuple[int, slice]]:
    """Each symbol of a column-by-column alignment, and the columns that it covers."""
    symbols = alignment.tolist()
    edges = [0, *(at for at in range(1, len(symbols)) if symbols[at] != symbols[at - 1]), len(symbols)]
    return [(symbols[a], slice(a, b)) for a, b in pairwise(edges) if symbols[a] != BLANK]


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


def path_confidence(columns: Array, path: Sequence[int]) -> float:
    """The probability of `path`, summed over every way of laying it along the columns.

    CTC's forward pass, a symbol at a time rather than a column at a time, since symbols are fewer.
    """
    totals = np.zeros((columns.shape[1], len(columns) + 1))  # [symbol, t]: the log of t columns of it in a row
    np.log(columns.T + 1e-30, dtype=float).cumsum(axis=1, out=totals[:, 1:])

    def lasting(symbol: int, entered: Array) -> Array:
        held = np.full(len(entered), -np.inf)
        held[1:] = totals[symbol, 1:] + np.logaddexp.accumulate(entered - totals[symbol])[:-1]
        return held

    # By t: the log probability that t columns spell the path so far, and end in a blank, or end in any way.
    in_blank = in_either = totals[BLANK]
    for previous, symbol in pairwise([BLANK, *path]):
        in_symbol = lasting(symbol, in_blank if symbol == previous else in_either)
        in_blank = lasting(BLANK, in_symbol)
        in_either = np.logaddexp(in_symbol, in_blank)
    return min(1.0, exp(in_either[-1]))
