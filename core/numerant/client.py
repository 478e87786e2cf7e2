"""Read digits through a running service, with the same calls as `Classifier`."""

import base64
from collections.abc import Iterable
from types import TracebackType
from typing import Any, Self, TypeVar

import httpx
import msgspec

from numerant import errors, images, sources
from numerant.answers import Answer, Batch, Prediction, Reading
from numerant.sources import Source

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
        answers: list[Answer | None] = []  # None until the service has answered
        replies: list[Batch] = []
        waiting: list[str] = []

        def send() -> None:
            pinned = {"model": replies[0].model, "version": replies[0].version} if replies else {}
            body = msgspec.json.encode({"images": waiting})
            replies.append(self._post("/predict/batch", body, Batch, threshold=threshold, explain=explain, **pinned))
            waiting.clear()

        size = 0
        for image in images:
            try:
                waiting.append(base64.b64encode(_as_file(image)).decode())
            except (errors.InvalidImage, errors.TooLarge) as error:
                answers.append(Answer(None, 0.0, "invalid", str(error)))
                continue
            answers.append(None)
            size += len(waiting[-1])
            if size >= BYTES_PER_REQUEST or len(waiting) >= ITEMS_PER_REQUEST:
                send()
                size = 0
        if waiting or not replies:
            send()
        served = (answer for reply in replies for answer in reply.predictions)
        return Batch(replies[0].model, replies[0].version, [answer or next(served) for answer in answers])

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


def _as_file(image: Source) -> bytes:
    """Files go as they are. Pixels go as raw bytes or as a PNG, both far smaller than JSON."""
    if (data := sources.file_bytes(image)) is not None:
        return data
    picture = images.to_bytes(sources.picture_of(image))
    return picture.tobytes() if picture.shape in ((8, 8), (28, 28)) else images.encode_png(picture)
