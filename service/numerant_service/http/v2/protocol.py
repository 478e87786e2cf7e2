"""The protocol's calls, whichever form they arrive in."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from pydantic import ValidationError

from numerant import __version__
from numerant.errors import InvalidInput, invalid_fields
from numerant.registry.card import Card
from numerant.registry.model import Model
from numerant.tasks import TASKS, Query
from numerant_service.http.options import Options, ReadOptions
from numerant_service.http.services import Services
from numerant_service.http.v2 import tensors
from numerant_service.serving.data_plane import SMALL_BYTES, DataPlane, Request, load
from numerant_service.serving.lanes import Caller

Reply = TypeVar("Reply")

SERVER = {"name": "numerant", "version": __version__, "extensions": ["binary_tensor_data"]}
# Clients send other parameters too, such as Triton's `priority`, which are passed over.
PARAMETERS = frozenset(ReadOptions.model_fields) - {"model", "version", "explain"}
NO_OPTIONS = Query()


class Inference(NamedTuple):
    model: str
    version: str | None
    input: tensors.Input
    outputs: Sequence[str]
    parameters: Mapping[str, Any]
    message: Any  # as it arrived, for whatever else the reply needs of it


class Result(NamedTuple):
    model: str
    version: str
    outputs: Sequence[tensors.Output]
    answers: Sequence[Any]


def model_metadata(services: Services, name: str, version: str | None) -> dict[str, Any]:
    """It blocks."""
    card = _served(services.models.get(name, version))
    image = [-1, -1] if TASKS[card.task].reads_lines else [card.side] * 2
    return {
        "name": name,
        "versions": services.registry.versions(name),
        "platform": "onnx_onnxv1",
        "inputs": [{"name": "pixels", "datatype": "FP32", "shape": [-1, *image]}],
        "outputs": [
            {"name": output.name, "datatype": output.datatype, "shape": [-1, *output.shape]}
            for output in tensors.OUTPUTS[card.task]
        ],
    }


async def infer(
    plane: DataPlane,
    unpack: Callable[[], Inference],
    pack: Callable[[Any, Result], Reply],
    body_bytes: int,
    caller: Caller,
) -> Reply:
    """One small image goes as it would to /predict. Anything else is unpacked, answered and packed as a batch is."""
    if small := body_bytes <= SMALL_BYTES and unpack():
        request, outputs, images = _understood(small, await plane.models.fetch(small.model, small.version))
        if len(images) == 1:
            answer = await plane.answer(request, lambda: tensors.content(images[0]), body_bytes, caller)
            return pack(small.message, Result(answer.model, answer.version, outputs, [answer]))

    def work() -> Reply:
        asked = small or unpack()
        request, outputs, images = _understood(asked, plane.models.get(asked.model, asked.version))
        items = (load(tensors.content(image), request.kind) for image in images)
        model, answers = plane.answer_each(request, items, caller)
        return pack(asked.message, Result(model.name, model.version, outputs, answers))

    return await plane.in_batch_lane(caller, work)


def _served(model: Model) -> Card:
    if model.card.task not in tensors.OUTPUTS:
        raise InvalidInput(f"The model {model.name!r} reads {model.task.reads}: use {model.task.route}.")
    return model.card


def _understood(asked: Inference, model: Model) -> tuple[Request, Sequence[tensors.Output], Sequence[Any]]:
    """The request names a version only if the caller did, so that a canary gets its share of the rest."""
    task, query = _served(model).task, NO_OPTIONS
    if options := {name: value for name, value in asked.parameters.items() if name in PARAMETERS}:
        try:
            query = (ReadOptions if TASKS[task].reads_lines else Options).model_validate(options).request.query
        except ValidationError as error:
            raise invalid_fields([{**each, "loc": ("parameters", *each["loc"])} for each in error.errors()]) from None
    request = Request(TASKS[task], query, asked.model, asked.version)
    return request, tensors.chosen_outputs(asked.outputs, task), asked.input.images(task)
