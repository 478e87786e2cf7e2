"""Temperature scaling: one number that makes a network's confidence mean what it says."""

import numpy as np
from scipy import optimize, special

from numerant.arrays import Array
from numerant_training.heads import Head


def temperature(head: Head, logits: Array, labels: Array, bounds: tuple[float, float] = (0.3, 5)) -> float:
    """The divisor of the logits that makes confidence on held-out data as honest as one number can."""
    # Platt's prior: a set with no errors must not drive the confidence to 1.
    doubt = 1 / (len(labels) + 2)
    right = np.clip(head.is_right(logits, labels), doubt, 1 - doubt)

    def surprise(divisor: float) -> float:
        sure = head.confidence(special.softmax(logits.astype(np.float64) / divisor, axis=-1)).clip(1e-9, 1 - 1e-9)
        return float(-np.mean(right * np.log(sure) + (1 - right) * np.log1p(-sure)))

    return float(optimize.minimize_scalar(surprise, bounds=bounds, options={"xatol": 0.01}).x)
