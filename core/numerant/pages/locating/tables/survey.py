"""Have the finder map a page, and again once the page is flat, upright and at the size that suits its writing."""

from math import sqrt
from typing import NamedTuple

import numpy as np

from numerant.arrays import Picture
from numerant.pages.locating.tables.entries import SURE, USUAL_SIZE, Entries, entries_on
from numerant.pages.locating.tables.flattening import View, flattened, level_view
from numerant.pages.locating.tables.leftovers import with_leftovers
from numerant.pages.locating.tables.rules import Rules, rules_on
from numerant.pages.models import PageModels
from numerant.settings import FINDER_MODEL
from numerant.tasks import FinderTask, Query
from numerant.tasks.finder import PageMap

FIRST_PIXELS, FEWEST_PIXELS, MOST_PIXELS = 1_200_000, 400_000, 5_000_000  # of a view
LONGEST = 3200  # pixels
LOOKS = 3
FLAT = 0.2  # of the writing's size: how far from straight a view's lines may be
CLEAR = 0.15  # how far from an even vote the way up must be


class Survey(NamedTuple):
    """What is on a page, in the pixels of `view`."""

    page: Picture
    view: View
    entries: Entries
    across: Rules
    down: Rules
    size: float  # the usual height of the writing
    surely_upright: bool


def survey_of(page: Picture, models: PageModels) -> Survey:
    finder = models.named(FINDER_MODEL).doing(FinderTask)
    view = level_view(page, min(sqrt(FIRST_PIXELS / page.size), LONGEST / max(page.shape), 3))
    for look in range(1, LOOKS + 1):
        ink = finder.task.prepare(view.draw(page))
        page_map: PageMap = finder.answer([(ink, Query())])[0]
        on_page = view.on_page(page, page_map.entry.shape)
        for plane in (page_map.entry, page_map.across, page_map.down):
            plane *= on_page
        entries, (quarters, sure) = entries_on(page_map), _way_up(page_map)
        if look == LOOKS:
            break
        if quarters % 2:  # its entries are not to be trusted
            view = view.turned(-quarters)
            continue
        flat, bent = flattened(view, page_map, entries)
        zoom = _zoom(flat, entries.size)
        if not quarters and bent < FLAT * look * entries.size and 0.75 < zoom < 1.2:
            break
        view = flat.zoomed(zoom).turned(quarters)
    size = entries.size
    across, down = rules_on(page_map.across, 1.2 * size), rules_on(page_map.down.T, 1.2 * size)
    entries = with_leftovers(entries, ink, across, down)
    return Survey(page, view, entries, across, down, size, sure and not quarters)


def _zoom(view: View, size: float) -> float:
    least, most = (sqrt(pixels / view.size.prod()) for pixels in (FEWEST_PIXELS, MOST_PIXELS))
    return float(min(max(USUAL_SIZE / size, min(least, 1)), most, LONGEST / view.size.max()))


def _way_up(page_map: PageMap) -> tuple[int, bool]:
    """By how many quarters the writing has been turned anticlockwise, and whether that is clear."""
    cores = page_map.entry > SURE
    if not cores.any():
        return 0, True
    sideways, inverted = (float(np.mean(plane[cores])) for plane in (page_map.sideways, page_map.inverted))
    return (sideways > 0.5) + 2 * (inverted > 0.5), min(abs(sideways - 0.5), abs(inverted - 0.5)) > CLEAR
