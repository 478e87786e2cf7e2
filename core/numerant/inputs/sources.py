"""What Python callers may pass as an image."""

import os
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike
from PIL import Image

from numerant.arrays import Picture
from numerant.errors import InvalidImage
from numerant.inputs import images, pixels

Source = ArrayLike | Image.Image | bytes | str | os.PathLike[str]
"""An array or nested lists, a Pillow image, a path, a data URL, a file's bytes, or 64 or 784 raw bytes."""


def load(source: Any, draft_side: int = images.DRAFT_SIDE) -> tuple[Picture, tuple[int, int]]:
    """The picture, and the (width, height) of the original."""
    if (data := file_bytes(source)) is not None:
        if len(data) not in pixels.SIDES or images.is_image_file(data):
            return images.decode(data, draft_side)
        picture = pixels.from_raw(data)
    elif isinstance(source, Image.Image):
        picture = images.from_pillow(source)
    else:
        picture = pixels.from_values(source)
        # It waits for the rest of its batch, while the caller may fill the array again.
        if picture.size in pixels.SIDES:
            picture = picture.copy()
    return picture, (picture.shape[1], picture.shape[0])


def picture_of(source: Any) -> Picture:
    return load(source)[0]


def file_bytes(source: Source) -> bytes | None:
    """The bytes that a source holds or names; None for one that is pixels already."""
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if isinstance(source, str) and source.startswith("data:"):
        return images.from_base64(source)
    if not isinstance(source, str | os.PathLike):
        return None
    try:
        return Path(source).read_bytes()
    except OSError as error:
        raise InvalidImage(f"Cannot read {str(source)[:200]}: {error.strerror}.") from None
