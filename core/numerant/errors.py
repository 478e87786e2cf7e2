"""Every failure that a caller can act on. A message says what arrived and what would work."""

import re
from collections.abc import Sequence
from typing import Any

BY_CODE: dict[str, type["NumerantError"]] = {}


class NumerantError(Exception):
    """The root of the tree."""

    code = "error"  # the stable name that HTTP replies carry, such as "invalid_image"

    def __init_subclass__(cls) -> None:
        cls.code = re.sub(r"\B([A-Z])", r"_\1", cls.__name__).lower()
        BY_CODE[cls.code] = cls


class InvalidInput(NumerantError, ValueError):
    """A request, file or option that cannot be understood."""


class InvalidImage(InvalidInput):
    """Pixels or a file that do not make an image."""


class InvalidRecipe(InvalidInput):
    """A recipe with unknown keys or impossible values."""


class InvalidDataset(InvalidInput):
    """A data set with a bad row, a missing label or an ambiguous layout."""


class InvalidModel(InvalidInput):
    """An ONNX file that is broken, unsafe, too slow, or no classifier of digits."""


class TooLarge(NumerantError):
    """Input past a stated limit."""


class UnsupportedEncoding(NumerantError):
    """A request body compressed in a way that the server cannot unpack."""


class Unauthorized(NumerantError):
    """The API key is missing or wrong."""


class Forbidden(NumerantError):
    """A server with no key takes this call only from its own machine."""


class TimedOut(NumerantError):
    """A request whose body stopped arriving."""


class NotFound(NumerantError):
    """No such model, version, recipe, data set or job."""


class Conflict(NumerantError):
    """The request is well formed, but the present state forbids it."""


class CorruptVersion(Conflict):
    """A stored version whose files do not match its card."""


class Unavailable(NumerantError):
    """The storage, the database or a download cannot be reached."""


class Overloaded(Unavailable):
    """A queue is full; the same request should work later."""


class TrainingFailed(NumerantError):
    """A run that ended without a usable model."""


def invalid_fields(faults: Sequence[Any]) -> InvalidInput:
    """Only where and why, from Pydantic's list: the input itself may be huge, or not valid JSON."""
    places = (".".join(map(str, fault["loc"]))[:120] for fault in faults[:3])
    causes = (fault["msg"].removeprefix("Value error, ")[:300] for fault in faults[:3])
    return InvalidInput(
        " ".join(f"{place}: {cause}.".removeprefix(": ") for place, cause in zip(places, causes, strict=True))
    )
