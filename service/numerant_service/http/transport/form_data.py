"""Multipart uploads whose files may be too large to hold in memory."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import Request
from starlette.datastructures import FormData, UploadFile

from numerant.errors import Unavailable


@asynccontextmanager
async def parsed(request: Request, max_files: int) -> AsyncIterator[FormData]:
    try:
        async with request.form(max_files=max_files, max_fields=10) as parts:
            yield parts
    except OSError as error:
        raise Unavailable(f"The upload could not be held on disk: {error.strerror}.") from error


def files(parts: FormData) -> list[UploadFile]:
    return [part for part in parts.getlist("file") if isinstance(part, UploadFile)]
