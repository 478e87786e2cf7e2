"""Which pages make one sheet of a form, and where that is in doubt."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import PurePosixPath
from typing import NamedTuple

from numerant.pages.recognised import Source


class Outline(NamedTuple):
    """The little that grouping needs of a page, so that a long stack costs little memory."""

    source: Source
    form_page: int | None
    is_blank: bool


class Group(NamedTuple):
    pages: list[Outline]  # in the stack's order, with any blank backs; or one page that is no part of a sheet
    in_doubt: bool = False

    @property
    def form_pages(self) -> set[int]:
        return {each.form_page for each in self.pages if each.form_page}


def group_pages(pages: Sequence[Outline], wanted: set[int]) -> list[Group]:
    """`wanted` holds the pages of the form that have fields."""
    return [group for batch in _batches(pages) for group in _sheets(batch, wanted)]


def _batches(pages: Sequence[Outline]) -> Iterator[list[Outline]]:
    """A document's sheets end with it. Photos are a file to a page, and their sheets end with their folder."""
    documents = {each.source.upload for each in pages if each.source.page > 1}

    def place(page: Outline) -> int | PurePosixPath:
        source = page.source
        return source.upload if source.upload in documents else PurePosixPath(source.file.replace("\\", "/")).parent

    batch: list[Outline] = []
    for page in pages:
        if batch and place(page) != place(batch[-1]):
            yield batch
            batch = []
        batch.append(page)
    if batch:
        yield batch


def _sheets(batch: list[Outline], wanted: set[int]) -> list[Group]:
    rising, falling = _runs(batch, 1, wanted), _runs(batch, -1, wanted)
    gaps = [sum(len(wanted - each.form_pages) for each in way if each.form_pages) for way in (rising, falling)]
    groups = falling if gaps[1] < gaps[0] else rising
    # A pile that was scanned last page first looks much like one that lacks a page at each end.
    either_way = rising != falling and gaps[1] <= gaps[0] and sum(bool(each.form_pages) for each in groups) > 1
    lacking = [at for at, each in enumerate(groups) if not (wanted <= each.form_pages or each.pages[0].is_blank)]
    doubted = {at + side for at in lacking for side in (-1, 0, 1)}
    for start, end in pairwise(at for at in lacking if groups[at].form_pages):
        if groups[start].form_pages != groups[end].form_pages:  # one may have lost what the other has: all between slip
            doubted.update(range(start, end))
    return [
        each._replace(in_doubt=len(each.form_pages) > 1 and (either_way or at in doubted or _share_a_name(each)))
        for at, each in enumerate(groups)
    ]


def _runs(batch: list[Outline], direction: int, wanted: set[int]) -> list[Group]:
    """A sheet runs on while its page numbers rise, or fall."""
    groups: list[Group] = []
    for page in batch:
        before = groups[-1].pages if groups else []
        last = next((each.form_page for each in reversed(before) if each.form_page), None)
        follows = last and page.form_page and (page.form_page - last) * direction > 0
        # A blank photo among sheets of one page is more likely a mistake than a back.
        is_back = last and page.is_blank and before[-1].form_page and (page.source.page > 1 or len(wanted) > 1)
        if follows or is_back:
            before.append(page)
        else:
            groups.append(Group([page]))
    return groups


def _share_a_name(group: Group) -> bool:
    """Nothing says in what order files of one name belong."""
    sources = [each.source for each in group.pages]
    return len({each.upload for each in sources}) > len({each.file for each in sources})
