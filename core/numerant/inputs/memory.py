"""One budget for the memory that image decoders take, shared by every thread of the process.

A file of a few kilobytes can decode to gigabytes, so neither a limit on bodies nor a count of threads bounds it.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import ExifTags, Image, TiffImagePlugin

from numerant import limits

UNCOUNTED_BYTES = 32 * limits.MEGABYTE  # more than any file that a server decodes on its event loop
_BYTES_PER_LINE = 32  # row pointers and row buffers, which outweigh the pixels of a long thin image
_MODE_BYTES = {"1": 1, "L": 1, "P": 1, "I;16": 2, "I;16B": 2}  # Pillow holds a pixel of any other mode in 4


class Budget:
    """Bytes that threads take and give back. They queue in turn, so a stream of small takers starves no large one."""

    def __init__(self, size: int) -> None:
        self._free, self._turn, self._returned = size, threading.Lock(), threading.Condition()

    @contextmanager
    def taking(self, size: int) -> Iterator[None]:
        """Waits until `size`, which must not exceed the whole budget, is free. A small taker never waits."""
        if size <= UNCOUNTED_BYTES:
            yield
            return
        with self._turn, self._returned:
            self._returned.wait_for(lambda: self._free >= size)
            self._free -= size
        try:
            yield
        finally:
            with self._returned:
                self._free += size
                self._returned.notify()


DECODING = Budget(limits.DECODING_BYTES)


def decoding_bytes(image: Image.Image, full_pixels: int) -> int:
    """About the most memory that making this a picture takes. A drafted JPEG is smaller than its `full_pixels`."""
    held = _MODE_BYTES.get(image.mode, 4)
    grey = 4 if image.has_transparency_data else 1  # with alpha and two steps of blending
    own = image.width * image.height * (held + grey + 1) + _BYTES_PER_LINE * (image.width + image.height)
    return own + _decoder_bytes(image, full_pixels, held)


def _decoder_bytes(image: Image.Image, pixels: int, held: int) -> int:
    """What the format's library holds beside Pillow's copy."""
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        tags, tag = image.tag_v2, ExifTags.Base
        tile = int(tags.get(tag.TileWidth, 0)) * int(tags.get(tag.TileLength, 0))
        strip = image.width * min(int(tags.get(tag.RowsPerStrip, image.height)), image.height)
        turned = pixels * held if tags.get(tag.Orientation, 1) != 1 else 0
        return max(tile, strip, 0) * 2 * held + turned  # a channel may have 16 bits in the file
    match image.format:
        case "JPEG" | "MPO":  # in several scans, every coefficient is kept
            return pixels * 2 * getattr(image, "layers", 4)
        case "WEBP" | "AVIF":  # three more copies in RGBA
            return pixels * 12
        case "HEIF":
            return pixels * (3 if image.mode == "RGB" and image.info.get("bit_depth", 8) == 8 else 9)
    return 0
