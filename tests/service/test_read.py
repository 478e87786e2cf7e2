import cv2
import numpy as np
import pytest
from PIL import Image

from helpers import encoded
from numerant import Classifier, Client

CELL = 56


def written(ten, text, pitch=CELL):
    """Dark on white. Digit i is centred in the i-th cell."""
    page = np.zeros((CELL + 24, pitch * len(text) + CELL), np.uint8)
    for index, symbol in enumerate(text):
        cell = page[12 : 12 + CELL, 20 + index * pitch :][:, :CELL]
        if symbol.isdigit():
            np.maximum(cell, cv2.resize(ten[int(symbol)], (CELL, CELL)), out=cell)
        elif symbol == ".":
            cv2.circle(cell, (28, 46), 3, 255, -1)
        elif symbol == ":":
            cv2.circle(cv2.circle(cell, (28, 42), 3, 255, -1), (28, 20), 3, 255, -1)
        elif symbol == "/":
            cv2.line(cell, (40, 1), (16, 55), 255, 3)
        elif symbol == "-":
            cv2.line(cell, (16, 28), (40, 28), 255, 3)
        elif symbol != " ":
            cv2.putText(cell, symbol, (8, 48), 0, 1.7, 255, 2)
    return 255 - page


def read(server, picture, **query):
    return server.post("/read", content=encoded(picture), params=query).json()


@pytest.mark.parametrize("text", ["7", "0042", "11100", "-3.25", "98765432100123456789"])
@pytest.mark.parametrize("pitch", [30, 46])
def test_a_number_is_read_as_written(server, ten, text, pitch):
    assert read(server, written(ten, text, pitch))["text"] == text


@pytest.mark.parametrize(("height", "width"), [(28, 64), (28, 784), (100, 784)])
def test_an_array_as_wide_as_a_flattened_digit_is_still_a_number(server, ten, height, width):
    field = np.zeros((height, width), np.uint8)
    field[:28, 4:60] = np.hstack([ten[4], ten[2]])

    assert server.post("/read", json={"pixels": field.tolist()}).json().get("text") == "42"


def test_digits_only_leaves_out_signs_and_points(server, ten):
    assert read(server, written(ten, "-3.25", 40), digits_only=True)["text"] == "325"


def test_boxes_and_combs_are_not_ones_and_an_empty_one_between_digits_is_a_space(server, ten):
    for top in (8, 55):
        page, empty = written(ten, "41 07 "), written(ten, " " * 6)
        for picture in (page, empty):
            for cell in range(7):
                cv2.line(picture, (20 + cell * CELL, top), (20 + cell * CELL, 72), 60, 2)
            for row in {8 if top == 8 else 72, 72}:
                cv2.line(picture, (20, row), (20 + 6 * CELL, row), 60, 2)

        assert read(server, page)["text"] == "41 07"
        assert read(server, empty)["status"] == "blank"


def test_each_box_lies_on_its_digit_in_the_upright_original(server, ten):
    zoom = 8
    page = np.pad(written(ten, "2580"), ((90, 130), (40, 60)), constant_values=255)
    exif = Image.Exif()
    exif[0x0112] = 6
    stored = Image.fromarray(cv2.resize(page, None, fx=zoom, fy=zoom)).transpose(Image.Transpose.ROTATE_90)

    answer = server.post("/read", content=encoded(stored, "JPEG", exif=exif)).json()

    assert answer["text"] == "2580"
    for index, digit in enumerate(answer["digits"]):
        left, top = 60 + index * CELL, 102
        x, y, width, height = cv2.boundingRect(np.uint8(page[top : top + CELL, left : left + CELL] < 128))
        expected = np.array([left + x, top + y, left + x + width, top + y + height]) * zoom
        np.testing.assert_allclose(digit["box"], expected, atol=5 * zoom)


def test_letters_and_a_second_line_are_never_ok(server, ten):
    pictures = [written(ten, "12K45", 44), np.vstack([written(ten, "3407", 44), written(ten, "8256", 44)])]

    assert [read(server, each, digits_only=True)["status"] for each in pictures] == ["uncertain"] * 2


def test_a_rule_that_is_plainly_broken_is_named_and_the_number_stands(server, ten):
    picture = written(ten, "3407", 44)

    right, long, high = (read(server, picture, **rules) for rules in ({"length": 4}, {"length": 5}, {"max": 999}))

    assert (right["text"], right["value"], right["status"]) == ("3407", 3407, "ok")
    assert [(each["text"], each["status"]) for each in (long, high)] == [("3407", "uncertain")] * 2
    assert ("length=5" in long["detail"], "max=999" in high["detail"]) == (True, True)


@pytest.mark.parametrize("choices", ["12,3407", ["1,5", "3407"], '["1,5", 3407]'])
def test_choices_come_with_commas_or_repeated_or_as_json(server, ten, choices):
    answers = [read(server, written(ten, text, 44), choices=choices) for text in ("3407", "8256")]

    assert [(each["text"], each["status"]) for each in answers] == [("3407", "ok"), ("8256", "uncertain")]


@pytest.mark.parametrize("query", ["pattern=(", "min=9&max=1", "date=soon", "choices=[1", "checksum=md5", "min=nan"])
def test_a_bad_rule_gets_422(server, ten, query):
    response = server.post(f"/read?{query}", content=encoded(written(ten, "7")))

    assert (response.status_code, query.partition("=")[0] in response.json()["detail"]) == (422, True)


def test_a_batch_reads_as_single_calls_do_through_every_interface(server, settings, ten):
    files = [encoded(written(ten, text, 44)) for text in ("3407", "-3.25", " ", "96")]
    rules = {"min": -5, "choices": ["3407", "-3,25"]}

    with Client(server.url) as client:
        batches = [reader.read_batch([*files, b"junk"], **rules) for reader in (client, Classifier(settings=settings))]
        singles = [client.read(file, **rules) for file in files]

    assert batches[0].readings[:4] == batches[1].readings[:4] == singles
    assert [each.status for each in batches[0].readings] == ["ok", "ok", "blank", "uncertain", "invalid"]
    assert [each.value for each in singles] == [3407, -3.25, None, 96]


@pytest.mark.parametrize("text", ["24/3/26", "9:33", "15    98"])
def test_dates_times_and_two_numbers_are_kept_apart_and_have_no_value(server, ten, text):
    answer = read(server, written(ten, text, 40))

    assert (answer["text"], answer["value"]) == (" ".join(text.split()), None)


def test_faint_or_small_writing_a_plain_1_and_a_full_page_are_never_blank(server, ten):
    faint = (225 + written(ten, "3407", 44) / 255 * 12).astype(np.uint8)
    small = np.pad(written(ten, "58", 44), 700, constant_values=255)
    stroke = cv2.line(np.full((90, 120), 255, np.uint8), (60, 20), (60, 70), 0, 4)
    page = np.tile(written(ten, "3407 825 61", 44), (18, 2))

    answers = [read(server, each) for each in (faint, small, stroke, page)]

    assert [each["text"] for each in answers[:2]] == ["3407", "58"]
    assert (answers[2]["status"] != "blank", answers[3]["status"]) == (True, "uncertain")


def test_an_empty_cell_is_blank_whichever_rules_it_has(server):
    grain = np.random.default_rng(0).normal(190, 3, (50, 110)).astype(np.uint8)
    edges = [((0, 3), (110, 4)), ((0, 46), (110, 47)), ((4, 0), (4, 50)), ((105, 0), (106, 50))]

    cells = [cv2.line(grain, *edge, 70, 1, cv2.LINE_AA).copy() for edge in edges]

    assert [read(server, cell)["status"] for cell in cells] == ["blank"] * 4


@pytest.mark.parametrize("ends", [((0, 5), (110, 45)), ((10, 48), (70, 2))])
def test_a_cell_that_is_struck_through_is_not_blank(server, ends):
    cell = np.random.default_rng(0).normal(190, 3, (50, 110)).astype(np.uint8)

    assert read(server, cv2.line(cell, *ends, 70, 1, cv2.LINE_AA))["status"] == "uncertain"


def test_an_empty_field_is_blank(server):
    underlined = cv2.line(np.full((60, 300), 240, np.uint8), (0, 50), (300, 52), 30, 2)

    answers = [read(server, each) for each in (np.full((60, 300), 255, np.uint8), underlined)]

    assert [(each["text"], each["status"]) for each in answers] == [("", "blank")] * 2
