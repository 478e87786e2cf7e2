import numpy as np
import pytest

from numerant.deciphering import decipher, is_empty
from numerant.numbers import BLANK

STRIP = np.zeros((32, 80), np.uint8)


class Reader:
    """Sees one symbol in the middle, with odds that depend on how wide the strip is."""

    def __init__(self, odds_by_width):
        self.odds_by_width, self.widths = odds_by_width, []

    def __call__(self, strips):
        width = strips.shape[2]
        self.widths.append(width)
        columns = np.zeros((width // 4, BLANK + 1))
        columns[:, BLANK], columns[width // 8] = 1, 0
        for symbol, odds in self.odds_by_width[width].items():
            columns[width // 8, symbol] = odds
        return columns[None]


def test_a_sure_first_look_is_the_only_one():
    reader = Reader({80: {4: 0.99, 9: 0.01}})

    assert (decipher(reader, STRIP).path, reader.widths) == ([4], [80])


def test_other_looks_outvote_a_doubtful_first_one():
    found = decipher(Reader({80: {4: 0.6, 9: 0.4}, 64: {4: 0.1, 9: 0.9}, 100: {4: 0.2, 9: 0.8}}), STRIP)

    assert (found.path, found.confidence) == ([9], pytest.approx(0.7))
    assert (found.spans[0].start + 0.5) / len(found.columns) == pytest.approx(0.5, abs=0.05)


def test_a_mark_that_digits_only_leaves_out_costs_no_confidence():
    found = decipher(Reader({80: {10: 0.5, 11: 0.5}}), STRIP, digits_only=True)

    assert (found.path, found.confidence) == ([], pytest.approx(1))


@pytest.mark.parametrize(("doubtful", "empty"), [(range(0, 200, 10), True), ([50, 51], False)])
def test_doubts_add_up_only_within_the_width_of_a_symbol(doubtful, empty):
    columns = np.zeros((200, BLANK + 1))
    columns[doubtful, 1] = 0.35
    columns[:, BLANK] = 1 - columns[:, 1]

    assert is_empty(columns) == empty
