"""A form that is ready to read pages."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from numerant.answers import Cell, PageReading
from numerant.arrays import Array, Picture, Size
from numerant.errors import InvalidInput
from numerant.inputs.documents import Page
from numerant.pages.cells import Cut, as_cell, as_words, cut, doubted, read_cuts
from numerant.pages.forms.alignment import Sketch
from numerant.pages.forms.blanks import without_print, writing_in
from numerant.pages.forms.checks import apply_checks
from numerant.pages.forms.definition import Definition, FormField
from numerant.pages.forms.placing import Placement, place, tell_apart
from numerant.pages.geometry import corners_of
from numerant.pages.marks import Writing
from numerant.registry.model import Model
from numerant.tasks import Query


@dataclass(frozen=True)
class FormPage:
    reference: Picture
    size: Size  # of the original, in whose pixels the boxes are
    common: Picture  # what all the sheets that it was defined from have in them, in the reference's frame
    sheets: int

    @cached_property
    def sketch(self) -> Sketch:
        return Sketch(self.reference)

    def box_of(self, field: FormField) -> Array:
        """In the pixels of `reference`."""
        height, width = self.reference.shape
        return np.asarray(np.array(field.box) * np.tile([width / self.size[0], height / self.size[1]], 2))

    def blank_of(self, field: FormField, like: Cut | None = None) -> Cut:
        size = like and (like.picture.shape[1] - 2 * like.margin, len(like.picture) - 2 * like.margin)
        return cut(self.common, corners_of(self.box_of(field)) - 0.5, size)


class Form:
    """Making one is cheap. Its first page costs more than the rest, so keep it."""

    def __init__(self, definition: Definition, pages: list[FormPage]) -> None:
        self.definition, self.pages = definition, pages
        self._unfilled: dict[tuple[int, str], dict[str, bool]] = {}
        for field in definition.fields:
            if field.page > len(pages):
                raise InvalidInput(f"The field {field.name!r} is on page {field.page}, but the form has {len(pages)}.")
            (width, height), (left, top, right, bottom) = pages[field.page - 1].size, field.box
            if min(left, top) < -0.02 * width or right > 1.02 * width or bottom > 1.02 * height:
                raise InvalidInput(f"The box of {field.name!r} is not inside the reference, which is {width}x{height}.")

    def read(self, page: Page, model: Model, threshold: float | None = None) -> PageReading:
        sketch = Sketch(page.picture)
        placements = {number: place(each.sketch, sketch) for number, each in enumerate(self.pages, 1)}
        if not (matches := {number: each for number, each in placements.items() if each}):
            return PageReading("unmatched", model.name, model.version, {}, detail="The page is not this form.")
        number, sure = tell_apart(matches)
        cells = dict(self._cells(page, model, threshold, number, matches[number]))
        if not sure:
            cells = {name: doubted(cell, "This may be another page of the form.") for name, cell in cells.items()}
        cells, failed = apply_checks(self.definition.parsed_checks, cells)
        return PageReading("ok", model.name, model.version, cells, form_page=number, failed_checks=failed or None)

    def drawn(self, number: int) -> Array:
        """A page of the reference, from 1, in colour (blue, green, red), with its fields outlined and named."""
        page = self.pages[number - 1]
        picture, scale = cv2.cvtColor(page.reference, cv2.COLOR_GRAY2BGR), max(0.35, max(page.reference.shape) / 4000)
        for field in self.fields_on(number):
            left, top, right, bottom = page.box_of(field).round().astype(int).tolist()
            cv2.rectangle(picture, (left, top), (right, bottom), (0, 0, 220), 2)
            corner = left + 4, top + round(28 * scale)
            cv2.putText(picture, field.name, corner, cv2.FONT_HERSHEY_SIMPLEX, scale, (200, 60, 0), 1, cv2.LINE_AA)
        return picture

    def fields_on(self, number: int) -> list[FormField]:
        return [field for field in self.definition.fields if field.page == number]

    def _cells(
        self, page: Page, model: Model, threshold: float | None, number: int, placement: Placement
    ) -> Iterator[tuple[str, Cell]]:
        own, fields, unfilled = self.pages[number - 1], self.fields_on(number), self.unfilled_fields(number, model)
        places = [placement.field(own.box_of(field)) for field in fields]
        writings: dict[str, Writing] = {}

        def asked() -> Iterator[tuple[Cut, Query]]:
            for field, (corners, _) in zip(fields, places, strict=True):
                piece = cut(page.picture, corners)
                if field.name in unfilled:
                    piece, writings[field.name] = without_print(
                        piece, own.blank_of(field, piece).picture, unfilled[field.name]
                    )
                else:
                    writings[field.name] = writing_in(piece)
                if not writings[field.name].bare:
                    yield piece, Query(threshold, rules=field)

        readings = iter(list(read_cuts(model, asked())))
        for field, (corners, doubt) in zip(fields, places, strict=True):
            writing = writings[field.name]
            cell = as_cell(page, model, corners, None if writing.bare else next(readings), writing)
            if field.words and cell.status != "blank":
                yield field.name, as_words(cell)
            else:
                yield field.name, doubted(cell, doubt) if doubt else cell

    def unfilled_fields(self, number: int, model: Model) -> dict[str, bool]:
        """The fields in which the form's own sheets have nothing but print, and whether that is more than rules.

        To take a filled reference for the blank would rub out whatever agrees with it. So it is read, and any hint
        of a digit counts. One number on a lone sheet shows that whatever else is in its fields may be writing too.
        """
        if (key := (number, model.version)) not in self._unfilled:
            own, fields = self.pages[number - 1], self.fields_on(number)
            writings = {field.name: writing_in(own.blank_of(field)) for field in fields}
            inked = [field for field in fields if not writings[field.name].bare]
            readings = list(read_cuts(model, ((own.blank_of(field), Query()) for field in inked)))
            stated = self.definition.blank
            written_on = stated is False or any(each.digits and "?" not in each.text for each in readings)
            unfilled = dict.fromkeys(writings, False)
            for field, reading in zip(inked, readings, strict=True):
                marked = unfilled[field.name] = reading.status != "blank" or writings[field.name].plain
                if not stated and (reading.text.strip("?.,-/: ") or (marked and written_on and own.sheets == 1)):
                    del unfilled[field.name]
            self._unfilled[key] = unfilled
        return self._unfilled[key]
