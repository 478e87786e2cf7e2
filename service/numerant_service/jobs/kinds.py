"""The kinds of job. Each has a queue of its own, so that none waits behind another kind."""

from typing import NamedTuple


class Kind(NamedTuple):
    """The first two are part of the stored format."""

    workflow: str
    queue: str
    route: str  # which lists the jobs


TRAINING = Kind("train", "training", "/train")
STACKS = Kind("stack", "stacks", "/stacks")
