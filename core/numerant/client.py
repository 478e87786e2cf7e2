"""A running service: the same calls as `Classifier`, and those that teach it."""

import base64
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from types import TracebackType
from typing import IO, TYPE_CHECKING, Any, Self, TypeVar, Unpack
from urllib.parse import quote

import httpx
import msgspec

from numerant import errors
from numerant.answers import UNDER_WAY, Answer, Batch, PageReading, Prediction, Reading, Readings
from numerant.inputs import archives, images, sources
from numerant.inputs.archives import PathLike
from numerant.inputs.sources import Source

if TYPE_CHECKING:
    from numerant.tasks.number.rules import RuleKeys

Reply = TypeVar("Reply")
BYTES_PER_REQUEST = 16 * 2**20
ITEMS_PER_REQUEST = 2000
SECONDS_BETWEEN_LOOKS = 0.25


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
        model, version, answers = self._in_parts("/predict/batch", images, Batch, threshold=threshold, explain=explain)
        items = [Answer(None, 0.0, "invalid", each) if isinstance(each, str) else each for each in answers]
        return Batch(model, version, items)

    def read(
        self,
        image: Source,
        *,
        digits_only: bool = False,
        threshold: float | None = None,
        explain: bool = False,
        **rules: Unpack["RuleKeys"],
    ) -> Reading:
        options = {"digits_only": digits_only, "threshold": threshold, "explain": explain, **rules}
        return self._post("/read", _as_file(image), Reading, **options)

    def read_batch(
        self,
        images: Iterable[Source],
        *,
        digits_only: bool = False,
        threshold: float | None = None,
        explain: bool = False,
        column: bool = False,
        **rules: Unpack["RuleKeys"],
    ) -> Readings:
        options = {"digits_only": digits_only, "threshold": threshold, "explain": explain, **rules}
        options["column"] = column or None
        model, version, answers = self._in_parts("/read/batch", images, Readings, **options)
        items = [
            Reading("", None, 0.0, "invalid", [], [], model, version, each) if isinstance(each, str) else each
            for each in answers
        ]
        return Readings(model, version, items)

    def read_page(
        self, page: Source, *, form: str | None = None, threshold: float | None = None, pictures: bool = False
    ) -> PageReading:
        return self._post("/read/page", _as_file(page), PageReading, form=form, threshold=threshold, pictures=pictures)

    def feedback(self, image: Source, label: str | int) -> dict[str, Any]:
        """Store an image with what it really says: a digit, a number's text, or "" for an empty field."""
        query = {name: value for name, value in self._choice.items() if value} | {"label": str(label)}
        return self._json("POST", "/feedback", content=_as_file(image), params=query)

    def upload(self, name: str, data: PathLike | Mapping[PathLike, str | int]) -> dict[str, Any]:
        """Store a data set: a file or a folder in any layout, or a mapping from image files to their labels."""
        with ExitStack() as stack:
            file = _as_part(data, "data.zip", stack)
            # The reply comes only when every image has been read.
            return self._json("POST", "/datasets", data={"name": name}, files={"file": file}, timeout=None)

    def read_stack(
        self,
        *paths: PathLike,
        output: PathLike,
        form: str | None = None,
        learn: bool = False,
        learnt_from: str | None = None,
    ) -> dict[str, Any]:
        """Have files and folders read into an .xlsx, .csv or .json file. Returns the stack, which the service keeps.

        With `learn`, it first learns its writers' hands. `learnt_from` is a stack that has done so, or `form`.
        """
        if (kind := Path(output).suffix.lower()[1:]) not in ("xlsx", "csv", "json"):
            raise errors.InvalidInput(f"Got {output}; the output's name must end in .xlsx, .csv or .json.")
        given = self._choice | {"form": form, "learnt_from": learnt_from}
        parts = {name: value for name, value in given.items() if value}
        with ExitStack() as opened:
            files = [("file", _as_part(path, Path(path).resolve().name, opened)) for path in paths]
            url = "/stacks/" + self._json("POST", "/stacks", data=parts, files=files, timeout=None)["id"]
        if (stack := self._ended(url))["error"]:
            raise errors.NumerantError(f"{url} failed: {stack['error']}")
        stack = self.learn(stack) if learn else stack
        Path(output).write_bytes(self._request("GET", f"{url}/results", params={"format": kind}, timeout=None))
        return stack

    def sample(self, stack: Mapping[str, Any] | str, count: int = 100) -> list[dict[str, Any]]:
        """Unflagged cells, drawn at random, with their pictures. Answer them with `correct`, then ask for `quality`."""
        return list(self._json("GET", f"{_stack_url(stack)}/sample", params={"count": count}, timeout=None)["cells"])

    def correct(self, stack: Mapping[str, Any] | str, texts: Mapping[str, str | None]) -> None:
        """Say what up to 1,000 cells hold, by their ids. A cell's own text confirms it; None takes an answer back."""
        self._json("PATCH", f"{_stack_url(stack)}/cells", json={"texts": dict(texts)})

    def quality(self, stack: Mapping[str, Any] | str) -> dict[str, Any] | None:
        """`checked`, `wrong`, `low`, `high` and `summary`; None until a cell of a `sample` has been answered."""
        return self._json("GET", _stack_url(stack))["quality"] or None

    def learn(self, stack: Mapping[str, Any] | str, timeout: float | None = None) -> dict[str, Any]:
        """Have a stack learn its writers' hands, and wait. Returns it; its `learning` says what came of that."""
        self._json("POST", f"{_stack_url(stack)}/learn")
        return self._ended(_stack_url(stack), timeout)

    def train(self, base: str | None = None, **keys: Any) -> dict[str, Any]:
        """Queue a job, with the keys of POST /train, and return it."""
        return self._json("POST", "/train", json=keys | ({"base": base} if base else {}))

    def wait(self, job: Mapping[str, Any] | str, timeout: float | None = None) -> dict[str, Any]:
        """The job once it has succeeded. One that fails or is cancelled raises TrainingFailed."""
        identity = job if isinstance(job, str) else job["id"]
        now = self._ended(f"/train/{quote(identity, safe='')}", timeout)
        if now["status"] != "succeeded":
            raise errors.TrainingFailed(now["error"] or f"Job {identity} was cancelled.")
        return now

    def import_model(
        self, name: str, file: PathLike | bytes, *, scale: tuple[float, float] | None = None, promote: str = "if_better"
    ) -> dict[str, Any]:
        """Publish an ONNX classifier of digits. `scale` is its values for bare paper and full ink, if they are known.

        Returns the new version's card, with `promoted` and `reason`.
        """
        parts = {"promote": promote} | ({"scale": f"{scale[0]}..{scale[1]}"} if scale else {})
        files = {"file": ("model.onnx", file if isinstance(file, bytes) else Path(file).read_bytes())}
        return self._json("POST", f"/models/{quote(name, safe='')}/versions", data=parts, files=files, timeout=None)

    def traffic(self, name: str) -> dict[str, Any]:
        """A model's canary and shadow, and how each version has done since they were set."""
        return self._json("GET", f"/models/{quote(name, safe='')}/traffic")

    def set_traffic(
        self, name: str, *, canary: str | None = None, share: float = 0.1, shadow: str | None = None
    ) -> dict[str, Any]:
        """Name the versions that are on trial. One that is left out is cleared."""
        split = {
            "canary": None if canary is None else {"version": canary, "share": share},
            "shadow": None if shadow is None else {"version": shadow},
        }
        return self._json("PUT", f"/models/{quote(name, safe='')}/traffic", json=split)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self.close()

    def _ended(self, path: str, timeout: float | None = None) -> dict[str, Any]:
        began = time.monotonic()
        while (now := self._json("GET", path))["status"] in UNDER_WAY:
            if timeout is not None and time.monotonic() - began > timeout:
                raise errors.TimedOut(f"Job {now['id']} is still {now['status']} after {timeout:g} seconds.")
            time.sleep(SECONDS_BETWEEN_LOOKS)
        return now

    def _in_parts(
        self, path: str, images: Iterable[Source], reply_type: type[Batch | Readings], **options: Any
    ) -> tuple[str, str, list[Any]]:
        """The model, the version, and for each image its answer or why it could not be sent."""
        answers: dict[int, Any] = {}
        waiting: dict[int, str] = {}
        pinned: dict[str, str] = {}

        def send() -> None:
            body = msgspec.json.encode({"images": list(waiting.values())})
            model, version, items = msgspec.structs.astuple(self._post(path, body, reply_type, **options, **pinned))
            pinned.update(model=model, version=version)
            answers.update(zip(waiting, items, strict=True))
            waiting.clear()

        size = 0
        for place, file in _in_sending_order(images):
            if isinstance(file, str):
                answers[place] = file
                continue
            waiting[place] = base64.b64encode(file).decode()
            size += len(waiting[place])
            if size >= BYTES_PER_REQUEST or len(waiting) >= ITEMS_PER_REQUEST:
                send()
                size = 0
        if waiting or not pinned:
            send()
        return pinned["model"], pinned["version"], [answers[place] for place in range(len(answers))]

    def _post(self, path: str, body: bytes, reply_type: type[Reply], **options: Any) -> Reply:
        query = {
            name: value for name, value in (self._choice | options).items() if value is not None and value is not False
        }
        if (choices := options.get("choices")) is not None and not isinstance(choices, str):
            query["choices"] = msgspec.json.encode([str(choice) for choice in choices]).decode()
        return msgspec.json.decode(self._request("POST", path, content=body, params=query), type=reply_type)

    def _json(self, method: str, path: str, **request: Any) -> dict[str, Any]:
        return msgspec.json.decode(self._request(method, path, **request), type=dict[str, Any])

    def _request(self, method: str, path: str, **request: Any) -> bytes:
        try:
            response = self._http.request(method, path, **request)
        except httpx.InvalidURL as error:
            raise errors.TooLarge(f"The options do not fit in a URL: {error}.") from None
        except httpx.TransportError as error:
            raise errors.Unavailable(f"Cannot reach {self._http.base_url}: {error}") from error
        if response.is_success:
            return response.content
        if response.headers.get("content-type") != "application/problem+json":
            raise errors.NumerantError(f"{response.url} answered {response.status_code}.")
        problem = response.json()
        raise errors.BY_CODE.get(problem["code"], errors.NumerantError)(problem["detail"])


def _stack_url(stack: Mapping[str, Any] | str) -> str:
    return "/stacks/" + quote(stack if isinstance(stack, str) else stack["id"], safe="")


def _as_part(data: PathLike | Mapping[PathLike, str | int], zip_name: str, stack: ExitStack) -> tuple[str, IO[bytes]]:
    """A name and an open file, for a multipart form. Anything but a single file goes as a zip."""
    if isinstance(data, Mapping) or Path(data).is_dir():
        return zip_name, stack.enter_context(archives.zipped(data))
    return Path(data).name, stack.enter_context(Path(data).open("rb"))


def _in_sending_order(batch: Iterable[Source]) -> Iterator[tuple[int, bytes | str]]:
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
            yield place, str(error)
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
