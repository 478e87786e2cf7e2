"""A cell's page and address as the text that URLs hold, such as `p3-f5` or `p3-t1r2c4`."""

import re

from numerant.errors import NotFound
from numerant.pages import Definition
from numerant.pages.layout import Address, CellAddress, FieldAddress, StrayAddress

CELL_ID = r"p([1-9][0-9]{0,5})-(?:f([0-9]{1,5})|t([0-9]{1,5})r([0-9]{1,5})c([0-9]{1,5})|s([0-9]{1,5}))"


class CellIds:
    """A field goes by its place in the definition, since its name may be anything."""

    def __init__(self, definition: Definition | None) -> None:
        self._names = {number: each.name for number, each in enumerate(definition.fields if definition else [], 1)}
        self._numbers = {name: number for number, name in self._names.items()}

    def id_of(self, page: int, address: Address) -> str:
        return f"p{page}-f{self._numbers[address.name]}" if isinstance(address, FieldAddress) else f"p{page}-{address}"

    def parse(self, cell_id: str) -> tuple[int, Address]:
        found = re.fullmatch(CELL_ID, cell_id)
        match [int(each) if each else None for each in found.groups()] if found else None:
            case [int(page), int(field), *_] if field in self._names:
                return page, FieldAddress(self._names[field])
            case [int(page), None, int(table), int(row), int(column), None]:
                return page, CellAddress(table, row, column)
            case [int(page), *_, int(stray)]:
                return page, StrayAddress(stray)
        raise no_cell(cell_id)

    def order_of(self, page: int, address: Address) -> tuple[int, ...]:
        """In which a review goes through them."""
        match address:
            case FieldAddress(name):
                return page, 0, self._numbers[name]
            case CellAddress(table, row, column):
                return page, 1, table, row, column
            case StrayAddress(number):
                return page, 2, number


def no_cell(cell_id: str) -> NotFound:
    return NotFound(f"The stack has no cell {cell_id[:80]!r}.")
