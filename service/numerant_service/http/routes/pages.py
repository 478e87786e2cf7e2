"""The web page and the OpenAPI page. Every file that they need is served from here."""

import mimetypes
from pathlib import Path

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import FileResponse, JSONResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles

from numerant_service.http import proxy

STATIC = Path(__file__).parents[1] / "static"
POLICY = "default-src 'self'; img-src 'self' data: blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
# Windows takes these from its registry, where a script may be `text/plain`. A browser then refuses to run it.
MEDIA_TYPES = {".css": "text/css", ".html": "text/html", ".js": "text/javascript", ".svg": "image/svg+xml"}

router = APIRouter(include_in_schema=False)


@router.get("/")
async def page(request: Request) -> Response:
    if not (request.scope.get("raw_path") or b"/").endswith(b"/"):  # the bare prefix, where relative links go astray
        return RedirectResponse("/")
    return FileResponse(STATIC / "index.html", headers={"Content-Security-Policy": POLICY})


@router.get("/docs")
async def docs() -> FileResponse:
    policy = f"{POLICY}; style-src 'self' 'unsafe-inline'"  # Swagger UI sets styles from script
    return FileResponse(STATIC / "docs.html", headers={"Content-Security-Policy": policy})


@router.get("/docs/")
async def docs_with_a_slash() -> Response:
    return RedirectResponse("../docs")


@router.api_route("/openapi.json", methods=["GET", "HEAD"])
async def openapi_document(request: Request) -> Response:
    prefix = proxy.prefix_of(request.scope)
    return JSONResponse(request.app.openapi() | ({"servers": [{"url": prefix}]} if prefix else {}))


def mount_files(app: FastAPI) -> None:
    for suffix, media_type in MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app.mount("/static/swagger", StaticFiles(packages=[("fastapi_swagger", "resources")]))
    app.mount("/static", StaticFiles(directory=STATIC))
