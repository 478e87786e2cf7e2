"""What a worker tidies away, so that neither the storage nor the database grows for ever."""

from numerant.registry.storage import Storage
from numerant_service.jobs.database import ENDED, Database, order_of
from numerant_service.jobs.kinds import STACKS, TRAINING

KEPT_JOBS = 1000  # as many as GET /train can list
KEPT_DAYS = 30
KEPT_STACK_DAYS = 1  # there is a job for every few pages


def discard_spent_checkpoints(db: Database, storage: Storage) -> None:
    """A sweep, because a job can end with no worker there to tidy up after it."""
    if kept := storage.folders("checkpoints"):
        ended = db.client.list_workflows(
            name=TRAINING.workflow, status=ENDED, limit=50, sort_desc=True, load_output=False
        )
        for job in ended:
            if (version := order_of(job).get("version")) in kept:
                storage.clear(f"checkpoints/{version}")


def forget_old_jobs(db: Database) -> None:
    """Only the record of the job goes. A stack stays, and so does a version, whose card has its recipe and figures."""
    db.prune(TRAINING, KEPT_JOBS, KEPT_DAYS * 86400)
    db.prune(STACKS, 0, KEPT_STACK_DAYS * 86400)
