"""Undo a photo's tilt, perspective and curl, so that its rules and its lines of writing run straight."""

from dataclasses import dataclass

import cv2
import numpy as np

from numerant.arrays import Array, Picture
from numerant.pages.geometry import (
    bending,
    corners_of,
    fit_surface,
    ink_of,
    interpolated,
    knot_weights,
    moved,
    resized,
)
from numerant.pages.locating.tables.entries import Entries, neighbours
from numerant.pages.locating.tables.rules import Courses, courses_on
from numerant.tasks.finder import STRIDE, PageMap

STEP = 16  # pixels between the points at which a view is worked out
KNOTS = (13, 7)  # along the lines, and across them
MOST_POINTS = 4000
SPECTRUM = 512  # pixels: a page's tilt is measured at this size
STIFFNESS = 0.05
# How far a point may lie off its line, in pixels: of a rule; of writing along a row; of writing down a column.
RULE_SLACK, ROW_SLACK, COLUMN_SLACK = 1, 3, 7


@dataclass(frozen=True)
class View:
    """A way to draw a page."""

    lattice: Array  # (rows, columns, 2): where the middle of each STEP-sided square lies on the page

    @property
    def size(self) -> Array:
        return np.multiply(self.lattice.shape[1::-1], STEP)

    def to_page(self, points: Array) -> Array:
        return interpolated(self.lattice, (points + 0.5) / STEP - 0.5)

    def from_page(self, points: Array) -> Array:
        middle = self.size / 2
        origin, *units = self.to_page(middle + np.array([[0, 0], [STEP, 0], [0, STEP]]))
        backwards, found = STEP * np.linalg.inv(units - origin), np.zeros_like(points, float) + middle
        for _ in range(20):
            found += 0.8 * (points - self.to_page(found)) @ backwards
        return np.asarray(found)

    def draw(self, page: Picture) -> Picture:
        steps = np.linalg.norm(np.diff(self.lattice, axis=1), axis=-1)
        small, to_small = resized(page, min(1, 1.3 * STEP / float(np.median(steps))))
        around = self.to_page(_squares(np.full(2, -STEP), self.size + STEP))  # a resized picture has flat edges
        dense = cv2.resize(moved(around, to_small).astype(np.float32), None, fx=STEP, fy=STEP)[STEP:-STEP, STEP:-STEP]
        return cv2.remap(small, dense, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)

    def on_page(self, page: Picture, shape: tuple[int, ...]) -> Array:
        """Which places of a map of this view show the page, and not what lies past its edges."""
        inside = np.minimum(self.lattice, np.subtract(page.shape[::-1], self.lattice)).min(axis=-1)
        return np.asarray(cv2.resize(inside.astype(np.float32), shape[::-1]) > 0)

    def turned(self, quarters: int) -> "View":
        return View(np.rot90(self.lattice, quarters))

    def zoomed(self, zoom: float) -> "View":
        return View(self.to_page(_squares(np.zeros(2), zoom * self.size) / zoom))


def _squares(start: Array, end: Array) -> Array:
    steps = (start[axis] + STEP * np.arange(max(2, np.ceil((end - start)[axis] / STEP))) for axis in (0, 1))
    return np.asarray(np.stack(np.meshgrid(*steps), axis=-1) + (STEP - 1) / 2)


def level_view(page: Picture, zoom: float) -> View:
    """Turned by at most 45 degrees, so that its rows and columns are level and upright."""
    angle = _tilt(page)
    turn = zoom * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    reached = corners_of((0, 0, *page.shape[::-1])) @ turn
    return View(_squares(reached.min(axis=0), reached.max(axis=0)) @ np.linalg.inv(turn))


def _tilt(page: Picture) -> float:
    """Rules and lines of writing make a narrow ray in a page's spectrum. The slant of a hand makes only a broad one."""
    ink = ink_of(resized(page, min(1, 2 * SPECTRUM / max(page.shape)))[0], 12)
    ink = resized(ink, SPECTRUM / max(ink.shape))[0].astype(np.float32)
    ink = (ink - cv2.blur(ink, (15, 15))) * np.outer(*(np.hanning(side) ** 0.5 for side in ink.shape))
    power = np.abs(np.fft.fftshift(np.fft.fft2(ink, (SPECTRUM, SPECTRUM)))).astype(np.float32) ** 2
    rays = cv2.warpPolar(power, (SPECTRUM // 2, 720), (SPECTRUM / 2,) * 2, SPECTRUM / 2, cv2.INTER_LINEAR)
    folded = np.tile(rays[:, SPECTRUM // 30 : SPECTRUM // 3].sum(axis=1).reshape(4, -1).sum(axis=0), 3)
    narrow, broad = (np.convolve(folded, (hump := np.hanning(width)) / hump.sum(), "same") for width in (9, 61))
    return float(np.radians((narrow - broad)[90:270].argmax() / 2 - 45)) if power.any() else 0


def flattened(view: View, page_map: PageMap, entries: Entries) -> tuple[View, float]:
    """A flatter view than the one that was mapped, and by how many pixels that one was out."""
    width, height = view.size.tolist()
    entries, size = entries.only(entries.sure), entries.size
    rows = [(courses_on(page_map.across), RULE_SLACK), (courses_on(page_map.entry), ROW_SLACK)]
    rows.append((_pairs(entries, 8 * size), ROW_SLACK))
    columns = [(courses_on(page_map.down.T), RULE_SLACK)]
    columns.append((_pairs(entries.only(~entries.wordy).transposed(), 3 * size), COLUMN_SLACK))
    sags = _sag(columns, (height, width)).T, _sag(rows, (width, height))

    def shifts(points: Array) -> Array:
        shares = (points / view.size).clip(0, 1)
        return np.concatenate([interpolated(s[..., None], shares * (np.array(s.shape[::-1]) - 1)) for s in sags], -1)

    marked = np.maximum.reduce([plane[::2, ::2] for plane in (page_map.entry, page_map.across, page_map.down)]) > 0.5
    marks = 2.0 * STRIDE * np.argwhere(marked)[:, ::-1]
    if not len(marks):
        return view, 0
    marks = marks[:: len(marks) // MOST_POINTS + 1]
    shift = shifts(marks)
    reached = (marks + shift).clip(-0.2 * view.size, 1.2 * view.size)
    # The shifts take a point to the flat page. Drawing that needs the inverse, which iteration finds.
    points = flat = _squares(reached.min(axis=0) - 4 * size, reached.max(axis=0) + 4 * size)
    for _ in range(10):
        points = points + 0.7 * (flat - shifts(points) - points)
    return View(view.to_page(points)), float(np.quantile(np.abs(shift), 0.98))


def _pairs(entries: Entries, reach: float) -> Courses:
    pairs = neighbours(entries, reach).ravel()
    return Courses(np.column_stack([entries.x, entries.y])[pairs], np.arange(len(pairs)) // 2)


def _sag(evidence: list[tuple[Courses, int]], size: tuple[int, int]) -> Array:
    """Knots (down, across) of what to add to y, so that y is the same all along each course."""
    parts, places = [], []
    for (points, course), slack in evidence:
        _, course, lengths = np.unique(course, return_inverse=True, return_counts=True)
        step = len(points) // MOST_POINTS + 1
        terms = np.column_stack([knot_weights(points, size, KNOTS), points[:, 1]])
        if len(points):
            terms -= (np.add.reduceat(terms, np.cumsum(lengths) - lengths) / lengths[:, None])[course]
        parts.append(terms[lengths[course] > 1][::step] / slack)
        places.append(points[:, 0])
    terms = np.concatenate(parts)
    if len(terms) < 4:
        return np.zeros(KNOTS[::-1])
    # One upright line, through the middle of the courses, is held still. Otherwise a constant would fit best.
    middle = np.full(KNOTS[1], np.concatenate(places).mean())
    still = knot_weights(np.column_stack([middle, np.linspace(0, size[1], KNOTS[1])]), size, KNOTS)
    penalty = STIFFNESS * bending(KNOTS) + 100 * still.T @ still + 1e-5 * np.eye(still.shape[1])
    return fit_surface(terms[:, :-1], -terms[:, -1], np.ones(len(terms)), penalty, tolerance=1).reshape(KNOTS[::-1])
