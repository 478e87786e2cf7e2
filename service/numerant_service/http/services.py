"""What the routes work with. The app factory makes one of these."""

import os
from functools import cached_property
from typing import TYPE_CHECKING, Annotated

from fastapi import Depends, Request

from numerant.batches import default_model
from numerant.registry.model import Model
from numerant.registry.storage import Storage
from numerant.registry.versions import Registry
from numerant.settings import Settings
from numerant_service.serving.lanes import Batcher, Lane, Turns
from numerant_service.serving.listing import Listing
from numerant_service.serving.live import LiveModels
from numerant_training.datasets.store import DatasetStore
from numerant_training.evaluation.corrections import CorrectionScores

if TYPE_CHECKING:
    from numerant_service.jobs.queue import JobQueue


class Services:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.registry = Registry(Storage(settings))
        self.datasets = DatasetStore(self.registry.storage)
        self.corrections = CorrectionScores(self.registry, self.datasets)  # only for the `reports` lane
        self.defaults = (settings.digits28_model, settings.digits8_model, settings.numbers_model)
        self.models = LiveModels(self.registry, self.defaults)
        self.listing = Listing(self.registry)
        self.batcher = Batcher()
        self.small_files = Turns("small images", capacity=256)
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        threads = min(4, cores)  # more threads than cores only fight over the interpreter lock
        self.images = Lane("images", threads, capacity=256)
        self.photos = Lane("large images", max(1, threads // 2), capacity=64)
        self.batches = Lane("batches", max(1, threads // 2), capacity=64)
        self.reports = Lane("reports", 1, capacity=32)
        self.uploads = Lane("uploads", 1, capacity=4)

    @cached_property
    def jobs(self) -> "JobQueue":
        # DBOS and SQLAlchemy take most of a second and 40 MB, which predictions do not need.
        from numerant_service.jobs.queue import JobQueue

        return JobQueue(self.settings)

    def model_for(self, shape: tuple[int, ...], name: str | None = None, version: str | None = None) -> Model:
        return self.models.get(name or default_model(self.settings, shape), version)

    def start(self) -> None:
        self.registry.install_shipped()
        self.models.start()

    def stop(self) -> None:
        self.models.stop()
        for lane in (self.images, self.photos, self.batches, self.reports, self.uploads):
            lane.close()


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


Svc = Annotated[Services, Depends(_services)]
