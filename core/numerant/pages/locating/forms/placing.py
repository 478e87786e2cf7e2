"""Whether a page is a given sheet, how it lies, and how sure that is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from numerant.arrays import Array
from numerant.pages.geometry import Corners, corners_of, kernel, moved
from numerant.pages.locating.forms.alignment import InkMap, correlation, detail, fits, refined
from numerant.pages.locating.forms.folds import Overlay, overlay, unbent

SMALLEST = 32  # pixels a side, of an ink map
LEAST_LIKENESS = 0.3
CONVINCING = 0.6  # a likeness that ends the search
LEAST_AGREEMENT = 0.45
WHOLE_AGREEMENT = 0.6  # with less, only a part of the sheet may be in its place
CORNER_SLACK = 0.04  # of the sheet's length: how far the print may move a corner that a person gave
BENT_REPEATS = 4  # the closest, which are each laid and bent in turn
CLEAR_LEAD = 0.3
MOST_STRAY_RULES = 0.07


@dataclass(frozen=True)
class Placement:
    reference: InkMap
    page: InkMap
    laid: Overlay
    likeness: float  # the correlation of their details
    agreement: float  # the share of the reference's print that was found
    lead: float  # over the next best way to lay it: 1 for a clear case, 0 for a tie
    stray_rules: float  # on a sheet of many like rows, the share of its rules that lie between the page's

    @property
    def matches(self) -> bool:
        return self.likeness >= LEAST_LIKENESS and self.agreement >= LEAST_AGREEMENT

    @property
    def certain(self) -> bool:
        return self.lead >= CLEAR_LEAD and self.stray_rules <= MOST_STRAY_RULES

    def to_page(self, points: Array) -> Array:
        """From the reference's ink map to the page's picture."""
        return moved(self.laid.to_page(points), np.linalg.inv(self.page.from_picture))

    def shifted(self, offset: tuple[int, int]) -> "Placement":
        """For a part of the sheet that a reprint has moved by so many pixels of the reference's ink map."""
        matrix = self.laid.matrix @ np.array([[1, 0, offset[0]], [0, 1, offset[1]], [0, 0, 1]])
        return replace(self, laid=overlay(self.reference, self.page, matrix), stray_rules=0)


def place_among(references: Sequence[InkMap], page: InkMap) -> dict[int, Placement]:
    """On each reference that the page matches, by its index."""
    matches = {at: each for at, reference in enumerate(references) if (each := place(reference, page))}
    if not any(each.certain and each.agreement >= WHOLE_AGREEMENT for each in matches.values()):
        for at, reference in enumerate(references):
            closer = place(reference, page, thorough=True)
            if closer and (at not in matches or closer.likeness > matches[at].likeness):
                matches[at] = closer
    return matches


def place(reference: InkMap, page: InkMap, thorough: bool = False) -> Placement | None:
    """None if the page is not this sheet."""
    if min(page.size) < SMALLEST:
        return None
    best = None
    for matrix, likeness in fits(reference, page, thorough):
        if likeness < LEAST_LIKENESS / 2:
            continue
        placement = _best_among_repeats(reference, page, matrix)
        if placement.matches and (best is None or placement.likeness > best.likeness):
            best = placement
        if best and best.certain and best.likeness >= CONVINCING:
            break
    return best


def place_by_corners(reference: InkMap, page: InkMap, corners: Corners) -> Placement:
    """Where a person says that the reference's corners are, in the page's picture. The print only refines that."""
    frame, given = corners_of((0, 0, *reference.size)) - 0.5, moved(corners, page.from_picture)
    matrix = cv2.getPerspectiveTransform(frame.astype(np.float32), given.astype(np.float32))
    placement = _judged(reference, page, unbent(reference, page, matrix))
    fit = refined(reference, page, matrix)
    if np.abs(moved(frame, np.linalg.inv(matrix) @ fit.matrix) - frame).max() < CORNER_SLACK * max(reference.size):
        closer = _judged(reference, page, overlay(reference, page, fit.matrix))
        placement = closer if closer.likeness > max(placement.likeness, LEAST_LIKENESS / 2) else placement
    return replace(placement, lead=1)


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


def _best_among_repeats(reference: InkMap, page: InkMap, matrix: Array) -> Placement:
    """A ruled sheet fits nearly as well a row or a block away, or upside down."""
    best = _judged(reference, page, overlay(reference, page, matrix))
    if best.likeness < 0.85 * LEAST_LIKENESS:
        return best
    for _ in range(4):
        # An overlay is bent to fit, and so flatters itself. Unless it covers the sheet, others are bent too.
        if best.lead >= 2 * CLEAR_LEAD and best.agreement >= 0.66:
            break
        others = []
        closest = np.argsort(_leads(reference, detail(best.laid.ink)))[:BENT_REPEATS]
        for move, resemblance, _ in (reference.repeats[at] for at in closest):
            start = refined(reference, page, best.laid.matrix @ np.diag([2, 2, 1]) @ move @ np.diag([0.5, 0.5, 1]))
            if start.correlation > 0 and _lies_elsewhere(laid := overlay(reference, page, start.matrix), best.laid):
                others.append((_judged(reference, page, laid), resemblance))
        ahead = max((other for other, _ in others), key=lambda other: other.likeness, default=best)
        if ahead.likeness <= best.likeness:
            leads = (_lead(best.likeness, other.likeness, max(resemblance, 0.6)) for other, resemblance in others)
            best = replace(best, lead=min(leads, default=best.lead))
            break
        best = replace(ahead, lead=0)
    if best.stray_rules > MOST_STRAY_RULES:
        again = _judged(reference, page, overlay(reference, page, best.laid.matrix, outwards=True))
        return again if again.likeness > best.likeness else best
    return best


def _lies_elsewhere(one: Overlay, other: Overlay) -> bool:
    """Refining may have brought most of a other back to where the other is."""
    points = np.stack(np.meshgrid(*(np.linspace(0.2, 0.8, 5) * side for side in one.ink.shape[::-1])), axis=-1)
    return bool(np.quantile(np.linalg.norm(one.to_page(points) - other.to_page(points), axis=-1), 0.3) > 6)


def _lead(own: float, other: float, resemblance: float) -> float:
    """Had the page lain right, the other would fall short by as much as it does on the reference itself."""
    return (1 - other / max(own, 1e-6)) / max(1 - resemblance, 0.01)


def _leads(reference: InkMap, seen: Array) -> list[float]:
    """Over each of the reference's repeats."""
    wanted, leads = reference.half, []
    own = float(np.vdot(wanted, seen))
    for move, resemblance, _ in reference.repeats:
        other = cv2.warpAffine(wanted, move[:2], wanted.shape[::-1], flags=cv2.INTER_NEAREST)
        leads.append(_lead(own, float(np.vdot(other, seen)), resemblance))
    return leads


def _judged(reference: InkMap, page: InkMap, laid: Overlay) -> Placement:
    wanted, seen = reference.half, detail(laid.ink)
    lead = min([1, *_leads(reference, seen)])
    stray_rules = _stray_rules(reference, laid) if any(other.is_row for other in reference.repeats) else 0
    return Placement(reference, page, laid, correlation(wanted, seen), _agreement(wanted, seen), lead, stray_rules)


def _agreement(wanted: Array, seen: Array) -> float:
    """The share of printed tiles that correlate. One logo in common does not make a page this form."""
    size = max(1, wanted.shape[1] // 24), max(1, len(wanted) // 24)
    products = (wanted * seen, wanted * wanted, seen * seen)
    both, own, other = (cv2.resize(product, size, interpolation=cv2.INTER_AREA) for product in products)
    printed = own > 25
    return float(np.mean(both[printed] > 0.4 * np.sqrt(own * other)[printed] + 1e-3)) if printed.any() else 0.0


def _stray_rules(reference: InkMap, laid: Overlay) -> float:
    """If the top is in step and the foot a row out, the rules between must miss one another."""
    inks = [cv2.dilate(ink, kernel(2, 2)) * laid.visible for ink in (reference.ink, laid.ink)]
    near = [cv2.dilate(ink, kernel(3, 3)) > 25 for ink in inks]
    stray_rules = 0.0
    for along in (kernel(31, 1), kernel(1, 31)):
        rules = [cv2.morphologyEx(ink, cv2.MORPH_OPEN, along) > 60 for ink in inks]
        lone = (int(np.count_nonzero(own & ~other)) for own, other in zip(rules, near[::-1], strict=True))
        stray_rules = max(stray_rules, min(lone) / max(int(np.count_nonzero(rules[0])), 10_000))
    return stray_rules
