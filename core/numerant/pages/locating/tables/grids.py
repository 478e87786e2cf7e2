"""Every ruled grid on a page: its rows and columns, which cells are merged, and which hold ink."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import cv2
import numpy as np

from numerant.arrays import Array, Ink, Picture
from numerant.pages.geometry import Corners, corners_of
from numerant.pages.locating.tables import ruling
from numerant.pages.locating.tables.flattening import PIXELS, FlatPage, flatten
from numerant.pages.locating.tables.merging import DRAWN, spans_of
from numerant.pages.locating.tables.segments import SHORTEST, Segments, find_segments
from numerant.pages.marks import Writing, measure, writing_mask

MOST_GRIDS = 400
FAINT_RULE = 28  # of 255
CRAMPED = 17  # pixels between rules, below which a page is searched again at a larger size


class GridCell(NamedTuple):
    row: int
    column: int
    rows: int
    columns: int
    corners: Corners  # on the page
    writing: Writing


@dataclass(frozen=True)
class Grid:
    crossings: Array  # (rows + 1, columns + 1, 2), on the page
    cells: list[GridCell]
    pitch: float  # the usual distance between its closest rules, on the flat page

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.crossings) - 1, self.crossings.shape[1] - 1

    def turned(self, quarters: int) -> "Grid":
        """As it stands once the page has been turned anticlockwise."""
        if not quarters:
            return self
        width = self.shape[1]
        cells = [
            GridCell(width - column - columns, row, columns, rows, corners[[1, 2, 3, 0]], writing.turned())
            for row, column, rows, columns, corners, writing in self.cells
        ]
        return Grid(np.rot90(self.crossings), cells, self.pitch).turned(quarters - 1)


class Ruling(NamedTuple):
    grids: list[Grid]
    underlines: Array  # (N, 2, 2): the ends, on the page, of each level line that meets no other


def find_ruling(page: Picture) -> Ruling:
    found = _ruling_of(flatten(page))
    if page.size > 1.5 * PIXELS and any(grid.pitch < CRAMPED and len(grid.cells) > 50 for grid in found.grids):
        return _ruling_of(flatten(page, closer=1.6))
    return found


def _ruling_of(flat: FlatPage) -> Ruling:
    ink = flat.ink
    sideways = cv2.transpose(ink)
    (across, across_mask), (down, down_mask) = find_segments(ink), find_segments(sideways)
    meets = ruling.reaches(across, down) & ruling.reaches(down, across).T
    grids = []
    for rows, columns in _lattices(ink, across, down, meets):
        ys, xs = ruling.with_open_ends(rows.at, columns), ruling.with_open_ends(columns.at, rows)
        if min(len(xs), len(ys)) < 2:
            continue
        ys = np.sort([*ys, *ruling.worn_rules(ink[:, int(xs[0]) : int(xs[-1])], ys)])
        xs = np.sort([*xs, *ruling.worn_rules(sideways[:, int(ys[0]) : int(ys[-1])], xs)])
        level, upright = _edges(ink, across_mask, rows.at, ys, xs), _edges(sideways, down_mask, columns.at, xs, ys)
        if _is_sound(flat, xs, ys, level, upright):
            grids.append(_grid(flat, xs, ys, level, upright.T, rows, columns))
        if len(grids) == MOST_GRIDS:
            break
    lone = across.only(meets[:, down.end - down.start > 2 * SHORTEST].sum(axis=1) == 0)
    ends = np.stack([np.column_stack([x, lone.at]) for x in (lone.start, lone.end)], axis=1)
    return Ruling(grids, flat.to_page(ends))


def _lattices(ink: Ink, across: Segments, down: Segments, meets: Array) -> Iterator[tuple[Segments, Segments]]:
    """The rules of each set of segments that meet one another, the longest first."""
    tests = [cache(partial(ruling.is_unbroken, each)) for each in (ink, ink.T)]
    left = np.asarray(meets.any(axis=1))
    while left.any():
        rows = np.arange(len(left)) == left.argmax()
        while ((grown := meets[:, meets[rows].any(axis=0)].any(axis=1)) != rows).any():
            rows = grown
        left &= ~rows
        columns = meets[rows].any(axis=0)
        if rows.sum() + columns.sum() < 4 and (across.end - across.start)[rows].max() < ruling.LONG:
            continue
        level, upright, crossed = across.only(rows), down.only(columns), meets[rows][:, columns]
        for _ in range(3):  # a stroke may have owed its place to another stroke
            level_rules, rows = ruling.rules_among(level, upright, crossed, tests[0])
            upright_rules, columns = ruling.rules_among(upright, level, crossed.T, tests[1])
            if not (rows.any() and columns.any()) or (rows.all() and columns.all()):
                break
            level, upright, crossed = level.only(rows), upright.only(columns), crossed[rows][:, columns]
        if len(level_rules.at) and len(upright_rules.at):
            yield level_rules, upright_rules


def _edges(ink: Ink, mask: Array, seen: Array, at: Array, stops: Array) -> Array:
    """How much of each edge is drawn. An inferred rule counts as whole, and a faint or patchy one has no true gaps."""
    drawn = np.where(np.isin(at, seen)[:, None], ruling.coverage(mask, at, stops), 1.0)
    unsure = ((drawn > 0.2) & (drawn < 0.8)).sum(axis=1) > np.maximum(2, 0.25 * (drawn > 0.2).sum(axis=1))
    for row in np.flatnonzero((drawn < DRAWN).any(axis=1)):
        band = np.s_[max(0, round(at[row]) - 3) : round(at[row]) + 4, int(stops[0]) : int(stops[-1])]
        darkness = (ink[band] * mask[band]).max(axis=0)
        unsure[row] |= not darkness.any() or np.median(darkness[darkness > 0]) < FAINT_RULE
    return np.asarray(np.maximum(drawn, DRAWN * unsure[:, None]))


def _is_sound(flat: FlatPage, xs: Array, ys: Array, level: Array, upright: Array) -> bool:
    """Large letters, bar codes and cloth have crossing lines too, but ragged ones, or no paper between."""
    inside = np.s_[int(ys[0]) : int(ys[-1]) : 2, int(xs[0]) : int(xs[-1]) : 2]
    edges = np.concatenate([level.ravel(), upright.ravel()])
    whole, ragged = np.mean(edges > 0.85), np.mean((edges > 0.15) & (edges <= 0.85))
    if whole > 0.7 and edges.size > 400:
        return True
    rules = [flat.ink[max(0, int(y) - 2) : int(y) + 3, inside[1]].max(axis=0) for y in ys]
    rules += [flat.ink[inside[0], max(0, int(x) - 2) : int(x) + 3].max(axis=1) for x in xs]
    grain = max(float(np.quantile(flat.grain[inside], 0.7)), float(np.median(flat.ink[inside])))
    if np.quantile(np.concatenate(rules), 0.65) < 8 + 9 * grain:
        return False
    if min(level.shape[1], upright.shape[1]) >= 3:
        return bool(whole > max(0.25, float(ragged)))
    return bool(grain <= 8 and whole > 0.6 and max(np.ptp(xs), np.ptp(ys)) >= 2.5 * SHORTEST)


def _grid(
    flat: FlatPage, xs: Array, ys: Array, level: Array, upright: Array, rows: Segments, columns: Segments
) -> Grid:
    left, top = int(xs[0]), int(ys[0])
    ink = flat.ink[top : int(ys[-1]) + 1, left : int(xs[-1]) + 1].copy()
    x, y = xs.astype(int) - left, ys.astype(int) - top
    _erase(ink, y, x, level, np.interp(ys, rows.at, rows.width))
    _erase(ink.T, x, y, upright.T, np.interp(xs, columns.at, columns.width))
    marks = writing_mask(ink)
    spans = np.array(spans_of(marks, x, y, level, upright))
    first_row, first_column, last_row, last_column = spans.T
    corners = flat.to_page(
        corners_of(np.column_stack([xs[first_column], ys[first_row], xs[last_column], ys[last_row]]))
    )
    cells = [
        GridCell(r, c, below - r, beyond - c, quad, measure(marks[y[r] : y[below], x[c] : x[beyond]]))
        for (r, c, below, beyond), quad in zip(spans.tolist(), corners, strict=True)
    ]
    pitch = min(np.median(np.diff(xs)), np.median(np.diff(ys)))
    return Grid(flat.to_page(np.stack(np.meshgrid(xs, ys), axis=-1)), cells, float(pitch))


def _erase(ink: Ink, at: Array, stops: Array, drawn: Array, widths: Array) -> None:
    for y, edges, width in zip(at, drawn, widths, strict=True):
        reach = int(min(width, 10) / 2 + 2.5)
        ink[max(0, y - reach) : y + reach + 1, : stops[-1]] *= np.repeat(edges < DRAWN, np.diff(stops))
