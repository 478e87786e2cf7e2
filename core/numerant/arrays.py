"""Names for the arrays that pass between modules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

Picture = NDArray[Any]
"""(height, width) brightness as it arrived: uint8 or float64, any scale, either polarity."""

Ink = NDArray[Any]
"""(height, width) uint8, paper 0 and ink high; with a leading axis, a stack of them."""

Size = tuple[int, int]  # width and height

Probabilities = NDArray[np.float32]
