"""Follow a page's folds and curls, which no homography does, by matching it to the reference tile by tile."""

from typing import NamedTuple

import cv2
import numpy as np

from numerant.arrays import Array, Ink
from numerant.pages.geometry import bending, fit_surface, interpolated, knot_weights, moved
from numerant.pages.locating.forms.alignment import InkMap, detail, warped

TILE = 40  # pixels of a half-size ink map
REACH = 7
KNOTS = (6, 6)
STIFFNESS = 0.03
GROWTH = 70  # pixels of an ink map


class Overlay(NamedTuple):
    """A page laid over a reference."""

    matrix: Array  # from the reference's ink map to the page's
    shifts: Array  # (down, across, 2): the knots of what is added to a point before that
    ink: Ink  # the page's, in the reference's frame
    visible: Array  # where the picture of the page reaches

    def to_page(self, points: Array) -> Array:
        places = (points / self.ink.shape[::-1]).clip(0, 1) * (np.array(KNOTS) - 1)
        return moved(points + interpolated(self.shifts, places), self.matrix)

    def places(self) -> Array:
        """Where each pixel of the reference's ink map is in the page's."""
        height, width = self.ink.shape
        lattice = np.stack(np.meshgrid(np.arange(3.5, width + 8, 8), np.arange(3.5, height + 8, 8)), axis=-1)
        return cv2.resize(self.to_page(lattice).astype(np.float32), None, fx=8, fy=8)[:height, :width]


class Tiles(NamedTuple):
    middles: Array
    moves: Array
    sureness: Array  # of the move along each axis


def overlay(reference: InkMap, page: InkMap, matrix: Array, outwards: bool = False) -> Overlay:
    """`outwards` spreads by steps from the most distinctive print, so as not to skip one of many like rows."""
    ink = warped(page, matrix, reference)
    laid = Overlay(matrix, np.zeros((*KNOTS[::-1], 2)), ink, ink)
    penalty = STIFFNESS * bending(KNOTS) + (1e-5 if outwards else 1e-3) * np.eye(KNOTS[0] * KNOTS[1])
    start = None
    for step in range(2, 2 + (max(reference.size) // GROWTH if outwards else 2)):
        middles, moves, sureness = _tiles(reference.half, detail(laid.ink))
        if outwards and len(middles):
            distances = np.linalg.norm(middles[:, None] - middles, axis=2)
            start = ((distances < 2 * GROWTH) @ sureness.min(axis=1)).argmax() if start is None else start
            sureness = sureness * (distances[start] <= step * GROWTH)[:, None]
        design = knot_weights(middles, reference.size, KNOTS)
        knots = np.transpose([fit_surface(design, moves[:, axis], sureness[:, axis], penalty, 2) for axis in (0, 1)])
        laid = _drawn(page, laid._replace(shifts=laid.shifts + knots.reshape(laid.shifts.shape)))
        if not outwards and np.abs(design @ knots).max(initial=0) < 1.3 * REACH:
            break
    return laid


def unbent(reference: InkMap, page: InkMap, matrix: Array) -> Overlay:
    return _drawn(page, Overlay(matrix, np.zeros((*KNOTS[::-1], 2)), reference.ink, reference.ink))


def _drawn(page: InkMap, laid: Overlay) -> Overlay:
    places = laid.places()
    ink = cv2.remap(page.ink, places, None, cv2.INTER_LINEAR)
    return laid._replace(ink=ink, visible=cv2.inRange(places, np.zeros(2), np.array(page.size, float) - 1) > 0)


def _tiles(wanted: Array, seen: Array) -> Tiles:
    """Those with print in them."""
    seen, found = np.pad(seen, REACH), []
    steps = np.arange(-REACH, REACH + 1)
    nearness = 0.15 * (steps**2 + steps[:, None] ** 2) / REACH**2
    elsewhere = np.abs(steps - steps[:, None]) > 2
    ys, xs = (np.linspace(0, max(0, side - TILE), side // TILE + 1).astype(int).tolist() for side in wanted.shape)
    for y in ys:
        for x in xs:
            tile = wanted[y : y + TILE, x : x + TILE]
            if cv2.norm(tile) < 5 * TILE:
                continue
            window = seen[y : y + len(tile) + 2 * REACH, x : x + tile.shape[1] + 2 * REACH]
            scores = cv2.matchTemplate(window, tile, cv2.TM_CCORR_NORMED)
            dx, dy = cv2.minMaxLoc(scores - nearness)[3]
            best = float(scores[dy, dx])
            # A tile that holds only a level rule says nothing about moves along it.
            leads = best - scores[:, elsewhere[dx]].max(), best - scores[elsewhere[dy]].max()
            found.append((x + TILE / 2, y + TILE / 2, _peak(scores[dy], dx), _peak(scores[:, dx], dy), *leads, best))
    rows = np.reshape(found, (-1, 7))
    return Tiles(2 * rows[:, :2], 2 * rows[:, 2:4], (rows[:, 4:6] / 0.2).clip(0.02, 1) * rows[:, 6:].clip(0) ** 2)


def _peak(scores: Array, at: int) -> float:
    if not 0 < at < len(scores) - 1:
        return at - REACH
    before, here, after = map(float, scores[at - 1 : at + 2])
    return at - REACH + min(max((after - before) / max(2 * (2 * here - before - after), 1e-6), -0.5), 0.5)
