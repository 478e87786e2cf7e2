"""Who may do what. The rule goes by method, so a new route is guarded without anyone remembering to."""

import hmac
import os
import re
import secrets
from ipaddress import ip_address
from pathlib import Path

from starlette.datastructures import Headers
from starlette.types import Scope

from numerant.errors import Forbidden, Unauthorized
from numerant.settings import Settings

PREDICTIONS = re.compile(r"/predict|/predict/batch|/read|/v2/models/[^/]+(/versions/[^/]+)?/infer")
STORED_IMAGES = re.compile(r"/metrics/(plots/)?misread.*", re.DOTALL)
PROXY_HEADERS = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip")


def needs_permission(method: str, path: str, settings: Settings) -> bool:
    if method in ("GET", "HEAD", "OPTIONS"):
        return STORED_IMAGES.fullmatch(path) is not None
    return settings.protect_predictions or PREDICTIONS.fullmatch(path) is None


def check_permission(scope: Scope, settings: Settings) -> None:
    headers = Headers(scope=scope)
    if settings.api_key:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        expected = settings.api_key.get_secret_value().encode()
        if not (hmac.compare_digest(token.strip().encode("latin-1"), expected) and scheme.lower() == "bearer"):
            raise Unauthorized("This call needs the API key, sent as 'Authorization: Bearer KEY'.")
    elif reason := _not_local(scope, headers, settings):
        raise Forbidden(f"Refused, because {reason}. Set NUMERANT_API_KEY and send it as a bearer token.")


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
