import cv2
import numpy as np
import pytest

from numerant.preprocessing.text import frame_text


def cell(*lines, size=(110, 420), rules=False, scale=0.8):
    """Each line is a text, and where its baseline starts."""
    picture = np.full(size, 235, np.uint8)
    for text, left, baseline in lines:
        cv2.putText(picture, text, (left, baseline), cv2.FONT_HERSHEY_SIMPLEX, scale, 20, 2, cv2.LINE_AA)
    if rules:
        picture[[8, 9, -10, -9]] = picture[:, [8, 9, -10, -9]] = 0
    return picture


def extent(picture):
    """The width and height of the ink in its strip."""
    return cv2.boundingRect((frame_text(picture).ink > 100).view(np.uint8))[2:]


HEIGHT = cell(("Height", 40, 60))


@pytest.mark.parametrize(
    "picture",
    [
        cell(("Height", 200, 40), rules=True),
        cell(("Height", 40, 80), scale=1.6),
        cell(("Height", 40, 60), ("above", 60, 7), ("below", 90, 122)),
        ~HEIGHT,
        np.pad(~HEIGHT, 10, constant_values=255),
    ],
    ids=["between rules", "larger", "with neighbours", "light on dark", "a dark heading on white paper"],
)
def test_a_line_fills_the_strip_whatever_lies_round_it(picture):
    assert extent(picture) == pytest.approx(extent(HEIGHT), rel=0.15)
    assert extent(picture)[1] == pytest.approx(20, abs=1)


def test_the_lines_of_a_heading_are_laid_end_to_end_from_the_top_down():
    first, second = frame_text(cell(("Wind speed", 100, 45))).ink, frame_text(cell(("Knots", 30, 80))).ink

    both = frame_text(cell(("Wind speed", 100, 45), ("Knots", 30, 80)))

    assert not both.alone
    np.testing.assert_allclose(both.ink[:, :80], first[:, :80].astype(int), atol=10)
    assert both.ink.sum() == pytest.approx(first.sum() + second.sum(), rel=0.03)


def test_a_wide_gap_is_closed_and_loses_neither_side():
    near, far = cell(("No", 30, 60), ("Tag", 80, 60)), cell(("No", 30, 60), ("Tag", 330, 60))

    assert frame_text(far).ink.sum() == pytest.approx(frame_text(near).ink.sum(), rel=0.05)
    assert extent(far)[0] < 1.3 * extent(near)[0]


def test_a_tilted_line_is_set_level():
    level = cell(("TOTAL NUMBER OF VOTES", 30, 65))
    tilted = cv2.warpAffine(level, cv2.getRotationMatrix2D((200, 55), 2, 1), level.shape[::-1], borderValue=235)

    assert extent(tilted) == pytest.approx(extent(level), rel=0.13)


def test_letters_that_fade_at_the_end_of_a_line_stay_in_the_strip():
    whole = cell(("TOTAL VOTES", 30, 65))
    faded = whole.copy()
    faded[:, 110:] = 235 - (235 - faded[:, 110:].astype(int)) * 0.3

    assert frame_text(faded).ink.shape == frame_text(whole).ink.shape


def test_upright_letters_in_a_close_crop_are_not_taken_for_rules():
    loose = cell(("HOLD", 40, 70), scale=1.6)
    left, top, width, height = cv2.boundingRect((loose < 128).view(np.uint8))

    close = loose[top - 1 : top + height + 1, left - 4 : left + width + 4]

    assert frame_text(close).ink.sum() == pytest.approx(frame_text(loose).ink.sum(), rel=0.15)


@pytest.mark.parametrize("picture", [cell(), cell(rules=True), np.zeros((1, 1), np.uint8), np.zeros((2, 9000))])
def test_a_bare_cell_has_no_strip(picture):
    assert frame_text(picture) is None


@pytest.mark.parametrize("shape", [(1, 50), (50, 1), (3, 3), (9, 5000), (5000, 9), (900, 900)])
def test_noise_of_any_shape_gives_a_strip_of_bounded_width_or_none(shape):
    line = frame_text(np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8))

    assert line is None or (len(line.ink) == 24 and line.ink.shape[1] < 4200)
