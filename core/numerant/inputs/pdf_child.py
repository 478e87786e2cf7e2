"""The script that `pdf` runs. It imports nothing but PDFium, so that it starts quickly."""

import pickle
import signal
import sys
from contextlib import closing, suppress
from math import sqrt
from typing import Any

import pypdfium2

LONGEST_SIDE = 30_000
GIVE_UP_SECONDS = 300  # in case the parent, which would stop it far sooner, has been killed


def answer(source: str | bytes, index: int | None, scale: float, most_pixels: int) -> Any:
    with closing(pypdfium2.PdfDocument(source)) as document:
        if index is None:
            return len(document)
        document.init_forms()  # or what was typed into a form's fields would not show
        page = document[index]
        width, height = page.get_size()
        scale = min(scale, 0.999 * sqrt(most_pixels / (width * height)), LONGEST_SIDE / max(width, height))
        bitmap = page.render(scale, grayscale=True, force_bitmap_format=pypdfium2.raw.FPDFBitmap_Gray)
        rows = memoryview(bitmap.buffer).cast("B")
        starts = range(0, bitmap.height * bitmap.stride, bitmap.stride)
        return (bitmap.height, bitmap.width), b"".join(rows[start : start + bitmap.width] for start in starts)


def fault_of(error: Exception) -> str:
    if getattr(error, "err_code", None) in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
        return "The PDF is encrypted. Save a copy without its password, and send that."
    return f"The PDF is damaged: {str(error).rstrip('.') or type(error).__name__}."


def serve(most_bytes: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to deal with
    with suppress(ImportError, ValueError, OSError):  # not every system has such a limit
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (most_bytes, most_bytes))
    alarm = getattr(signal, "alarm", int)
    with suppress(EOFError, BrokenPipeError):
        while True:
            request = pickle.load(sys.stdin.buffer)
            alarm(GIVE_UP_SECONDS)
            try:
                reply = None, answer(*request)
            except Exception as error:
                reply = fault_of(error), None  # type: ignore[assignment]
            alarm(0)
            pickle.dump(reply, sys.stdout.buffer)
            sys.stdout.buffer.flush()
            del request, reply


if __name__ == "__main__":
    serve(int(sys.argv[1]))
