"""The protocol's six gRPC calls, each from a request's bytes to its reply's."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from numerant import limits
from numerant.errors import Conflict, InvalidInput, NotFound, TooLarge, Unavailable
from numerant_service.http.services import Services
from numerant_service.http.v2 import protocol, tensors
from numerant_service.http.v2.grpc_messages import MESSAGES
from numerant_service.serving.lanes import Caller

Call = Callable[[bytes, Caller], Awaitable[bytes]]

MOST_PARAMETERS = 100
UNPACKED_BYTES = limits.ARRAY_VALUES  # a value takes one at least
CONTENTS = {  # where a tensor's values go when they are not packed. FP16 can only be packed
    **{f"{kind}{bits}".upper(): f"{kind}_contents" for kind in ("int", "uint") for bits in (8, 16, 32)},
    **{datatype: f"{datatype.lower()}_contents" for datatype in ("BOOL", "INT64", "UINT64", "FP32", "FP64", "BYTES")},
}


class Calls:
    def __init__(self, services: Services) -> None:
        self._services = services
        self.by_name: dict[str, Call] = {
            "ServerLive": self.server_live,
            "ServerReady": self.server_ready,
            "ServerMetadata": self.server_metadata,
            "ModelReady": self.model_ready,
            "ModelMetadata": self.model_metadata,
            "ModelInfer": self.model_infer,
        }

    async def server_live(self, body: bytes, caller: Caller) -> bytes:
        return _encoded("Verdict", yes=True)

    async def server_ready(self, body: bytes, caller: Caller) -> bytes:
        return await _verdict(self._services.plane.check_ready())

    async def server_metadata(self, body: bytes, caller: Caller) -> bytes:
        return _encoded("ServerMetadata", **protocol.SERVER)

    async def model_ready(self, body: bytes, caller: Caller) -> bytes:
        return await _verdict(self._services.models.fetch(*_choice(body)))

    async def model_metadata(self, body: bytes, caller: Caller) -> bytes:
        metadata = await asyncio.to_thread(protocol.model_metadata, self._services, *_choice(body))
        return _encoded("ModelMetadata", **metadata)

    def model_infer(self, body: bytes, caller: Caller) -> Awaitable[bytes]:
        return protocol.infer(self._services.plane, lambda: _inference(body), _reply, len(body), caller)


async def _verdict(check: Awaitable[object]) -> bytes:
    try:
        await check
    except (Conflict, NotFound, Unavailable):
        return _encoded("Verdict", yes=False)
    return _encoded("Verdict", yes=True)


def _choice(body: bytes) -> tuple[str, str | None]:
    if len(body) > limits.SETTINGS_BYTES:
        raise TooLarge(f"The message is over {limits.SETTINGS_BYTES:,} bytes, the limit for this call.")
    asked = _decoded("ModelChoice", body)
    return asked.name, asked.version or None


def _inference(body: bytes) -> protocol.Inference:
    if len(body) > limits.SETTINGS_BYTES:
        _check_outline(body)
    asked = _decoded("InferRequest", body)
    inputs, packed, entries = asked.inputs, asked.raw_input_contents, asked.parameters
    if len(inputs) != 1 or len(packed) > 1:
        raise InvalidInput(
            f"Got {max(len(inputs), len(packed)):,} inputs; send one, whose first axis counts the images."
        )
    if max(len(entries), len(asked.outputs)) > MOST_PARAMETERS:
        raise TooLarge(f"Got more than {MOST_PARAMETERS} parameters or outputs.")
    tensor = inputs[0]
    source = tensors.Input(
        tensor.datatype, tensor.shape[: tensors.MOST_AXES + 1], packed[0] if packed else _values(tensor)
    )
    parameters = {each.key: getattr(each.value, each.value.WhichOneof("choice") or "bool_param") for each in entries}
    outputs = [output.name for output in asked.outputs]
    return protocol.Inference(asked.model_name, asked.model_version or None, source, outputs, parameters, asked)


def _check_outline(body: bytes) -> None:
    """Parsed, a list of empty items takes forty times the memory, and other requests wait for the seconds it takes."""
    outline = _decoded("InferOutline", body)
    unpacked = len(outline.input)
    if unpacked > UNPACKED_BYTES:
        raise TooLarge(f"The input's `contents` are over {UNPACKED_BYTES:,} bytes. Send them as `raw_input_contents`.")
    if len(body) - unpacked - len(outline.packed) > limits.SETTINGS_BYTES:
        raise TooLarge(f"The message has over {limits.SETTINGS_BYTES:,} bytes besides its one input.")


def _values(tensor: Any) -> Any:
    values = getattr(tensor.contents, CONTENTS[tensor.datatype]) if tensor.datatype in CONTENTS else ()
    return values if tensor.datatype == "BYTES" else np.asarray(values)


def _reply(asked: Any, result: protocol.Result) -> bytes:
    """In the form that the request came in, packed or not, as clients of either kind expect."""
    reply = MESSAGES["InferResponse"](model_name=result.model, model_version=result.version, id=asked.id)
    packed, answers = bool(asked.raw_input_contents), result.answers
    for output in result.outputs:
        tensor = reply.outputs.add(name=output.name, datatype=output.datatype, shape=(len(answers), *output.shape))
        if packed:
            reply.raw_output_contents.append(output.packed(answers))
        else:
            values = output.values(answers)
            contents = getattr(tensor.contents, CONTENTS[output.datatype])
            contents.extend(map(str.encode, values) if output.datatype == "BYTES" else values)
    return bytes(reply.SerializeToString())


def _decoded(message: str, body: bytes) -> Any:
    try:
        return MESSAGES[message].FromString(body)
    except DecodeError:
        raise InvalidInput("The message does not follow the protocol.") from None


def _encoded(message: str, **fields: Any) -> bytes:
    return bytes(MESSAGES[message](**fields).SerializeToString())
