"""An untrusted ONNX file, loaded and run in a process of its own.

No inspection of a graph can show that it is harmless: it may loop for ever, take all memory or crash onnxruntime, and
do so only for one picture in a million. So the file never enters the process that serves. The child has a limit on its
memory and on the processor time of each call, can open nothing, and ends when its parent does.
"""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self
from weakref import finalize

import msgspec
import numpy as np

from numerant import limits
from numerant.arrays import Array
from numerant.errors import InvalidModel, Unavailable

LONGEST_REPLY = limits.MEGABYTE
OUT_OF_TIME = 124  # the child's exit code, where no signal can end it
# What Python needs to start. Keys and passwords stay behind.
INHERITED = ("PYTHON", "PATH", "HOME", "LD_", "DYLD_", "SYSTEMROOT", "APPDATA")
OWN_SETTINGS = {"ORT_DISABLE_TELEMETRY": "1", "OPENBLAS_NUM_THREADS": "1"}


class Port(NamedTuple):
    """An input or an output."""

    name: str
    kind: str  # such as "tensor(float)"
    shape: list[int]  # -1 where any size will do


class Sandbox:
    """One thread may use it at a time. Every fault of the file is an InvalidModel."""

    def __init__(self, file: bytes, *, inspect: bool = False, patience: float = 1) -> None:
        """`inspect` gives a new file a clearer refusal. `patience` multiplies the limits on time."""
        script = str(Path(__file__).with_name("sandbox_child.py"))
        options = [str(limits.IMPORTED_MEMORY), str(OUT_OF_TIME), *["--inspect"] * inspect]
        environment = {name: value for name, value in os.environ.items() if name.startswith(INHERITED)} | OWN_SETTINGS
        pipe, self._parent, self._patience = subprocess.PIPE, os.getpid(), patience
        self._child = subprocess.Popen(
            [sys.executable, "-P", script, *options],
            stdin=pipe,
            stdout=pipe,
            stderr=subprocess.DEVNULL,
            env=environment,
        )
        self.close = finalize(self, _end, self._child, self._parent)
        try:
            if not (self._child.stdout and self._child.stdout.read(1)):
                raise Unavailable("The process that runs imported models could not start.")
            signature = self._ask({}, file, limits.IMPORTED_LOADING_SECONDS, "to load")
            self.inputs, self.outputs = msgspec.json.decode(signature, type=tuple[list[Port], list[Port]])
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    @property
    def usable(self) -> bool:
        """A forked process has the pipes too, but they are not its to use."""
        return os.getpid() == self._parent and self.close.alive and self._child.poll() is None

    def scores(self, source: str, output: str, feeds: Array, rows: int) -> Array:
        """Run it on each of `feeds`, which holds `rows` images. Shape: (len(feeds) * rows, 10)."""
        images = len(feeds) * rows
        request = {"input": source, "output": output, "datatype": feeds.dtype.name, "shape": feeds.shape, "rows": rows}
        seconds = limits.IMPORTED_CALL_SECONDS + images * limits.IMPORTED_IMAGE_SECONDS
        reply = self._ask(request, feeds.tobytes(), seconds, f"for {images} image{'s' * (images > 1)}")
        return np.frombuffer(reply, np.float32).reshape(images, 10)

    def _ask(self, request: dict[str, Any], data: bytes, seconds: float, task: str) -> bytes:
        """The reply is plain bytes, never a pickle: it comes from a process that ran a stranger's file."""
        child, seconds = self._child, seconds * self._patience
        assert child.stdin and child.stdout
        try:
            child.stdin.write(msgspec.json.encode(request | {"bytes": len(data), "seconds": seconds}) + b"\n")
            child.stdin.write(data)
            child.stdin.flush()
            size = int.from_bytes(child.stdout.read(4))
            if not 0 < size <= LONGEST_REPLY or len(reply := child.stdout.read(size)) < size:
                raise BrokenPipeError
        except BaseException as error:  # the conversation is out of step, whatever broke it off
            self.close()
            if not isinstance(error, OSError):
                raise
            if child.returncode == (OUT_OF_TIME if sys.platform == "win32" else -signal.SIGPROF):
                raise InvalidModel(f"The model is too slow: it took over {seconds:.3g} seconds {task}.") from None
            memory = limits.IMPORTED_MEMORY // limits.MEGABYTE
            raise InvalidModel(f"The model crashed onnxruntime, or needs more than {memory:,} MB of memory.") from None
        if reply.startswith(b"-"):
            raise InvalidModel(f"The model {reply[1:].decode(errors='replace')}.")
        return reply[1:]


def _end(child: "subprocess.Popen[bytes]", parent: int) -> None:
    if os.getpid() == parent:
        with suppress(OSError), child:
            child.kill()
