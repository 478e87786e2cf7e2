"""A batch goes on past its bad items."""

from collections.abc import Callable, Iterable, Iterator
from itertools import repeat
from typing import Any

import numpy as np

from numerant.arrays import Picture, Size
from numerant.errors import InvalidImage, NumerantError, TooLarge
from numerant.inputs import pixels

Loaded = tuple[Picture, Size | None]  # with the original's size, if the picture may be a reduced copy
Item = Loaded | NumerantError


def attempt_each(load: Callable[[Any], Loaded], sources: Iterable[object]) -> Iterator[Item]:
    """`load` is spared for an array of digits, which is checked as a whole."""
    if isinstance(sources, np.ndarray) and (stack := pixels.from_stack(sources)) is not None:
        return zip(stack, repeat(None))
    return _one_by_one(load, sources)


def _one_by_one(load: Callable[[Any], Loaded], sources: Iterable[object]) -> Iterator[Item]:
    for source in sources:
        try:
            yield load(source)
        except (InvalidImage, TooLarge) as error:
            yield type(error)(str(error))  # the original's tracebacks would keep a half-decoded image alive
