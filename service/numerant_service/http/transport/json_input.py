"""JSON bodies, parsed by simdjson where it is installed. It has no wheel for Python 3.14."""

import json
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import msgspec

from numerant import limits
from numerant.errors import InvalidInput, TooLarge

_parse: Callable[[bytes], Any] = msgspec.json.decode
_ARRAYS: tuple[type, ...] = (list,)
_OBJECTS: tuple[type, ...] = (dict,)
_LAZY: tuple[type, ...] = ()
if find_spec("simdjson"):
    from numerant_service.http.transport import simd_json

    _parse, _LAZY = simd_json.parse, (simd_json.ARRAY, simd_json.OBJECT)
    _ARRAYS, _OBJECTS = (simd_json.ARRAY, list), (simd_json.OBJECT, dict)


def parse_plain(body: bytes) -> Any:
    """The slow way, which accepts NaN and byte-order marks and says where a mistake is."""
    try:
        return json.loads(body)
    except RecursionError:
        raise _too_deep() from None
    except ValueError as error:
        raise InvalidInput(f"The body is not valid JSON: {error}.") from None


def check_depth(value: Any) -> None:
    level = [value]
    for _ in range(limits.JSON_DEPTH + 1):
        containers = [
            each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list)
        ]
        if not containers:
            return
        level = [inner for each in containers for inner in each]
    raise _too_deep()


def parse_with_pixels(body: bytes) -> dict[str, Any]:
    """A JSON object whose `pixels` may be a NumPy array, if they are regular. A bare array counts as `pixels`."""
    if len(body) > limits.ARRAY_VALUES and body.count(b",") + body.count(b"[") // 2 > 1.2 * limits.ARRAY_VALUES:
        raise TooLarge(f"The body holds more than {limits.ARRAY_VALUES:,} values, which is the limit.")
    try:
        document = _parse(body)
    except (ValueError, RuntimeError):
        document = parse_plain(body)
    if type(document) in _ARRAYS:
        return {"pixels": _regular(document, body)}
    if type(document) not in _OBJECTS:
        raise InvalidInput('The body must be a JSON object, such as {"pixels": [...]}.')
    if len(document) > 16:
        raise InvalidInput(f"The body has {len(document):,} keys; it needs one, such as 'pixels'.")
    return {key: _regular(document[key], body) if key == "pixels" else _plain(document[key]) for key in document}


def _regular(values: Any, body: bytes) -> Any:
    if type(values) in _LAZY and type(values) in _ARRAYS:
        if len(shape := simd_json.shape_of(values)) > limits.JSON_DEPTH:
            raise _too_deep()
        if (array := simd_json.regular_array(values, shape, body)) is not None:
            return array
    return _plain(values)


def _plain(value: Any) -> Any:
    return simd_json.plain(value) if type(value) in _LAZY else value


def _too_deep() -> InvalidInput:
    return InvalidInput(f"The JSON is nested more than {limits.JSON_DEPTH} deep, which is the limit.")
