"""Propose a definition of columns from tables that have been read: their headings, kinds and formats."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from numerant.answers import Cell, Table
from numerant.errors import InvalidInput
from numerant.pages.definition import Column, Definition
from numerant.tasks.base import FOREIGN
from numerant.tasks.number import values

LEAST_CELLS = 5  # that are sure, before a column's format is made a rule
AGREEING = 0.95  # of those
MOST_TABLES = 50  # of a layout, that are looked at


def propose_columns(tables: Iterable[Table], layout: int | None = None) -> Definition:
    """For one layout: by default, the one with the most cells."""
    by_layout: dict[int, list[Table]] = defaultdict(list)
    for table in tables:
        if len(by_layout[table.layout]) < MOST_TABLES:
            by_layout[table.layout].append(table)
    if layout is None:
        layout = max(
            by_layout, key=lambda each: sum(len(row) for own in by_layout[each] for row in own.rows), default=0
        )
    if not (own := by_layout.get(layout)):
        raise InvalidInput("No table was found to take the columns from.")
    columns: dict[str, Column] = {}
    for at in range(len(own[0].rows[0])):
        name = _name(own, at) or f"c{at + 1}"
        while name in columns:
            name = f"{name[:56]} {at + 1}"
        columns[name] = Column(name=name, **_format([row[at] for each in own for row in each.rows[each.headings :]]))
    return Definition(columns=list(columns.values()))


def _name(tables: Sequence[Table], column: int) -> str:
    """The heading as most pages have it."""
    headings = (
        " ".join(text for row in each.rows[: each.headings] if FOREIGN not in (text := row[column].text)).strip()
        for each in tables
    )
    return next((name[:64] for name, _ in Counter(filter(None, headings)).most_common(1)), "")


def _format(cells: Sequence[Cell]) -> dict[str, Any]:
    """A range is not proposed, since a few pages cannot show one."""
    words = [cell for cell in cells if cell.status == "words"]
    if 2 * len(words) > sum(cell.status != "blank" for cell in cells):
        return {"kind": "text"} if 2 * sum(cell.text != FOREIGN for cell in words) > len(words) else {"words": True}
    sure = [cell for cell in cells if cell.status == "ok" and cell.value is not None and not cell.ditto_of]
    if len(sure) < LEAST_CELLS or any(
        re.match(r"0\d", cell.text) for cell in sure
    ):  # a rule would cost an ID its zeros
        return {}
    places = Counter(values.decimal_places(values.meanings(cell.text)[-isinstance(cell.value, int)]) for cell in sure)
    ((usual, count),) = places.most_common(1)
    if count < AGREEING * len(sure):
        return {}
    return {"places": usual} if usual else {"decimals": 0}
