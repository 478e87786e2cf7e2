"""Labels in JSON, as the rows of a table: JSON Lines, a list of records, a map of names, or a Label Studio export."""

import io
import json
from collections.abc import Iterator
from typing import Any

from numerant.errors import InvalidDataset, TooLarge
from numerant_training.datasets.uploads.tables import MISSING, Row, text_of

SUFFIXES = (".json", ".jsonl", ".ndjson")
MOST_VALUES = 4_000_000  # each becomes a Python object
MOST_KEYS = 64


def rows_of(data: bytes, name: str) -> Iterator[Row]:
    """A row of titles, and then one for each record. Nothing, if the JSON has another shape."""
    if sum(map(data.count, b",[{\n")) > MOST_VALUES:
        raise TooLarge(f"{name} holds over {MOST_VALUES:,} values, which is the limit. Export it as CSV.")
    records = [(number, flat) for number, record in enumerate(_records(data, name), 1) for flat in _flat(record)]
    titles = list(dict.fromkeys(key for _, record in records for key in record))
    if 0 < len(titles) <= MOST_KEYS:
        yield 0, titles
        yield from ((number, [_cell(record.get(title)) for title in titles]) for number, record in records)


def _records(data: bytes, name: str) -> list[Any]:
    text = text_of(io.BytesIO(data), name)
    if not name.lower().removesuffix(".gz").endswith(".json"):
        return [_parsed(line, f"{name}, row {number}") if line.strip() else None for number, line in enumerate(text, 1)]
    document = _parsed(text.read(), name)
    if isinstance(document, dict):
        return [{"file": file, "label": label} for file, label in document.items()]
    return document if isinstance(document, list) else []


def _parsed(text: str, where: str) -> Any:
    try:
        return json.loads(text, parse_float=str)  # 12.50 stays as typed
    except (ValueError, RecursionError) as error:
        raise InvalidDataset(f"{where} is not valid JSON: {error}.") from None


def _flat(record: Any) -> list[dict[str, Any]]:
    """A Label Studio task gives a record for each answer, so that annotators who disagree are noticed."""
    match record:
        case {"data": dict(data), "annotations": list(annotations)}:
            files = {key: value for key, value in data.items() if key.lower() != "label"}
            return [{**files, "label": answer} for annotation in annotations for answer in _answers(annotation)]
        case dict():
            return [record]
    return []


def _answers(annotation: Any) -> Iterator[Any]:
    match annotation:
        case {"was_cancelled": True}:
            return
        case {"result": list(results)}:
            for result in results:
                match result:
                    case {"value": {"x": _}}:
                        yield "a region of the image"
                    case {"value": {"choices": answer} | {"text": answer} | {"number": answer}}:
                        yield answer


def _cell(value: Any) -> str:
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    return MISSING if value is None else "[...]" if isinstance(value, list | dict) else str(value)
