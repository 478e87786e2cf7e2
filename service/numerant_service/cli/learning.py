"""Learning, as `numerant extract` does it."""

import sys
from typing import TYPE_CHECKING

from numerant_service.cli.common import progress_bar

if TYPE_CHECKING:
    from numerant import Classifier
    from numerant.pages import Form
    from numerant.pages.extracting import Extraction
    from numerant.pages.learning.learnt import Learnt


def offered(source: str | None, form: str | None, *, is_learning: bool) -> "Learnt | None":
    """What the user chose to read with. If they chose nothing, they are told what there is."""
    if not (source or form):
        return None
    from numerant.registry.storage import Storage
    from numerant.settings import load_settings
    from numerant_service.stacks.offers import Offers

    offers = Offers(Storage(settings := load_settings()), settings.home)
    if source:
        return offers.load(offers.chosen(source, form), form)
    if form and not is_learning and offers.latest_for(form):
        print(f"{form} has learnt from earlier pages. For the same writers, add --learnt-from form.", file=sys.stderr)
    return None


def read_again(
    first: "Extraction", reader: "Classifier", form: "Form | None", stored: str | None, threshold: float | None
) -> "Extraction":
    """Or `first` itself, if learning is no gain. A form that is `stored` under a name keeps what was learnt."""
    from numerant.pages.learning.learnt import OF_THE_FORM
    from numerant.pages.learning.stack import ReadStack
    from numerant.settings import load_settings
    from numerant_training.self_training.learning import learn

    stack = ReadStack(len(first), first.page, first.picture, form, form.definition if form else None, threshold)
    with progress_bar() as bar:
        task = bar.add_task("learning", total=1)
        learning, learnt, pages = learn(
            stack, load_settings(), reader.page_models.numbers, lambda _, done: bar.update(task, completed=done)
        )
    print(learning.summary, file=sys.stderr)
    if not pages:
        return first
    with pages:
        if stored:
            reader.forms.offer(stored, OF_THE_FORM, learnt)
        return first.replace(pages.pages())
