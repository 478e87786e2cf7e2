"""Looking through a stack, correcting it, and learning from that."""

import secrets
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from numerant_service.http.problems import problems
from numerant_service.http.routes.stacks import UNCACHED
from numerant_service.http.services import Services, Svc
from numerant_service.stacks import review
from numerant_service.stacks.corrections import CELL_ID, CorrectedStack
from numerant_service.stacks.views import Review, StackCell, StackPage
from numerant_training.datasets.store import DatasetInfo
from numerant_training.evaluation import summary

router = APIRouter(tags=["stacks"], responses=problems(400, 404, 409, 413, 422, 503))


class CellText(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: str = Field(description="What is written. Empty for a blank cell, and `?` for words.")


class DatasetName(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str | None = Field(default=None, description="By default, a new one is made up.")


@router.get("/stacks/{id}/pages")
def list_stack_pages(
    id: str,
    services: Svc,
    start: Annotated[int, Query(ge=1, description="The first page's number within the stack.")] = 1,
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
) -> list[StackPage]:
    """Every cell of a range of pages, with its corrections and its place. Pages not yet read are left out."""
    return review.page_views(_open(id, services), start, limit)


@router.get(
    "/stacks/{id}/pages/{number}.jpg", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}}
)
def get_stack_page(id: str, number: int, services: Svc) -> Response:
    """A page as it was read. It may be smaller than the `size` that its boxes refer to."""
    return Response(services.stacks.open(id).jpeg(number), media_type="image/jpeg", headers=UNCACHED)


@router.get("/stacks/{id}/review")
def review_stack(
    id: str,
    services: Svc,
    after: Annotated[str | None, Query(pattern=f"^{CELL_ID}$", description="A cell's id.")] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> Review:
    """The doubtful cells, in order, with their pictures. A cell leaves the list when it is corrected or confirmed."""
    return review.review(_open(id, services), after, limit)


@router.patch("/stacks/{id}/cells/{cell}")
def correct_cell(id: str, cell: str, body: CellText, services: Svc) -> StackCell:
    """Say what any cell holds. To confirm it, send the text that it has. The sheet's checks are made again."""
    return _set_text(_open(id, services), cell, body.text)


@router.delete("/stacks/{id}/cells/{cell}")
def undo_correction(id: str, cell: str, services: Svc) -> StackCell:
    """Take a correction back, so that the model's reading stands again."""
    return _set_text(_open(id, services), cell, None)


@router.post("/stacks/{id}/dataset", status_code=201)
async def make_stack_dataset(
    id: str, response: Response, services: Svc, body: DatasetName | None = None
) -> DatasetInfo:
    """Store the corrected and confirmed cells as a data set, for POST /train to fine-tune on."""
    name = (body and body.name) or f"stack-{id}-{secrets.token_hex(2)}"

    def store() -> DatasetInfo:
        stack = _open(id, services)
        services.datasets.check_free(name)
        return summary.store_read(name, *review.corrected_pictures(stack), services.datasets, services.plane.model_for)

    info = await services.uploads.run(store)
    response.headers["Location"] = f"/datasets/{name}"
    return info


def _open(identity: str, services: Services) -> CorrectedStack:
    return CorrectedStack(services.stacks.open(identity))


def _set_text(stack: CorrectedStack, cell: str, text: str | None) -> StackCell:
    stack.set_text(cell, text)
    return review.cell_view(stack, *stack.find(cell))
