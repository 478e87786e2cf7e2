"""Which of a stack's cells were drawn for a spot check. Only the answers to those say how good it is.

A check speaks for the readings that it was drawn from. So it is kept under their *basis*, and stops counting when the
stack is read again, learns, has a page placed or set aside, or has its rules changed.
"""

from collections.abc import Callable

import msgspec

from numerant.pages.quality import Quality
from numerant.pages.resolving.corrections import Corrections
from numerant.pages.spot_checks import Drawn, draw, judged, unflagged
from numerant.registry.versions import digest
from numerant_service.stacks.cells import pictured_views
from numerant_service.stacks.own_columns import OwnColumns
from numerant_service.stacks.placings import Placings
from numerant_service.stacks.resolved import ResolvedStack
from numerant_service.stacks.stored import StoredStack
from numerant_service.stacks.views import Review

FOLDER = "samples"


def sample(stack: ResolvedStack, count: int) -> Review:
    basis = _basis(stack.stored, stack.readings.files, stack.readings.placings)
    picks, total = draw(unflagged(stack.pages(), stack.definition), count, seed=f"{stack.stored.id} {basis}")
    _Draws(stack.stored, basis).add([each.drawn for each in picks])
    by_page = sorted(picks, key=lambda each: each.drawn.page)  # so that each page is opened once
    views = pictured_views(stack, [(page, address, page.cells[address]) for _, page, address in by_page])
    view_of = {pick.drawn: view for pick, view in zip(by_page, views, strict=True)}
    return Review([view_of[each.drawn] for each in picks], next=None, total=total)


def quality(stack: StoredStack, corrections: Callable[[], Corrections]) -> Quality | None:
    """No page is opened or resolved for it, and a stack that was never sampled costs one listing."""
    if not stack.folder.names(FOLDER):
        return None
    _, drawn = _Draws(stack, _basis(stack, stack.newest_parts(), Placings(stack.folder))).latest()
    return judged(drawn, corrections()) if drawn else None


def _basis(stack: StoredStack, parts: dict[int, str], placings: Placings) -> str:
    """All that decides what the cells read, but for corrections. The columns' names decide nothing."""
    own = OwnColumns(stack)
    rules = []
    for definition in filter(None, [own.definition(), *(each for _, each in own.by_shape())]):
        of_members = [each.model_dump(exclude={"name"}, exclude_defaults=True) for each in definition.members]
        if any(of_members) or definition.checks:
            rules.append([of_members, len(definition.checks)])
    return digest(msgspec.json.encode([sorted(parts.values()), placings.files, rules]))[:32]


class _Draws:
    """Numbered files, each with all that has been drawn so far. Only one writer can create the next."""

    def __init__(self, stack: StoredStack, basis: str) -> None:
        self._folder, self._prefix = stack.folder, f"{FOLDER}/{basis}"

    def latest(self) -> tuple[int, list[Drawn]]:
        while numbers := [int(name.rpartition("/")[2]) for name in self._folder.names(self._prefix)]:
            if stored := self._folder.get(f"{self._prefix}/{max(numbers)}"):  # or else it has just been replaced
                return max(numbers), msgspec.json.decode(stored, type=list[Drawn])
        return 0, []

    def add(self, cells: list[Drawn]) -> None:
        """One that is drawn again is kept as it now reads, since that is what its answer will be about."""
        while True:
            number, before = self.latest()
            if set(cells) <= set(before):
                return
            after = {(each.page, each.place): each for each in [*before, *cells]}
            if self._folder.create(f"{self._prefix}/{number + 1}", msgspec.json.encode(list(after.values()))):
                self._folder.remove(f"{self._prefix}/{number}")
