"""How good a version is: on its own test data, on yours, and on corrections."""

from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import BaseModel, Field

from numerant.errors import Conflict, InvalidDataset, NotFound
from numerant.inputs.images import data_url
from numerant.registry.card import Card, Curves
from numerant_service.http import access
from numerant_service.http.problems import problems
from numerant_service.http.services import Services, Svc
from numerant_training.datasets.store import FEEDBACK
from numerant_training.evaluation import scoring
from numerant_training.evaluation.metrics import lined_up
from numerant_training.evaluation.plot_names import PlotName
from numerant_training.evaluation.reference_samples import ReferenceSamples
from numerant_training.evaluation.scoring import Score, VersionComparison

router = APIRouter(prefix="/metrics", tags=["metrics"], responses=problems(404, 409, 422, 503))
Digit = Annotated[int | None, Query(ge=0, le=9)]


class Metrics(Score):
    model: str
    version: str
    threshold: float
    curves: Curves
    recipe: dict[str, Any] | None
    feedback: Score | None = Field(description="The same figures on corrections, if any can be scored.")


class Misread(BaseModel):
    truth: str
    predicted: str
    image: str = Field(description="What the network saw, as a PNG data URL.")


def _card(services: Svc, model: str | None = None, version: str | None = None) -> Card:
    return services.registry.card(model or services.settings.digits28_model, version)


Chosen = Annotated[Card, Depends(_card)]


@router.get("", responses=problems(401, 403), openapi_extra={"security": [{"key": []}, {}]})
async def metrics(request: Request, card: Chosen, services: Svc, dataset: str | None = None) -> Metrics:
    """Accuracy, the confusion matrix, error against coverage and the learning curves.

    The figures are those of the version's own test data or, with `dataset`, of a stored data set.
    `dataset` needs permission, and without permission `feedback` is null.
    """
    if dataset:
        access.check_permission(request.scope, services.settings)
    permitted = access.has_permission(request.scope, services.settings)

    def gather() -> Metrics:
        feedback = None
        if permitted and services.datasets.has_feedback():
            with suppress(Conflict, InvalidDataset, NotFound):
                feedback = _score(services, card, FEEDBACK)
        figures = _score(services, card, dataset) if dataset else card.evaluation
        about = {name: getattr(card, name) for name in ("model", "version", "threshold", "curves", "recipe")}
        return Metrics(**dict(figures), **about, feedback=feedback)

    return await services.reports.run(gather)


@router.get("/compare")
async def compare(
    card: Chosen,
    services: Svc,
    dataset: str,
    other_model: Annotated[str | None, Query(description="By default, the same model.")] = None,
    other_version: Annotated[str | None, Query(description="By default, the live one.")] = None,
) -> VersionComparison:
    """Two versions on a stored data set: what each alone gets right, and whether chance explains the gap."""

    def scored() -> VersionComparison:
        first = services.models.get(card.model, card.version)
        second = services.models.get(other_model or card.model, other_version)
        return scoring.compare_versions(services.registry, first, second, services.datasets.read(dataset), dataset)

    return await services.reports.run(scored)


@router.get("/misread")
def misread(card: Chosen, services: Svc, truth: Digit = None, predicted: Digit = None) -> list[Misread]:
    """The first few hundred test images that a version misread, or those in one cell of its confusion matrix."""
    return [
        Misread(truth=meant, predicted=read, image=data_url(image))
        for image, meant, read in ReferenceSamples.load(services.registry, card).mistakes()
        if any(
            a != b and (truth is None or a == str(truth)) and (predicted is None or b == str(predicted))
            for a, b in lined_up(meant, read) or [(meant, read)]
        )
        or truth is predicted is None
    ]


@router.get("/plots/{name}.png", response_class=Response, responses={200: {"content": {"image/png": {}}}})
async def plot(name: PlotName, card: Chosen, services: Svc) -> Response:
    """A picture of a version. `lambda` shows accuracy against L2 strength over all of the model's versions."""

    def draw() -> bytes:
        from numerant_training.evaluation import plots  # Matplotlib is large, and most servers never draw

        return plots.png(plots.of_version(name, services.registry, card))

    return Response(await services.reports.run(draw), media_type="image/png")


def _score(services: Services, card: Card, dataset: str) -> Score:
    model = services.models.get(card.model, card.version)
    if dataset == FEEDBACK:
        return services.corrections.score(model)
    return scoring.score(services.registry, model, services.datasets.read(dataset), dataset)
