"""Read the parts of one run of a stack, on one core."""

from msgspec import Struct

from numerant.pages import form_to_bytes
from numerant.pages.runner import Job, PageRunner, sources_of
from numerant.registry.storage import Storage
from numerant.registry.versions import Registry
from numerant.settings import Settings
from numerant_service.stacks.folder import Folder
from numerant_service.stacks.offers import Offers
from numerant_service.stacks.originals import Originals
from numerant_service.stacks.own_columns import OwnColumns
from numerant_service.stacks.placings import Placings
from numerant_service.stacks.stored import StoredStack


class Order(Struct):
    """It is kept in the job database, so it holds no file name and no reading."""

    stack: str
    run: int
    part: int | None = None  # from 0; with none, queue the run's parts
    learning: int | None = None  # the number of an attempt to learn from the run, instead

    @property
    def job_id(self) -> str:
        """A run's jobs share a prefix, and so do a stack's."""
        last = f"learning{self.learning}." if self.learning else "" if self.part is None else self.part
        return f"{self.stack}-{self.run}-{last}"


class RunReader:
    """It is kept from one part to the next, which saves starting a process and loading the models again."""

    def __init__(self, settings: Settings, order: Order) -> None:
        storage = Storage(settings)
        self.key, self.stack = (order.stack, order.run), StoredStack(Folder(storage, settings.home, order.stack))
        self._run, form = self.stack.run(order.run), OwnColumns(self.stack).form()
        origin = Registry(storage).card(self._run.model, self._run.version).origin
        self._originals = Originals(self.stack.folder)
        self._sources = list(sources_of(self._originals.entries))
        source = self._run.learnt_from
        learnt = Offers(storage, settings.home).load(source, self.stack.record.form) if source else None
        packed = form_to_bytes(form) if form else None
        self._runner = PageRunner(Job(settings, origin, packed, keeps_pictures=True, learnt=learnt))

    def read(self, part: int) -> None:
        pages, placings = [], Placings(self.stack.folder)
        for number in self.stack.pages_of(part):
            outcome = self._runner.run(self._originals.fetched(number), self._sources[number - 1], placings.of(number))
            if outcome.jpeg:
                self.stack.save_picture(number, outcome.jpeg)
            pages.append(outcome.page)
        self.stack.save_part(self._run.number, part, pages)

    def close(self) -> None:
        self._runner.close()
        self._originals.close()
