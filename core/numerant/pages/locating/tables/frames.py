"""Where a page's ruled tables are: each is a run of upright rules, side by side."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from numerant.arrays import Array
from numerant.pages.geometry import components
from numerant.pages.locating.tables.rules import Rules
from numerant.pages.locating.tables.survey import Survey

# In heights of the writing:
TOUCH = 0.6  # a rule that stops this short of another still meets it
DOUBLE = 0.55  # two rules that are closer than this are one
LONG = 4  # no stroke of writing is this long
SET_APART = 4  # the most that lies between a table and its row of totals
SHARED = 0.7  # of their rules, by two parts of one table
GRAIN = 4  # pixels, of the picture on which rules are joined


class Outline(NamedTuple):
    box: Array  # left, top, right, bottom
    closed: Array  # for each of those sides, whether a rule ends the table there
    ruled: bool


def ruled_outlines(survey: Survey) -> list[Outline]:
    outlines = [outline for across, down in _frames(survey) for outline in _sections(across, down, survey.size)]
    return _with_totals(sorted(outlines, key=lambda outline: outline.box[1]), survey)


def _frames(survey: Survey) -> Iterator[tuple[Rules, Rules]]:
    """Sets of rules that meet. Upright rules that nothing joins belong with those that stand level with them."""
    across, down, touch = survey.across, survey.down, TOUCH * survey.size
    drawn = np.zeros(survey.view.size[::-1] // GRAIN + 1, bool)
    for rules, picture in ((across, drawn), (down, drawn.T)):
        for start, end, at in (np.column_stack(rules) + np.array([-touch, touch, 0])).clip(0) // GRAIN:
            picture[max(0, int(at) - 1) : int(at) + 1, int(start) : int(end) + 1] = True
    labels, _ = components(drawn)
    level, upright = (
        picture[(rules.at // GRAIN).astype(int), ((rules.start + rules.end) / 2 // GRAIN).astype(int)]
        for rules, picture in ((across, labels), (down, labels.T))
    )
    loose = (np.bincount(level, minlength=labels.max() + 1)[upright] < 2) & (down.length > LONG * survey.size)
    for at in np.flatnonzero(loose):
        beside = down.overlap(down.start[at], down.end[at]) > 0.6 * np.maximum(down.length, down.length[at])
        old, new = upright[loose & beside], upright[at]
        level[np.isin(level, old)], upright[np.isin(upright, old)] = new, new
    for label in np.flatnonzero(np.bincount(upright) > 1):
        yield across.only(level == label), down.only(upright == label)


def _sections(across: Rules, down: Rules, size: float) -> Iterator[Outline]:
    """A frame holds another table from where its upright rules stand in other places."""
    xs, line = down.lines(DOUBLE * size)
    ends = np.concatenate([down.start, down.end])
    stops = Rules(0 * ends, np.tile(down.length, 2), ends).lines(size)[0]
    if len(stops) < 2:
        return
    present = (down.drawn(line, stops) > 0.5).T
    bands = np.flatnonzero(present.sum(axis=1) > 1)
    if not len(bands):
        return
    starts, seen, last = [bands[0]], present[bands[0]].copy(), bands[0]
    for band in bands:
        here = present[band]
        new, lost = (here & ~seen).sum(), (seen & ~here).sum()
        if min(new, lost) >= max(1, 0.3 * min(here.sum(), seen.sum())):
            starts.append(max(last, starts[-1]) + 1)
            seen = here.copy()
        elif here.sum() > 0.5 * seen.sum():
            seen = seen | here
        last = band if here.sum() > 2 else last
    for first, end in pairwise(_distinct([*starts, bands[-1] + 1], present, np.diff(stops))):
        heights, own = np.diff(stops)[first:end], present[first:end]
        # Its own rules are about as long as its fullest bands are tall. A margin, or a streak, may be far longer.
        full = own.sum(axis=1) >= 0.5 * own.sum(axis=1).max()
        used = np.flatnonzero(heights[full] @ own[full] > 0.3 * heights[full].sum())
        if len(used) > 1:
            kept = first + np.flatnonzero(full | own[:, used[[0, -1]]].all(axis=1))
            box = np.array([xs[used[0]], stops[kept[0]], xs[used[-1]], stops[kept[-1] + 1]])
            yield _outline(box, across, size)


def _distinct(starts: list[int], present: Array, heights: Array) -> list[int]:
    """Faint rules come and go from band to band. Over whole sections, it shows that they are the same ones."""
    kept = starts[:1]
    for start, end in pairwise(starts[1:]):
        above, below = (
            heights[a:b] @ present[a:b] > 0.2 * heights[a:b].sum() for a, b in ((kept[-1], start), (start, end))
        )
        if (above & below).sum() < SHARED * min(above.sum(), below.sum()):
            kept.append(start)
    return [*kept, starts[-1]]


def _outline(box: Array, across: Rules, size: float) -> Outline:
    """Where most of the rules run on past the outermost, the table has no outer rule on that side."""
    left, top, right, bottom = box.tolist()
    rules = across.only((across.at > top - size) & (across.at < bottom + size))
    ys, line = rules.lines(DOUBLE * size)
    long = np.flatnonzero(rules.drawn(line, np.array([left, right]))[:, 0] > 0.5)
    closed = np.zeros(4, bool)
    if len(long):
        start = np.median([rules.start[line == each].min() for each in long])
        end = np.median([rules.end[line == each].max() for each in long])
        closed = np.array(
            [start > left - size, ys[long[0]] < top + size, end < right + size, ys[long[-1]] > bottom - size]
        )
        box = np.where(closed, (left, ys[long[0]], right, ys[long[-1]]), (start, top, end, bottom))
        closed[::2] &= np.array([start < left + size, end > right - size])
    return Outline(box, closed, True)


def _with_totals(outlines: list[Outline], survey: Survey) -> list[Outline]:
    """A row that is set a little apart, with its rules under those of a table, is part of that table."""
    size, down, joined = survey.size, survey.down, list[Outline]()

    def rules_of(box: Array) -> Array:
        inside = (down.at > box[0] - size) & (down.at < box[2] + size)
        return np.asarray(
            down.at[inside & (down.overlap(box[1], box[3]) > 0.5 * np.minimum(box[3] - box[1], down.length))]
        )

    for outline in outlines:
        box = outline.box
        for at, above in enumerate(joined if box[3] - box[1] < SET_APART * size else []):
            if 0 <= box[1] - above.box[3] < SET_APART * size and len(own := rules_of(box)) > 2:
                theirs = rules_of(above.box)
                if len(theirs) and (np.abs(own[:, None] - theirs).min(axis=1) < DOUBLE * size).all():
                    joined[at] = above._replace(box=np.array([*above.box[:3], box[3]]))
                    break
        else:
            joined.append(outline)
    return joined
