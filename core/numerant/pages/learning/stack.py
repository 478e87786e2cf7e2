"""A stack that has been read, wherever it is kept."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from numerant.inputs.documents import Page
from numerant.pages.definition import Definition
from numerant.pages.locating.forms.form import Form
from numerant.pages.recognised import RecognisedPage
from numerant.pages.resolving.corrections import Corrections
from numerant.pages.resolving.grouping import Group
from numerant.pages.resolving.layouts import Shape
from numerant.pages.resolving.resolver import Resolver, Sheet
from numerant.pages.resolving.survey import Survey

PageAt = Callable[[int], RecognisedPage]  # by its number, from 1


@dataclass(frozen=True)
class ReadStack:
    count: int
    page: PageAt
    picture: Callable[[int], Page]
    form: Form | None
    definition: Definition | None
    threshold: float | None = None
    corrections: Corrections = field(default_factory=dict)
    given_columns: Sequence[tuple[Shape, Definition]] = ()
    set_aside: frozenset[int] = frozenset()

    @property
    def numbers(self) -> list[int]:
        return [number for number in range(1, self.count + 1) if number not in self.set_aside]


class Resolution:
    """A stack resolved by one reading of its pages."""

    def __init__(self, stack: ReadStack, page: PageAt) -> None:
        self._page = page
        survey = Survey(map(page, stack.numbers), stack.count, stack.definition, stack.threshold, stack.given_columns)
        self.groups, self._resolver = survey.groups, Resolver(survey, stack.corrections)

    def sheets(self, groups: Iterable[Group]) -> Iterator[Sheet]:
        for group in groups:
            yield self._resolver.resolve(group, [self._page(each.source.number) for each in group.pages])
