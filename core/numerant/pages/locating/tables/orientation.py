"""Which way up a page is."""

import numpy as np

from numerant.arrays import Picture
from numerant.pages.cutting import cut, read_cuts
from numerant.pages.geometry import corners_of
from numerant.pages.locating.tables.entries import SURE, Entries
from numerant.pages.locating.tables.flattening import View
from numerant.registry.model import Model
from numerant.tasks import Query
from numerant.tasks.base import FOREIGN
from numerant.tasks.finder import PageMap

TRIED = 14  # numbers that are read both ways up
ROOM = 0.3  # around each, in its own heights
FINDERS_SAY = 0.5  # beside the reader's
CLEAR = 0.08  # a lead that leaves no doubt


def is_sideways(page_map: PageMap) -> bool:
    cores = page_map.entry > SURE
    return bool(cores.any() and page_map.sideways[cores].mean() > 0.5)


def upright_lead(page: Picture, view: View, page_map: PageMap, entries: Entries, numbers: Model) -> float:
    """Above 0 if the view is the right way up. The finder has a guess, but the reader knows its digits better."""
    cores = page_map.entry > SURE
    if not cores.any():
        return 1
    entries = entries.only(entries.sure & ~entries.wordy)
    entries = entries.only(np.linspace(0, entries.total - 1, min(TRIED, entries.total)).astype(int))
    corners = view.to_page(corners_of(entries.boxes + np.outer(ROOM * entries.height, (-1, -1, 1, 1))))
    asked = ((cut(page, np.roll(each, turn, axis=0)), Query()) for each in corners for turn in (0, 2))
    legible = [each.confidence * bool(each.digits and FOREIGN not in each.text) for each in read_cuts(numbers, asked)]
    guess = 0.5 - float(page_map.inverted[cores].mean())
    return (sum(legible[::2]) - sum(legible[1::2])) / TRIED + FINDERS_SAY * guess
