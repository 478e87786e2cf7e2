"""Read digits and numbers in this process."""

from collections.abc import Generator, Iterable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Unpack

from numerant.answers import Batch, PageReading, Prediction, Reading, Readings
from numerant.errors import InvalidInput
from numerant.inputs import sources
from numerant.inputs.archives import PathLike
from numerant.inputs.batches import attempt_each
from numerant.inputs.sources import Source
from numerant.registry.model import Model, choose_model
from numerant.registry.storage import Storage
from numerant.registry.versions import Registry
from numerant.settings import Settings
from numerant.tasks import DigitTask, NumberTask, Query, TaskKind
from numerant.tasks.number.rules import RuleKeys, Rules

if TYPE_CHECKING:
    from pandas import DataFrame

    from numerant.inputs.documents import PageEntry
    from numerant.pages import Form, FormStore, PageModels
    from numerant.pages.learning.learnt import Learnt
    from numerant.pages.runner import Outcome


class Classifier:
    """The live models of NUMERANT_HOME, or the one that `model` and `version` name.

    A model is loaded on first use and then kept: make a new classifier to follow a promotion.
    """

    def __init__(
        self, model: str | None = None, version: str | None = None, *, settings: Settings | None = None
    ) -> None:
        self._name, self._version, self._settings = model, version, settings or Settings()
        self._registry = Registry(Storage(self._settings))
        self._registry.install_shipped()
        self._loaded: dict[str, Model] = {}

    def predict(self, image: Source, *, threshold: float | None = None, explain: bool = False) -> Prediction:
        """Read one digit."""
        prediction: Prediction = self._one(DigitTask, image, Query(threshold, explain))
        return prediction

    def predict_batch(
        self, images: Iterable[Source], *, threshold: float | None = None, explain: bool = False
    ) -> Batch:
        """Answers in order. A bad image gets the status `invalid` and does not stop the rest."""
        batch: Batch = self._many(DigitTask, images, Query(threshold, explain))
        return batch

    def read(
        self,
        image: Source,
        *,
        digits_only: bool = False,
        threshold: float | None = None,
        explain: bool = False,
        **rules: Unpack[RuleKeys],
    ) -> Reading:
        """Read a whole number. `rules`, such as `min=0, max=100`, say what the field may hold."""
        reading: Reading = self._one(NumberTask, image, Query(threshold, explain, Rules.of(**rules), digits_only))
        return reading

    def read_batch(
        self,
        images: Iterable[Source],
        *,
        digits_only: bool = False,
        threshold: float | None = None,
        explain: bool = False,
        column: bool = False,
        **rules: Unpack[RuleKeys],
    ) -> Readings:
        """Readings in order. A bad image gets the status `invalid` and does not stop the rest.

        With `column`, the images are the cells of one column, and each is read in the light of the others.
        """
        query = Query(threshold, explain, Rules.of(**rules), digits_only, column)
        batch: Readings = self._many(NumberTask, images, query)
        return batch

    def read_page(
        self, page: Source, *, form: str | None = None, threshold: float | None = None, pictures: bool = False
    ) -> PageReading:
        """Read the fields of a stored form or, with no `form`, every table, from an image or a one-page PDF."""
        from numerant.inputs.documents import single_page
        from numerant.pages import read_page

        models, own = self.page_models, None if form is None else self.forms.load(form)
        return read_page(single_page(page), models, own, threshold=Query(threshold).threshold, pictures=pictures)

    def read_dataframe(self, *paths: PathLike, form: str | None = None, threshold: float | None = None) -> "DataFrame":
        """Files and folders as the rows that `numerant extract` gives. It needs pandas."""
        from pandas import DataFrame

        from numerant.inputs.documents import Documents
        from numerant.pages.extracting import Extraction
        from numerant.pages.spreadsheets.writing import flat_table

        own, threshold = None if form is None else self.forms.load(form), Query(threshold).threshold
        definition = own.definition if own else None
        with (
            Documents(paths) as entries,
            Extraction(self.recognise(entries, own)) as extraction,
            flat_table(extraction.sheets(definition, threshold), definition) as (titles, rows),
        ):
            return DataFrame(rows, columns=titles).convert_dtypes()

    def recognise(
        self,
        entries: "Sequence[PageEntry]",
        form: "Form | None",
        *,
        pictures: bool = False,
        processes: int | None = None,
        learnt: "Learnt | None" = None,
    ) -> "Generator[Outcome, None, None]":
        """Each page's candidates, from child processes."""
        from numerant.pages import form_to_bytes
        from numerant.pages.runner import Job, run_pages

        if not entries:
            raise InvalidInput("There are no images or PDFs to read.")
        origin = self.model_for(NumberTask, ()).origin
        job = Job(self._settings, origin, form_to_bytes(form) if form else None, pictures, learnt)
        return run_pages(entries, job, processes)

    @cached_property
    def page_models(self) -> "PageModels":
        from numerant.pages import PageModels

        return PageModels(self.model_for(NumberTask, ()), self._registry.load_for_serving)

    @cached_property
    def forms(self) -> "FormStore":
        from numerant.pages import FormStore

        return FormStore(self._registry.storage)

    def model_for(self, kind: TaskKind, shape: tuple[int, ...]) -> Model:
        """The model that does this task on pictures of this shape."""
        name = self._name or kind.default_model(self._settings, shape)
        if name not in self._loaded:
            self._loaded[name] = self._registry.load_for_serving(name, self._version)
        return self._loaded[name].doing(kind)

    def _one(self, kind: TaskKind, image: Source, query: Query) -> Any:
        picture, size = sources.load(image, kind.draft_side)
        return self.model_for(kind, picture.shape).answer_one(picture, size, query)

    def _many(self, kind: TaskKind, images: Iterable[Source], query: Query) -> Any:
        items = attempt_each(partial(sources.load, draft_side=kind.draft_side), images)
        model, items = choose_model(items, partial(self.model_for, kind))
        return model.batch(model.answer_each(items, query), query)
