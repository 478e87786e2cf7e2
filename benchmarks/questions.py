"""The open questions of the 784-28-10 experiment: one change at a time, on the same five splits."""

from pathlib import Path

from benchmarks import rig
from numerant.settings import Settings
from numerant_training import experiments
from numerant_training.recipes import cookbook

SEEDS = 5
UNITS = {"kind": "dense", "units": 28, "activation": "sigmoid"}
SWARM = {"kind": "swarm", "learning_rate": 0.1}  # the best of 0.02, 0.1 and 0.4 on validation data
CHANGES = {
    "None": {},
    "No shuffling": {"optimizer.shuffle": False},
    "No biases": {"biases": False},
    "Two hidden layers": {"layers": [UNITS] * 2},
    "Four hidden layers": {"layers": [UNITS] * 4},
    "A convolution first": {"layers": [{"kind": "conv", "channels": 8, "size": 5, "stride": 3}, UNITS]},
    "A recurrent layer instead": {"layers": [{"kind": "recurrent", "units": 28}]},
    "PCA inputs": {"projection": {"method": "pca"}},
    "ICA inputs": {"projection": {"method": "ica"}},
    "Deskewed inputs": {"deskew": True},
    "A particle swarm in place of gradients": {"optimizer": SWARM, "epochs": 60},
    "A swarm, on PCA inputs": {"optimizer": SWARM, "epochs": 60, "projection": {"method": "pca"}},
}


def run(home: Path) -> None:
    rig.table("Change", "Test accuracy, %")
    for title, change in CHANGES.items():
        recipe = cookbook.build({"base": "sigmoid28-batches", **change})
        [results] = experiments.compare([recipe], SEEDS, Settings(home=home), lambda done: None)
        rig.row(title, f"{100 * results.mean('test'):.1f} ± {100 * results.margin('test'):.1f}")
