"""An untrusted ONNX file, loaded and run in a process of its own.

No inspection of a graph can show that it is harmless: it may loop for ever, take all memory or crash onnxruntime, and
do so only for one picture in a million. So the file never enters the process that serves. The child has a limit on its
memory and on the processor time of each call, can open nothing, and ends when its parent does.
"""

import os
import signal
import sys
from typing import NamedTuple, Self, TypeVar

import numpy as np

from numerant import limits
from numerant.arrays import Array
from numerant.errors import InvalidModel, Unavailable
from numerant.processes import Child, Crashed
from numerant.registry.imported.sandbox_child import OUT_OF_TIME, Runner

Result = TypeVar("Result")

LONGEST_REPLY = limits.MEGABYTE
# What Python needs to start. Keys and passwords stay behind.
INHERITED = ("PYTHON", "PATH", "HOME", "LD_", "DYLD_", "SYSTEMROOT", "APPDATA")
OWN_SETTINGS = {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"}  # each thread's reserves count against its memory


class Port(NamedTuple):
    """An input or an output."""

    name: str
    kind: str  # such as "tensor(float)"
    shape: list[int]  # -1 where any size will do


class Signature(NamedTuple):
    inputs: list[Port]
    outputs: list[Port]


class Sandbox:
    """One thread may use it at a time. Every fault of the file is an InvalidModel."""

    def __init__(self, file: bytes, *, inspect: bool = False, patience: float = 1) -> None:
        """`inspect` gives a new file a clearer refusal. `patience` multiplies the limits on time."""
        environment = {name: value for name, value in os.environ.items() if name.startswith(INHERITED)} | OWN_SETTINGS
        self._child = Child(Runner, limits.IMPORTED_MEMORY, inspect, environment=environment, reply_bytes=LONGEST_REPLY)
        self._patience = patience
        try:
            self._child.start()
        except Crashed:
            raise Unavailable("The process that runs imported models could not start.") from None
        try:
            self.inputs, self.outputs = self._ask(Signature, limits.IMPORTED_LOADING_SECONDS, "to load", file)
        except BaseException:
            self._child.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self._child.close()

    @property
    def usable(self) -> bool:
        return self._child.running

    def scores(self, source: str, output: str, feeds: Array, rows: int) -> Array:
        """Run it on each of `feeds`, which holds `rows` images. Shape: (len(feeds) * rows, 10)."""
        images = len(feeds) * rows
        seconds = limits.IMPORTED_CALL_SECONDS + images * limits.IMPORTED_IMAGE_SECONDS
        reply = self._ask(bytes, seconds, f"for {images} image{'s' * (images > 1)}", feeds, source, output, rows)
        return np.frombuffer(reply, np.float32).reshape(images, 10)

    def _ask(self, returns: type[Result], seconds: float, task: str, *request: object) -> Result:
        seconds *= self._patience
        try:
            if not self.usable:  # a new process would have no model
                raise Crashed("it has ended")
            return self._child.call(seconds, *request, returns=returns)
        except Crashed as crash:
            if crash.exit_code == (OUT_OF_TIME if sys.platform == "win32" else -signal.SIGPROF):
                raise InvalidModel(f"The model is too slow: it took over {seconds:.3g} seconds {task}.") from None
            memory = limits.IMPORTED_MEMORY // limits.MEGABYTE
            raise InvalidModel(f"The model crashed onnxruntime, or needs more than {memory:,} MB of memory.") from None
