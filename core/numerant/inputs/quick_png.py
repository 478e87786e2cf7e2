"""Plain PNGs, as canvases save them, decoded some twenty times faster than by Pillow.

On Linux, Pillow inflates with the system's zlib, which copies the long runs of an empty canvas a byte at a time.
"""

from contextlib import suppress

from PIL import Image

# The decoder holds the interpreter lock, so it gets only what it finishes in a few milliseconds.
MOST_BYTES = 256 * 1024
MOST_PIXELS = 2048 * 2048
_MODES = {"L": "mono", "RGB": "rgb", "RGBA": "rgba"}  # of 8 bits a channel
_BEYOND_PIXELS = (b"tRNS", b"acTL", b"eXIf", b"Raw profile", b"XML:com.adobe.xmp")  # transparency, frames, orientation


def decoded(image: Image.Image, data: bytes) -> Image.Image:
    """The same image, with its pixels loaded if `data` is such a PNG. Any other is left to Pillow, as is damage."""
    if image.format == "PNG" and len(data) <= MOST_BYTES and image.width * image.height <= MOST_PIXELS:
        mode = _MODES.get(image.tile[0].args)  # type: ignore[attr-defined]
        if mode and not any(mark in data for mark in _BEYOND_PIXELS):
            import kornia_rs  # array requests never need it

            with suppress(Exception):
                pixels = kornia_rs.io.decode_image_png_u8(data, (image.height, image.width), mode)
                return Image.frombuffer(image.mode, image.size, pixels, "raw", image.mode, 0, 1)
    return image
