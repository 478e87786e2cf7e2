import shutil
import time

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from helpers import require
from numerant.pages.cutting import cut
from numerant.pages.geometry import corners_of
from numerant.pages.lettering import choose, read_texts
from numerant.pages.tesseract import with_tesseract
from numerant_training.datasets.built_in.other_hands import FONT_FOLDER

CLASS = ["Ada Lovelace", "Alan Turing", "José Martí", "Jan Smith", "Grace Hopper"]
GRADES = ["A", "B+", "B", "B-", "C", "O"]


def printed(text, size=22):
    """A ruled cell, as a table's is cut."""
    files = list(FONT_FOLDER.rglob("LiberationSerif-Regular.ttf"))
    require(files, "fonts")
    sheet = Image.new("L", (360, 130), 225)
    draw = ImageDraw.Draw(sheet)
    draw.rectangle((20, 15, 340, 115), outline=40, width=2)
    draw.text((180, 65), text, 30, ImageFont.truetype(files[0], size), anchor="mm", align="center")
    return cut(np.asarray(sheet), corners_of((20, 15, 340, 115)))


@pytest.mark.parametrize(
    "text",
    [
        "Height (cm)",
        "B",
        "Größe",
        "Hélène Müller",
        "Łódź",
        pytest.param("São João", marks=pytest.mark.xfail(strict=True, reason="a small tilde passes for a breve")),
        "12:30 p.m.",
        "Wind\nspeed\nin knots",
        "",
    ],
)
def test_print_is_read_with_its_accents_and_line_by_line(models, text):
    [texts] = read_texts(models, [printed(text)])

    assert next(iter(texts)) == text.replace("\n", " ")
    assert list(texts.values()) == sorted(texts.values(), reverse=True)
    assert 0.5 < max(texts.values()) <= sum(texts.values()) < 1.001


@pytest.mark.parametrize("text", ["Фамилия", "Итого за день", "Βαθμός"])
def test_another_script_is_given_no_sure_text(models, text):
    [texts] = read_texts(models, [printed(text)])

    assert max((odds for each, odds in texts.items() if "?" not in each), default=0) < 0.3


@pytest.mark.xfail(strict=True, reason="4 of the 300 are")
def test_handwritten_digits_are_hardly_ever_sure_letters(models, mnist):
    cuts = [cut(np.pad(~image, 8, constant_values=255), corners_of((4, 4, 40, 40))) for image in mnist.images[:300]]

    readings = read_texts(models, cuts)

    assert sum(odds > 0.9 and any(map(str.isalpha, text)) for each in readings for text, odds in each.items()) <= 1


@pytest.mark.parametrize(
    ("texts", "choices", "meant"),
    [
        ({"ALAN TURING": 0.98}, CLASS, "Alan Turing"),
        ({"Jose Marti.": 0.6, "JoseMarti": 0.3}, CLASS, "José Martí"),
        ({"Grace Hopqer": 0.5, "Grace Hopper": 0.3}, CLASS, "Grace Hopper"),
        ({"8+": 0.3, "B+": 0.68}, GRADES, "B+"),
        ({"B": 0.99}, GRADES, "B"),
        ({"0": 0.99}, GRADES, "O"),
        ({"a": 0.99}, ["A", "a"], "a"),
        ({"1.5": 0.99}, ["15", "1.5"], "1.5"),
    ],
)
def test_a_choice_that_is_spelt_is_sure_whatever_its_case_and_accents(texts, choices, meant):
    ranked = choose(texts, choices)

    assert ranked[0][0] == meant
    assert ranked[0][1] > 0.93
    assert sum(odds for _, odds in ranked) < 1


def test_a_doubtful_near_miss_finds_its_choice_but_is_not_sure():
    (choice, odds), *_ = choose({"Ada Lovclacc": 0.2, "Ada Lovclaco": 0.1}, CLASS)

    assert choice == "Ada Lovelace"
    assert 0.7 < odds < 0.92


@pytest.mark.parametrize(
    ("texts", "choices"),
    [
        ({"Jon Smith": 0.99}, CLASS),
        ({"Marie Curie": 0.3}, CLASS),
        ({"D": 0.99}, GRADES),
        ({"C+": 0.99}, GRADES),
        ({"?": 0.95, "B": 0.02}, GRADES),
        ({"": 0.95, "C": 0.02}, GRADES),
    ],
)
def test_what_is_plainly_not_on_the_list_is_probably_none_of_it(texts, choices):
    assert sum(odds for _, odds in choose(texts, choices)) < 0.4


def test_two_choices_that_fit_equally_share_the_odds():
    ranked = dict(choose({"B+": 0.49, "B-": 0.49}, GRADES))

    assert ranked["B+"] == pytest.approx(0.5, abs=0.05) == ranked["B-"]


@pytest.mark.parametrize(("texts", "choices"), [({"?": 1.0}, CLASS), ({"": 1.0}, CLASS), ({}, CLASS), ({"A": 1.0}, [])])
def test_nothing_is_chosen_without_a_text_or_a_list(texts, choices):
    assert choose(texts, choices) == []


def test_choosing_among_thousands_of_names_takes_about_no_time():
    rng = np.random.default_rng(0)
    names = ["".join(letters) for letters in rng.choice(list("abcdefghilmnoprstu"), (5000, 14))]
    texts = {names[77][:place] + "x" + names[77][place + 1 :]: 0.05 for place in range(14)}
    assert choose(texts, names)[0][0] == names[77]

    began = time.thread_time()
    for _ in range(50):
        choose(texts, names)
    assert (time.thread_time() - began) / 50 < 0.002


def test_tesseract_mends_doubtful_print_and_leaves_alone_what_is_sure_or_is_no_print():
    require(shutil.which("tesseract"), "Tesseract")
    readings = [{"Hcight": 0.5, "Helght": 0.2}, {"Weight": 0.95}, {"?": 0.8, "Hcight": 0.1}]

    mended, *others = with_tesseract([printed("Height")] * 3, readings)

    assert (next(iter(mended)), others) == ("Height", readings[1:])


def test_without_tesseract_the_readings_stand(monkeypatch):
    monkeypatch.setenv("PATH", "")

    assert with_tesseract([printed("Height")], [{"Hcight": 0.5}]) == [{"Hcight": 0.5}]
