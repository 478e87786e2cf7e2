"""Short descriptions of models and versions."""

from contextlib import suppress
from datetime import datetime
from functools import lru_cache

from pydantic import BaseModel, Field

from numerant.errors import CorruptVersion, NotFound
from numerant.registry.versions import Registry
from numerant.tasks import TaskName


class VersionInfo(BaseModel):
    version: str
    created: datetime
    task: TaskName
    description: str
    parent: str | None
    dataset: str = Field(description="What `accuracy` was measured on.")
    trained_on: str | None = Field(default=None, description="The data set that its recipe names.")
    accuracy: float
    parameters: int | None
    l2: float | None


class ModelInfo(BaseModel):
    name: str
    live: str | None
    previous: str | None = Field(default=None, description="The version that a rollback would make live, if any.")
    versions: list[VersionInfo]
    damaged: list[str] = Field(description="Versions whose cards cannot be read.")
    default_for: list[str] | None = Field(
        default=None, description="Which requests it answers when they name no model: `digit`, `digit8x8`, `number`."
    )


class Listing:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._version = lru_cache(maxsize=20_000)(self._read_version)  # versions never change

    def model(self, name: str) -> ModelInfo:
        pointer, versions = self._registry.pointer(name), self._registry.versions(name)
        live = pointer.version if pointer else None if versions else self._registry.live(name)
        sound = {}
        for version in versions:
            with suppress(CorruptVersion, NotFound):
                sound[version] = self._version(name, version)
        damaged = [version for version in versions if version not in sound]
        previous = next((at.version for at in self._registry.ways_back(name, pointer) if at.version in sound), None)
        return ModelInfo(name=name, live=live, previous=previous, versions=list(sound.values()), damaged=damaged)

    def _read_version(self, name: str, version: str) -> VersionInfo:
        card = self._registry.card(name, version)
        return VersionInfo(
            version=version,
            created=card.created,
            task=card.task,
            description=(card.recipe or {}).get("description", ""),
            parent=card.parent,
            dataset=card.evaluation.dataset,
            trained_on=(card.recipe or {}).get("dataset"),
            accuracy=card.evaluation.accuracy,
            parameters=card.parameters,
            l2=card.l2,
        )
