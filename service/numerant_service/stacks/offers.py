"""What earlier pages have taught, for later ones to be read with. It is never copied, so it goes with its owner."""

from contextlib import suppress
from pathlib import Path

from numerant.errors import InvalidInput, NotFound
from numerant.pages import FormStore
from numerant.pages.learning.learnt import OF_THE_FORM, Learnt
from numerant.registry.storage import Storage
from numerant_service.stacks.folder import Folder
from numerant_service.stacks.learnings import Learnings


class Offers:
    def __init__(self, storage: Storage, home: Path) -> None:
        self._storage, self._home, self._forms = storage, home, FormStore(storage)

    def latest_for(self, form: str) -> str | None:
        """What to give as `learnt_from`, if the form or any of its stacks has learnt."""
        return next((source for source in self._forms.offers(form) if self.stands(source, form)), None)

    def stands(self, source: str, form: str | None) -> bool:
        if source == OF_THE_FORM:
            return bool(form and source in self._forms.offers(form))
        with suppress(NotFound):
            return Learnings(Folder(self._storage, self._home, source)).adopted() is not None
        return False

    def chosen(self, source: str, form: str | None) -> str:
        """`form` stands for the latest that the form is offered."""
        if source == OF_THE_FORM and not form:
            raise InvalidInput(f"Without a stored form, name the stack to learn from, and not {OF_THE_FORM!r}.")
        found = self.latest_for(form) if form and source == OF_THE_FORM else source
        if not (found and self.stands(found, form)):
            raise _nothing_learnt(source, form)
        return found

    def load(self, source: str, form: str | None) -> Learnt:
        if source == OF_THE_FORM:
            learnt = self._forms.learnt(form) if form else None
        else:
            attempt = Learnings(Folder(self._storage, self._home, source)).adopted()
            learnt = attempt.model() if attempt else None
        if not learnt:
            raise _nothing_learnt(source, form)
        return learnt


def _nothing_learnt(source: str, form: str | None) -> NotFound:
    owner = f"form {form!r}" if source == OF_THE_FORM else f"stack {source[:80]!r}"
    return NotFound(f"The {owner} has learnt nothing, or what it learnt has been deleted.")
