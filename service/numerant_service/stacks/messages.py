"""What a worker and its reading processes say to each other, as lines of JSON.

Orders and outcomes are also kept in the job database, so they hold no file name and no reading.
"""

from msgspec import Struct

PREPARING = 0  # stands for a page's number while the form is being prepared


class Order(Struct):
    stack: str
    run: int
    part: int | None = None  # from 0; with none, prepare the run
    fatal_pages: list[int] = []  # those that are known to bring a process down

    @property
    def job_id(self) -> str:
        """A run's jobs share a prefix, and so do a stack's."""
        return f"{self.stack}-{self.run}-{'' if self.part is None else self.part}"


class Report(Struct, omit_defaults=True):
    page: int | None = None  # about to be read; with none, the order has ended
    parts: int = 0  # that a prepared run has
    outage: bool = False  # of the storage, so the order should be given again
    error: str | None = None
