"""Serving under a path prefix. Routes know nothing of it: it is taken off requests, and put on links."""

from collections.abc import Iterable

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from numerant.errors import InvalidInput
from numerant.settings import PATH_PREFIX, Settings

_PREFIX = "numerant.prefix"


def remove_prefix(scope: Scope, settings: Settings) -> None:
    """Proxies differ on whether they pass the prefix on, and probes come without it, so a path may have it or not."""
    scope[_PREFIX] = prefix = scope.get("root_path", "").rstrip("/") or settings.root_path
    scope["root_path"] = ""
    if f"{scope['path']}/".startswith(f"{prefix}/"):
        scope["path"] = scope["path"].removeprefix(prefix) or "/"


def prefix_of(scope: Scope) -> str:
    """What the caller's own address has before our paths."""
    told = Headers(scope=scope).get("x-forwarded-prefix", "").rstrip("/")
    return scope.get(_PREFIX) or (told if PATH_PREFIX.fullmatch(told) else "")


def refuse_clash(prefix: str, routes: Iterable[str]) -> None:
    if prefix and prefix.split("/")[1] in {route.split("/")[1] for route in routes}:
        raise InvalidInput(
            f"NUMERANT_ROOT_PATH: {prefix} begins as one of the routes does. Choose another, or have the proxy "
            "remove it and name it in X-Forwarded-Prefix."
        )


class PrefixedLocations:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_prefixed(message: Message) -> None:
            if message["type"] == "http.response.start" and message["status"] != 200:
                headers = MutableHeaders(scope=message)
                if headers.get("location", "").startswith("/"):
                    headers["location"] = prefix_of(scope) + headers["location"]
            await send(message)

        await self._app(scope, receive, send_prefixed)
