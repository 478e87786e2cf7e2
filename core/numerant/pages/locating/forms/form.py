"""A form that is ready to read pages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from pydantic import BaseModel, Field

from numerant.arrays import Array, Picture, Size
from numerant.errors import InvalidInput
from numerant.inputs.documents import Page
from numerant.pages.cutting import Cut, cut, read_cuts
from numerant.pages.definition import Definition, FormField
from numerant.pages.geometry import corners_of
from numerant.pages.layout import FieldAddress, Layout, Region
from numerant.pages.locating.forms.alignment import InkMap
from numerant.pages.locating.forms.blank_pages import is_blank
from numerant.pages.locating.forms.blanks import without_print, writing_in
from numerant.pages.locating.forms.placing import Placement, place, tell_apart
from numerant.pages.models import PageModels
from numerant.registry.model import Model
from numerant.tasks import Query


@dataclass(frozen=True)
class FormPage:
    reference: Picture
    size: Size  # of the original, in whose pixels the boxes are
    common: Picture  # what all the sheets that it was defined from have in them, in the reference's frame
    sheets: int

    @cached_property
    def ink_map(self) -> InkMap:
        return InkMap(self.reference)

    def box_of(self, field: FormField) -> Array:
        """In the pixels of `reference`."""
        height, width = self.reference.shape
        return np.asarray(np.array(field.box) * np.tile([width / self.size[0], height / self.size[1]], 2))

    def blank_of(self, field: FormField, like: Cut | None = None) -> Cut:
        size = like and (like.picture.shape[1] - 2 * like.margin, len(like.picture) - 2 * like.margin)
        return cut(self.common, corners_of(self.box_of(field)) - 0.5, size)


class LeftOut(BaseModel):
    """A sheet that was given for a form, and was of no use."""

    file: str
    page: int = Field(description="Within the file, from 1.")
    reason: str


class Form:
    """Making one is cheap. Its first page costs more than the rest, so keep it."""

    def __init__(self, definition: Definition, pages: list[FormPage], left_out: Sequence[LeftOut] = ()) -> None:
        self.definition, self.pages, self.left_out = definition, pages, left_out
        self._unfilled: dict[tuple[int, str], dict[str, bool]] = {}
        for field in definition.fields:
            if field.page > len(pages):
                raise InvalidInput(f"The field {field.name!r} is on page {field.page}, but the form has {len(pages)}.")
            (width, height), (left, top, right, bottom) = pages[field.page - 1].size, field.box
            if min(left, top) < -0.02 * width or right > 1.02 * width or bottom > 1.02 * height:
                raise InvalidInput(f"The box of {field.name!r} is not inside the reference, which is {width}x{height}.")

    def locate(self, page: Page, models: PageModels) -> Layout:
        if is_blank(page.picture):
            return Layout(unmatched="The page is blank.", blank=True)
        ink_map = InkMap(page.picture)
        placements = {number: place(each.ink_map, ink_map) for number, each in enumerate(self.pages, 1)}
        if not (matches := {number: each for number, each in placements.items() if each}):
            return Layout(unmatched="The page is not this form.")
        number, sure = tell_apart(matches)
        regions = list(self._regions(page, models.numbers, number, matches[number]))
        if not sure:
            regions = [each._replace(doubt="This may be another page of the form.") for each in regions]
        return Layout(regions, form_page=number)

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

    def _regions(self, page: Page, model: Model, number: int, placement: Placement) -> Iterator[Region]:
        own, unfilled = self.pages[number - 1], self.unfilled_fields(number, model)
        for field in self.fields_on(number):
            corners, doubt = placement.field(own.box_of(field))
            cleaned = piece = cut(page.picture, corners)
            if field.name in unfilled:
                cleaned, writing = without_print(piece, own.blank_of(field, piece).picture, unfilled[field.name])
            else:
                writing = writing_in(piece)
            yield Region(FieldAddress(field.name), corners, writing, doubt, cut=None if cleaned is piece else cleaned)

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
