"""Read digits in this process."""

from collections.abc import Iterable

from numerant import batches, reading
from numerant.answers import Batch, Prediction, Reading
from numerant.inputs import sources
from numerant.inputs.sources import Source
from numerant.registry.model import Model
from numerant.registry.storage import Storage
from numerant.registry.versions import Registry
from numerant.settings import Settings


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
        picture = sources.picture_of(image)
        model = self.model_for(picture.shape)
        return batches.predict_one(model, picture, batches.checked_threshold(threshold), explain)

    def predict_batch(
        self, images: Iterable[Source], *, threshold: float | None = None, explain: bool = False
    ) -> Batch:
        """Answers in order. A bad image gets the status `invalid` and does not stop the rest."""
        items = batches.attempt_each(sources.picture_of, images)
        return batches.predict_batch(items, self.model_for, batches.checked_threshold(threshold), explain)

    def read(
        self,
        image: Source,
        *,
        length: int | None = None,
        digits_only: bool = False,
        threshold: float | None = None,
        explain: bool = False,
    ) -> Reading:
        """Read a whole number. `length` is its count of digits, if that is known."""
        return reading.read_number(
            self._model(self._settings.numbers_model),
            *sources.load(image, reading.DRAFT_SIDE),
            length=length,
            digits_only=digits_only,
            threshold=batches.checked_threshold(threshold),
            explain=explain,
        )

    def model_for(self, shape: tuple[int, ...]) -> Model:
        """The model that answers pictures of this shape."""
        return self._model(batches.default_model(self._settings, shape))

    def _model(self, default: str) -> Model:
        name, version = self._name or default, self._version
        if name not in self._loaded:
            self._loaded[name] = self._registry.load_for_serving(name, version)
        return self._loaded[name]
