import cv2
import numpy as np
import pytest

from numerant.pages.cutting import cut
from numerant.pages.geometry import corners_of
from numerant.pages.ticks import tick_probability

SHEET, MIDDLE, HALF = 240, 120, 30  # the printed box is 60 pixels across
FRAMES = ("square", "circle", "cell", "square in a cell", "nothing")
# In halves of the box, from its middle.
STROKES = {
    "tick": [[(-0.6, 0), (-0.2, 0.6), (0.7, -0.7)]],
    "long tick": [[(-0.6, -0.1), (-0.1, 0.6), (1.5, -1.6)]],
    "cross": [[(-0.7, -0.7), (0.7, 0.7)], [(-0.7, 0.7), (0.7, -0.7)]],
    "slash": [[(-0.7, 0.8), (0.7, -0.8)]],
    "scribble": [[(-0.7 + 0.14 * turn, 0.7 * (-1) ** turn) for turn in range(11)]],
    "dash": [[(-0.6, 0), (0.6, 0)]],
    "dot": [[(0, 0), (0.2, 0.2)]],
    "speck": [[(0.2, 0.1), (0.22, 0.1)]],
}


def field(frame, mark, rng, shade=None):
    """As a form cuts it from a photo: on the printed box or loosely round it, and a little out of place."""
    sheet, rule = np.full((SHEET, SHEET), 255, np.uint8), int(rng.integers(1, 5))
    shade = int(rng.integers(0, 150)) if shade is None else shade
    reach = HALF * (
        rng.uniform([1.3, 1.3], [2.6, 1.8]) if frame == "square in a cell" or rng.random() < 0.5 else np.ones(2)
    )
    if mark == "filled" and frame == "square":
        sheet[MIDDLE - HALF : MIDDLE + HALF, MIDDLE - HALF : MIDDLE + HALF] = shade
    elif mark == "filled":
        cv2.circle(sheet, (MIDDLE, MIDDLE), int(HALF * rng.uniform(0.75, 1)), shade, -1)
    for stroke in STROKES.get(mark, []):
        points = MIDDLE + HALF * (
            np.array(stroke) + rng.normal(0, 0.05 * (mark not in ("speck", "dot")), (len(stroke), 2))
        )
        cv2.polylines(sheet, [points.astype(np.int32)], False, shade, int(rng.integers(2, 5)), cv2.LINE_AA)
    if "square" in frame:
        cv2.rectangle(sheet, (MIDDLE - HALF,) * 2, (MIDDLE + HALF,) * 2, 0, rule)
    if frame == "circle":
        cv2.circle(sheet, (MIDDLE, MIDDLE), HALF, 0, rule, cv2.LINE_AA)
    if "cell" in frame:
        for x, y in (MIDDLE + np.outer([-1, 1], reach)).astype(int):
            sheet[y - 1 : y + 1] = sheet[:, x - 1 : x + 1] = 0
    zoom = rng.uniform(0.25, 1)
    pose = cv2.getRotationMatrix2D((MIDDLE, MIDDLE), rng.normal(0, 1), 1)
    light = cv2.warpAffine(sheet, pose, sheet.shape, borderValue=255) * np.linspace(rng.uniform(0.6, 0.9), 0.9, SHEET)
    photo = cv2.GaussianBlur(cv2.resize(light, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA), (0, 0), 0.6)
    photo = (photo + rng.normal(0, 3, photo.shape)).clip(0, 255).astype(np.uint8)
    centre = MIDDLE + rng.normal(0, 2.5, 2)
    return cut(photo, zoom * corners_of((*(centre - reach), *(centre + reach))) - 0.5)


def odds_of(frame, mark, count=10, **how):
    rng = np.random.default_rng(0)
    return np.array([tick_probability(field(frame, mark, rng, **how)) for _ in range(count)])


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("mark", [None, "speck"])
def test_an_empty_box_circle_or_cell_is_not_ticked(frame, mark):
    odds = odds_of(frame, mark)

    assert (odds < 0.1).mean() >= 0.9
    assert odds.max() < 0.9


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("mark", ["tick", "long tick", "cross", "slash", "filled"])
def test_a_tick_a_cross_or_a_filling_is_ticked(frame, mark):
    odds = odds_of(frame, mark)

    assert (odds > 0.9).mean() >= 0.8
    assert odds.min() > 0.1


@pytest.mark.parametrize("frame", FRAMES)
def test_a_scribble_is_never_taken_for_empty(frame):
    assert odds_of(frame, "scribble").min() >= 0.5


@pytest.mark.parametrize(
    ("frame", "mark", "shade"), [("square", "cross", 222), ("circle", "filled", 200), ("cell", "dash", 0)]
)
def test_a_mark_that_was_rubbed_out_or_is_only_a_dash_is_left_to_a_person(frame, mark, shade):
    assert np.median(odds_of(frame, mark, shade=shade)) == pytest.approx(0.5, abs=0.3)


def test_the_letter_that_is_printed_in_a_bubble_is_no_sure_tick():
    sheet = cv2.circle(np.full((100, 100), 230, np.uint8), (50, 50), 30, 0, 2)
    cv2.putText(sheet, "A", (39, 62), cv2.FONT_HERSHEY_SIMPLEX, 1.1, 0, 2)

    assert tick_probability(cut(sheet, corners_of((18, 18, 82, 82)))) <= 0.5


@pytest.mark.parametrize("box", [(0, 0, 1, 1), (0, 0, 3000, 2), (0, 0, 2, 3000)])
def test_bare_paper_of_any_shape_is_not_ticked(box):
    assert tick_probability(cut(np.full((50, 50), 200, np.uint8), corners_of(box))) < 0.1
