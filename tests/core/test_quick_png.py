"""Pillow is the reference: the quicker decoder must change no picture."""

import io

import numpy as np
import pytest
from PIL import Image

from helpers import encoded
from numerant.errors import InvalidImage
from numerant.inputs import images, quick_png

NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (30, 50, 4), np.uint8))
GREY = encoded(NOISE.convert("L"))
TURNED = Image.Exif()
TURNED[0x0112] = 6


def exif_after_the_pixels():
    data = encoded(NOISE, exif=TURNED)
    start, pixels = data.index(b"eXIf") - 4, data.index(b"IDAT") - 4
    return data[:start] + data[pixels:-12] + data[start:pixels] + data[-12:]


PLAIN = {mode: encoded(NOISE.convert(mode)) for mode in ("L", "RGB", "RGBA")}
OTHERS = {
    **{mode: encoded(NOISE.convert(mode)) for mode in ("1", "P", "LA")},
    "16 bits": encoded(Image.fromarray(np.asarray(NOISE)[..., 0].astype(np.uint16) * 257)),
    "a clear colour": encoded(NOISE.convert("L"), transparency=100),
    "turned": encoded(NOISE, exif=TURNED),
    "turned afterwards": exif_after_the_pixels(),
    "a wrong checksum": GREY[:-13] + bytes([GREY[-13] ^ 1]) + GREY[-12:],
}


@pytest.mark.parametrize("form", PLAIN | OTHERS)
def test_a_png_gives_the_picture_that_pillow_gives(form):
    data = (PLAIN | OTHERS)[form]
    opened = images.open_image(data)

    assert (quick_png.decoded(opened, data) is not opened) == (form in PLAIN)
    np.testing.assert_array_equal(images.decode(data)[0], images.from_pillow(Image.open(io.BytesIO(data))))


def test_a_png_that_is_cut_short_is_refused():
    with pytest.raises(InvalidImage, match="damaged"):
        images.decode(GREY[: len(GREY) // 2])
