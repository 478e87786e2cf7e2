"""Multipart uploads whose files may be too large to hold in memory."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from fastapi import Request
from starlette.datastructures import FormData, UploadFile

from numerant.errors import Unavailable


@asynccontextmanager
async def parsed(request: Request, max_files: int) -> AsyncIterator[FormData]:
    with disk_failures():
        async with request.form(max_files=max_files, max_fields=10) as parts:
            yield parts


@contextmanager
def disk_failures() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unavailable(f"The upload could not be held on disk: {error.strerror}.") from error


def files(parts: FormData) -> list[UploadFile]:
    return [part for part in parts.getlist("file") if isinstance(part, UploadFile)]
