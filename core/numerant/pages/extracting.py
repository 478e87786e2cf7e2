"""A whole stack in this process's own temporary file: what `numerant extract` and `read_dataframe` do."""

import tempfile
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Self

from msgspec import msgpack

from numerant.inputs.documents import Page
from numerant.pages.definition import Definition
from numerant.pages.pictures import add_pictures, from_jpeg, worth_showing
from numerant.pages.recognised import RecognisedPage
from numerant.pages.resolving.resolver import Resolver, Sheet
from numerant.pages.resolving.survey import Survey
from numerant.pages.runner import Outcome


class Extraction:
    """Recognised pages wait on disk until the last has been seen, since every page teaches the columns."""

    def __init__(self, outcomes: Iterable[Outcome]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115  (`close` closes it)
        self._starts = [0]
        try:
            for outcome in outcomes:
                self._starts.append(self._starts[-1] + self._file.write(msgpack.encode(outcome)))
        except BaseException:
            self.close()
            raise

    def __len__(self) -> int:
        return len(self._starts) - 1

    def pages(self) -> Iterator[RecognisedPage]:
        return map(self.page, range(1, len(self) + 1))

    def page(self, number: int) -> RecognisedPage:
        return self._outcome(number).page

    def picture(self, number: int) -> Page:
        """Of a page, from 1, if the run kept them."""
        outcome = self._outcome(number)
        assert outcome.jpeg and outcome.page.size
        return from_jpeg(outcome.jpeg, outcome.page.size)

    def replace(self, pages: Iterable[RecognisedPage]) -> "Extraction":
        """Another, with these readings and the same pictures."""
        return Extraction(Outcome(page, self._outcome(page.source.number).jpeg) for page in pages)

    def sheets(
        self, definition: Definition | None, threshold: float | None = None, *, pictures: bool = False
    ) -> Iterator[Sheet]:
        survey = Survey(self.pages(), len(self), definition, threshold)
        resolver = Resolver(survey)
        for group in survey.groups:
            sheet = resolver.resolve(group, [self.page(each.source.number) for each in group.pages])
            for page in sheet if pictures else ():
                add_pictures(worth_showing(page.cells.values()), partial(self.picture, page.source.number))
            yield sheet

    def close(self) -> None:
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def _outcome(self, number: int) -> Outcome:
        self._file.seek(self._starts[number - 1])
        return msgpack.decode(self._file.read(self._starts[number] - self._starts[number - 1]), type=Outcome)
