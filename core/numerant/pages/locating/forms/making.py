"""Make a form from blank or filled sheets."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from math import sqrt

import cv2
import numpy as np

from numerant import limits
from numerant.arrays import Ink, Picture, Size
from numerant.errors import InvalidInput, TooLarge
from numerant.inputs.documents import Page
from numerant.pages.definition import Definition
from numerant.pages.geometry import components, ink_of, kernel, moved, resized
from numerant.pages.locating.forms.alignment import Sketch
from numerant.pages.locating.forms.form import Form, FormPage
from numerant.pages.locating.forms.placing import Placement, place
from numerant.pages.locating.forms.proposals import propose
from numerant.pages.models import PageModels

REFERENCE_PIXELS = 4_000_000
MOST_SHEETS = 9  # of each page; more add little to what they have in common
LEAST_INK = 0.002  # the share of a reference that must be print


@dataclass
class _Pile:
    """The sheets that show one page of a form."""

    reference: Picture
    size: Size
    sketch: Sketch
    inks: list[Ink] = field(default_factory=list)

    def add(self, page: Page, placement: Placement) -> None:
        if len(self.inks) == MOST_SHEETS or not placement.certain:
            return
        height, width = self.reference.shape
        picture, to_small = resized(page.picture, min(1, sqrt(1.5 * self.reference.size / page.picture.size)))
        lattice = np.stack(np.meshgrid(np.arange(7.5, width + 16, 16), np.arange(7.5, height + 16, 16)), axis=-1)
        places = moved(placement.to_page(moved(lattice, self.sketch.from_picture)), to_small).astype(np.float32)
        dense = cv2.resize(places, None, fx=16, fy=16)[:height, :width]
        self.inks.append(_ink(cv2.remap(picture, dense, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)))

    def page(self) -> FormPage:
        if len(self.inks) == 1:
            return FormPage(self.reference, self.size, self.reference, 1)
        # Lower than the median, since half the sheets may well have a 1 or a 0 in the same box.
        slack = 2 * round(max(self.reference.shape) / 1200) + 1
        spread = np.sort([cv2.dilate(ink, kernel(slack, slack)) for ink in self.inks], axis=0)[len(self.inks) // 5]
        common = np.minimum(self.inks[0], cv2.add(spread, spread))
        # What is left of a digit where the others cross it goes too. Long marks are rules, or hang on one.
        labels, stats = components(self.inks[0] > 40)
        lost = np.bincount(labels[self.inks[0] // 2 > common], minlength=len(stats)) > 0.12 * stats[:, 4]
        lost &= stats[:, 2:4].max(axis=1) < 0.1 * max(common.shape)
        lost[0] = False
        common[cv2.dilate(lost[labels].view(np.uint8), kernel(3, 3)) > 0] = 0
        return FormPage(self.reference, self.size, ~common, len(self.inks))


def make_form(pages: Iterable[tuple[str, Page]], definition: Definition, models: PageModels) -> Form:
    """From pages and the names of their files. If `definition` has no fields, they are proposed.

    The first pages are the reference: as many as the definition names. After those, a page like an earlier one is
    another sheet of it, and any other page of the first file is a further page of the form.
    """
    named = max((each.page for each in definition.fields), default=1)
    piles: list[_Pile] = []
    first = None
    for file, page in islice(pages, limits.FORM_SHEETS):
        first = file if first is None else first
        sketch = Sketch(page.picture)
        placed = [(pile, each) for pile in piles if len(piles) >= named and (each := place(pile.sketch, sketch))]
        if placed:
            pile, placement = max(placed, key=lambda pair: pair[1].likeness)
            pile.add(page, placement)
        elif len(piles) < named or file == first:
            if np.mean(sketch.ink > 60) >= LEAST_INK and min(page.picture.shape) >= 64:
                piles.append(_pile(page))
            elif len(piles) < named:
                raise InvalidInput(f"{file} has too little print to be a form's reference.")
        if len(piles) > limits.FORM_PAGES:
            raise TooLarge(f"{file} has over {limits.FORM_PAGES} different pages, the limit for a form.")
    if not piles:
        raise InvalidInput("A form needs a file: a blank sheet, or filled ones.")
    own = [pile.page() for pile in piles]
    if not definition.fields:
        fields = propose(own, [pile.inks for pile in piles], models.numbers)[: limits.FORM_FIELDS]
        definition = Definition(fields=fields, blank=definition.blank)
    return Form(definition, own)


def _pile(page: Page) -> _Pile:
    reference = resized(page.picture, min(1, sqrt(REFERENCE_PIXELS / page.picture.size)))[0]
    return _Pile(reference, page.size, Sketch(reference), [_ink(reference)])


def _ink(picture: Picture) -> Ink:
    return ink_of(picture, max(15, round(sqrt(picture.size) / 45)))
