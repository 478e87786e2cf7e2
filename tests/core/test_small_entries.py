"""`line-3` shows the network how large a short entry is in its cell."""

import cv2
import numpy as np
import pytest

from numerant.preprocessing import LINE_FRAMINGS


def strokes(length, cell=100):
    page, top = np.full((cell, 240), 235, np.uint8), (cell - length) // 2
    for left in (60, 60 + length // 2):
        cv2.line(page, (left + 3, top), (left, top + length), 30, 2, cv2.LINE_AA)
    return page


def shown(picture, preprocessing):
    """The writing's share of the strip's height."""
    return (LINE_FRAMINGS[preprocessing].frame(picture).ink > 128).any(axis=1).mean()


def test_a_ditto_stays_smaller_than_an_eleven_of_the_same_shape():
    ditto, eleven = strokes(22), strokes(55)

    assert shown(ditto, "line-2") == pytest.approx(shown(eleven, "line-2"), abs=0.08)
    assert shown(ditto, "line-3") < 0.55 * shown(eleven, "line-3")


def test_the_smallest_entry_is_still_large_enough_to_read():
    assert shown(strokes(16, cell=190), "line-3") > 0.22


LONG_NUMBER = cv2.putText(np.full((100, 240), 235, np.uint8), "40275", (60, 60), cv2.FONT_HERSHEY_SIMPLEX, 1, 30, 2)


@pytest.mark.parametrize("picture", [LONG_NUMBER, strokes(40, cell=450)], ids=["a long number", "a canvas"])
def test_what_cannot_be_a_ditto_in_a_cell_fills_the_strip(picture):
    assert shown(picture, "line-3") > 0.65
