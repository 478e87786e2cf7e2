"""Colour, transparency and deep values to one byte of brightness a pixel."""

from collections.abc import Callable, Iterator

import cv2
import numpy as np
from PIL import ExifTags, Image

from numerant.arrays import Array, Picture

BAND_PIXELS = 2**20  # a large image is converted this much at a time, so that no step copies all of it
_UPRIGHT = {  # by EXIF orientation: whether to swap the axes, and then the step along each
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


def of_image(image: Image.Image) -> Picture:
    """Brightness, upright, with transparency resolved and deep values kept."""
    image.load()  # a TIFF turns itself upright as it loads
    if image.mode == "F" or image.mode.startswith("I"):
        picture = _of_deep(image)
    elif image.has_transparency_data:
        picture = over_paper(*_by_bands(image, _grey_and_alpha))
    else:
        (picture,) = _by_bands(image, lambda band: [np.asarray(band if band.mode == "L" else band.convert("L"))])
    if turn := _UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1)):
        swap, down, across = turn
        return np.ascontiguousarray((picture.T if swap else picture)[::down, ::across])
    return picture


def over_paper(grey: Array, alpha: Array) -> Picture:
    """Lay a uint8 drawing on paper that shows it: white, or black if all of it is light."""
    least, most, _, _ = cv2.minMaxLoc(alpha)
    if least == 255:
        return grey
    darkest = cv2.minMaxLoc(grey, cv2.compare(alpha, most / 2, cv2.CMP_GT))[0]  # type: ignore[call-overload]
    if darkest > 127:
        return cv2.multiply(grey, alpha, scale=1 / 255)
    return cv2.bitwise_not(cv2.multiply(~grey, alpha, scale=1 / 255))


def to_bytes(picture: Picture) -> Picture:
    """As uint8. The scales 0..1 and 0..255 keep their contrast; any other is stretched."""
    return _scaled(picture, *cv2.minMaxLoc(picture)[:2])


def _scaled(picture: Picture, low: float, high: float) -> Picture:
    if low >= 0 and 16 < high <= 255:
        return picture if picture.dtype == np.uint8 else cv2.convertScaleAbs(picture)
    if low >= 0 and high <= 1:
        return cv2.convertScaleAbs(picture, alpha=255)
    return cv2.convertScaleAbs(picture - low, alpha=255 / ((high - low) or 1))


def _of_deep(image: Image.Image) -> Picture:
    def values(band: Image.Image) -> Array:
        return np.nan_to_num(np.asarray(band, np.float32), posinf=0, neginf=0)

    ends = np.array([cv2.minMaxLoc(values(band))[:2] for _, band in _bands(image)], np.float32)
    unit = 257 if image.mode != "F" and ends.max() > 4095 else 1
    low, high = float((ends / unit).min()), float((ends / unit).max())
    return _by_bands(image, lambda band: [_scaled(values(band) / unit, low, high)])[0]


def _grey_and_alpha(band: Image.Image) -> list[Array]:
    band = band if band.mode in ("RGBA", "LA") else band.convert("RGBA")
    return [np.asarray(band.convert("L")), np.asarray(band.getchannel("A"))]


def _by_bands(image: Image.Image, convert: Callable[[Image.Image], list[Array]]) -> list[Array]:
    """The uint8 planes that `convert` makes of the image."""
    if image.width * image.height <= BAND_PIXELS:
        return convert(image)
    planes: list[Array] = []
    for place, band in _bands(image):
        parts = convert(band)
        planes = planes or [np.empty((image.height, image.width), np.uint8) for _ in parts]
        for plane, part in zip(planes, parts, strict=True):
            plane[place] = part
    return planes


def _bands(image: Image.Image) -> Iterator[tuple[slice, Image.Image]]:
    rows = max(1, BAND_PIXELS // image.width)
    for top in range(0, image.height, rows):
        yield slice(top, top + rows), image.crop((0, top, image.width, min(top + rows, image.height)))
