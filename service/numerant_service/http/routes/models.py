"""Models, their versions, and which one is live."""

from typing import Annotated

from fastapi import APIRouter, Body, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from numerant.errors import Conflict
from numerant.registry.card import Card
from numerant_service.http.examples import ModelName
from numerant_service.http.problems import problems
from numerant_service.http.services import Services, Svc
from numerant_service.serving.listing import ModelInfo

router = APIRouter(prefix="/models", tags=["models"], responses=problems(404, 409, 422, 503))


class Promotion(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: str
    force: bool = Field(default=False, description="Even if it reads another size of image than the live version.")


@router.get("")
def list_models(services: Svc) -> list[ModelInfo]:
    """Every model, with its versions from oldest to newest."""
    return [_described(name, services) for name in services.registry.names()]


@router.get("/{name}")
def get_model(name: ModelName, services: Svc) -> ModelInfo:
    return _described(name, services)


@router.get("/{name}/versions/{version}")
def get_card(name: ModelName, version: str, services: Svc) -> Card:
    """A version's card: its recipe, data, file hashes, curves and evaluation."""
    return services.registry.card(name, version)


@router.post("/{name}/promote")
def promote(name: ModelName, body: Annotated[Promotion, Body()], services: Svc) -> ModelInfo:
    """Make a version live, without a comparison. Requests under way finish on the one they started with.

    It is run once first, and refused if it fails or, unless forced, if it reads another size of image.
    """
    services.registry.promote(name, body.version, force=body.force)
    return _changed(name, services)


@router.post("/{name}/rollback")
def rollback(
    name: ModelName,
    services: Svc,
    from_version: Annotated[str | None, Query(description="Refuse unless this is live, so a repeat is safe.")] = None,
) -> ModelInfo:
    """Return to the version that was live before this one. Doing it again goes further back."""
    if from_version and from_version != (live := services.registry.live(name)):
        raise Conflict(f"Nothing was rolled back: the live version of {name!r} is now {live}.")
    services.registry.rollback(name)
    return _changed(name, services)


@router.delete("/{name}/versions/{version}", status_code=204)
def delete_version(name: ModelName, version: str, services: Svc) -> Response:
    """Delete a version for good. The live one cannot be deleted."""
    services.registry.delete(name, version)
    services.models.refresh()
    return Response(status_code=204)


@router.delete("/{name}", status_code=204)
def delete_model(name: ModelName, services: Svc) -> Response:
    """Delete a model for good, with all its versions and the images that they kept. A default model is refused."""
    services.registry.delete_model(name, defaults=services.plane.defaults)
    services.models.refresh()
    return Response(status_code=204)


def _described(name: str, services: Services) -> ModelInfo:
    settings = services.settings
    defaults = {"digit": settings.digits28_model, "digit8x8": settings.digits8_model, "number": settings.numbers_model}
    default_for = [requests for requests, model in defaults.items() if model == name]
    return services.listing.model(name).model_copy(update={"default_for": default_for})


def _changed(name: str, services: Services) -> ModelInfo:
    services.models.refresh()  # so that the caller's next prediction already sees it
    return _described(name, services)
