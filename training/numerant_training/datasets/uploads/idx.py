"""The IDX format that MNIST and EMNIST come in."""

from math import prod

import numpy as np

from numerant.arrays import Array
from numerant.errors import InvalidDataset

UNSIGNED_BYTES = b"\0\0\x08"


def read_idx(data: bytes, name: str) -> Array:
    if data[:3] != UNSIGNED_BYTES or len(data) < 4 or len(data) < 4 + 4 * data[3]:
        raise InvalidDataset(f"{name} is not an IDX file of unsigned bytes.")
    shape = np.frombuffer(data, ">u4", data[3], offset=4).tolist()
    values = np.frombuffer(data, np.uint8, offset=4 + 4 * len(shape))
    if len(values) != prod(shape):
        raise InvalidDataset(f"{name} promises {prod(shape):,} values but holds {len(values):,}.")
    return values.reshape(shape)
