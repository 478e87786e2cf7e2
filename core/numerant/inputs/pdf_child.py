"""What runs in the process that renders PDFs. It imports little but PDFium, so that it starts quickly."""

from collections.abc import Callable
from contextlib import closing
from math import sqrt
from typing import Any

from numerant.errors import InvalidImage
from numerant.processes.system import restrict

LONGEST_SIDE = 30_000


def set_up(most_bytes: int) -> Callable[..., object]:
    restrict(AS=most_bytes)
    return answer


def answer(source: str | bytes, index: int | None, scale: float, most_pixels: int) -> int | tuple[int, bytes]:
    """The number of pages; or, given an index, that page's width and grey pixels."""
    import pypdfium2  # here, since the parent imports this module too

    try:
        with closing(pypdfium2.PdfDocument(source)) as document:
            if index is None:
                return len(document)
            document.init_forms()  # or what was typed into a form's fields would not show
            page = document[index]
            width, height = page.get_size()
            scale = min(scale, 0.999 * sqrt(most_pixels / (width * height)), LONGEST_SIDE / max(width, height))
            return _unpadded(page.render(scale, grayscale=True, force_bitmap_format=pypdfium2.raw.FPDFBitmap_Gray))
    except Exception as error:
        if getattr(error, "err_code", None) in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise InvalidImage("The PDF is encrypted. Save a copy without its password, and send that.") from None
        raise InvalidImage(f"The PDF is damaged: {str(error).rstrip('.') or type(error).__name__}.") from None


def _unpadded(bitmap: Any) -> tuple[int, bytes]:
    rows = memoryview(bitmap.buffer).cast("B")
    starts = range(0, bitmap.height * bitmap.stride, bitmap.stride)
    return bitmap.width, b"".join(rows[start : start + bitmap.width] for start in starts)
