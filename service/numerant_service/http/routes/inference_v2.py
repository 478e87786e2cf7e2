"""The Open Inference Protocol v2 over REST, with the binary tensor extension."""

from functools import partial
from math import prod
from typing import Annotated, Any

import msgspec
import numpy as np
from fastapi import APIRouter, Request, Response

from numerant import __version__
from numerant.arrays import Array
from numerant.errors import InvalidInput
from numerant.inputs import pixels
from numerant.registry.model import Model
from numerant.tasks import DigitTask, Query
from numerant_service.http.examples import EXAMPLES, ModelName
from numerant_service.http.routes import health
from numerant_service.http.routes.predict import encode
from numerant_service.http.services import Svc
from numerant_service.http.transport import bodies
from numerant_service.http.transport.json_input import parse_with_pixels
from numerant_service.serving import data_plane
from numerant_service.serving.data_plane import DataPlane
from numerant_service.serving.lanes import Caller

JSON_LENGTH = "Inference-Header-Content-Length"
DATATYPES = {
    **{f"{kind}{bits}".upper(): np.dtype(f"{kind}{bits}") for kind in ("uint", "int") for bits in (8, 16, 32, 64)},
    **{f"FP{bits}": np.dtype(f"float{bits}") for bits in (16, 32, 64)},
    "BOOL": np.dtype(bool),
}
OUTPUTS = {"probabilities": "FP32", "digit": "INT64", "confidence": "FP32", "status": "BYTES"}

router = APIRouter(prefix="/v2", tags=["inference protocol"], responses={"4XX": {"description": "`{error}`"}})


class Parameters(msgspec.Struct):
    binary_data_size: int | None = None
    binary_data: bool | None = None
    binary_data_output: bool = False
    threshold: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None


class Input(msgspec.Struct):
    shape: Annotated[list[Annotated[int, msgspec.Meta(ge=1)]], msgspec.Meta(min_length=1, max_length=5)]
    datatype: str
    data: msgspec.Raw = msgspec.Raw(b"[]")
    parameters: Parameters = msgspec.field(default_factory=Parameters)


class Output(msgspec.Struct):
    name: str
    parameters: Parameters = msgspec.field(default_factory=Parameters)


class Inference(msgspec.Struct):
    inputs: Annotated[list[Input], msgspec.Meta(min_length=1, max_length=1)]
    outputs: Annotated[list[Output], msgspec.Meta(max_length=len(OUTPUTS))] = []
    id: str | None = None
    parameters: Parameters = msgspec.field(default_factory=Parameters)


_BODY = {"requestBody": {"content": {"application/json": {"schema": {"type": "object"}, "example": EXAMPLES["v2"]}}}}


@router.get("")
async def server_metadata() -> dict[str, Any]:
    return {"name": "numerant", "version": __version__, "extensions": ["binary_tensor_data"]}


@router.get("/health/live")
async def server_live() -> dict[str, bool]:
    return {"live": True}


@router.get("/health/ready")
async def server_ready(services: Svc) -> dict[str, bool]:
    await health.ready(services)
    return {"ready": True}


@router.get("/models/{name}/ready")
@router.get("/models/{name}/versions/{version}/ready")
async def model_ready(name: ModelName, services: Svc, version: str | None = None) -> dict[str, Any]:
    return {"name": (await services.models.fetch(name, version)).name, "ready": True}


@router.get("/models/{name}")
@router.get("/models/{name}/versions/{version}")
def model_metadata(name: ModelName, services: Svc, version: str | None = None) -> dict[str, Any]:
    model = services.models.get(name, version).doing(DigitTask)
    return {
        "name": name,
        "versions": services.registry.versions(name),
        "platform": "onnxruntime_onnx",
        "inputs": [{"name": "pixels", "datatype": "FP32", "shape": [-1, model.card.side, model.card.side]}],
        "outputs": [
            {"name": output, "datatype": datatype, "shape": [-1, 10] if output == "probabilities" else [-1]}
            for output, datatype in OUTPUTS.items()
        ],
    }


@router.post("/models/{name}/infer", openapi_extra=_BODY)
@router.post("/models/{name}/versions/{version}/infer", openapi_extra=_BODY)
async def infer(name: ModelName, request: Request, services: Svc, version: str | None = None) -> Response:
    """One input of any numeric type, whose first axis counts the images. A blank image's digit is -1."""
    model, body = (await services.models.fetch(name, version)).doing(DigitTask), await request.body()
    split = request.headers.get(JSON_LENGTH, str(len(body)))
    if not (split.isdecimal() and len(split) < 12 and int(split) <= len(body)):
        raise InvalidInput(f"{JSON_LENGTH} must be a count of bytes within the body's {len(body):,}.")
    caller = Caller(request.receive)
    work = partial(_infer, services.plane, model, body[: int(split)], body[int(split) :], caller)
    return await services.plane.in_batch_lane(caller, work)


def _infer(plane: DataPlane, model: Model, header: bytes, binary: bytes, caller: Caller) -> Response:
    try:
        asked = msgspec.json.decode(header, type=Inference)
    except (msgspec.DecodeError, RecursionError, UnicodeDecodeError) as error:
        raise InvalidInput(f"The request does not follow the protocol: {error}.") from None
    request = data_plane.Request(DigitTask, Query(asked.parameters.threshold), model.name, model.version)
    items = ((pixels.from_values(image), None) for image in _images(asked.inputs[0], binary))
    _, answers = plane.answer_each(request, items, caller)

    outputs, tail = [], b""
    for output in asked.outputs or map(Output, OUTPUTS):
        if output.name not in OUTPUTS:
            raise InvalidInput(f"There is no output {output.name[:80]!r}. There are: {', '.join(OUTPUTS)}.")
        values: list[Any] = [-1 if (value := getattr(answer, output.name)) is None else value for answer in answers]
        shape = [len(values), 10] if output.name == "probabilities" else [len(values)]
        entry: dict[str, Any] = {"name": output.name, "datatype": OUTPUTS[output.name], "shape": shape}
        wish = output.parameters.binary_data
        if asked.parameters.binary_data_output if wish is None else wish:
            packed = _packed(values, OUTPUTS[output.name])
            entry["parameters"], tail = {"binary_data_size": len(packed)}, tail + packed
        else:
            entry["data"] = [value for row in values for value in row] if len(shape) == 2 else values
        outputs.append(entry)
    reply = {"model_name": model.name, "model_version": model.version, "outputs": outputs}
    head = encode(reply | ({"id": asked.id} if asked.id else {}))
    if tail:
        return Response(head + tail, headers={JSON_LENGTH: str(len(head))}, media_type="application/octet-stream")
    return Response(head, media_type="application/json")


def _images(tensor: Input, binary: bytes) -> Array:
    if tensor.datatype not in DATATYPES:
        raise InvalidInput(f"Got the datatype {tensor.datatype[:40]!r}; use one of {', '.join(DATATYPES)}.")
    shape = [1, *tensor.shape] if len(tensor.shape) == 1 or tensor.shape in ([8, 8], [28, 28]) else tensor.shape
    bodies.check_count(shape[0])
    dtype = DATATYPES[tensor.datatype].newbyteorder("<")
    if tensor.parameters.binary_data_size is None:
        values = pixels.numeric(parse_with_pixels(bytes(tensor.data)).get("pixels"))
    elif tensor.parameters.binary_data_size == len(binary) == prod(shape) * dtype.itemsize:
        values = np.frombuffer(binary, dtype)
    else:
        raise InvalidInput(f"Got {len(binary):,} bytes of tensor; {tensor.datatype} {shape} needs another size.")
    if values.size != prod(shape):
        raise InvalidInput(f"Got {values.size:,} values for the shape {tensor.shape}.")
    return values.reshape(shape)


def _packed(values: list[Any], datatype: str) -> bytes:
    if datatype == "BYTES":
        return b"".join(len(text).to_bytes(4, "little") + text.encode() for text in values)
    return np.array(values, DATATYPES[datatype].newbyteorder("<")).tobytes()
