"""/predict, /read, their batches and /read/page. The gateway calls these, and `openapi` describes them."""

from typing import Any

import msgspec
from starlette.types import Receive

from numerant.errors import InvalidInput
from numerant_service.http.gateway import Endpoint
from numerant_service.http.options import (
    OPTION_NAMES,
    BatchOptions,
    Options,
    PageOptions,
    ReadBatchOptions,
    ReadOptions,
    parse,
)
from numerant_service.http.transport import bodies
from numerant_service.serving.data_plane import Content, DataPlane
from numerant_service.serving.lanes import Caller

encode = msgspec.json.Encoder().encode


class Predictions:
    def __init__(self, plane: DataPlane) -> None:
        self._plane = plane
        self.endpoints: dict[str, Endpoint] = {
            "/predict": self.one,
            "/predict/batch": self.many,
            "/read": self.number,
            "/read/batch": self.numbers,
            "/read/page": self.page,
        }

    async def one(self, body: bytes, content_type: str, query: bytes, receive: Receive) -> bytes:
        """Read one digit.

        Send pixels in any scale and either polarity, or an image file just as it was drawn, scanned or
        photographed. `status` is `ok`, `uncertain` (have a person check it) or `blank`.
        """
        request = parse(Options, query).request
        return encode(
            await self._plane.answer(request, lambda: _content(body, content_type), len(body), Caller(receive))
        )

    async def many(self, body: bytes, content_type: str, query: bytes, receive: Receive) -> bytes:
        """Read many digits.

        Answers come in order. A bad item gets the status `invalid` and a `detail`, and the rest are answered.
        """
        return await self._batch(parse(BatchOptions, query), body, content_type, Caller(receive))

    async def number(self, body: bytes, content_type: str, query: bytes, receive: Receive) -> bytes:
        """Read a whole number.

        Send an image of one field, in any form that /predict takes: a number, a date, a time or an empty cell, with
        its rules or boxes if it has any. Rules such as `min` and `max` choose among plausible readings, and what
        plainly breaks one comes back as written, `uncertain`.
        """
        request = parse(ReadOptions, query).request
        return encode(
            await self._plane.answer(request, lambda: _content(body, content_type), len(body), Caller(receive))
        )

    async def numbers(self, body: bytes, content_type: str, query: bytes, receive: Receive) -> bytes:
        """Read many whole numbers.

        Send images as to /predict/batch, with the query of /read. The rules apply to each.
        """
        return await self._batch(parse(ReadBatchOptions, query), body, content_type, Caller(receive))

    async def page(self, body: bytes, content_type: str, query: bytes, receive: Receive) -> bytes:
        """Read a page.

        Send a scan, a photo or a PDF of one page, as to /read. With `form`, the reply has that form's `fields`, or
        the status `unmatched` if the page is another. Without, it has every ruled table. Nothing is stored.
        """
        options = parse(PageOptions, query)

        def unpack() -> Content:
            content, fields = bodies.single(body, content_type)
            _refuse_options_among(fields, frozenset(PageOptions.model_fields))
            return content

        caller = Caller(receive)
        return encode(await self._plane.read_page(options.request, unpack, options.form, options.pictures, caller))

    async def _batch(self, options: BatchOptions, body: bytes, content_type: str, caller: Caller) -> bytes:
        request = options.request

        def answer() -> bytes:
            items, fields = bodies.batch(body, content_type, options.side, request.kind)
            _refuse_options_among(fields)
            model, answers = self._plane.answer_each(request, items, caller)
            return encode(model.batch(answers, request.query))

        return await self._plane.in_batch_lane(caller, answer)


def _content(body: bytes, content_type: str) -> Content:
    content, fields = bodies.single(body, content_type)
    _refuse_options_among(fields)
    return content


def _refuse_options_among(fields: dict[str, Any], names: frozenset[str] = OPTION_NAMES) -> None:
    """Quietly ignoring one would answer another question than the one that was asked."""
    if misplaced := names.intersection(fields):
        raise InvalidInput(f"{min(misplaced)!r} belongs in the query string, not in the body.")
