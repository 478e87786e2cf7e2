"""Have the finder map a page, and again once the page is flat, upright and at the size that suits its writing."""

from math import sqrt
from typing import NamedTuple

from numerant.arrays import Picture
from numerant.pages.locating.tables.entries import USUAL_SIZE, Entries, entries_on
from numerant.pages.locating.tables.flattening import View, flattened, level_view
from numerant.pages.locating.tables.leftovers import with_leftovers
from numerant.pages.locating.tables.orientation import CLEAR, is_sideways, upright_lead
from numerant.pages.locating.tables.rules import Rules, rules_on
from numerant.pages.models import PageModels
from numerant.settings import FINDER_MODEL
from numerant.tasks import FinderTask, Query
from numerant.tasks.finder import PageMap

FIRST_PIXELS, FEWEST_PIXELS, MOST_PIXELS = 1_200_000, 100_000, 5_000_000  # of a view
LONGEST = 3200  # pixels
LOOKS = 3
FLAT = 0.2  # of the writing's size: how far from straight a view's lines may be


class Survey(NamedTuple):
    """What is on a page, in the pixels of `view`."""

    page: Picture
    view: View
    grey: Picture  # the page, in that view
    entries: Entries
    across: Rules
    down: Rules
    size: float  # the usual height of the writing
    surely_upright: bool


def survey_of(page: Picture, models: PageModels) -> Survey:
    finder = models.named(FINDER_MODEL).doing(FinderTask)
    view = level_view(page, min(sqrt(FIRST_PIXELS / page.size), LONGEST / max(page.shape), 3))
    lead = None  # of the way up that has been chosen
    for look in range(1, LOOKS + 1):
        ink = finder.task.prepare(grey := view.draw(page))
        page_map: PageMap = finder.answer([(ink, Query())])[0]
        on_page = view.on_page(page, page_map.entry.shape)
        for plane in (page_map.entry, page_map.across, page_map.down):
            plane *= on_page
        entries = entries_on(page_map)
        if look == LOOKS:
            break
        if lead is None and is_sideways(page_map):  # its entries are not to be trusted
            view = view.turned(1)
            continue
        vote = lead or upright_lead(page, view, page_map, entries, models.numbers)
        (flat, bent), lead = flattened(view, page_map, entries), abs(vote)
        zoom = _zoom(flat, entries.size)
        if vote >= 0 and bent < FLAT * look * entries.size and 0.75 < zoom < 1.2:
            break
        view = flat.zoomed(zoom).turned(2 * (vote < 0))
    size = entries.size
    across, down = rules_on(page_map.across, 1.2 * size), rules_on(page_map.down.T, 1.2 * size)
    entries = with_leftovers(entries, grey, ink, across, down)
    return Survey(page, view, grey, entries, across, down, size, (lead or 0) > CLEAR)


def _zoom(view: View, size: float) -> float:
    least, most = (sqrt(pixels / view.size.prod()) for pixels in (FEWEST_PIXELS, MOST_PIXELS))
    return float(min(max(USUAL_SIZE / size, min(least, 1)), most, LONGEST / view.size.max()))
