"""Time to an accuracy on MNIST's test set, on all cores. Ours compiles from cold, and that is counted."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from benchmarks import rig
from numerant.registry.storage import Storage
from numerant.registry.versions import Registry
from numerant.settings import Settings
from numerant_training.datasets.built_in import published

RACES = [("mlp28-quick", 0.98, "MLPClassifier", "scikit_learn"), ("cnn28-quick", 0.99, "PyTorch's example", "pytorch")]


def run(home: Path) -> None:
    (train, train_labels), (test, test_labels) = published.mnist("train", Settings()), rig.mnist_test()
    np.savez(home / "mnist.npz", train=train, train_labels=train_labels, test=test, test_labels=test_labels)
    # These two variables hold OpenBLAS back, and the peer should run at its best.
    env = {name: value for name, value in os.environ.items() if name not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")}
    rig.table("Target", "Recipe", "Fit, s", "Whole command, s", "Peer", "Its fit, s", "Ratio of fits")
    for recipe, target, title, peer in RACES:
        command = [*rig.NUMERANT, "train", recipe]
        own = os.environ | {"NUMERANT_HOME": str(home / recipe)}
        whole = rig.best_of(1, lambda command=command, own=own: subprocess.check_output(command, env=own))
        card = Registry(Storage(Settings(home=home / recipe))).card(recipe)
        python = rig.peer_python("torch") if peer == "pytorch" else sys.executable
        race = [python, rig.HERE / "peers/trainers.py", peer, home / "mnist.npz", str(target)]
        seconds, accuracy = map(float, subprocess.check_output(race, env=env).split())
        ours = (f"`{recipe}`, {card.evaluation.accuracy:.2%}", card.training_seconds, f"{whole:.1f}")
        rig.row(
            f"{target:.1%}",
            *ours,
            f"{title}, {accuracy:.2%}",
            f"{seconds:.1f}",
            f"{seconds / card.training_seconds:.1f}x",
        )
