"""People's corrections. They are kept apart from the model's readings and laid over them, so they outlast any run.

Each is a file of its own, so that none can overwrite another. A field's is named for its place in the definition.
A table cell's is named for its middle on the page, since another model may take the table to be the other way up,
and number its rows from the other end.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from math import dist

from numerant.answers import Cell
from numerant.errors import InvalidInput, NotFound
from numerant.pages import correct, sheets_of
from numerant.tasks.number.rules import NO_RULES
from numerant_service.stacks.stored import ReadPage, StoredStack

CELL_ID = r"p([1-9][0-9]{0,5})-(f[0-9]{1,5}|t[0-9]{1,5}r[0-9]{1,5}c[0-9]{1,5})"


class CorrectedStack:
    """For one request: it does not see corrections that others make meanwhile."""

    def __init__(self, stack: StoredStack) -> None:
        self.stored, self._definition = stack, stack.definition
        fields = self._definition.fields if self._definition else []
        self._short_names = {field.name: f"f{number}" for number, field in enumerate(fields, 1)}
        self._reach = max((field.page for field in fields), default=1) - 1  # from a page to the rest of its sheet

    def pages(self, start: int = 1, stop: int | None = None) -> Iterator[ReadPage]:
        """Those in the range that have been read: corrected, and then checked sheet by sheet."""
        last = stop and stop + self._reach
        pages = self.stored.read_pages(max(1, start - self._reach), last)
        for page in self._checked(map(self._corrected, pages)):
            if page.reading.status in ("ok", "uncertain"):
                doubts = (cell.status == "uncertain" for cell in page.reading.cells().values())
                page.reading.status = "uncertain" if any(doubts) else "ok"
            if page.number >= start and (stop is None or page.number < stop):
                yield page

    def id_of(self, page: ReadPage, name: str) -> str:
        """Unlike a field's name, it is safe in a URL."""
        return f"p{page.number}-{self._short_names.get(name, name)}"

    def find(self, cell_id: str) -> tuple[ReadPage, str]:
        """The cell's page and name."""
        if found := re.fullmatch(CELL_ID, cell_id):
            for page in self.pages(int(found[1]), int(found[1]) + 1):
                for name in page.reading.cells():
                    if self.id_of(page, name) == cell_id:
                        return page, name
        raise NotFound(f"The stack has no cell {cell_id[:80]!r}. Its review and its pages list them.")

    def set_text(self, cell_id: str, text: str | None) -> None:
        """With None, the model's reading stands again."""
        page, name = self.find(cell_id)
        cells, folder = page.reading.cells(), self.stored.folder
        if cells[name].span == [0, 0]:
            raise InvalidInput(f"{cell_id} is part of a merged cell. Correct the one at its top left.")
        spent = {file for file in self._files[page.number] if self._name_of(file, cells) == name}
        if text is not None:
            place = self._short_names.get(name) or "-".join(map(str, _middle(cells[name])))
            file = f"corrections/{page.number}/{place}"
            folder.write(file, self._with_text(cells[name], name, text).text.encode())
            spent.discard(file)
        for file in spent:
            folder.remove(file)
        del self._files

    @cached_property
    def _files(self) -> defaultdict[int, list[str]]:
        files = defaultdict[int, list[str]](list)
        for file in self.stored.folder.names("corrections"):
            files[int(file.split("/")[1])].append(file)
        return files

    def _corrected(self, page: ReadPage) -> ReadPage:
        reading = page.reading
        for file in self._files[page.number]:
            cells = reading.cells()
            if (name := self._name_of(file, cells)) and (text := self.stored.folder.get(file)) is not None:
                known = self._with_text(cells[name], name, text.decode())
                if reading.fields:
                    reading.fields[name] = known
                elif reading.tables:
                    table, row, column = (int(number) - 1 for number in re.findall(r"\d+", name))
                    reading.tables[table].rows[row][column] = known
        return page

    def _checked(self, pages: Iterator[ReadPage]) -> Iterator[ReadPage]:
        if not self._definition:
            yield from pages
            return
        for sheet in sheets_of(pages, self._definition):
            for page in sheet.pages:
                assert isinstance(page, ReadPage)
                page.reading.fields = {name: sheet.cells[name] for name in page.reading.cells()}
                page.reading.failed_checks = sheet.failed_checks
                yield page

    def _with_text(self, cell: Cell, name: str, text: str) -> Cell:
        return correct(cell, text, self._definition.by_name[name] if self._definition else NO_RULES)

    def _name_of(self, file: str, cells: dict[str, Cell]) -> str | None:
        place = file.rpartition("/")[2]
        if self._definition:
            name = self._definition.fields[int(place[1:]) - 1].name
            return name if name in cells else None
        x, y = map(int, place.split("-"))
        around = [
            (dist((x, y), _middle(cell)), cell.span == [0, 0], name)
            for name, cell in cells.items()
            if cell.box[0] <= x <= cell.box[2] and cell.box[1] <= y <= cell.box[3]
        ]
        return min(around)[2] if around else None


def _middle(cell: Cell) -> tuple[int, int]:
    left, top, right, bottom = cell.box
    return (left + right) // 2, (top + bottom) // 2
