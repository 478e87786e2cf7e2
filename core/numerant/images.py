"""Image files to pictures."""

import base64
import io
import re
import warnings
from functools import cache

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from numerant import limits, quick_png
from numerant.arrays import Array, Picture
from numerant.errors import InvalidImage, TooLarge

FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF", "HEIF")
SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".jfif", ".webp", ".bmp", ".gif", ".tif", ".tiff", ".heic", ".heif"})
DRAFT_SIDE = 160  # a JPEG is decoded at down to an eighth of its size, while both sides stay above this
_SIGNATURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff[\xc0-\xfe]|RIFF....WEBP|GIF8[79]a|II[*+]\0|MM\0[*+]|BM....\0{4}|....ftyp", re.DOTALL
)

# Pillow warns below our own limit, which `_check_size` enforces.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def is_image_file(data: bytes) -> bool:
    """Raw pixels have no signature, so this is what tells a 784-byte PNG from 784 pixels."""
    return _SIGNATURE.match(data) is not None


def from_base64(text: object) -> bytes:
    """A data URL or bare base64, in either alphabet, with or without line breaks and padding."""
    if not isinstance(text, str):
        raise InvalidImage(f"An image is a base64 string or a data URL, not {type(text).__name__}.")
    try:
        return base64.b64decode(text.rpartition(";base64,")[2] + "==", altchars=b"-_")
    except ValueError:
        raise InvalidImage("The image is neither base64 nor a base64 data URL.") from None


def open_image(data: bytes) -> Image.Image:
    """Read a file's header and check its size. No pixel is decoded yet."""
    _register_heif()
    try:
        image = Image.open(io.BytesIO(data), formats=FORMATS)
    except UnidentifiedImageError:
        raise InvalidImage(
            f"Got {len(data):,} bytes that are not a PNG, JPEG, WebP, BMP, GIF, TIFF or HEIC file."
        ) from None
    except Image.DecompressionBombError:
        raise TooLarge(f"The image is past the limit of {limits.IMAGE_PIXELS:,} pixels.") from None
    except Exception as error:  # plug-ins raise anything from struct.error to EOFError
        raise InvalidImage(f"The image file is damaged: {error}.") from None
    _check_size(image)
    return image


def decode(data: bytes, draft_side: int = DRAFT_SIDE) -> tuple[Picture, tuple[int, int]]:
    """A file as an upright picture, and the (width, height) that it has at full size."""
    return decode_opened(open_image(data), data, draft_side)


def decode_opened(image: Image.Image, data: bytes, draft_side: int) -> tuple[Picture, tuple[int, int]]:
    width, height = image.size
    try:
        image.draft("L", (draft_side, draft_side))
        picture = from_pillow(quick_png.decoded(image, data))
    except Exception as error:
        raise InvalidImage(f"The {image.format} file is damaged: {error}.") from None
    turned = (picture.shape[1] > picture.shape[0]) != (width > height)
    return picture, (height, width) if turned else (width, height)


def from_pillow(image: Image.Image) -> Picture:
    """Brightness, upright, with transparency resolved and deep values kept."""
    _check_size(image)
    image.load()  # a TIFF turns itself upright as it loads
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode == "F" or image.mode.startswith("I"):
        values = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
        return to_bytes(values / 257 if image.mode != "F" and values.max() > 4095 else values)
    if not image.has_transparency_data:
        return np.asarray(image if image.mode == "L" else image.convert("L"))
    if image.mode not in ("RGBA", "LA"):
        image = image.convert("RGBA")
    return over_paper(np.asarray(image.convert("L")), np.asarray(image.getchannel("A")))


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
    low, high, _, _ = cv2.minMaxLoc(picture)
    if low >= 0 and 16 < high <= 255:
        return picture if picture.dtype == np.uint8 else cv2.convertScaleAbs(picture)
    if low >= 0 and high <= 1:
        return cv2.convertScaleAbs(picture, alpha=255)
    return cv2.convertScaleAbs(picture - low, alpha=255 / ((high - low) or 1))


def encode_png(picture: Picture) -> bytes:
    return cv2.imencode(".png", picture)[1].tobytes()


def _check_size(image: Image.Image) -> None:
    if image.width * image.height > limits.IMAGE_PIXELS:
        raise TooLarge(f"The image is {image.width}x{image.height}; the limit is {limits.IMAGE_PIXELS:,} pixels.")


@cache
def _register_heif() -> None:
    import pillow_heif  # a large library that array requests never need

    pillow_heif.register_heif_opener(thumbnails=False)
