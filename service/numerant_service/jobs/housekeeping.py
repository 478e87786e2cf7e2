"""What a worker tidies away, so that neither the storage nor the database grows for ever."""

import re

from numerant import scratch
from numerant.registry.storage import Storage
from numerant_service.jobs.database import ENDED, Database, order_of
from numerant_service.jobs.kinds import STACKS, TRAINING

KEPT_JOBS = 1000  # as many as GET /train can list
KEPT_DAYS = 30
KEPT_STACK_DAYS = 1  # there is a job for every few pages
WRITING_SECONDS = 1800  # what has lain unfinished for longer is no longer being written
WITH_USERS_DATA = ("checkpoints", "datasets", "feedback", "forms", "models", "stacks")
# Large files, which are stored before the record that names them.
_PICTURES = re.compile(r"/[0-9a-f]{16}\.npz$")
_OF_A_VERSION = re.compile(r"/\d{8}-\d{6}-[0-9a-f]+/[\w-]+\.(onnx|npz)$")


def discard_spent_checkpoints(db: Database, storage: Storage) -> None:
    """A sweep, because a job can end with no worker there to tidy up after it."""
    if kept := storage.folders("checkpoints"):
        ended = db.client.list_workflows(
            name=TRAINING.workflow, status=ENDED, limit=50, sort_desc=True, load_output=False
        )
        for job in ended:
            if (version := order_of(job).get("version")) in kept:
                storage.clear(f"checkpoints/{version}")


def discard_unfinished_writes(storage: Storage) -> None:
    """Of uploads and training runs that a crash cut short. The storage may also hold what is not ours."""
    scratch.discard_abandoned()
    for prefix in WITH_USERS_DATA:
        storage.discard_partial_writes(prefix, WRITING_SECONDS)
    for prefix, record in (("datasets", "info.json"), ("forms", "form.json")):
        for folder, name in _old_files(storage, prefix, _PICTURES):
            if name.encode() not in (storage.read(f"{folder}/{record}") or b""):
                storage.delete(f"{folder}/{name}")
    for folder, name in _old_files(storage, "models", _OF_A_VERSION):
        if not storage.exists(f"{folder}/card.json"):
            storage.delete(f"{folder}/{name}")


def _old_files(storage: Storage, prefix: str, pattern: re.Pattern[str]) -> list[list[str]]:
    return [key.rsplit("/", 1) for key in storage.keys_older_than(prefix, WRITING_SECONDS) if pattern.search(key)]


def forget_old_jobs(db: Database) -> None:
    """Only the record of the job goes. A stack stays, and so does a version, whose card has its recipe and figures."""
    db.prune(TRAINING, KEPT_JOBS, KEPT_DAYS * 86400)
    db.prune(STACKS, 0, KEPT_STACK_DAYS * 86400)
