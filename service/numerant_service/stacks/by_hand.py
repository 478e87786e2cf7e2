"""Read one page of a stack again, where a person says that its tables or its form lie."""

from collections.abc import Iterator

from msgspec.structs import replace

from numerant.errors import Conflict, InvalidInput, NotFound
from numerant.pages import PageModels
from numerant.pages.locating.by_hand import Lines, Placing, changed_alike, check_lines
from numerant.pages.reading import recognise_page
from numerant.pages.recognised import RecognisedPage
from numerant_service.stacks.own_columns import OwnColumns
from numerant_service.stacks.resolved import ResolvedStack
from numerant_service.stacks.views import PagePlacing


def stored_page(stack: ResolvedStack, number: int) -> RecognisedPage:
    """Even if it is set aside."""
    if not 1 <= number <= stack.stored.record.pages:
        raise NotFound(f"The stack has no page {number}.")
    return stack.readings.page(number)


def placing_view(stack: ResolvedStack, number: int) -> PagePlacing:
    page, placings, form = stored_page(stack, number), stack.readings.placings, stack.stored.form()
    placing = placings.of(number)
    return PagePlacing(
        file=page.source.file,
        page=page.source.page,
        size=page.size,
        placed="lines" if placing.grids else "corners" if placing.corners else "typed" if placing.is_typed_in else None,
        corners=placing.corners,
        is_set_aside=number in placings.set_aside,
        like_pages=len(_like_pages(stack, number)),
        form_sizes=[each.size for each in form.pages] if form else [],
    )


def place(stack: ResolvedStack, number: int, placing: Placing, models: PageModels, *, like_pages: bool = False) -> int:
    """Gives how many like pages were given new lines too. Those are read in the stack's next run."""
    before, placings, form = stored_page(stack, number), stack.readings.placings, OwnColumns(stack.stored).form()
    if not before.size:
        raise Conflict("The page has no picture, so it can only be set aside.")
    if form and form.pages:
        if placing.grids:
            raise InvalidInput("A page of this form is placed by its corners, and not by lines.")
    elif placing.corners or placing.is_typed_in:
        raise InvalidInput("A page of tables is placed by its lines.")
    check_lines(placing.grids or [], before.size)
    others = dict(_changed_alike(stack, before, placing.grids)) if like_pages and placing.grids else {}

    placing = replace(placing, serial=placings.next_serial(number))
    placings.save(number, placing, recognise_page(stack.stored.picture(before), models, form, before.source, placing))
    for other, grids in others.items():
        placings.save(other, Placing(placings.next_serial(other), grids))
    return len(others)


def _like_pages(stack: ResolvedStack, number: int) -> list[int]:
    own = set(stack.survey.layouts.get(number, ()))
    return [other for other, layouts in stack.survey.layouts.items() if other != number and own & set(layouts)]


def _changed_alike(stack: ResolvedStack, page: RecognisedPage, grids: list[Lines]) -> Iterator[tuple[int, list[Lines]]]:
    if len(grids) != len(page.grids):
        raise InvalidInput("Lines can be changed on like pages too, but a table is added or removed on one page alone.")
    layouts, number = stack.survey.layouts, page.source.number
    changes = {
        layout: (before, after)
        for layout, before, after in zip(layouts.get(number, ()), page.grids, grids, strict=False)
        if before != after
    }
    for other in _like_pages(stack, number):
        if changes.keys() & layouts[other]:
            own = zip(layouts[other], stack.readings.page(other).grids, strict=True)
            yield other, [changed_alike(lines, *changes[at]) if at in changes else lines for at, lines in own]
