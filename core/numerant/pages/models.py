"""The models that reading a page takes."""

from collections.abc import Callable
from functools import cache

from numerant.registry.model import Model


class PageModels:
    """The caller chooses the one that reads numbers. Any other is loaded by its name when a page first needs it."""

    def __init__(self, numbers: Model, load: Callable[[str], Model]) -> None:
        self.numbers, self.named = numbers, cache(load)
