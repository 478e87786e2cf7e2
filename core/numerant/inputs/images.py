"""Image files to pictures."""

import base64
import io
import re
import warnings
from contextlib import closing
from functools import cache
from typing import IO

import cv2
from PIL import Image, UnidentifiedImageError

from numerant import limits
from numerant.arrays import Picture
from numerant.errors import InvalidImage, TooLarge
from numerant.inputs import brightness, frames, memory, quick_png
from numerant.inputs.brightness import to_bytes as to_bytes

FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF", "PPM", "AVIF", "HEIF")
FORMAT_NAMES = "PNG, JPEG, WebP, BMP, GIF, TIFF, HEIC, AVIF or PGM"
SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".webp", ".bmp", ".gif", ".tif", ".tiff"}
    | {".heic", ".heif", ".hif", ".avif", ".pbm", ".pgm", ".ppm", ".pnm"}
)
DRAFT_SIDE = 160  # a JPEG is decoded at down to an eighth of its size, while both sides stay above this
_SIGNATURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff[\xc0-\xfe]|RIFF....WEBP|GIF8[79]a|II[*+]\0|MM\0[*+]|BM....\0{4}|....ftyp|%PDF-"
    rb"|P[1-6](?:(?:\s|#[^\n]*+){1,99}+\d+){2}\s",
    re.DOTALL,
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
    """Read a file's header, and check that it is one picture within the limit. No pixel is decoded yet."""
    if data.startswith(frames.PDF):
        raise InvalidImage(
            "Got a PDF, which is a document of pages. Send each digit or number as an image, or a page to /read/page."
        )
    image, alone = _open(data)
    if not alone:
        raise InvalidImage(f"The {image.format} file has several pages or frames. Send each as a file of its own.")
    _check_size(image)
    return image


def open_first_frame(file: IO[bytes]) -> Image.Image:
    """As `open_image`, for a TIFF whose other pages are dealt with elsewhere."""
    try:
        image = Image.open(file, formats=["TIFF"])
    except Image.DecompressionBombError:
        raise TooLarge(f"The image is past the limit of {limits.IMAGE_PIXELS:,} pixels.") from None
    except Exception as error:
        reason = "its directory cannot be read" if isinstance(error, UnidentifiedImageError) else error
        raise InvalidImage(f"The TIFF file is damaged: {reason}.") from None
    _check_size(image)
    return image


def has_several_pages(data: bytes) -> bool:
    """Whether `open_image` refuses this file for being more than a picture."""
    try:
        return data.startswith(frames.PDF) or not _open(data)[1]
    except (InvalidImage, TooLarge):
        return False


def decode(data: bytes, draft_side: int = DRAFT_SIDE) -> tuple[Picture, tuple[int, int]]:
    """A file as an upright picture, and the (width, height) that it has at full size."""
    return decode_opened(open_image(data), data, draft_side)


def decode_opened(image: Image.Image, data: bytes, draft_side: int) -> tuple[Picture, tuple[int, int]]:
    """As `decode`, for what `open_image` gave. This closes the image."""
    width, height = image.size
    try:
        image.draft("L", (draft_side, draft_side))
        with memory.DECODING.taking(_checked_cost(image, width * height)), closing(image):
            picture = brightness.of_image(quick_png.decoded(image, data))
    except TooLarge:
        raise
    except Exception as error:
        raise InvalidImage(f"The {image.format} file is damaged: {error}.") from None
    turned = (picture.shape[1] > picture.shape[0]) != (width > height)
    return picture, (height, width) if turned else (width, height)


def from_pillow(image: Image.Image) -> Picture:
    """The frame that the caller's image is on."""
    _check_size(image)
    with memory.DECODING.taking(_checked_cost(image, image.width * image.height)):
        return brightness.of_image(image)


def encode_png(picture: Picture) -> bytes:
    return cv2.imencode(".png", picture)[1].tobytes()


def data_url(ink: Picture) -> str:
    return "data:image/png;base64," + base64.b64encode(encode_png(ink)).decode()


def _open(data: bytes) -> tuple[Image.Image, bool]:
    """The image, and whether it is the file's only page."""
    _register_heif()
    try:
        image = Image.open(io.BytesIO(data), formats=FORMATS)
        return image, frames.seek_only_page(image)
    except UnidentifiedImageError:
        raise InvalidImage(f"Got {len(data):,} bytes that are not a {FORMAT_NAMES} file.") from None
    except Image.DecompressionBombError:
        raise TooLarge(f"The image is past the limit of {limits.IMAGE_PIXELS:,} pixels.") from None
    except Exception as error:  # plug-ins raise anything from struct.error to EOFError
        raise InvalidImage(f"The image file is damaged: {error}.") from None


def _checked_cost(image: Image.Image, full_pixels: int) -> int:
    cost = memory.decoding_bytes(image, full_pixels)
    if cost > limits.DECODING_BYTES:
        raise TooLarge(
            f"Decoding this {image.format or image.mode} image would take {cost // limits.MEGABYTE:,} MB; the limit "
            f"is {limits.DECODING_BYTES // limits.MEGABYTE:,} MB. Make it smaller, or send it as a JPEG."
        )
    return cost


def _check_size(image: Image.Image) -> None:
    if image.width * image.height > limits.IMAGE_PIXELS:
        raise TooLarge(f"The image is {image.width}x{image.height}; the limit is {limits.IMAGE_PIXELS:,} pixels.")


@cache
def _register_heif() -> None:
    import pi_heif  # a large library that array requests never need

    pi_heif.register_heif_opener(thumbnails=False)
