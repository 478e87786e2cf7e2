"""Fitting on MNIST, on all cores. Ours compiles from cold, and that is counted."""

import os
import subprocess
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import rig
from numerant.registry.storage import Storage
from numerant.registry.versions import Registry
from numerant.settings import Settings
from numerant_training.datasets.built_in import published

SEEDS = 5
RECIPES = ("mlp28-quick", "cnn28-quick")
AS_THEY_COME = {"scikit_learn": "`MLPClassifier((300,))`, to 98%", "pytorch_example": "PyTorch's MNIST example, to 99%"}


def run(home: Path) -> None:
    (train, train_labels), (test, test_labels) = published.mnist("train", Settings()), rig.mnist_test()
    np.savez(home / "mnist.npz", train=train, train_labels=train_labels, test=test, test_labels=test_labels)
    results = defaultdict(list)
    for seed in range(SEEDS):
        for recipe in RECIPES:
            results[recipe, "Numerant"].append(_ours(home / f"{recipe}-{seed}", recipe, seed))
            results[recipe, "PyTorch"].append(_peer(home, recipe.replace("-", "_"), seed))
    rig.table("Recipe", "Trainer", "Fit, s", "Test accuracy: median, least and most", "Whole command, s")
    for (recipe, trainer), runs in results.items():
        fit, accuracy, whole = map(rig.Runs, zip(*runs, strict=True))
        spread = f"{accuracy.median:.2%}, {min(accuracy):.2%} to {max(accuracy):.2%}"
        rig.row(f"`{recipe}`", trainer, f"{fit:.1f}", spread, f"{whole:.1f}")
    print()
    rig.table("One run, with the peer's own network and settings", "Fit, s", "Test accuracy")
    for name, title in AS_THEY_COME.items():
        fit, accuracy, _ = _peer(home, name, seed=1)
        rig.row(title, f"{fit:.1f}", f"{accuracy:.2%}")


def _ours(home: Path, recipe: str, seed: int) -> tuple[float, float, float]:
    command = [*rig.NUMERANT, "train", recipe, "--seed", str(seed)]
    whole = rig.seconds_for(partial(subprocess.check_output, command, env=os.environ | {"NUMERANT_HOME": str(home)}))
    card = Registry(Storage(Settings(home=home))).card(recipe)
    return card.training_seconds, card.evaluation.accuracy, whole


def _peer(home: Path, name: str, seed: int) -> tuple[float, float, float]:
    # These two variables hold OpenBLAS back, and the peer should run at its best.
    env = {key: value for key, value in os.environ.items() if key not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")}
    python = sys.executable if name == "scikit_learn" else rig.peer_python("torch")
    command, printed = [python, rig.HERE / "peers/trainers.py", name, home / "mnist.npz", str(seed)], []
    whole = rig.seconds_for(lambda: printed.extend(subprocess.check_output(command, env=env).split()))
    return float(printed[0]), float(printed[1]), whole
