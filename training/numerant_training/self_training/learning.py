"""The whole of learning: study, train, judge and read again. The server's job and `extract` both run this."""

from collections.abc import Callable
from typing import NamedTuple

from numerant.pages.extracting import Extraction
from numerant.pages.learning import report
from numerant.pages.learning.changes import Changes, with_changes_flagged
from numerant.pages.learning.learnt import Learnt
from numerant.pages.learning.report import Learning, Stage
from numerant.pages.learning.rereading import cuts_of, has_writing, reread
from numerant.pages.learning.stack import ReadStack, Resolution
from numerant.pages.recognised import RecognisedPage
from numerant.pages.runner import Outcome
from numerant.registry.model import Model
from numerant.registry.storage import Storage
from numerant.registry.versions import Registry
from numerant.settings import Settings
from numerant_training.engine.parallel import cache_compilation
from numerant_training.self_training import rounds, verdict
from numerant_training.self_training.study import Study

STUDIED, TRAINED = 0.05, 0.85  # how much of the whole is done by then


class Result(NamedTuple):
    """The last two only if it is adopted."""

    learning: Learning
    learnt: Learnt | None = None
    pages: Extraction | None = None  # every page as it now reads, with no picture. Close it


def learn(stack: ReadStack, settings: Settings, parent: Model, on_progress: Callable[[Stage, float], None]) -> Result:
    """`parent` is the model that first read the stack."""
    on_progress("gathering", 0)
    cache_compilation(settings.home)
    registry, study = Registry(Storage(settings)), Study(stack, parent)
    taught, learnt = rounds.train(
        study, registry, parent, lambda done: on_progress("training", STUDIED + done * (TRAINED - STUDIED))
    )
    if not learnt:
        return Result(report.too_little(taught, rounds.LEAST_LESSONS))

    on_progress("judging", TRAINED)
    model, changes = learnt.model(), Changes()
    was_right, is_right = [each.is_favourite_in(each.evidence) for each in study.held_out], study.gets_right(model)
    judged = verdict.judged(was_right, is_right)
    changes.add(study.before, study.now)
    if reason := verdict.objection(was_right, is_right, changes, study.sure_cells):
        return Result(report.no_better(taught, judged, changes, reason))

    def second_reading(number: int) -> Outcome:
        on_progress("reading", TRAINED + (1 - TRAINED) * (number - 1) / stack.count)
        page = study.reread.get(number) or stack.page(number)
        if number in study.reread or number in stack.set_aside or not has_writing(page):
            return Outcome(page)
        return Outcome(reread(page, cuts_of(page, stack.picture(number), stack.form, parent), model))

    with Extraction(map(second_reading, range(1, stack.count + 1))) as unflagged:
        comparison = _Comparison(study.first, Resolution(stack, unflagged.page))
        pages = Extraction(Outcome(comparison.flagged(page)) for page in unflagged.pages())
    return Result(report.adopted(taught, judged, comparison.changes), learnt, pages)


class _Comparison:
    """Of two readings of a stack, a sheet at a time."""

    def __init__(self, before: Resolution, after: Resolution) -> None:
        self.changes, self._before, self._after = Changes(), before, after
        self._starting = {group.pages[0].source.number: group for group in before.groups}
        self._ready: dict[int, RecognisedPage] = {}

    def flagged(self, page: RecognisedPage) -> RecognisedPage:
        """Call it for each page, in order. One that is set aside is in no sheet."""
        if group := self._starting.get(page.source.number):
            (old,), (new,) = self._before.sheets([group]), self._after.sheets([group])
            self.changes.add(old, new)
            self._ready |= {pair[0].source.number: with_changes_flagged(*pair) for pair in zip(old, new, strict=True)}
        return self._ready.pop(page.source.number, page)
