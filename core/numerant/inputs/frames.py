"""Files that hold more than one picture. To answer for the first alone would drop the rest without a word."""

import io
import struct
from typing import IO, Any

from PIL import ExifTags, Image, TiffImagePlugin

PDF = b"%PDF-"
MOST_PREVIEWS = 16
LEAST_STRETCH = 1.1  # a fine fax, at 204 by 196, is read well as it is
MOST_STRETCH = 5  # more is a mistake in the tags
_ON_ITS_SIDE = (5, 6, 7, 8)  # values of Orientation
_PREVIEW_OR_MASK = 0b101  # bits of a TIFF's NewSubfileType


def seek_only_page(image: Image.Image) -> bool:
    """Move to the file's one picture, or return False if it has several pages or frames."""
    if not isinstance(image, TiffImagePlugin.TiffImageFile):
        # A camera's MPO is one photo, followed by previews or depth maps.
        return image.format == "MPO" or not getattr(image, "is_animated", False)
    pages: list[int] = []
    for frame in range(MOST_PREVIEWS + 2):
        try:
            image.seek(frame)
        except EOFError:
            image.seek(pages[0] if pages else 0)
            return True
        if not image.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & _PREVIEW_OR_MASK:
            pages.append(frame)
        if len(pages) > 1:
            break
    return False


def stretch_to_square(tiff: Image.Image) -> tuple[float, float]:
    """What to multiply the upright picture's width and height by. A fax has 204 by 98 pixels to the inch."""
    tags = tiff.getexif()
    try:
        tallness = float(tags[ExifTags.Base.XResolution]) / float(tags[ExifTags.Base.YResolution])
    except (KeyError, TypeError, ValueError, ZeroDivisionError):
        return 1, 1
    if not (tallness > 0 and LEAST_STRETCH < max(tallness, 1 / tallness) < MOST_STRETCH):
        return 1, 1
    stretch = (1, tallness) if tallness > 1 else (1 / tallness, 1)
    return stretch[::-1] if tags.get(ExifTags.Base.Orientation) in _ON_ITS_SIDE else stretch


def tiff_pages(file: IO[bytes], most: int) -> list[bytes]:
    """For each page of a TIFF, the header that would make it the first.

    Pillow parses every page before the one that is wanted, which over a long scan takes longer than reading it.
    """
    head = file.read(16)
    order, big = "<" if head[:2] == b"II" else ">", b"+" in head[2:4]
    count, entry, link = (struct.Struct(order + each) for each in (("Q", "HHQ8s", "Q") if big else ("H", "HHI4s", "I")))
    start, pointer = head[: link.size], head[link.size : 2 * link.size]
    pages, seen = list[bytes](), {bytes(link.size)}
    while len(pointer) == link.size and pointer not in seen and len(seen) <= 2 * most and len(pages) < most:
        seen.add(pointer)
        try:
            file.seek(link.unpack(pointer)[0])
            (entries,) = count.unpack(file.read(count.size))
            tag, _, _, value = entry.unpack(file.read(entry.size))  # tags are in order, and this one is the lowest
            if tag != ExifTags.Base.NewSubfileType or not struct.unpack(order + "I", value[:4])[0] & _PREVIEW_OR_MASK:
                pages.append(start + pointer)
            file.seek((entries - 1) * entry.size, io.SEEK_CUR)
        except (struct.error, OSError, OverflowError, ValueError):  # cut short: this page will fail, and say so
            return pages if pages[-1:] == [start + pointer] else [*pages, start + pointer]
        pointer = file.read(link.size)
    return pages


class WithHeader(io.BufferedReader):
    """A file that reads as if it began with other bytes."""

    def __init__(self, file: Any, header: bytes) -> None:
        super().__init__(file)
        self._header = header

    def read(self, size: int | None = -1) -> bytes:
        at, data = self.tell(), super().read(size)
        patch = self._header[at : at + len(data)]
        return patch + data[len(patch) :] if patch else data
