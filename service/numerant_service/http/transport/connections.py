"""Limits on what a connection may cost before it has made a request. Uvicorn has none with httptools."""

import asyncio
import heapq
import sys
import time
from contextlib import suppress
from functools import cache
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from numerant.settings import Settings, load_settings

HEAD_BYTES = 64 * 1024  # the request line and headers, or a chunked body's trailers
MOST_OPEN_FILES = 16_384
SECONDS_BETWEEN_ROUNDS = 1
_TOO_LARGE = b'{"title":"Request Header Fields Too Large","status":431,"code":"too_large","detail":"%b"}' % (
    f"The request line and headers are over the limit of {HEAD_BYTES:,} bytes.".encode()
)


class Connection(HttpToolsProtocol):
    """The parser's callbacks run for every request, so they do no more than count."""

    head_bytes = 0  # received since the parser last finished a head or met body bytes
    steps = 0  # heads and pieces of body so far
    counted_steps = 0
    silent_since = 0.0
    idle_until = 0.0  # when it was last seen to be idle

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self.silent_since = time.monotonic()
        _pool(self.loop).admit(self)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        _pool(self.loop).open.discard(self)

    def data_received(self, data: bytes) -> None:
        self.head_bytes += len(data)
        HttpToolsProtocol.data_received(self, data)
        if self.head_bytes > HEAD_BYTES:
            self._refuse_head()

    def on_headers_complete(self) -> None:
        # The count may include the start of the body, so a large one is checked against the head itself.
        if self.head_bytes > HEAD_BYTES and self._parsed_bytes() > HEAD_BYTES:
            self._refuse_head()
            raise OverflowError  # the one way to stop the parser
        self.head_bytes = 0
        self.steps += 1
        HttpToolsProtocol.on_headers_complete(self)

    def on_body(self, body: bytes) -> None:
        self.head_bytes = 0
        self.steps += 1
        HttpToolsProtocol.on_body(self, body)

    def on_response_complete(self) -> None:
        if self.pipeline or self.flow.read_paused:
            HttpToolsProtocol.on_response_complete(self)
        # Otherwise all that uvicorn would do is set a timer, and the pool closes idle connections for less.

    def send_400_response(self, msg: str) -> None:
        if not self.transport.is_closing():
            super().send_400_response(msg)

    @property
    def between_requests(self) -> bool:
        return self.cycle is None or self.cycle.response_complete

    @property
    def idle(self) -> bool:
        """It has been answered, and no other request has begun."""
        return self.cycle is not None and self.cycle.response_complete and self.cycle.scope is self.scope

    @property
    def owes_a_reply(self) -> bool:
        """Whether the client is waiting for the server, and so has every right to be silent."""
        return bool(self.transport.get_write_buffer_size()) or not (self.between_requests or self.cycle.more_body)

    def _parsed_bytes(self) -> int:
        return len(self.url) + sum(len(name) + len(value) + len(b": \r\n") for name, value in self.headers)

    def _refuse_head(self) -> None:
        if self.between_requests and not self.transport.is_closing():
            self.transport.write(
                b"HTTP/1.1 431 Request Header Fields Too Large\r\ncontent-type: application/problem+json\r\n"
                b"content-length: %d\r\nconnection: close\r\n\r\n%b" % (len(_TOO_LARGE), _TOO_LARGE)
            )
        self.transport.close()


class Pool:
    """Closes connections that stay silent, and the longest silent ones early when descriptors run short."""

    def __init__(self, loop: asyncio.AbstractEventLoop, capacity: int, settings: Settings) -> None:
        self._loop, self._capacity, self._settings = loop, capacity, settings
        self.open: set[Connection] = set()
        self._go_round()

    def admit(self, newcomer: Connection) -> None:
        if len(self.open) >= self._capacity:
            self._note_progress()
            silent = (each for each in self.open if not each.owes_a_reply)
            # Several at once, so that a flood does not cost a search for each connection.
            for each in heapq.nsmallest(1 + self._capacity // 16, silent, key=lambda each: each.silent_since):
                self._close(each)
        if len(self.open) < self._capacity:
            self.open.add(newcomer)
        else:
            newcomer.transport.abort()

    def _go_round(self) -> None:
        self._note_progress()
        now = time.monotonic()
        for each in [each for each in self.open if self._overdue(each, now)]:
            self._close(each)
        self._loop.call_later(SECONDS_BETWEEN_ROUNDS, self._go_round)

    def _overdue(self, connection: Connection, now: float) -> bool:
        if connection.idle:  # a balancer that reuses a connection just as we close it answers 502
            return now - connection.silent_since > self._settings.keep_alive
        # The gateway times a stalled body itself, and answers it with 408.
        waited = now - max(connection.silent_since, connection.idle_until)
        return connection.between_requests and waited > self._settings.body_timeout

    def _note_progress(self) -> None:
        now = time.monotonic()
        for each in self.open:
            if each.steps != each.counted_steps or each.owes_a_reply:
                each.counted_steps, each.silent_since = each.steps, now
            if each.idle:
                each.idle_until = now

    def _close(self, connection: Connection) -> None:
        self.open.discard(connection)
        connection.transport.close()


@cache
def _pool(loop: asyncio.AbstractEventLoop) -> Pool:
    files = allow_open_files()
    return Pool(loop, files - min(files // 2, 256), load_settings())  # the rest are for our own files


def allow_open_files() -> int:
    """Raise the limit on open files, which is often 1,024, as far as is allowed and of use. Returns it."""
    if sys.platform == "win32":
        return 512  # what select() can watch
    import resource

    soft, hard = (MOST_OPEN_FILES if n < 0 else n for n in resource.getrlimit(resource.RLIMIT_NOFILE))
    if soft < (wanted := min(hard, MOST_OPEN_FILES)):
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
            soft = wanted
    return min(soft, MOST_OPEN_FILES)
