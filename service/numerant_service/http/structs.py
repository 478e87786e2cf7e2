"""Replies that are msgspec structs, which FastAPI can neither encode nor describe."""

from typing import Any

import msgspec
from fastapi import Response

REFERENCE = "#/components/schemas/{}"
SCHEMAS: dict[str, Any] = {}  # of every struct that a route describes, for the OpenAPI document


def described(kind: Any) -> dict[int | str, dict[str, Any]]:
    """For a route's `responses`."""
    (schema,), components = msgspec.json.schema_components([kind], ref_template=REFERENCE.format("{name}"))
    SCHEMAS.update(components)
    return {200: {"content": {"application/json": {"schema": schema}}}}


def reply(content: object) -> Response:
    return Response(msgspec.json.encode(content), media_type="application/json")
