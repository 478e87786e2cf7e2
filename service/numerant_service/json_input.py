"""JSON bodies. Pixels go from text to an array without becoming Python numbers on the way."""

import json
import threading
from math import prod
from typing import Any

import numpy as np
import simdjson

from numerant import limits
from numerant.arrays import Array
from numerant.errors import InvalidInput, TooLarge

_NOT_STRUCTURE = bytes(set(range(256)) - set(b"[],"))
KEPT_PARSER_BYTES = limits.MEGABYTE  # a parser never gives back the memory of its largest document


class _Kept(threading.local):
    """A parser for each thread, since making one costs as much as parsing a digit does."""

    def __init__(self) -> None:
        self.parser = simdjson.Parser()


_kept = _Kept()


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
    """A JSON object whose `pixels` are a float64 array if they are regular. A bare array counts as `pixels`."""
    if len(body) > limits.ARRAY_VALUES and body.count(b",") + body.count(b"[") // 2 > 1.2 * limits.ARRAY_VALUES:
        raise TooLarge(f"The body holds more than {limits.ARRAY_VALUES:,} values, which is the limit.")
    try:
        document: Any = (_kept.parser if len(body) <= KEPT_PARSER_BYTES else simdjson.Parser()).parse(body)
    except (ValueError, RuntimeError):  # also when a traceback still holds the parser's last document
        document = parse_plain(body)
    if isinstance(document, simdjson.Array | list):
        return {"pixels": _regular(document, body)}
    if not isinstance(document, simdjson.Object | dict):
        raise InvalidInput('The body must be a JSON object, such as {"pixels": [...]}.')
    if len(document) > 16:
        raise InvalidInput(f"The body has {len(document):,} keys; it needs one, such as 'pixels'.")
    return {key: _regular(document[key], body) if key == "pixels" else _plain(document[key]) for key in document}


def regular_array(values: simdjson.Array, body: bytes) -> Array | None:
    """The values, if they are all numbers, in rows of equal length, and the only arrays in `body`."""
    shape, inner = [], values
    while isinstance(inner, simdjson.Array) and len(inner):
        shape.append(len(inner))
        inner = inner[0]
    if len(shape) > limits.JSON_DEPTH:
        raise _too_deep()
    try:
        flat = np.frombuffer(values.as_buffer(of_type="d"))
    except (TypeError, ValueError):
        return None
    if len(flat) != prod(shape):
        return None
    if len(shape) == 1:
        return flat if body.find(b"[") == body.rfind(b"[") else None
    # simdjson flattens ragged rows without a word, so compare the brackets and commas with what they should be.
    skeleton = b""
    for length in reversed(shape):
        skeleton = b"[" + (skeleton + b",") * (length - 1) + skeleton + b"]"
    return flat.reshape(shape) if body.translate(None, _NOT_STRUCTURE).strip(b",") == skeleton else None


def _regular(values: Any, body: bytes) -> Any:
    array = regular_array(values, body) if isinstance(values, simdjson.Array) else None
    return _plain(values) if array is None else array


def _plain(value: Any) -> Any:
    if isinstance(value, simdjson.Array):
        return value.as_list()
    return value.as_dict() if isinstance(value, simdjson.Object) else value


def _too_deep() -> InvalidInput:
    return InvalidInput(f"The JSON is nested more than {limits.JSON_DEPTH} deep, which is the limit.")
