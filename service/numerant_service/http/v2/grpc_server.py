"""The gRPC server. As over HTTP, every call gets the access rule, bounded reading, error replies and metrics."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from time import perf_counter
from typing import Any

import grpc
from starlette.types import Message

from numerant import limits
from numerant.errors import InvalidInput, Overloaded, TimedOut, Unauthorized, Unavailable
from numerant_service.http import access
from numerant_service.http.gateway import BUFFERED_BYTES
from numerant_service.http.problems import status_of
from numerant_service.http.services import Services
from numerant_service.http.transport import connections
from numerant_service.http.v2.call_batcher import CallBatcher
from numerant_service.http.v2.grpc_calls import Call, Calls
from numerant_service.http.v2.grpc_messages import SERVICE
from numerant_service.logs import log_request
from numerant_service.serving import telemetry
from numerant_service.serving.lanes import Caller

INFER = f"/{SERVICE}/ModelInfer"
GRACE_SECONDS = 5
MOST_CALLS = 4096
# A message's size is not known until all of it has arrived, so only a few may take their time over that.
SLOW_MESSAGES = BUFFERED_BYTES // limits.REQUEST_BYTES
PROMPT_SECONDS = 2
CODES = {
    401: grpc.StatusCode.UNAUTHENTICATED,
    403: grpc.StatusCode.PERMISSION_DENIED,
    404: grpc.StatusCode.NOT_FOUND,
    408: grpc.StatusCode.DEADLINE_EXCEEDED,
    409: grpc.StatusCode.FAILED_PRECONDITION,
    413: grpc.StatusCode.RESOURCE_EXHAUSTED,
    422: grpc.StatusCode.INVALID_ARGUMENT,
    503: grpc.StatusCode.UNAVAILABLE,
}


@asynccontextmanager
async def listening(address: str, services: Services) -> AsyncIterator[None]:
    """On the event loop that serves HTTP, so that both share the data plane's batches and queues."""
    settings, gateway = services.settings, GrpcGateway(services)
    options = {
        "grpc.so_reuseport": 1,  # every web process listens
        "grpc.max_receive_message_length": limits.REQUEST_BYTES,
        "grpc.max_metadata_size": connections.HEAD_BYTES,
        "grpc.absolute_max_metadata_size": connections.HEAD_BYTES,
        "grpc.max_allowed_incoming_connections": connections.allow_open_files() // 4,
        "grpc.server_handshake_timeout_ms": int(1000 * settings.body_timeout),
        "grpc.max_connection_idle_ms": int(1000 * settings.keep_alive),
    }
    # A call of one message and a stream of one are the same on the wire. As a stream, it is read only when we ask,
    # which is after the key has been checked.
    handlers: dict[str, Any] = {
        name: grpc.stream_unary_rpc_method_handler(partial(gateway.answer, f"/{SERVICE}/{name}", call))
        for name, call in Calls(services).by_name.items()
    }
    service = grpc.method_handlers_generic_handler(SERVICE, handlers)
    server = grpc.aio.server(handlers=[service], options=list(options.items()), maximum_concurrent_rpcs=MOST_CALLS)
    try:
        server.add_insecure_port(address)
    except RuntimeError:
        raise Unavailable(f"Cannot listen for gRPC on {address}.") from None
    await server.start()
    try:
        yield
    finally:
        await server.stop(GRACE_SECONDS)


class GrpcCaller(Caller):
    """gRPC says that a client has gone by cancelling the task that answers it."""

    def __init__(self) -> None:
        super().__init__(_silence)

    def has_left(self) -> None:
        self._gone = True


class GrpcGateway:
    def __init__(self, services: Services) -> None:
        self._settings, self._batcher = services.settings, CallBatcher()
        self._held = self._slow = 0

    async def answer(self, route: str, call: Call, messages: object, context: Any) -> bytes | None:
        began, caller, held = perf_counter(), GrpcCaller(), 0
        status, failure = 200, None
        try:
            if self._settings.protect_predictions and route == INFER:
                self._check_key(context)
            body = await self._read(context)
            self._held += (held := len(body))
            if self._held > BUFFERED_BYTES:
                raise Overloaded("The server holds as many large requests as it can. Try again in a moment.")
            await self._batcher.join()
            return await call(body, caller)
        except asyncio.CancelledError:
            caller.has_left()
            status = 499
            raise
        except Exception as error:
            status, failure = status_of(error), error
            context.set_code(CODES.get(status, grpc.StatusCode.INTERNAL))
            context.set_details(str(error)[:2000] if status != 500 else "The server failed. Its log has the cause.")
            return b""
        finally:
            self._held -= held
            seconds = perf_counter() - began
            telemetry.count_request(route, status, seconds)  # under HTTP's statuses, so that one alert covers both
            if status != 200 or self._settings.access_log:
                log_request({"method": "gRPC", "path": route, "status": status}, seconds, failure)

    def _check_key(self, context: Any) -> None:
        authorization = dict(context.invocation_metadata()).get("authorization", "")
        if not access.check_key(authorization, self._settings, predicting=True):
            raise Unauthorized("Predictions are protected, and the server has no key. Set NUMERANT_API_KEY.")

    async def _read(self, context: Any) -> bytes:
        slow = self._slow < SLOW_MESSAGES
        seconds = self._settings.body_timeout if slow else min(PROMPT_SECONDS, self._settings.body_timeout)
        self._slow += slow
        try:
            async with asyncio.timeout(seconds):
                body = await context.read()
        except TimeoutError:
            if slow:
                raise TimedOut(f"The message did not arrive within {seconds:g} seconds.") from None
            raise Overloaded("The server is waiting for as many slow messages as it can. Try again.") from None
        finally:
            self._slow -= slow
        if not isinstance(body, bytes):
            raise InvalidInput("The call has no message.")
        return body


async def _silence() -> Message:
    return await asyncio.Future[Message]()
