"""/predict, /predict/batch and /read. The gateway calls these, and `openapi` describes them."""

from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any, TypeVar, cast
from urllib.parse import parse_qsl

import msgspec
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.types import Receive

from numerant import batches, reading
from numerant.answers import Answer, Batch, Prediction, Reading
from numerant.arrays import Picture
from numerant.errors import InvalidInput
from numerant.inputs import images
from numerant_service.http.gateway import Endpoint
from numerant_service.http.problems import invalid_request
from numerant_service.http.services import Services
from numerant_service.http.transport import bodies
from numerant_service.serving import telemetry
from numerant_service.serving.lanes import Caller, Result

LARGE_BYTES = 300 * 1024  # a file above this queues apart, so that photos do not hold up canvases
SMALL_PIXELS = 128 * 128  # of an array
SMALL_SIDE = 1024  # of a file

encode = msgspec.json.Encoder().encode


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    model: str | None = Field(default=None, description="By default, the one that suits the input.")
    version: str | None = Field(default=None, description="By default, the live one.")
    threshold: float | None = Field(default=None, ge=0, le=1, description="Replaces the model's own.")
    explain: bool = Field(default=False, description="Add what the network saw.")


class BatchOptions(Options):
    side: int = Field(default=28, ge=8, le=2048, description="The height and width of images sent as raw bytes.")


class ReadOptions(Options):
    length: int | None = Field(default=None, ge=1, le=reading.LONGEST, description="How many digits there are.")
    digits_only: bool = Field(default=False, description="Leave points, commas and minus signs out of `text`.")


_OPTION_NAMES = frozenset([*ReadOptions.model_fields, *BatchOptions.model_fields])
Chosen = TypeVar("Chosen", bound=Options)


class Predictions:
    def __init__(self, services: Services) -> None:
        self._services = services
        self.endpoints: dict[str, Endpoint] = {"/predict": self.one, "/predict/batch": self.many, "/read": self.number}

    async def one(self, body: bytes, content_type: str, query: bytes, receive: Receive) -> bytes:
        """Read one digit.

        Send pixels in any scale and either polarity, or an image file just as it was drawn, scanned or
        photographed. `status` is `ok`, `uncertain` (have a person check it) or `blank`.
        """
        services, options = self._services, parse_options(Options, query)
        content = _content(body, content_type) if len(body) <= bodies.SMALL_BYTES else None
        if isinstance(content, bytes):
            picture = small[0] if (small := await self._decode_if_small(content, images.DRAFT_SIDE)) else None
        else:
            picture = content if content is not None and content.size <= SMALL_PIXELS else None
        if picture is None:

            def answer() -> Prediction:
                large, _ = bodies.decoded(_content(body, content_type) if content is None else content)
                model = services.model_for(large.shape, options.model, options.version)
                return batches.predict_one(model, large, options.threshold, options.explain)

            prediction = await self._in_thread(answer, body, receive)
        else:
            name = options.model or batches.default_model(services.settings, picture.shape)
            model = await services.models.fetch(name, options.version)
            ink = model.see(picture)
            scores = await services.batcher.score(model, ink)
            prediction = model.prediction(scores, options.threshold, ink if options.explain else None)
        telemetry.answers(prediction.model, prediction.digit, prediction.status).inc()
        return encode(prediction)

    async def many(self, body: bytes, content_type: str, query: bytes, receive: Receive) -> bytes:
        """Read many digits.

        Answers come in order. A bad item gets the status `invalid` and a `detail`, and the rest are answered.
        """
        options, caller = parse_options(BatchOptions, query), Caller(receive)

        def answer() -> bytes:
            items, fields = bodies.batch(body, content_type, options.side)
            _refuse_options_among(fields)
            return encode(answer_batch(self._services, caller.while_present(items), options))

        return await self._services.batches.run_for(caller, answer)

    async def number(self, body: bytes, content_type: str, query: bytes, receive: Receive) -> bytes:
        """Read a whole number.

        Send an image of one line of up to twenty digits, in any form that /predict takes. A decimal point,
        a comma or a minus is kept as written. Letters or a second line make the answer `uncertain`.
        """
        services, options = self._services, parse_options(ReadOptions, query)
        model = await services.models.fetch(options.model or services.settings.numbers_model, options.version)

        def read(picture: Picture, size: tuple[int, int]) -> Reading:
            return reading.read_number(model, picture, size, **options.model_dump(exclude={"model", "version"}))

        content = _content(body, content_type) if len(body) <= bodies.SMALL_BYTES else None
        if isinstance(content, bytes) and (small := await self._decode_if_small(content, reading.DRAFT_SIDE)):
            result = read(*small)
        else:

            def answer() -> Reading:
                sent = _content(body, content_type) if content is None else content
                return read(*bodies.decoded(sent, reading.DRAFT_SIDE))

            result = await self._in_thread(answer, body, receive)
        telemetry.answers(result.model, None, result.status).inc()
        return encode(result)

    async def _decode_if_small(self, file: bytes, draft_side: int) -> tuple[Picture, tuple[int, int]] | None:
        image = images.open_image(file)
        # Few bytes can be much work: in other formats, in a large empty picture, or in a JPEG of endless scans.
        if image.format not in ("PNG", "JPEG") or max(image.size) > SMALL_SIDE or "progressive" in image.info:
            return None
        await self._services.small_files.wait()
        return images.decode_opened(image, file, draft_side)

    def _in_thread(self, work: Callable[[], Result], body: bytes, receive: Receive) -> Awaitable[Result]:
        if len(body) > LARGE_BYTES:
            return self._services.photos.run_for(Caller(receive), work)
        return self._services.images.run(work)


def answer_batch(services: Services, items: Iterator[batches.Item], options: Options) -> Batch:
    batch = batches.predict_batch(
        items,
        lambda shape: services.model_for(shape, options.model, options.version),
        options.threshold,
        options.explain,
    )
    count_answers(batch.model, batch.predictions)
    return batch


def count_answers(model: str, answers: Sequence[Answer | Prediction]) -> None:
    telemetry.BATCH_SIZE.observe(len(answers))
    for (digit, status), count in Counter((answer.digit, answer.status) for answer in answers).items():
        telemetry.answers(model, digit, status).inc(count)


def parse_options(kind: type[Chosen], query: bytes) -> Chosen:
    return cast(Chosen, _parse_options(kind, query))


@lru_cache(maxsize=256)
def _parse_options(kind: type[Options], query: bytes) -> Options:
    """A client sends the same query again and again."""
    try:
        return kind.model_validate(dict(parse_qsl(query.decode("latin-1"))))
    except ValidationError as error:
        faults = [{**fault, "loc": ("query", *fault["loc"])} for fault in error.errors()]
        raise invalid_request(faults) from None


def _content(body: bytes, content_type: str) -> bodies.Content:
    content, fields = bodies.single(body, content_type)
    _refuse_options_among(fields)
    return content


def _refuse_options_among(fields: dict[str, Any]) -> None:
    """Quietly ignoring one would answer another question than the one that was asked."""
    if misplaced := _OPTION_NAMES.intersection(fields):
        raise InvalidInput(f"{min(misplaced)!r} belongs in the query string, not in the body.")
