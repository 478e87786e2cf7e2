"""Replies that are msgspec structs, which FastAPI can neither encode nor describe."""

from typing import Any

import msgspec
from fastapi import Response

REFERENCE = "#/components/schemas/{}"
SCHEMAS: dict[str, Any] = {}  # of every struct that a route describes, for the OpenAPI document


def described(kind: Any) -> dict[int | str, dict[str, Any]]:
    """For a route's `responses`."""
    (schema,), components = msgspec.json.schema_components([kind], ref_template=REFERENCE.format("{name}"))
    SCHEMAS.update(_without_tuples(components))
    return {200: {"content": {"application/json": {"schema": schema}}}}


def _without_tuples(schema: Any) -> Any:
    """Generators of clients do not know `prefixItems`. Our tuples are of one type, so a list says as much."""
    if isinstance(schema, list):
        return list(map(_without_tuples, schema))
    if not isinstance(schema, dict):
        return schema
    plain = {key: _without_tuples(value) for key, value in schema.items()}
    if items := plain.pop("prefixItems", None):
        plain["items"] = items[0]
    return plain


def reply(content: object) -> Response:
    return Response(msgspec.json.encode(content), media_type="application/json")
