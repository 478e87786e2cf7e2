"""What the routes work with. The app factory makes one of these."""

from functools import cached_property
from typing import TYPE_CHECKING, Annotated

from fastapi import Depends, Request

from numerant import scratch
from numerant.registry.storage import Storage
from numerant.registry.versions import Registry
from numerant.settings import Settings
from numerant_service.http.events import EventStreams
from numerant_service.serving.data_plane import DataPlane
from numerant_service.serving.lanes import Lane
from numerant_service.serving.listing import Listing
from numerant_training.datasets.store import DatasetStore
from numerant_training.evaluation.corrections import CorrectionScores

if TYPE_CHECKING:
    from numerant_service.jobs.queue import JobQueue
    from numerant_service.jobs.stack_queue import StackQueue


class Services:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.registry = Registry(Storage(settings))
        self.datasets = DatasetStore(self.registry.storage)
        self.corrections = CorrectionScores(self.registry, self.datasets)  # only for the `reports` lane
        self.plane = DataPlane(settings, self.registry)
        self.models = self.plane.models
        self.forms = self.plane.forms
        self.listing = Listing(self.registry)
        self.reports = Lane("reports", 1, capacity=32)
        self.uploads = Lane("uploads", 1, capacity=4)
        self.streams = EventStreams()

    @cached_property
    def jobs(self) -> "JobQueue":
        # DBOS and SQLAlchemy take most of a second and 40 MB, which predictions do not need.
        from numerant_service.jobs.queue import JobQueue

        return JobQueue(self.settings)

    @cached_property
    def stacks(self) -> "StackQueue":
        from numerant_service.jobs.stack_queue import StackQueue

        return StackQueue(self.settings, self.registry.storage, self.jobs)

    def start(self) -> None:
        scratch.discard_abandoned()
        self.registry.install_shipped()
        self.models.start()

    def stop(self) -> None:
        self.plane.close()
        for lane in (self.reports, self.uploads):
            lane.close()


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


Svc = Annotated[Services, Depends(_services)]
