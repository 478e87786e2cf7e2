"""A form that is ready to read pages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, Field

from numerant.arrays import Array, Picture, Size
from numerant.errors import InvalidInput
from numerant.inputs.documents import Page
from numerant.pages.cutting import Cut, cut
from numerant.pages.definition import Definition, FormField
from numerant.pages.geometry import Corners, bounds, corners_of, moved
from numerant.pages.layout import FieldAddress, Layout, Region
from numerant.pages.locating.forms.alignment import InkMap
from numerant.pages.locating.forms.blank_pages import is_blank
from numerant.pages.locating.forms.fields import PARTLY_COVERED, place_field
from numerant.pages.locating.forms.landmarks import Landmarks
from numerant.pages.locating.forms.other_sheets import has_another_sheet
from numerant.pages.locating.forms.placing import SMALLEST, Placement, place_among, place_by_corners, tell_apart
from numerant.pages.locating.forms.printing import FieldPrint
from numerant.pages.locating.forms.reprints import sections_of
from numerant.pages.marks import Writing
from numerant.pages.models import PageModels
from numerant.registry.model import Model

ANOTHER_SHEET = "The picture holds more than one sheet, and only one was read. Give each a picture of its own."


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
        self._prints: dict[tuple[int, str], FieldPrint] = {}
        self._landmarks: dict[int, Landmarks] = {}
        for field in definition.fields:
            if field.page > len(pages):
                raise InvalidInput(f"The field {field.name!r} is on page {field.page}, but the form has {len(pages)}.")
            (width, height), (left, top, right, bottom) = pages[field.page - 1].size, field.box
            if min(left, top) < -0.02 * width or right > 1.02 * width or bottom > 1.02 * height:
                raise InvalidInput(f"The box of {field.name!r} is not inside the reference, which is {width}x{height}.")

    def locate(
        self, page: Page, models: PageModels, corners: ArrayLike | None = None, form_page: int | None = None
    ) -> Layout:
        """A person may say which page of the form it is, from 1, and where the reference's four `corners` lie on it.

        Those go clockwise from the reference's top left, in the pixels of the page's original.
        """
        if form_page is not None and not 1 <= form_page <= len(self.pages):
            raise InvalidInput(f"Got page {form_page}, but the form has {len(self.pages)}.")
        numbers = [form_page] if form_page else range(1, len(self.pages) + 1)
        references, ink_map = [self.pages[number - 1].ink_map for number in numbers], InkMap(page.picture)
        if corners is not None:
            given = _in_picture(corners, page)
            matches = {at: place_by_corners(each, ink_map, given) for at, each in enumerate(references)}
        elif is_blank(page.picture):  # before what shows through can be matched
            return Layout(unmatched="The page is blank.", blank=True)
        elif not (matches := place_among(references, ink_map)):
            return Layout(unmatched="The page is not this form.")
        at, sure = tell_apart(matches)
        regions = list(self._regions(page, models.numbers, numbers[at], matches[at]))
        if not sure:
            regions = [each._replace(doubt="This may be another page of the form.") for each in regions]
        is_shared = corners is None and has_another_sheet(page.picture, matches[at], references)
        return Layout(regions, form_page=numbers[at], notes=[ANOTHER_SHEET] if is_shared else ())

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

    def cuts_at(self, picture: Picture, number: int, corners: Sequence[Corners], model: Model) -> list[Cut]:
        """What is read of each field of a page, from 1, given where they were located."""
        cuts = [cut(picture, each) for each in corners]
        return [read for read, _, _ in self._without_print(cuts, number, model)]

    def _without_print(self, cuts: list[Cut], number: int, model: Model) -> Iterator[tuple[Cut, Writing, str | None]]:
        blanks = [self.pages[number - 1].blank_of(*pair) for pair in zip(self.fields_on(number), cuts, strict=True)]
        return self._print_of(number, model).separate(cuts, blanks)

    def _regions(self, page: Page, model: Model, number: int, placement: Placement) -> Iterator[Region]:
        own, fields, field_print = self.pages[number - 1], self.fields_on(number), self._print_of(number, model)
        sections = sections_of(self._landmarks_of(number), placement, field_print.is_of_a_blank)
        placed = [place_field(each.placement, own.box_of(field)) for field, each in zip(fields, sections, strict=True)]
        # Boxes that are printed in a pale colour are meant to vanish in a scan.
        boxes_vanished = sum(each.hidden > 0.9 for each in placed) > max(2, len(fields) / 2)
        cuts = [cut(page.picture, each.corners) for each in placed]
        for field, section, place, whole, (read, writing, print_doubt) in zip(
            fields, sections, placed, cuts, self._without_print(cuts, number, model), strict=True
        ):
            covered = PARTLY_COVERED if place.hidden and not boxes_vanished else None
            doubt = place.doubt or section.doubt or covered or print_doubt
            yield Region(FieldAddress(field.name), place.corners, writing, doubt, cut=None if read is whole else read)

    def _print_of(self, number: int, model: Model) -> FieldPrint:
        if (key := (number, model.version)) not in self._prints:
            own = self.pages[number - 1]
            cuts = [own.blank_of(field) for field in self.fields_on(number)]
            self._prints[key] = FieldPrint(cuts, model, self.definition.blank, own.sheets)
        return self._prints[key]

    def _landmarks_of(self, number: int) -> Landmarks:
        if number not in self._landmarks:
            own = self.pages[number - 1]
            corners = (moved(corners_of(own.box_of(each)), own.ink_map.from_picture) for each in self.fields_on(number))
            self._landmarks[number] = Landmarks(own.ink_map, [bounds(each, own.ink_map.size) for each in corners])
        return self._landmarks[number]


def _in_picture(corners: ArrayLike, page: Page) -> Corners:
    points = np.asarray(corners, np.float32)
    is_near = points.shape == (4, 2) and (np.abs(points) < 4 * max(page.size)).all()
    if not (is_near and cv2.isContourConvex(points) and cv2.contourArea(points, oriented=True) > SMALLEST**2):
        raise InvalidInput("Give the sheet's four corners as x and y, clockwise from the top left of the form.")
    return np.asarray(points * page.picture.shape[1] / page.size[0] - 0.5)
