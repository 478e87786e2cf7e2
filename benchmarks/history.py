"""The published MNIST results, each beside our recipe for it."""

import os
import resource
import subprocess
from pathlib import Path

from benchmarks import rig
from numerant.registry.storage import Storage
from numerant.registry.versions import Registry
from numerant.settings import Settings
from numerant_training.engine.parallel import WORKER_ENVIRONMENT

PUBLISHED = {  # test error in percent
    "mlp300": 4.7,
    "mlp300-distorted": 3.6,
    "mlp300-deskewed": 1.6,
    "mlp300-100": 3.05,
    "mlp500-150-distorted": 2.45,
    "mlp500-300": 1.53,
    "mlp800": 1.6,
    "mlp800-elastic": 0.7,
    "mlp-six": 0.35,
    "mlp-committee": 0.39,
    "lenet1": 1.7,
    "lenet4": 1.1,
    "lenet5": 0.95,
    "lenet5-distorted": 0.8,
    "lenet4-boosted": 0.7,
    "svm-trained": 0.83,
    "svm-elastic": 0.56,
    "svm-affine": 0.54,
    "svm-random": 0.89,
    "svm-sparse": 0.59,
    "deep-convex": 0.83,
    "convnet-elastic": 0.4,
    "convnet-pretrained": 0.53,
    "convnet-pretrained-elastic": 0.39,
    "convnet-pretrained-frozen": 0.62,
    "convnet-deep": 0.35,
    "convnet-committee": 0.27,
}


def run(home: Path) -> None:
    rig.table("Recipe", "Published error, %", "Ours", "CPU seconds")
    for name in PUBLISHED:
        measure(name, home)


def measure(name: str, home: Path) -> None:
    """The whole command, on one core."""
    before = _cpu_seconds()
    environment = {**os.environ, **WORKER_ENVIRONMENT, "NUMERANT_HOME": str(home)}
    subprocess.run([*rig.SERVER_CORE, *rig.NUMERANT, "train", name], env=environment, capture_output=True, check=True)
    accuracy = Registry(Storage(Settings(home=home))).card(name).evaluation.accuracy
    rig.row(f"`{name}`", PUBLISHED[name], f"{100 * (1 - accuracy):.2f}", f"{_cpu_seconds() - before:.0f}")


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
