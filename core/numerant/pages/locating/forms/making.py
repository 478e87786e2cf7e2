"""Make a form from blank or filled sheets."""

from collections import Counter
from collections.abc import Iterable, Iterator
from math import sqrt

import cv2
import numpy as np

from numerant import limits
from numerant.arrays import Ink, Picture
from numerant.errors import InvalidInput, TooLarge
from numerant.inputs.documents import Page
from numerant.pages.definition import Definition
from numerant.pages.geometry import components, ink_of, kernel, moved, resized
from numerant.pages.locating.forms.alignment import STRONG, InkMap
from numerant.pages.locating.forms.blank_pages import is_blank
from numerant.pages.locating.forms.form import Form, FormPage, LeftOut
from numerant.pages.locating.forms.placing import Placement, place_among, tell_apart
from numerant.pages.locating.forms.proposals import propose
from numerant.pages.models import PageModels

REFERENCE_PIXELS = 4_000_000
MOST_SHEETS = 9  # of each page; more add little to what they have in common
LEAST_INK = 0.002  # the share of a reference that must be print
SMALLEST_REFERENCE = 64  # pixels a side
STRAY_AMONG = 3  # in a file that has a page this many times, one that comes once is no page of the form


class _Sheets:
    """The sheets that show one page of a form, in the frame of the first."""

    def __init__(self, file: str, number: int, page: Page) -> None:
        self.file, self.number, self.size = file, number, page.size
        self.reference = resized(page.picture, min(1, sqrt(REFERENCE_PIXELS / page.picture.size)))[0]
        self.ink_map, self.inks = InkMap(self.reference), [_ink(self.reference)]
        self.times_in = Counter([file])

    def add(self, page: Page, placement: Placement) -> None:
        if len(self.inks) == MOST_SHEETS:
            return
        height, width = self.reference.shape
        picture, to_small = resized(page.picture, min(1, sqrt(1.5 * self.reference.size / page.picture.size)))
        lattice = np.stack(np.meshgrid(np.arange(7.5, width + 16, 16), np.arange(7.5, height + 16, 16)), axis=-1)
        places = moved(placement.to_page(moved(lattice, self.ink_map.from_picture)), to_small).astype(np.float32)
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
    """From pages and the names of their files. The form's `left_out` names those that were of no use.

    The first pages are the reference: as many as the fields of `definition` name. If it has none, they are proposed,
    and each different page of the first file is a page of the form.
    """
    named = max((each.page for each in definition.fields), default=None)
    groups: list[_Sheets] = []
    left_out: list[LeftOut] = []
    for count, (file, number, page) in enumerate(_numbered(pages)):
        if count == limits.FORM_SHEETS:
            reason = f"A form is made from its first {count} sheets, so neither this nor any after it was looked at."
            left_out.append(LeftOut(file=file, page=number, reason=reason))
            break
        if why_not := _sort_in(groups, file, number, page, named):
            left_out.append(LeftOut(file=file, page=number, reason=why_not))
    if not groups and left_out:
        raise InvalidInput(f"{left_out[0].file} has too little print to be a form's reference.")
    if not groups:
        raise InvalidInput("A form needs a file: a blank sheet, or filled ones.")
    if not named and max(each.times_in[each.file] for each in groups) >= STRAY_AMONG:
        strays = [each for each in groups if each.times_in.total() == 1]
        left_out += [LeftOut(file=each.file, page=each.number, reason="No other page is like it.") for each in strays]
        groups = [each for each in groups if each not in strays]
    own = [each.page() for each in groups]
    if not definition.fields:
        fields = propose(own, [each.inks for each in groups], models)[: limits.FORM_FIELDS]
        definition = Definition(title=definition.title, fields=fields, blank=definition.blank)
    return Form(definition, own, left_out)


def _numbered(pages: Iterable[tuple[str, Page]]) -> Iterator[tuple[str, int, Page]]:
    counts: Counter[str] = Counter()
    for file, page in pages:
        counts[file] += 1
        yield file, counts[file], page


def _sort_in(groups: list[_Sheets], file: str, number: int, page: Page, named: int | None) -> str | None:
    """Add a page to the sheets that are like it, or as a further page of the form, or else say why not."""
    if is_blank(page.picture):
        return "It is blank."
    ink_map = InkMap(page.picture)
    if len(groups) >= (named or 1):
        if matches := place_among([each.ink_map for each in groups], ink_map):
            at = tell_apart(matches)[0]
            sheets, placement = groups[at], matches[at]
            sheets.times_in[file] += 1
            if not placement.certain:
                return "It fits the reference in more than one way."
            sheets.add(page, placement)
            return None
        if named or file != groups[0].file:
            return "It is not like the reference."
    if np.mean(ink_map.ink > STRONG) < LEAST_INK or min(page.picture.shape) < SMALLEST_REFERENCE:
        if len(groups) < (named or 1):
            raise InvalidInput(f"{file} has too little print to be a form's reference.")
        return "It has too little print to be a page of the form."
    if len(groups) == limits.FORM_PAGES:
        raise TooLarge(f"{file} has over {limits.FORM_PAGES} different pages, the limit for a form.")
    groups.append(_Sheets(file, number, page))
    return None


def _ink(picture: Picture) -> Ink:
    return ink_of(picture, max(15, round(sqrt(picture.size) / 45)))
