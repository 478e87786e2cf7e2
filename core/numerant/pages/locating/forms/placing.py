"""Whether a page is a given sheet, where each field lies on it, and how sure that is."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from numerant.arrays import Array
from numerant.pages.geometry import Corners, bounds, corners_of, kernel, moved
from numerant.pages.locating.forms.alignment import InkMap, correlation, detail, fits, refined
from numerant.pages.locating.forms.folds import Overlay, overlay

SURROUNDINGS = 22  # pixels of an ink map, on each side of a field
SMALLEST = 32
LEAST_LIKENESS = 0.3
CONVINCING = 0.6  # a likeness that ends the search
LEAST_AGREEMENT = 0.45
CLEAR_LEAD = 0.3
MOST_SLIP = 0.07


@dataclass(frozen=True)
class Placement:
    reference: InkMap
    page: InkMap
    laid: Overlay
    likeness: float  # the correlation of their details
    agreement: float  # the share of the reference's print that was found
    lead: float  # over the next best way to lay it: 1 for a clear case, 0 for a tie
    slip: float  # on a sheet of many like rows, the share of its rules that lie between the page's

    @property
    def matches(self) -> bool:
        return self.likeness >= LEAST_LIKENESS and self.agreement >= LEAST_AGREEMENT

    @property
    def certain(self) -> bool:
        return self.lead >= CLEAR_LEAD and self.slip <= MOST_SLIP

    def to_page(self, points: Array) -> Array:
        """From the reference's ink map to the page's picture."""
        return moved(self.laid.to_page(points), np.linalg.inv(self.page.from_picture))

    def field(self, box: Array) -> tuple[Corners, str | None]:
        """Where a box of the reference's picture is on the page, and any reason to doubt it."""
        corners = moved(corners_of(box) - 0.5, self.reference.from_picture)
        area = bounds(corners, self.reference.size)
        shift, found = self._snap(*area)
        corners = self.to_page(corners + shift)
        inner = moved(corners + 0.12 * (corners.mean(axis=0) - corners), self.page.from_picture)
        if (inner < -0.5).any() or (inner > self.page.size).any():
            return corners, "The field runs off the edge of the picture."
        if self.lead < CLEAR_LEAD or (self.slip > MOST_SLIP and self._is_among_like_rows(*area)):
            return corners, "The page fits the form in more than one way, so this may be another field's box."
        return corners, None if found else "The print around the field was not found where it should be."

    def _is_among_like_rows(self, left: int, top: int, right: int, bottom: int) -> bool:
        half, around = self.reference.half, SURROUNDINGS // 2
        size = (right - left) // 2 + around, (bottom - top) // 2 + around
        middle = np.array([left + right, top + bottom]) / 4
        own = cv2.getRectSubPix(half, size, middle.tolist())
        beside = (middle + rival.move[:2, 2] for rival in self.reference.rivals if rival.is_row)
        return any(correlation(own, cv2.getRectSubPix(half, size, place.tolist())) > 0.35 for place in beside)

    def _snap(self, left: int, top: int, right: int, bottom: int) -> tuple[Array, bool]:
        """Match the field's surroundings, too near for a neighbouring box to be taken for it."""
        reach = int(np.clip(0.3 * min(right - left, bottom - top), 2, 8))
        for around in (SURROUNDINGS, 3 * SURROUNDINGS):
            x, y = max(0, left - around), max(0, top - around)
            wanted = cv2.GaussianBlur(self.reference.ink[y : bottom + around, x : right + around], (5, 5), 0)
            outside = self.laid.visible[y : bottom + around, x : right + around].copy()
            outside[top - y + 3 : max(0, bottom - y - 3), left - x + 3 : max(0, right - x - 3)] = False
            if np.count_nonzero(wanted[outside] > 60) > 2 * around:
                break
        else:
            return np.zeros(2), True  # with no print near it, the field is as well placed as the page
        height, width = wanted.shape
        middle = x + (width - 1) / 2, y + (height - 1) / 2
        seen = cv2.GaussianBlur(
            cv2.getRectSubPix(self.laid.ink, (width + 2 * reach, height + 2 * reach), middle), (5, 5), 0
        )
        # What is written in the field differs from sheet to sheet, so it has no say.
        wanted = np.where(outside, wanted - np.float32(wanted[outside].mean()), 0)
        scores = cv2.matchTemplate(seen.astype(np.float32), wanted, cv2.TM_CCORR)
        steps = np.arange(-reach, reach + 1)
        nearness = 1 - 0.12 * (steps**2 + steps[:, None] ** 2) / reach**2
        dx, dy = cv2.minMaxLoc(scores * nearness)[3]
        there = seen[dy : dy + height, dx : dx + width][outside].astype(np.float32)
        return np.array([dx, dy]) - reach, correlation(wanted[outside], there - there.mean()) >= 0.28


def place(reference: InkMap, page: InkMap) -> Placement | None:
    """None if the page is not this sheet."""
    if min(page.size) < SMALLEST:
        return None
    best = None
    for matrix, likeness in fits(reference, page):
        if likeness < 0.15:
            continue
        placement = _ahead_of_rivals(reference, page, matrix)
        if placement.matches and (best is None or placement.likeness > best.likeness):
            best = placement
        if best and best.certain and best.likeness >= CONVINCING:
            break
    return best


def tell_apart(matches: dict[int, Placement]) -> tuple[int, bool]:
    """Which page of a form it is, and whether that is clear. Pages may differ in no more than a heading."""
    best, *others = sorted(matches, key=lambda number: -matches[number].likeness)
    close = [best] + [number for number in others if matches[number].likeness > matches[best].likeness - 0.12]
    if len(close) == 1:
        return best, True
    missing = {}
    for number in close:
        reference, laid = matches[number].reference, matches[number].laid
        absent = cv2.subtract(cv2.blur(reference.ink, (2, 2)), cv2.dilate(laid.ink, kernel(3, 3))) * laid.visible
        missing[number] = int(np.count_nonzero(absent > 100))
    best, second = sorted(close, key=lambda number: missing[number])[:2]
    return best, missing[second] > 1.5 * missing[best] + 10


def _ahead_of_rivals(reference: InkMap, page: InkMap, matrix: Array) -> Placement:
    """A ruled sheet fits nearly as well a row or a block away, or upside down."""
    best = _judged(reference, page, overlay(reference, page, matrix))
    if best.likeness < 0.85 * LEAST_LIKENESS:
        return best
    for _ in range(4):
        # An overlay is bent to fit, and so flatters itself. Unless it covers the sheet, rivals are bent too.
        if best.lead >= 2 * CLEAR_LEAD and best.agreement >= 0.66:
            break
        rivals = []
        for move, resemblance, _ in reference.rivals[:4]:
            start = refined(reference, page, best.laid.matrix @ np.diag([2, 2, 1]) @ move @ np.diag([0.5, 0.5, 1]))
            if start.correlation > 0 and _lies_elsewhere(laid := overlay(reference, page, start.matrix), best.laid):
                rivals.append((_judged(reference, page, laid), resemblance))
        ahead = max((rival for rival, _ in rivals), key=lambda rival: rival.likeness, default=best)
        if ahead.likeness <= best.likeness:
            leads = (_lead(best.likeness, rival.likeness, max(resemblance, 0.6)) for rival, resemblance in rivals)
            best = replace(best, lead=min(leads, default=best.lead))
            break
        best = replace(ahead, lead=0)
    if best.slip > MOST_SLIP:
        again = _judged(reference, page, overlay(reference, page, best.laid.matrix, outwards=True))
        return again if again.likeness > best.likeness else best
    return best


def _lies_elsewhere(one: Overlay, other: Overlay) -> bool:
    """Refining may have brought most of a rival back to where the other is."""
    points = np.stack(np.meshgrid(*(np.linspace(0.2, 0.8, 5) * side for side in one.ink.shape[::-1])), axis=-1)
    return bool(np.quantile(np.linalg.norm(one.to_page(points) - other.to_page(points), axis=-1), 0.3) > 6)


def _lead(own: float, rival: float, resemblance: float) -> float:
    """Had the page lain right, the rival would fall short by as much as it does on the reference itself."""
    return (1 - rival / max(own, 1e-6)) / max(1 - resemblance, 0.01)


def _judged(reference: InkMap, page: InkMap, laid: Overlay) -> Placement:
    wanted, seen = reference.half, detail(laid.ink)
    own, lead = float(np.vdot(wanted, seen)), 1.0
    for move, resemblance, _ in reference.rivals:
        rival = cv2.warpAffine(wanted, move[:2], wanted.shape[::-1], flags=cv2.INTER_NEAREST)
        lead = min(lead, _lead(own, float(np.vdot(rival, seen)), resemblance))
    slip = _slip(reference, laid) if any(rival.is_row for rival in reference.rivals) else 0
    return Placement(reference, page, laid, correlation(wanted, seen), _agreement(wanted, seen), lead, slip)


def _agreement(wanted: Array, seen: Array) -> float:
    """The share of printed tiles that correlate. One logo in common does not make a page this form."""
    size = max(1, wanted.shape[1] // 24), max(1, len(wanted) // 24)
    products = (wanted * seen, wanted * wanted, seen * seen)
    both, own, other = (cv2.resize(product, size, interpolation=cv2.INTER_AREA) for product in products)
    printed = own > 25
    return float(np.mean(both[printed] > 0.4 * np.sqrt(own * other)[printed] + 1e-3)) if printed.any() else 0.0


def _slip(reference: InkMap, laid: Overlay) -> float:
    """If the top is in step and the foot a row out, the rules between must miss one another."""
    inks = [cv2.dilate(ink, kernel(2, 2)) * laid.visible for ink in (reference.ink, laid.ink)]
    near = [cv2.dilate(ink, kernel(3, 3)) > 25 for ink in inks]
    slip = 0.0
    for along in (kernel(31, 1), kernel(1, 31)):
        rules = [cv2.morphologyEx(ink, cv2.MORPH_OPEN, along) > 60 for ink in inks]
        lone = (int(np.count_nonzero(own & ~other)) for own, other in zip(rules, near[::-1], strict=True))
        slip = max(slip, min(lone) / max(int(np.count_nonzero(rules[0])), 10_000))
    return slip
