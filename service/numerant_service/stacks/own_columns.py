"""The names, kinds, rules and checks that people gave to one stack's columns after it was read."""

from typing import Any

import msgspec
from msgspec import Struct

from numerant.pages import Definition, Form
from numerant.pages.resolving.layouts import Shape
from numerant_service.stacks.stored import StoredStack

FILE = "columns.json"


class _Entry(Struct):
    shape: Shape | None  # of the tables that it is for; with none, it stands in for the form's definition
    definition: dict[str, Any]


class OwnColumns:
    def __init__(self, stack: StoredStack) -> None:
        self._stack, self.stored = stack, stack.folder.get(FILE) or b"[]"

    def definition(self) -> Definition | None:
        """Of the stack's form."""
        changed = (Definition.parse(each.definition) for each in self._entries() if not each.shape)
        return next(changed, None) or self._stack.definition

    def by_shape(self) -> list[tuple[Shape, Definition]]:
        """In a stack that has no form, the latest first."""
        return [(each.shape, Definition.parse(each.definition)) for each in self._entries() if each.shape]

    def form(self) -> Form | None:
        """To read the pictures with, so that a column of ticks or of text is read as that."""
        definition = self.definition() or next((each for _, each in self.by_shape()), None)
        form = self._stack.form()
        return Form(definition, form.pages if form else []) if definition else None

    def save(self, shape: Shape | None, definition: Definition) -> None:
        others = [each for each in self._entries() if shape and each.shape and not each.shape.is_like(shape)]
        entry = _Entry(shape, definition.model_dump(mode="json", exclude_unset=True))
        self._stack.folder.write(FILE, msgspec.json.encode([entry, *others]))

    def _entries(self) -> list[_Entry]:
        return msgspec.json.decode(self.stored, type=list[_Entry])
