"""Read digits through a running service, with the same calls as `Classifier`."""

import base64
from collections.abc import Iterable, Iterator
from types import TracebackType
from typing import Any, Self, TypeVar

import httpx
import msgspec

from numerant import errors
from numerant.answers import Answer, Batch, Prediction, Reading
from numerant.inputs import images, sources
from numerant.inputs.sources import Source

Reply = TypeVar("Reply")
BYTES_PER_REQUEST = 16 * 2**20
ITEMS_PER_REQUEST = 2000


class Client:
    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        *,
        api_key: str | None = None,
        model: str | None = None,
        version: str | None = None,
        timeout: float = 60,
    ) -> None:
        headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
        self._http = httpx.Client(base_url=url, headers=headers, timeout=timeout)
        self._choice = {"model": model, "version": version}

    def predict(self, image: Source, *, threshold: float | None = None, explain: bool = False) -> Prediction:
        return self._post("/predict", _as_file(image), Prediction, threshold=threshold, explain=explain)

    def predict_batch(
        self, images: Iterable[Source], *, threshold: float | None = None, explain: bool = False
    ) -> Batch:
        """Answers in order. A long batch goes in several requests, all to the version that took the first."""
        answers: dict[int, Answer] = {}
        replies: list[Batch] = []
        waiting: dict[int, str] = {}

        def send() -> None:
            pinned = {"model": replies[0].model, "version": replies[0].version} if replies else {}
            body = msgspec.json.encode({"images": list(waiting.values())})
            replies.append(self._post("/predict/batch", body, Batch, threshold=threshold, explain=explain, **pinned))
            answers.update(zip(waiting, replies[-1].predictions, strict=True))
            waiting.clear()

        size = 0
        for place, file in _in_sending_order(images):
            if isinstance(file, Answer):
                answers[place] = file
                continue
            waiting[place] = base64.b64encode(file).decode()
            size += len(waiting[place])
            if size >= BYTES_PER_REQUEST or len(waiting) >= ITEMS_PER_REQUEST:
                send()
                size = 0
        if waiting or not replies:
            send()
        return Batch(replies[0].model, replies[0].version, [answers[place] for place in range(len(answers))])

    def read(
        self,
        image: Source,
        *,
        length: int | None = None,
        digits_only: bool = False,
        threshold: float | None = None,
        explain: bool = False,
    ) -> Reading:
        options = {"length": length, "digits_only": digits_only, "threshold": threshold, "explain": explain}
        return self._post("/read", _as_file(image), Reading, **options)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self.close()

    def _post(self, path: str, body: bytes, reply_type: type[Reply], **options: Any) -> Reply:
        query = {
            name: value for name, value in (self._choice | options).items() if value is not None and value is not False
        }
        try:
            response = self._http.post(path, content=body, params=query)
        except httpx.TransportError as error:
            raise errors.Unavailable(f"Cannot reach {self._http.base_url}: {error}") from error
        if response.is_success:
            return msgspec.json.decode(response.content, type=reply_type)
        if response.headers.get("content-type") != "application/problem+json":
            raise errors.NumerantError(f"{response.url} answered {response.status_code}.")
        problem = response.json()
        raise errors.BY_CODE.get(problem["code"], errors.NumerantError)(problem["detail"])


def _in_sending_order(batch: Iterable[Source]) -> Iterator[tuple[int, bytes | Answer]]:
    """Each image's place, and its file or why it has none.

    The first request settles the model, which is the 8x8 one only if every picture is 8x8. So those wait until
    a picture of another size has gone ahead of them.
    """
    held: list[tuple[int, bytes]] = []
    settled = False
    for place, image in enumerate(batch):
        try:
            file = _as_file(image)
            settled = settled or sources.picture_of(file).shape != (8, 8)
        except (errors.InvalidImage, errors.TooLarge) as error:
            yield place, Answer(None, 0.0, "invalid", str(error))
            continue
        if settled:
            yield place, file
        else:
            held.append((place, file))
    yield from held


def _as_file(image: Source) -> bytes:
    """Files go as they are. Pixels go as raw bytes or as a PNG, both far smaller than JSON."""
    if (data := sources.file_bytes(image)) is not None:
        return data
    picture = images.to_bytes(sources.picture_of(image))
    return picture.tobytes() if picture.shape in ((8, 8), (28, 28)) else images.encode_png(picture)
