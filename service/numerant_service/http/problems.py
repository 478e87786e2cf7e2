"""Errors as RFC 9457 problem documents."""

from http import HTTPStatus
from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from numerant import errors

MEDIA_TYPE = "application/problem+json"
STATUSES: dict[type[Exception], int] = {
    errors.InvalidInput: 422,
    errors.Unauthorized: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.TimedOut: 408,
    errors.Conflict: 409,
    errors.TooLarge: 413,
    errors.UnsupportedEncoding: 415,
    errors.Unavailable: 503,
}
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 408: {"Connection": "close"}, 503: {"Retry-After": "1"}}


class Problem(BaseModel):
    title: str
    status: int
    code: str = Field(description="A stable name for the kind of failure.")
    detail: str = Field(description="What arrived, and what would work.")


def status_of(error: Exception) -> int:
    return next((status for kind, status in STATUSES.items() if isinstance(error, kind)), 500)


def problem_response(error: Exception, path: str) -> Response:
    headers = None
    if isinstance(error, RequestValidationError):
        error = errors.invalid_fields(error.errors())
    if isinstance(error, HTTPException):
        status, headers = error.status_code, error.headers
        code, detail = HTTPStatus(status).name.lower(), f"{error.detail}. /docs lists the routes."
    elif isinstance(error, errors.NumerantError):
        status = status_of(error)
        code, detail, headers = error.code, str(error), HEADERS.get(status)
    else:
        status, code, detail = (500, "error", "The server failed. Its log has the cause, under this request's id.")
    detail = detail.encode(errors="replace").decode()  # it may quote half a surrogate pair
    if path.startswith("/v2"):  # the inference protocol has its own form, and uses 400 for bad input
        return JSONResponse({"error": detail}, 400 if status == 422 else status, headers)
    problem = Problem(title=HTTPStatus(status).phrase, status=status, code=code, detail=detail)
    return JSONResponse(problem.model_dump(), status, headers, MEDIA_TYPE)


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """The OpenAPI description of these error replies."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {status: {"description": HTTPStatus(status).phrase, "content": content} for status in statuses}
