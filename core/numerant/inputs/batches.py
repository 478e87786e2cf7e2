"""A batch goes on past its bad items."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from numerant.arrays import Picture, Size
from numerant.errors import InvalidImage, NumerantError, TooLarge

Loaded = tuple[Picture, Size | None]  # with the original's size, if the picture may be a reduced copy
Item = Loaded | NumerantError


def attempt_each(load: Callable[[Any], Loaded], sources: Iterable[object]) -> Iterator[Item]:
    for source in sources:
        try:
            yield load(source)
        except (InvalidImage, TooLarge) as error:
            yield type(error)(str(error))  # the original's tracebacks would keep a half-decoded image alive
