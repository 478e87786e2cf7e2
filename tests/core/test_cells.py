"""What `frame-3` and the shipped digits28 make of a cell that does not hold one plain digit."""

from itertools import pairwise

import cv2
import numpy as np
import pytest

from benchmarks import made_pictures
from numerant import Classifier
from numerant.preprocessing import normalise
from numerant_training.datasets.synthesis.pen import crop

SIDE = 80


def paper(rng, rules=0):
    """Grainy, stained and unevenly lit, with black rules along some edges."""
    stains = cv2.resize(rng.normal(0, 1.5, (9, 9)), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
    grain = cv2.GaussianBlur(rng.normal(0, 5, (SIDE, SIDE)), (0, 0), 0.7)
    cell = (np.linspace(170, 200, SIDE) + stains + grain).astype(np.uint8)
    for ends in [((0, 77), (80, 76)), ((2, 0), (3, 80)), ((0, 2), (80, 3)), ((77, 0), (77, 80))][:rules]:
        cv2.line(cell, *ends, 30, 2, cv2.LINE_AA)
    return cell


@pytest.fixture
def predict(settings):
    return lambda pictures: Classifier(settings=settings).predict_batch(pictures).predictions


@pytest.mark.parametrize("rules", range(5))
def test_grainy_paper_is_blank(rules):
    rng = np.random.default_rng(rules)

    assert all(normalise(paper(rng, rules), "frame-3", 28) is None for _ in range(20))


@pytest.mark.parametrize(("width", "line"), [(50, 1), (50, 2), (80, 2), (80, 4)])
def test_an_empty_printed_box_is_no_zero(width, line):
    page = cv2.rectangle(np.full((120, 120), 240, np.uint8), (20, 20), (20 + width, 100), 20, line)

    assert normalise(page, "frame-3", 28) is None


def test_the_tail_of_a_neighbour_is_no_digit():
    cell = cv2.line(paper(np.random.default_rng(0)), (30, 0), (32, 14), 60, 2, cv2.LINE_AA)

    assert normalise(cell, "frame-3", 28) is None


@pytest.mark.parametrize("rules", [0, 4])
def test_faint_pencil_is_read_even_between_black_rules(predict, ten, rules):
    rng = np.random.default_rng(0)
    inks = [crop(cv2.resize(digit, (84, 84))) for digit in ten]

    answers = predict([made_pictures.in_pencil(ink, paper(rng, rules), 0.14, rng) for ink in inks])

    assert [each.digit for each in answers] == list(range(10))


def test_a_small_digit_in_the_corner_of_a_canvas_is_read(predict, ten):
    assert [each.digit for each in predict([np.pad(digit, ((0, 370), (370, 0))) for digit in ten])] == list(range(10))


@pytest.mark.parametrize("gap", [0, 14])
def test_a_pair_is_not_ok_however_thin_its_digits(predict, ten, gap):
    pairs = [np.hstack([first, np.zeros((28, gap), np.uint8), second]) for first in ten for second in ten]

    assert {each.status for each in predict(pairs)} == {"uncertain"}


def test_a_circled_digit_is_not_an_ok_0(predict, ten):
    rng = np.random.default_rng(0)

    answers = predict([made_pictures.circled(crop(cv2.resize(digit, (70, 70))), rng) for digit in ten])

    assert all(each.digit == digit or each.status != "ok" for digit, each in enumerate(answers))
    assert answers[1].digit == 1


def pad():
    return np.full((450, 720), 255, np.uint8)


@pytest.mark.parametrize("pen", [2, 8, 17])
def test_a_plain_upright_1_is_ok_however_tall_it_is_drawn(predict, pen):
    ones = [cv2.line(pad(), (360, 20), (360 + lean, 20 + tall), 36, pen) for tall in (140, 260, 400) for lean in (0, 6)]

    assert {(each.digit, each.status) for each in predict(ones)} == {(1, "ok")}


def test_a_0_drawn_as_a_rectangle_is_read_and_a_square_is_never_blank(predict):
    sizes = [(90, 150), (110, 230), (180, 360), (220, 230)]

    *zeros, square = predict([cv2.rectangle(pad(), (250, 25), (250 + w, 25 + h), 36, 17) for w, h in sizes])

    assert {(each.digit, each.status) for each in zeros} == {(0, "ok")}
    assert square.status != "blank"


def test_a_bold_box_that_fills_its_crop_is_still_empty():
    page = cv2.rectangle(np.full((240, 240), 255, np.uint8), (20, 20), (220, 220), 0, 8)

    assert normalise(page, "frame-3", 28) is None


def test_the_digits_of_a_seven_segment_display_are_read(predict):
    corners = [(90, 50), (190, 50), (190, 140), (190, 230), (90, 230), (90, 140), (90, 50)]
    segments = dict(zip("abcdefg", [*pairwise(corners), (corners[5], corners[2])], strict=True))
    pictures = np.full((10, 280, 280), 255, np.uint8)
    lit = ["abcdef", "bc", "abged", "abgcd", "fgbc", "afgcd", "afgecd", "abc", "abcdefg", "abcdfg"]
    for picture, names in zip(pictures, lit, strict=True):
        for name in names:
            cv2.line(picture, *segments[name], 0, 12)

    assert [each.digit for each in predict(list(pictures))] == list(range(10))
