"""Two short cuts through uvicorn's handling of a request, which save a fifth of a prediction's time.

They apply only where uvicorn calls the gateway itself. Under other servers or middleware, plain ASGI does the same.
"""

from starlette.types import Send
from uvicorn.protocols.http.httptools_impl import RequestResponseCycle as Cycle

_HEAD = b"HTTP/1.1 200 OK\r\n%bcontent-type: application/json\r\ncontent-length: %d\r\nx-request-id: %b\r\n\r\n%b"


def behind(send: Send) -> Cycle | None:
    cycle = getattr(send, "__self__", None)
    return cycle if type(cycle) is Cycle else None


def take_body(cycle: Cycle, limit: int) -> bytes | None:
    """The body, if all of it is here and within the limit. Then there is no wait to put a deadline on."""
    if cycle.more_body or cycle.disconnected or not 0 < len(cycle.body) <= limit:
        return None
    body, cycle.body = bytes(cycle.body), bytearray()
    cycle.message_event.clear()
    return body


def with_head(cycle: Cycle, json: bytes, request_id: bytes) -> bytes:
    """A whole reply, for the cycle to send as if it were a body. Uvicorn would make a system call for each part."""
    defaults = b"".join([b"%b: %b\r\n" % header for header in cycle.default_headers])
    reply = _HEAD % (defaults, len(json), request_id, json)
    cycle.response_started, cycle.expected_content_length = True, len(reply)
    return reply
