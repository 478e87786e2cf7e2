"""Request bodies sent with Content-Encoding, unpacked a piece at a time so that the usual limits can stop a bomb."""

import asyncio
import zlib

from starlette.types import Message, Receive

from numerant.errors import InvalidInput, TooLarge, UnsupportedEncoding

PIECE_BYTES = 256 * 1024  # about a millisecond of work
ACCEPTED = {b"gzip", b"x-gzip", b"deflate"}
COMPRESSIONS = ACCEPTED | {b"br", b"zstd", b"compress"}
MOST_MEMBERS = 20_000  # gzip files may be joined end to end, and bgzip joins one for every 64 KB


def decompressing(receive: Receive, content_encoding: bytes, limit: int) -> Receive:
    # Other words are passed over, since some clients put a character set in this header.
    named = [word for word in map(bytes.strip, content_encoding.lower().split(b",")) if word in COMPRESSIONS]
    if len(named) > 1 or not ACCEPTED.issuperset(named):
        shown = content_encoding[:60].decode("latin-1")
        raise UnsupportedEncoding(f"Got the Content-Encoding {shown!r}; send gzip, deflate or a plain body.")
    return _Inflater(receive, limit).receive if named else receive


class _Inflater:
    def __init__(self, receive: Receive, limit: int) -> None:
        self._receive, self._limit = receive, limit
        self._stream: zlib._Decompress | None = None
        self._pending, self._received, self._members = b"", 0, 0
        self._more_to_receive, self._more_to_unpack = True, False

    async def receive(self) -> Message:
        if self._more_to_unpack:
            await asyncio.sleep(0)  # other requests get a turn between pieces
        else:
            message = await self._receive()
            if message["type"] != "http.request":
                return message
            self._pending += message.get("body", b"")
            self._received += len(message.get("body", b""))
            self._more_to_receive = message.get("more_body", False)
            if self._received > self._limit:
                raise TooLarge(f"The compressed body is over the limit of {self._limit:,} bytes.")
        piece = self._unpack()
        more = self._more_to_receive or self._more_to_unpack
        if not more and (self._pending or (self._stream and not self._stream.eof)):
            raise InvalidInput(f"The compressed body is cut short after {self._received:,} bytes.")
        return {"type": "http.request", "body": piece, "more_body": more}

    def _unpack(self) -> bytes:
        if self._stream is None or self._stream.eof:
            if len(self._pending) < 2:
                self._more_to_unpack = False
                return b""
            self._members += 1
            if self._members > MOST_MEMBERS:
                raise TooLarge(f"The compressed body has more than {MOST_MEMBERS:,} members.")
            self._stream = zlib.decompressobj(_window_bits(self._pending))
        try:
            piece = self._stream.decompress(self._pending, PIECE_BYTES)
        except zlib.error as error:
            raise InvalidInput(f"The body is not what its Content-Encoding says: {error}.") from None
        self._pending = self._stream.unused_data if self._stream.eof else self._stream.unconsumed_tail
        self._more_to_unpack = bool(self._pending) or len(piece) == PIECE_BYTES
        return piece


def _window_bits(start: bytes) -> int:
    """Clients disagree on whether "deflate" has zlib's header (RFC 1950), so the content decides."""
    has_header = start[:2] == b"\x1f\x8b" or (start[0] & 0x0F == 8 and int.from_bytes(start[:2]) % 31 == 0)
    return 32 + zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS
