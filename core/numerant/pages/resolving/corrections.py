"""What people say that cells hold, and which cells those are in the present reading of a page."""

from collections.abc import Iterable, Mapping

import cv2
import numpy as np
from msgspec import Struct

from numerant.pages.geometry import corners_of
from numerant.pages.layout import Address, CellAddress, FieldAddress, StrayAddress
from numerant.pages.recognised import Recognised, RecognisedPage

# A field's name, or a point on the page: a second reading may find a table's rows and columns otherwise.
Place = str | tuple[int, int]
NEAREST = 8  # regions that a point is looked for in
ORPHAN_REACH = np.array([-0.04, -0.015, 0.04, 0.015])  # of the page's width: what is shown around a point


class Correction(Struct, frozen=True, array_like=True):
    page: int  # within the stack
    place: Place
    text: str | None  # with none, the model's reading stands again
    address: Address | None = None  # as it was then, which says what column it teaches


Corrections = Mapping[int, Mapping[Place, Correction]]  # by page


def place_of(region: Recognised) -> Place:
    if isinstance(region.address, FieldAddress):
        return region.address.name
    xs, ys = zip(*region.corners, strict=True)
    return round((min(xs) + max(xs)) / 2), round((min(ys) + max(ys)) / 2)


def laid_on(page: RecognisedPage, own: Iterable[Correction]) -> tuple[list[Recognised], dict[Address, Correction]]:
    """The page's regions, and the correction of each that has one.

    A correction that falls in no cell, or in one that has another, gets a stray of its own, so that it is not lost.
    """
    regions, laid = list(page.regions), dict[Address, Correction]()
    if not (own := list(own)):
        return regions, laid
    exact = {place_of(each): each.address for each in regions if each.span != (0, 0)}
    strays = sum(isinstance(each.address, StrayAddress) for each in regions)
    for correction in sorted(own, key=lambda each: each.place not in exact):
        place, address = correction.place, exact.get(correction.place)
        if not isinstance(place, str) and page.size:
            address = address or _address_at(page, place)
            if address is None or address in laid:
                address = StrayAddress(strays := strays + 1)
                regions.append(
                    Recognised(address, corners_of(np.tile(place, 2) + ORPHAN_REACH * page.size[0]).tolist())
                )
        if address:
            laid[address] = correction
    return regions, laid


def _address_at(page: RecognisedPage, point: tuple[int, int]) -> Address | None:
    """The nearest region that holds the point, as it was cut or as its table's lines bound it."""
    regions = [each for each in page.regions if each.span != (0, 0)]
    if not regions:
        return None
    distances = np.linalg.norm(np.array([each.corners for each in regions]).mean(axis=1) - point, axis=1)
    for region in (regions[at] for at in map(int, distances.argsort()[:NEAREST])):
        outlines: list[object] = [region.corners]
        if isinstance(at := region.address, CellAddress):
            above, below = (
                line[at.column - 1 : at.column + 1] for line in page.grids[at.table - 1][at.row - 1 : at.row + 1]
            )
            outlines.append([*above, *reversed(below)])
        if any(cv2.pointPolygonTest(np.array(each, np.float32), point, measureDist=False) >= 0 for each in outlines):
            return region.address
    return None
