"""`weights.npz`: a version's weights, under keys such as `0/layers.2.batch_norm/scale`. The 0 counts the networks."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from numerant.registry.storage import pack, unpack
from numerant_training.engine.network import Network
from numerant_training.engine.steps import Values, Weights


def pack_weights(networks: Sequence[Network], weights: Sequence[Weights]) -> bytes:
    # Half precision is still far finer than the 8-bit integers that such a version serves.
    halved = ("weights",) if networks[0].recipe.int8 else ()
    entries = _entries(networks, weights)
    return pack({key: np.asarray(own[name], np.float16 if name in halved else None) for key, own, name in entries})


def unpack_weights(data: bytes, networks: Sequence[Network]) -> list[Weights]:
    arrays, weights = unpack(data), [network.initial_weights() for network in networks]
    by_position = "0" in arrays  # as format 1 stored them, in this same order
    for position, (key, values, name) in enumerate(_entries(networks, weights)):
        values[name] = arrays[str(position) if by_position else key].astype(values[name].dtype)
    return weights


def _entries(networks: Sequence[Network], weights: Sequence[Weights]) -> Iterator[tuple[str, Values, Any]]:
    for number, (network, own) in enumerate(zip(networks, weights, strict=True)):
        for part in own:
            for step, values in zip(network.names, part, strict=True):
                yield from ((f"{number}/{step}/{name}", values, name) for name in sorted(values))
