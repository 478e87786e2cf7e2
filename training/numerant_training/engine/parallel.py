"""Fits side by side, one to a core. A single fit of a small network gains little from a second core."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import jax
from joblib import Parallel, cpu_count, delayed

from numerant.processes import TRAINING_MEMORY
from numerant.registry.home import private_entry

Result = TypeVar("Result")
Report = Callable[[Any], None]

COMPILED_BYTES = 500 * 10**6
WORKER_ENVIRONMENT = {"PJRT_NPROC": "1", **TRAINING_MEMORY}  # XLA's thread count


def cache_compilation(home: Path) -> None:
    """Keep compiled code between runs. Child processes inherit the choice."""
    folder = home / "compiled"
    with suppress(OSError):  # the cache is only a help; and another run may be pruning it too
        _prune(private_entry(home, folder.name))
    options = {"jax_compilation_cache_dir": str(folder), "jax_persistent_cache_min_compile_time_secs": 0}
    for name, value in options.items():
        os.environ[name.upper()] = str(value)
        jax.config.update(name, value)  # type: ignore[no-untyped-call]


def run_all(tasks: Sequence[Callable[[Report], Result]], report: Report, jobs: int | None = None) -> list[Result]:
    """Each task's result, in order. Whatever a task reports reaches `report` in this process."""
    jobs = min(jobs or cpu_count(), len(tasks))
    if jobs == 1 or jax.default_backend() != "cpu":  # processes would fight over one GPU's memory
        return [task(report) for task in tasks]
    os.environ.update(WORKER_ENVIRONMENT)  # too late to affect this process
    with multiprocessing.get_context("spawn").Manager() as manager:
        queue = manager.Queue()
        relay = threading.Thread(target=lambda: list(map(report, iter(queue.get, None))), daemon=True)
        relay.start()
        results: list[Result] = Parallel(jobs, batch_size=1)(delayed(task)(queue.put) for task in tasks)
        queue.put(None)
        relay.join()
    return results


def _prune(folder: Path) -> None:
    """Drop what was used longest ago. JAX's own limit makes every process take turns on a lock file."""
    files = {path: path.stat() for path in folder.iterdir()}
    total = 0
    for path in sorted(files, key=lambda path: -max(files[path].st_atime, files[path].st_mtime)):
        total += files[path].st_size
        if total > COMPILED_BYTES:
            path.unlink(missing_ok=True)
