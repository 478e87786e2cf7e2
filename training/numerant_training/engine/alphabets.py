"""Give a line network's weights an output for each symbol of another alphabet."""

import numpy as np

from numerant.tasks.base import FOREIGN
from numerant_training.engine.steps import Weights

HEAD_START = 2.0  # in logits, of `?` over a new symbol, so that no reading changes before training


def with_alphabet(weights: Weights, old: str, new: str) -> Weights:
    """A new symbol starts as a copy of `?`, which is what the network has called it so far."""
    step = max(index for index, values in enumerate(weights.learned) if values)
    classes = [old.index(symbol if symbol in old else FOREIGN) for symbol in new] + [len(old)]  # the blank is last
    output = {name: array[..., classes] for name, array in weights.learned[step].items()}
    if "bias" in output:
        output["bias"] -= HEAD_START * np.array([symbol not in old for symbol in new] + [False], np.float32)
    return weights.replacing(step, output)
