"""What a worker tidies away, so that neither the storage nor the database grows for ever."""

from numerant.registry.storage import Storage
from numerant_service.jobs.database import ENDED, Database, order_of

KEPT_JOBS = 1000  # as many as GET /train can list
KEPT_DAYS = 30


def discard_spent_checkpoints(db: Database, storage: Storage) -> None:
    """A sweep, because a job can end with no worker there to tidy up after it."""
    if kept := storage.folders("checkpoints"):
        for job in db.client.list_workflows(status=ENDED, limit=50, sort_desc=True, load_output=False):
            if (version := order_of(job).get("version")) in kept:
                storage.clear(f"checkpoints/{version}")


def forget_old_jobs(db: Database) -> None:
    """Only the record of the job goes. Its version stays, and the card has its recipe, curves and figures."""
    db.prune(KEPT_JOBS, KEPT_DAYS * 86400)
