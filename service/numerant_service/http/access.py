"""Who may do what. A route is private until it is listed here as public, so a new one is guarded from the start."""

import hmac
import os
import re
import secrets
from ipaddress import ip_address
from pathlib import Path

from pydantic import SecretStr
from starlette.datastructures import Headers
from starlette.types import Scope

from numerant.errors import Forbidden, Unauthorized
from numerant.settings import Settings

PREDICTIONS = re.compile(r"/(predict|read)(/batch)?|/read/page|/v2/models/[^/]+(/versions/[^/]+)?/infer")
PUBLIC_READS = re.compile(
    "|".join(
        [
            r"/|/docs/?|/openapi\.json|/static/.+",
            r"/healthz|/readyz|/metrics/prometheus",
            r"/recipes|/models(/[^/]+(/versions/[^/]+)?)?",
            r"/metrics|/models/[^/]+/traffic",  # which themselves ask for permission before they touch users' data
            r"/metrics/plots/(curves|confusion|bands|weights|histogram|lambda)\.png",
            r"/v2(/health/(live|ready)|/models/[^/]+(/versions/[^/]+)?(/ready)?)?",
        ]
    )
)
PROXY_HEADERS = ("forwarded", "via", "x-real-ip", *(f"x-forwarded-{x}" for x in ("for", "host", "prefix", "proto")))


def needs_permission(method: str, path: str, settings: Settings) -> bool:
    if PREDICTIONS.fullmatch(path):
        return settings.protect_predictions
    return not (method in ("GET", "HEAD") and PUBLIC_READS.fullmatch(path))


def has_permission(scope: Scope, settings: Settings) -> bool:
    try:
        check_permission(scope, settings)
    except (Unauthorized, Forbidden):
        return False
    return True


def check_permission(scope: Scope, settings: Settings) -> None:
    headers, path = Headers(scope=scope), scope.get("path", "")
    predicting = scope.get("method") == "POST" and bool(path == "/feedback" or PREDICTIONS.fullmatch(path))
    if check_key(headers.get("authorization", ""), settings, predicting=predicting):
        return
    if reason := _not_local(scope, headers, settings):
        raise Forbidden(f"Refused, because {reason}. Set NUMERANT_API_KEY and send it as a bearer token.")


def check_key(authorization: str, settings: Settings, *, predicting: bool) -> bool:
    """True if the header holds a key that allows the call, and False if the server has no API key to ask for.

    `predicting` says that the call reads an image or sends a correction, which is all that the predict key may do.
    """
    if _holds(authorization, settings.api_key):
        return True
    if _holds(authorization, settings.predict_key):
        if not predicting:
            raise Forbidden("The predict key may only read images and send corrections. This call needs the API key.")
        return True
    if settings.api_key:
        keys = "the predict key or the API key" if predicting and settings.predict_key else "the API key"
        raise Unauthorized(f"This call needs {keys}, sent as 'Authorization: Bearer KEY'.")
    return False


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def stored_key(home: Path) -> Path:
    """The file that holds this home's API key, made on first use and readable by its owner alone."""
    path = home / "api-key"
    if not (path.exists() and path.read_text().strip()):
        home.mkdir(parents=True, exist_ok=True)
        with open(path, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(secrets.token_urlsafe(32))
    return path


def _holds(authorization: str, key: SecretStr | None) -> bool:
    scheme, _, token = authorization.partition(" ")
    given = token.strip().encode("latin-1", "replace")
    return bool(key and hmac.compare_digest(given, key.get_secret_value().encode()) and scheme.lower() == "bearer")


def _not_local(scope: Scope, headers: Headers, settings: Settings) -> str | None:
    """A browser can be led to call loopback by any page, and a proxy makes every caller look local."""
    host = headers.get("host", "")
    if not (settings.treat_as_loopback or is_loopback((scope.get("server") or [""])[0])):
        return "the server is not on loopback"
    if not is_loopback(re.sub(r":\d+$", "", host)):
        return "its Host is not this machine"
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        return "it comes from a page of another origin"
    if any(name in headers for name in PROXY_HEADERS):
        return "it came through a proxy"
    return None
