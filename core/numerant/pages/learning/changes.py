"""How a second reading differs from the first, and what a person must be told of that."""

from collections.abc import Iterable

from msgspec.structs import replace
from pydantic import BaseModel, Field

from numerant.answers import Cell
from numerant.pages.recognised import RecognisedPage
from numerant.pages.resolving.resolver import ResolvedPage
from numerant.tasks.number import values


class Changes(BaseModel):
    changed: int = Field(default=0, description="Cells that now read otherwise.")
    overturned: int = Field(default=0, description="Those of them that had no flag. Each has one now.")
    flagged_before: int = 0
    flagged_after: int = 0
    newly_flagged: int = Field(default=0, description="Cells that had no flag, and have one now.")

    def add(self, before: Iterable[ResolvedPage], after: Iterable[ResolvedPage]) -> None:
        """The same pages, read both ways."""
        for old_page, new_page in zip(before, after, strict=True):
            for address, new in new_page.cells.items():
                old = old_page.cells.get(address, new)
                was_flagged, is_changed = old.status == "uncertain", _differ(old, new)
                is_flagged = new.status == "uncertain" or (is_changed and not was_flagged)
                self.changed += is_changed
                self.overturned += is_changed and not was_flagged
                self.flagged_before += was_flagged
                self.flagged_after += is_flagged
                self.newly_flagged += is_flagged and not was_flagged


def with_changes_flagged(before: ResolvedPage, after: ResolvedPage) -> RecognisedPage:
    """A person may have relied on a cell that had no flag, so it cannot change unseen."""
    regions = []
    for region in after.found.regions:
        old, new = before.cells.get(region.address), after.cells.get(region.address)
        if old and new and old.status != "uncertain" and _differ(old, new) and not region.doubt:
            said = f"as {old.ditto_of or old.text}" if old.status == "ok" else f"as {old.status}"
            regions.append(replace(region, doubt=f"Before the stack's hands were learnt, it was read {said}."))
        else:
            regions.append(region)
    return replace(after.found, regions=regions)


def _differ(old: Cell, new: Cell) -> bool:
    """In the spreadsheet. `28` and `28,0` do not, and `7` and `007` may."""
    if old.corrected:
        return False
    first, second = (each.ditto_of or each.text for each in (old, new))
    return old.value != new.value or not (values.same_value(first, second) and values.same_value(second, first))
