"""Connectionist temporal classification: from columns of probabilities to texts.

A lattice is (columns, symbols + 1). Its last class is the blank, which means "nothing new in this column".
"""

from collections import defaultdict
from math import prod

import numpy as np

from numerant.arrays import Array

SYMBOL_COLUMNS = 6  # about as wide as a digit is tall
FAR_BELOW = 0.5
SPECKS = ".,°"  # what dirt passes for. Alone, none of them is a number


def beam_search(lattice: Array, alphabet: str, beam: int, floor: float) -> dict[str, float]:
    """The likeliest texts, each with its probability summed over all the ways to lay it along the columns.

    Texts and steps under `floor` are dropped, so that a run of bare columns costs one multiplication for each text.
    """
    steps: dict[int, list[tuple[float, str]]] = defaultdict(list)
    places, symbols = np.nonzero(lattice[:, :-1] > floor)
    for place, index, odds in zip(places.tolist(), symbols.tolist(), lattice[places, symbols].tolist(), strict=True):
        steps[place].append((odds, alphabet[index]))

    blanks, done = lattice[:, -1].tolist(), 0
    texts = {"": (1.0, 0.0)}  # the probability of ending in a blank, and of ending in the text's last symbol
    least = 0.0  # the probability of the last text, if the beam is full
    for place, step in steps.items():
        passed, blank = prod(blanks[done:place]), blanks[place]
        step.sort(reverse=True)
        # Each text goes on in its likeliest way, so what is far below the last of those cannot enter the beam.
        bar = max(floor, FAR_BELOW * least * passed * max(blank, step[0][0]))
        in_blank: dict[str, float] = {}
        in_symbol: dict[str, float] = defaultdict(float)
        for text, (closed, open_) in texts.items():
            if place > done:
                closed, open_ = (closed + open_) * passed, 0.0
            either = closed + open_
            if either * blank > bar:
                in_blank[text] = either * blank
            for odds, symbol in step:
                if either * odds <= bar:
                    break
                if text[-1:] == symbol:
                    in_symbol[text] += open_ * odds
                    if closed * odds > bar:
                        in_symbol[text + symbol] += closed * odds
                else:
                    in_symbol[text + symbol] += either * odds
        totals = in_blank | {text: odds + in_blank.get(text, 0) for text, odds in in_symbol.items()}
        kept = list(totals) if len(totals) < beam else sorted(totals, key=totals.__getitem__, reverse=True)[:beam]
        texts = {text: (in_blank.get(text, 0), in_symbol.get(text, 0)) for text in kept}
        done, least = place + 1, totals[kept[-1]] if len(kept) == beam else 0
    passed = prod(blanks[done:])
    return {text: (closed + open_) * passed for text, (closed, open_) in texts.items() if closed or open_}


def best_path(lattice: Array, alphabet: str) -> str:
    """The likeliest class of each column, without repeats and blanks."""
    classes = lattice.argmax(axis=1)
    fresh = classes[np.diff(classes, prepend=-1) != 0]
    return "".join(alphabet[symbol] for symbol in fresh.tolist() if symbol < len(alphabet))


def text_probability(lattice: Array, text: str, alphabet: str) -> float:
    """Exactly, by the forward pass. It goes a symbol at a time rather than a column at a time, since they are fewer."""
    totals = np.zeros((lattice.shape[1], len(lattice) + 1))  # [class, t]: the log of t columns of it in a row
    np.log(lattice.T + 1e-30, dtype=float).cumsum(axis=1, out=totals[:, 1:])

    def lasting(symbol: int, entered: Array) -> Array:
        held = np.full(len(entered), -np.inf)
        held[1:] = totals[symbol, 1:] + np.logaddexp.accumulate(entered - totals[symbol])[:-1]
        return held

    # By t: the log probability that t columns spell the text so far, and end in a blank, or end in any way.
    in_blank = in_either = totals[-1]
    for place, symbol in enumerate(text):
        in_symbol = lasting(alphabet.index(symbol), in_blank if text[place - 1 : place] == symbol else in_either)
        in_blank = lasting(-1, in_symbol)
        in_either = np.logaddexp(in_symbol, in_blank)
    return min(1.0, float(np.exp(in_either[-1])))


def peaks(lattice: Array, text: str, alphabet: str) -> list[int]:
    """The column at which each symbol of `text` shows best, in order."""
    scores = np.log(lattice.T[[alphabet.index(symbol) for symbol in text]] + 1e-30)
    for place in range(1, len(text)):
        gap = 1 + (text[place] == text[place - 1])  # a blank parts two of a kind
        scores[place, gap:] += np.maximum.accumulate(scores[place - 1])[:-gap]
        scores[place, :gap] = -np.inf
    columns, end = [], len(lattice)
    for place in reversed(range(len(text))):
        columns.append(int(scores[place, : max(end, 1)].argmax()))
        end = columns[-1] - (text[place] == text[place - 1])
    return columns[::-1]


def bareness(lattice: Array, alphabet: str) -> float:
    """The chance that the most doubtful place is bare. Over a whole row of boxes, small doubts would add up."""
    logs = np.log(lattice[:, [-1, *(at for at, symbol in enumerate(alphabet) if symbol in SPECKS)]].sum(axis=1) + 1e-30)
    return float(np.exp(np.convolve(logs, np.ones(SYMBOL_COLUMNS), "valid").min()))
