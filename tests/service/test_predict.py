"""Everything that people send to /predict, and the right answer to each."""

import base64
import io
import json
import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, TiffImagePlugin
from sklearn.datasets import load_digits

from helpers import ROOT, data_file, encoded, on_paper

CURL = {"Content-Type": "application/x-www-form-urlencoded"}


def rgba(x, colour=(0, 0, 0)):
    return np.dstack([*(np.full_like(x, value) for value in colour), x])


def in_corner(x):
    return np.pad(cv2.resize(x, (18, 18), interpolation=cv2.INTER_AREA), ((0, 10), (10, 0)))


ARRAYS = {
    "flat": lambda x: x.ravel(),
    "inverted": lambda x: 255 - x,
    "unit": lambda x: x / 255,
    "inverted unit": lambda x: 1 - x / 255,
    "lifted": lambda x: 0.01 + 0.99 * (x / 255),
    "signed": lambda x: x / 127.5 - 1,
    "standardised": lambda x: (x / 255 - 0.1307) / 0.3081,
    "binary": lambda x: (x > 100).astype(int),
    "one row": lambda x: x.reshape(1, 784),
    "channel last": lambda x: x[..., None],
    "channel first": lambda x: x[None],
    "tensor": lambda x: x[None, None],
    "rgb": lambda x: np.dstack([x] * 3),
    "rgba": lambda x: np.dstack([255 - x] * 3 + [np.full_like(x, 255)]),
    "getImageData": lambda x: rgba(x).ravel(),
    "white on clear": lambda x: rgba(x, (255, 255, 255)),
    "large canvas": lambda x: rgba(cv2.resize(x, (140, 140)), (20, 40, 200)).ravel(),
    "another size": lambda x: np.pad(cv2.resize(x, (50, 50)), ((3, 20), (40, 5))) / 255,
    "in a corner": in_corner,
}


def digits(server, bodies, **options):
    responses = [server.post("/predict", content=body, **options) for body in bodies]
    return [response.json().get("digit", response.text) for response in responses]


def as_json(array):
    return json.dumps({"pixels": array.tolist()})


@pytest.mark.parametrize("form", ARRAYS)
def test_an_array_in_any_scale_polarity_or_shape_is_the_same_digit(server, ten, form):
    assert digits(server, [as_json(ARRAYS[form](x)) for x in ten]) == list(range(10))


@pytest.mark.parametrize("change", [lambda x: x, lambda x: 16 - x.ravel(), lambda x: x / 16, lambda x: x * 255 // 16])
def test_an_8x8_array_goes_to_its_own_model(server, change):
    answers = [server.post("/predict", content=as_json(change(x))).json() for x in load_digits().images[10:20]]

    assert [(each["model"], each["digit"]) for each in answers] == [("digits8", digit) for digit in range(10)]


def test_either_model_can_be_asked_about_the_other_size(server, ten):
    assert digits(server, [ten[0].tobytes()], params={"model": "digits8"}) == [0]
    assert digits(server, [as_json(load_digits().images[0])], params={"model": "digits28"}) == [0]


def test_the_answer_has_its_documented_parts(server, ten):
    answer = server.post("/predict?explain=true", content=(255 - ten[7]).tobytes()).json()

    assert (answer["digit"], answer["status"], answer["model"]) == (7, "ok", "digits28")
    assert answer["version"] == server.get("/models/digits28").json()["live"]
    assert answer["confidence"] == answer["probabilities"][7]
    assert sum(answer["probabilities"]) == pytest.approx(1, abs=1e-4)
    seen = Image.open(io.BytesIO(base64.b64decode(answer["seen"].partition(",")[2])))
    np.testing.assert_allclose(seen, ten[7], atol=2)


def test_the_callers_threshold_replaces_the_models(server):
    noise = np.random.default_rng(0).integers(0, 256, 784, np.uint8).tobytes()

    statuses = [server.post(f"/predict{query}", content=noise).json()["status"] for query in ("", "?threshold=0")]

    assert statuses == ["uncertain", "ok"]


def under(lines, x):
    return np.uint8(on_paper(x) * np.where(lines, 0.6, 1))


def in_yellow(x):
    full = np.full((112, 112), 255, np.uint8)
    return np.dstack([full, full, 255 - cv2.resize(x, (112, 112))])


ROWS, COLUMNS = np.ogrid[:300, :240]
FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF", "AVIF", "PPM")
FILES = {
    **{kind: lambda x, kind=kind: encoded(on_paper(x), kind) for kind in FORMATS},
    "16 bits": lambda x: encoded(on_paper(x).astype(np.uint16) * 257),
    "1 bit": lambda x: encoded(Image.fromarray(on_paper(x) > 110)),
    "palette": lambda x: encoded(Image.fromarray(rgba(cv2.resize(x, (200, 200)))).quantize()),
    "CMYK": lambda x: encoded(Image.fromarray(on_paper(x)).convert("CMYK"), "JPEG"),
    "transparent": lambda x: encoded(rgba(cv2.resize(x, (280, 280)))),
    "chalk": lambda x: encoded(255 - on_paper(x)),
    "yellow": lambda x: encoded(in_yellow(x)),
    "small in a corner": lambda x: encoded(~np.pad(cv2.resize(x, (56, 56)), ((5, 640), (630, 14)))),
    "in a box": lambda x: encoded(cv2.rectangle(on_paper(x), (15, 50), (200, 260), 40, 2)),
    "ruled": lambda x: encoded(under((ROWS + COLUMNS // 25) % 36 < 2, x)),
    "squared": lambda x: encoded(under((ROWS % 25 == 0) | (COLUMNS % 25 == 0), x)),
}


@pytest.mark.parametrize("kind", FILES)
def test_an_image_file_needs_no_preparation(server, ten, kind):
    assert digits(server, [FILES[kind](x) for x in ten], headers=CURL) == list(range(10))


@pytest.mark.parametrize(
    ("digit", "strokes"),
    [
        (1, [[(200, 370), (380, 150), (375, 560)]]),
        (7, [[(220, 160), (470, 150), (320, 560)], [(270, 360), (500, 350)]]),
        (4, [[(330, 140), (190, 420), (500, 410)], [(400, 280), (395, 580)]]),
    ],
)
def test_a_fine_pen_and_european_forms_are_read(server, digit, strokes):
    alpha = cv2.polylines(
        np.zeros((700, 700), np.uint8), [np.array(each) for each in strokes], False, 255, 2, cv2.LINE_AA
    )

    assert digits(server, [encoded(rgba(alpha))]) == [digit]


def test_a_heic_photo_is_read(server):
    """The file is examples/seven.jpg, made smaller. No encoder is installed to make one here."""
    assert digits(server, [(ROOT / "tests" / "service" / "seven.heic").read_bytes()]) == [7]


@pytest.mark.parametrize("route", ["/predict", "/read"])
@pytest.mark.parametrize("kind", ["TIFF", "PDF", "GIF", "PNG", "WEBP"])
def test_a_file_of_several_pages_is_refused_by_name(server, ten, route, kind):
    cover, page = Image.new("L", (240, 300), 255), Image.fromarray(on_paper(ten[3]))

    response = server.post(route, content=encoded(cover, kind, save_all=True, append_images=[page]))

    assert response.status_code == 422
    assert kind in response.json()["detail"]
    assert "pages" in response.json()["detail"]


def test_a_preview_is_not_a_page(server, ten):
    page, preview = Image.fromarray(on_paper(ten[3])), Image.new("L", (24, 30), 255)
    files = [encoded(page.convert("RGB"), "MPO", save_all=True, append_images=[preview.convert("RGB")])]
    for order in ((page, preview), (preview, page)):
        with TiffImagePlugin.AppendingTiffWriter(buffer := io.BytesIO()) as tiff:
            for image in order:
                image.save(tiff, "TIFF", tiffinfo={254: int(image is preview)})  # NewSubfileType
                tiff.newFrame()
            files.append(buffer.getvalue())

    assert digits(server, files) == [3, 3, 3]


def test_rows_of_flattened_digits_are_sent_to_the_batch_route(server, mnist):
    for rows in (load_digits().data[:28], mnist.images[:28].reshape(28, 784)):
        assert "/predict/batch" in server.post("/predict", content=as_json(rows)).json()["detail"]


def test_every_encoding_of_a_file_is_accepted(server, ten):
    png = encoded(on_paper(ten[3]))
    text = base64.b64encode(png).decode()
    texts = [
        text,
        f"data:image/png;base64,{text}",
        base64.encodebytes(png).decode(),
        base64.urlsafe_b64encode(png).decode().rstrip("="),
    ]
    marked = json.dumps({"image": text}).encode("utf-8-sig")

    assert digits(server, [*(json.dumps({"image": each}) for each in texts), *texts, marked], headers=CURL) == [3] * 9
    assert server.post("/predict", files={"file": ("three.png", png)}).json()["digit"] == 3


def test_raw_pixels_and_files_are_told_apart_by_content(server, ten):
    png = encoded(ten[2]).ljust(784, b"\0")
    starts_like_json = np.maximum(ten[2], ord("{")).tobytes()

    assert digits(server, [png, starts_like_json]) == [2, 2]


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_a_six_is_a_six_under_every_exif_orientation(server, ten, kind):
    turns = Image.Transpose
    stored = {2: turns.FLIP_LEFT_RIGHT, 3: turns.ROTATE_180, 4: turns.FLIP_TOP_BOTTOM, 5: turns.TRANSPOSE}
    stored |= {6: turns.ROTATE_90, 7: turns.TRANSVERSE, 8: turns.ROTATE_270}
    upright, files = Image.fromarray(on_paper(ten[6])), []
    for tag in range(kind == "TIFF", 9):
        exif = Image.Exif()
        exif[0x0112] = tag
        files.append(encoded(upright.transpose(stored[tag]) if tag in stored else upright, kind, exif=exif))

    assert set(digits(server, files)) == {6}


def test_every_valid_png_decodes(server):
    files = sorted(data_file("formats/pngsuite").glob("*.png"))

    assert len(files) > 100
    assert [file.name for file in files if server.post("/predict", content=file.read_bytes()).is_error] == []


def test_a_fifty_megapixel_photo_works(server, ten):
    photo = cv2.resize(on_paper(ten[5]), (6144, 8192))

    assert digits(server, [encoded(photo, "JPEG")]) == [5]


@pytest.mark.parametrize("side", [12_000, 60_000])
def test_an_image_past_the_limit_is_refused_from_its_header(server, side):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0)
    png = encoded(np.zeros((1, 1), np.uint8))

    response = server.post("/predict", content=png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])

    assert response.status_code == 413
    assert "120,000,000 pixels" in response.json()["detail"]


def test_nothing_there_is_blank(server):
    rng, page = np.random.default_rng(0), np.full((200, 200), 250, np.uint8)
    arrays = [
        np.zeros(784),
        np.full(784, 255),
        np.zeros(64),
        np.full(64, 16),
        np.zeros(3136),
        rng.normal(128, 3, 784).round(),
    ]
    files = [
        np.zeros((90, 90, 4), np.uint8),
        rng.normal(128, 5, (300, 300)).astype(np.uint8),
        on_paper(np.zeros((28, 28), np.uint8)),
    ]
    files.append(cv2.rectangle(page, (30, 20), (170, 180), 0, 2))

    answers = [server.post("/predict", content=body).json() for body in (*map(as_json, arrays), *map(encoded, files))]

    assert [(each["digit"], each["status"]) for each in answers] == [(None, "blank")] * 10


def test_what_is_not_one_digit_is_uncertain(server, ten):
    pictures = [cv2.putText(np.zeros((120, 120), np.uint8), mark, (20, 95), 0, 3, 255, 4) for mark in "KMWX+"]
    pictures += [np.hstack([ten[1][:, 6:22], ten[0]]), np.hstack([ten[4], ten[2]])]

    assert {server.post("/predict", content=encoded(each)).json()["status"] for each in pictures} == {"uncertain"}


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"pixels": [0] * 783}, "783 values"),
        ({"pixels": [0] * 785}, "label column"),
        ({"pixels": []}, "0 values"),
        ({"pixels": [[0] * 784] * 3}, "/predict/batch"),
        ({"pixels": [[[0] * 28] * 28] * 5}, "/predict/batch"),
        ({"pixels": [[0] * 28] * 26 + [[0] * 27, [0] * 29]}, "differ in length"),
        ({"pixels": [0] * 62 + [[1, 2], []]}, "differ in length"),
        ({"pixels": [0] * 783 + [float("nan")]}, "NaN"),
        ({"pixels": [0] * 783 + [1e308]}, "huge"),
        ({"pixels": ["3"] * 784}, "not numbers"),
        ({"pixels": [None] * 784}, "not numbers"),
        ({"pixels": [0] * 784, "model": "digits8"}, "query string"),
        ({"pixel": [0] * 784}, "'pixels' or 'image'"),
        ({"image": 5}, "base64"),
        ({"image": "aGVsbG8="}, "not a PNG"),
        (b'{"pixels": [1, 2', "not valid JSON"),
        (b'{"pixels":' + b"[" * 20 + b"1" + b"]" * 20 + b"}", "nested"),
        (b'{"pixels":' + b"[" * 100_000, "nested"),
        (b"", "0 bytes"),
        (encoded(np.eye(90, dtype=np.uint8))[:70], "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_with_its_cause(server, body, cause):
    response = server.post("/predict", content=body if isinstance(body, bytes) else json.dumps(body))

    assert (response.status_code, response.headers["content-type"]) == (422, "application/problem+json")
    assert cause in response.json()["detail"]


@pytest.mark.parametrize(
    ("query", "status", "cause"),
    [
        ("model=nope", 404, "digits28"),
        ("version=nope", 404, "no version"),
        ("model=numbers", 422, "/read"),
        ("treshold=1", 422, "treshold"),
    ],
)
def test_a_bad_choice_says_what_would_work(server, ten, query, status, cause):
    response = server.post(f"/predict?{query}", content=ten[0].tobytes())

    assert response.status_code == status
    assert cause in response.json()["detail"]
