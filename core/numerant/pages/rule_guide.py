"""Kinds and rules as an editor shows them: their plain titles, and a definition's faults in those words."""

import re
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from numerant.pages.definition import RULES_OF, Column, Definition, Kind

RULE_TITLES = {
    "min": "Lowest",
    "max": "Highest",
    "decimals": "Most decimal places",
    "length": "Exact digits",
    "places": "Exact decimal places",
    "cells": "Boxes in a row",
    "date": "Date format",
    "checksum": "Check digit",
    "pattern": "Pattern",
    "choices": "Allowed values",
}
KIND_TITLES: dict[Kind, str] = {"number": "A number", "text": "Text", "tick": "A tick", "skip": "Skip it"}
LISTED_FAULTS = 3
_QUOTED_RULE = re.compile(rf"\b({'|'.join(RULE_TITLES)})(?=, [-\d]| is no rule)")  # as in "min, 5, is above max, 3"


def column_schema() -> dict[str, Any]:
    """Rules come the most used first, each with the `x-kinds` that it suits."""
    schema = Column.model_json_schema()
    own = schema["properties"]
    own["kind"]["x-titles"] = KIND_TITLES
    for rule, title in RULE_TITLES.items():
        kinds = [kind for kind in get_args(Kind) if kind != "skip" and rule in RULES_OF.get(kind, RULE_TITLES)]
        own[rule] = own.pop(rule) | {"title": title, "x-kinds": kinds}
    return schema


def faults_in(definition: dict[str, Any]) -> list[str]:
    try:
        Definition.model_validate(definition)
    except ValidationError as error:
        return [_in_words(fault, definition) for fault in error.errors()[:LISTED_FAULTS]]
    return []


def _in_words(fault: ErrorDetails, definition: dict[str, Any]) -> str:
    cause = fault["msg"].removeprefix("Value error, ")[:300].replace("Input should", "it should")
    cause = _QUOTED_RULE.sub(lambda rule: f"“{RULE_TITLES[rule[0]]}”", cause)
    match fault["loc"]:
        case ("fields" | "columns" as key, int(at), *rest):
            member = definition[key][at]
            name = member.get("name") if isinstance(member, dict) else None
            where = f"“{str(name)[:64]}”" if name else f"{str(key)[:-1].capitalize()} {at + 1}"
            rule = f", {RULE_TITLES.get(str(rest[0]), str(rest[0])[:64])}" if rest else ""
            return f"{where}{rule}: {cause}."
    return f"{cause[:1].upper()}{cause[1:]}."
