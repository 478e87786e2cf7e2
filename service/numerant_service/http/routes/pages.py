"""The web page and the OpenAPI page. Every file that they need is served from here."""

from pathlib import Path

from fastapi import APIRouter, FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

STATIC = Path(__file__).parents[1] / "static"
POLICY = "default-src 'self'; img-src 'self' data: blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

router = APIRouter(include_in_schema=False)


@router.get("/")
async def page() -> FileResponse:
    return FileResponse(STATIC / "index.html", headers={"Content-Security-Policy": POLICY})


@router.get("/docs")
async def docs() -> FileResponse:
    policy = f"{POLICY}; style-src 'self' 'unsafe-inline'"  # Swagger UI sets styles from script
    return FileResponse(STATIC / "docs.html", headers={"Content-Security-Policy": policy})


def mount_files(app: FastAPI) -> None:
    app.mount("/static/swagger", StaticFiles(packages=[("fastapi_swagger", "resources")]))
    app.mount("/static", StaticFiles(directory=STATIC))
