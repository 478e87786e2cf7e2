"""What is amiss with a cell, in words for someone who has never seen a definition."""

from numerant.answers import Cell
from numerant.pages.definition import Column
from numerant.tasks.base import FOREIGN
from numerant.tasks.number import values

_RULES = {
    "min": "is below the lowest allowed, {:.15g}",
    "max": "is above the highest allowed, {:.15g}",
    "decimals": "has more decimal places than the {} allowed",
    "places": "does not have exactly {} after the decimal mark",
    "length": "is not {} digits long",
    "cells": "does not fit in {} boxes",
    "choices": "is not one of the allowed values",
    "pattern": "does not match the pattern {}",
    "date": "is not a date such as {}",
    "checksum": "has the wrong check digit",
}
_OF_VALUES = ("min", "max", "decimals", "places")


def misfit(text: str, column: Column | None) -> str | None:
    """How a text breaks the rules of its column, if it does."""
    if not column or column.words or column.kind == "skip" or text in ("", FOREIGN, values.DITTO):
        return None
    if column.kind == "tick":
        return None if text in ("0", "1") else f"“{text}” is no tick. Type 1 for a tick, or 0 for none."
    if not (rule := column.broken_by(column.as_meant(text))):
        return None
    if rule in _OF_VALUES and not values.meanings(text):
        return no_number(text)
    if rule in ("decimals", "places") and not getattr(column, rule):
        return f"“{text}” is not a whole number."
    return f"“{text}” {_RULES[rule].format(getattr(column, rule))}."


def no_number(text: str) -> str:
    return f"“{text}” is not a number."


def doubt_about(cell: Cell, column: Column | None) -> str:
    if cell.detail and "does not fit the rule" not in cell.detail:
        return cell.detail
    return misfit(cell.text, column) or "It is hard to read."
