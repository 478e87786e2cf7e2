"""The protocol's tensors, to pictures and from answers."""

from collections.abc import Sequence
from math import nan, prod
from typing import Any, NamedTuple

import numpy as np

from numerant.arrays import Array
from numerant.errors import InvalidInput
from numerant.inputs import pixels
from numerant.tasks import TASKS, TaskName
from numerant_service.http.transport import bodies
from numerant_service.serving.data_plane import Content

NUMERIC = {
    **{
        f"{kind}{bits}".upper(): np.dtype(f"<{kind[0]}{bits // 8}")
        for kind in ("uint", "int")
        for bits in (8, 16, 32, 64)
    },
    **{f"FP{bits}": np.dtype(f"<f{bits // 8}") for bits in (16, 32, 64)},
    "BOOL": np.dtype(bool),
}
MOST_AXES = 5


class Output(NamedTuple):
    """A field of each answer."""

    name: str
    datatype: str
    shape: tuple[int, ...] = ()  # for one image
    missing: float = nan  # what stands for a null

    def values(self, answers: Sequence[Any]) -> list[Any]:
        """Flat, in row-major order."""
        found: list[Any] = [
            self.missing if (value := getattr(answer, self.name)) is None else value for answer in answers
        ]
        return [value for row in found for value in row] if self.shape else found

    def packed(self, answers: Sequence[Any]) -> bytes:
        if self.datatype == "BYTES":
            return b"".join(len(text).to_bytes(4, "little") + text for text in map(str.encode, self.values(answers)))
        return np.array(self.values(answers), NUMERIC[self.datatype]).tobytes()


_JUDGEMENT = Output("confidence", "FP32"), Output("status", "BYTES")
OUTPUTS: dict[TaskName, tuple[Output, ...]] = {
    "digit": (Output("probabilities", "FP32", (10,)), Output("digit", "INT64", missing=-1), *_JUDGEMENT),
    "number": (Output("text", "BYTES"), Output("value", "FP64"), *_JUDGEMENT),
}


class Input(NamedTuple):
    datatype: str
    shape: Sequence[int]
    data: bytes | Array | Sequence[bytes]  # packed, or as numbers, or as the files of a BYTES tensor

    def images(self, task: TaskName) -> Sequence[Any]:
        """Each is for `content`."""
        datatype, shape, data = self
        if datatype != "BYTES" and datatype not in NUMERIC:
            raise InvalidInput(f"Got the datatype {datatype[:40]!r}; use one of {', '.join(NUMERIC)} or BYTES.")
        if not 0 < len(shape) <= MOST_AXES or min(shape) < 1:
            raise InvalidInput(f"Got the shape {list(shape[:9])}; it needs 1 to {MOST_AXES} sizes, each at least 1.")
        shape, size = list(shape), prod(shape)
        if datatype == "BYTES":
            bodies.check_count(size)
            data = _files(data, size) if isinstance(data, bytes) else data
        else:
            lone = len(shape) == 1 or shape in ([8, 8], [28, 28]) or (TASKS[task].reads_lines and len(shape) == 2)
            shape = [1, *shape] if lone else shape
            bodies.check_count(shape[0])
        if isinstance(data, bytes):
            if len(data) != size * NUMERIC[datatype].itemsize:
                raise InvalidInput(f"Got {len(data):,} bytes of tensor; {datatype} {shape} needs another size.")
            data = np.frombuffer(data, NUMERIC[datatype])
        if (count := data.size if isinstance(data, np.ndarray) else len(data)) != size:
            raise InvalidInput(f"Got {count:,} values for the shape {list(self.shape)}.")
        return data.reshape(shape) if isinstance(data, np.ndarray) else data  # type: ignore[return-value]


def content(image: Array | bytes) -> Content:
    return bodies.single(image, "")[0] if isinstance(image, bytes) else pixels.from_values(image)


def chosen_outputs(names: Sequence[str], task: TaskName) -> Sequence[Output]:
    """All of them, if none is named."""
    offered = {output.name: output for output in OUTPUTS[task]}
    if len(names) > len(offered):
        raise InvalidInput(f"Got {len(names):,} outputs; there are only {', '.join(offered)}.")
    try:
        return [offered[name] for name in names] or OUTPUTS[task]
    except KeyError as error:
        raise InvalidInput(f"There is no output {error.args[0][:80]!r}. There are: {', '.join(offered)}.") from None


def _files(packed: bytes, count: int) -> list[bytes]:
    """Each comes after its length."""
    files, end = [], 0
    for _ in range(count):
        start = end + 4
        end = start + int.from_bytes(packed[end:start], "little")
        files.append(packed[start:end])
    if end != len(packed):
        raise InvalidInput(
            f"Got {len(packed):,} bytes of tensor, which are not {count:,} files, each after its length."
        )
    return files
