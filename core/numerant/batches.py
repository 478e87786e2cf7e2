"""The one path from pictures to answers, shared by the routes, the CLI and `Classifier`."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from numerant.answers import Answer, Batch, Prediction
from numerant.arrays import Ink, Picture
from numerant.errors import InvalidImage, InvalidInput, TooLarge
from numerant.registry.model import RUN_TOGETHER, Model
from numerant.settings import Settings

Item = Picture | InvalidImage | TooLarge  # a batch goes on past its bad items
ModelFor = Callable[[tuple[int, ...]], Model]  # the model that answers pictures of this shape


def default_model(settings: Settings, shape: tuple[int, ...]) -> str:
    return settings.digits8_model if shape == (8, 8) else settings.digits28_model


def checked_threshold(threshold: float | None) -> float | None:
    if threshold is not None and not 0 <= threshold <= 1:
        raise InvalidInput(f"Got the threshold {threshold}; it must be from 0 to 1.")
    return threshold


def predict_one(model: Model, picture: Picture, threshold: float | None, explain: bool) -> Prediction:
    ink = model.see(picture)
    return model.prediction(model.score([ink])[0], threshold, ink if explain else None)


def predict_batch(items: Iterable[Item], model_for: ModelFor, threshold: float | None, explain: bool) -> Batch:
    model, items = choose_model(iter(items), model_for)
    return Batch(model.name, model.version, list(answer_each(model, items, threshold, explain)))


def answer_each(model: Model, items: Iterator[Item], threshold: float | None, explain: bool) -> Iterator[Answer]:
    """Each picture is normalised as it arrives, so that only one large photo is held at a time."""
    seen = (item if isinstance(item, Exception) else model.see(item) for item in items)
    while chunk := list(islice(seen, RUN_TOGETHER)):
        inks: list[Ink | None] = [None if isinstance(each, Exception) else each for each in chunk]
        for each, scores in zip(chunk, model.score(inks), strict=True):
            if isinstance(each, Exception):
                yield Answer(None, 0.0, "invalid", str(each))
            else:
                yield model.answer(scores, threshold, each if explain else None)


def choose_model(items: Iterator[Item], model_for: ModelFor) -> tuple[Model, Iterator[Item]]:
    """One model answers a whole batch: the 8x8 one only if every picture is 8x8."""
    looked_at: list[Item] = []
    shape: tuple[int, ...] = (28, 28)
    for item in items:
        looked_at.append(item)
        if not isinstance(item, Exception) and (shape := item.shape) != (8, 8):
            break
    return model_for(shape), chain(looked_at, items)


def attempt_each(convert: Callable[..., Picture], sources: Iterable[object]) -> Iterator[Item]:
    for source in sources:
        try:
            yield convert(source)
        except (InvalidImage, TooLarge) as error:
            yield type(error)(str(error))  # the original's tracebacks would keep a half-decoded image alive
