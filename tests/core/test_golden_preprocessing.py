"""What a released preprocessing name does is a stored format. Never make these outputs again: add a new name."""

import numpy as np
import pytest

from helpers import golden
from numerant.preprocessing import LINE_FRAMINGS, normalise
from numerant.preprocessing.field import frame_field
from numerant.preprocessing.line import frame_line

FRAMINGS = {
    "frame-1": lambda picture: normalise(picture, "frame-1", 28),
    "frame-2": lambda picture: normalise(picture, "frame-2", 28),
    "frame-3": lambda picture: normalise(picture, "frame-3", 28),
    "line-1": lambda picture: frame_line(picture).ink,
    "line-2": lambda picture: frame_field(picture).ink,
    "line-3": lambda picture: LINE_FRAMINGS["line-3"].frame(picture).ink,
}


@pytest.mark.parametrize("name", FRAMINGS)
def test_a_released_preprocessing_does_what_it_always_did(name):
    cases = golden(name)

    assert len(cases) > 10
    for case in cases:
        # OpenCV rounds a little differently from one processor to another.
        np.testing.assert_allclose(FRAMINGS[name](case["picture"]), case["ink"].astype(int), atol=3)
