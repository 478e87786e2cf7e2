"""Read digits in this process."""

from collections.abc import Iterable

from numerant import predict, reading, sources
from numerant.answers import Batch, Prediction, Reading
from numerant.model import Model
from numerant.registry import Registry
from numerant.settings import Settings
from numerant.sources import Source
from numerant.storage import Storage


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
        return predict.predict_one(model, picture, predict.checked_threshold(threshold), explain)

    def predict_batch(
        self, images: Iterable[Source], *, threshold: float | None = None, explain: bool = False
    ) -> Batch:
        """Answers in order. A bad image gets the status `invalid` and does not stop the rest."""
        items = predict.attempt_each(sources.picture_of, images)
        return predict.predict_batch(items, self.model_for, predict.checked_threshold(threshold), explain)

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
            threshold=predict.checked_threshold(threshold),
            explain=explain,
        )

    def model_for(self, shape: tuple[int, ...]) -> Model:
        """The model that answers pictures of this shape."""
        return self._model(predict.default_model(self._settings, shape))

    def _model(self, default: str) -> Model:
        name, version = self._name or default, self._version
        if name not in self._loaded:
            self._loaded[name] = self._registry.load_for_serving(name, version)
        return self._loaded[name]
