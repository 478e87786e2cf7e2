import cv2
import numpy as np
import pytest
from PIL import Image

from helpers import encoded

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


def test_a_known_length_is_obeyed_and_a_wrong_one_is_not_ok(server, ten):
    right, wrong = (read(server, written(ten, "3407", 44), length=length) for length in (4, 5))

    assert (right["text"], right["status"]) == ("3407", "ok")
    assert (len(wrong["digits"]), wrong["status"]) == (5, "uncertain")


def test_an_empty_field_is_blank(server):
    underlined = cv2.line(np.full((60, 300), 240, np.uint8), (0, 50), (300, 52), 30, 2)

    answers = [read(server, each) for each in (np.full((60, 300), 255, np.uint8), underlined)]

    assert [(each["text"], each["status"]) for each in answers] == [("", "blank")] * 2
