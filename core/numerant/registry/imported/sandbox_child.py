"""What runs in the sandbox. It imports little, so that it starts quickly and stays small."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from numerant.errors import InvalidModel
from numerant.processes.system import restrict

DOMAINS = {"", "ai.onnx", "ai.onnx.ml", "com.microsoft"}  # the last has what onnxruntime's own quantiser writes
OPENS_FILES = {"EPContext"}
OUT_OF_TIME = 124  # the exit code, where no signal can end the process


class Refused(Exception):
    pass


def inspect(file: bytes) -> None:
    """Name what the limits on this process would only make fail."""
    import onnx

    model = onnx.ModelProto()
    with suppress(Exception):
        model = onnx.ModelProto.FromString(file)
    if not model.graph.node:
        raise Refused("is not an ONNX file, or is damaged. A .pt, .keras or .pkl file must be exported to ONNX first")
    own = {(function.domain, function.name) for function in model.functions}
    for part in parts_of(model):
        if isinstance(part, onnx.TensorProto) and (part.data_location == part.EXTERNAL or part.external_data):
            raise Refused(
                "reads its weights from another file. Save it as one file: "
                "`torch.onnx.export(..., external_data=False)`, or `onnx.save(onnx.load(path), new_path)`"
            )
        if isinstance(part, onnx.NodeProto) and (
            part.op_type in OPENS_FILES or not (part.domain in DOMAINS or (part.domain, part.op_type) in own)
        ):
            name = f"{part.domain}.{part.op_type}"[:80]
            raise Refused(f"uses the custom operator {name!r}. Export it with standard operators")


def parts_of(message: Any) -> Iterator[Any]:
    """Every message inside this one, so that no subgraph, function or attribute is overlooked."""
    for field, value in message.ListFields():
        if field.message_type:
            for part in [value] if hasattr(value, "ListFields") else value:
                yield part
                yield from parts_of(part)


def load(file: bytes) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = options.enable_cpu_mem_arena = False  # or it would keep its peak for good
    options.add_session_config_entry("session.load_model_format", "ONNX")  # the format that was inspected
    options.add_session_config_entry("session.x64quantprecision", "1")  # int8 overflows on x86 without VNNI
    return onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"], enable_fallback=False)


def signature(session: Any) -> list[Any]:
    def described(ports: Any) -> list[Any]:
        return [
            [port.name, port.type, [size if isinstance(size, int) else -1 for size in port.shape]] for port in ports
        ]

    return [described(session.get_inputs()), described(session.get_outputs())]


def scores(session: Any, feed: Any, source: str, output: str, rows: int) -> bytes:
    (result,) = session.run([output], {source: feed})
    if isinstance(result, list) and result and isinstance(result[0], dict):  # a ZipMap, with numbers or texts for keys
        if sorted(map(str, result[0])) != list("0123456789"):
            raise Refused(f"has the classes {str(list(result[0]))[:100]}, and not the digits 0 to 9")
        result = [[row[label] for label in sorted(row)] for row in result]
    array = np.asarray(result, np.float32)
    if array.size != 10 * rows or (rows > 1 and len(array) != rows):
        raise Refused(f"gives {output[:60]!r} in the shape {array.shape}, and not ten scores for each of {rows} images")
    return array.tobytes()


def fault_of(error: Exception, most_bytes: int) -> str:
    if isinstance(error, Refused):
        return str(error)
    if isinstance(error, MemoryError) or any(word in str(error) for word in ("bad_alloc", "bad alloc", "to allocate")):
        return f"needs more than {most_bytes >> 20:,} MB of memory"
    return f"fails in onnxruntime: {' '.join(str(error).split())[:400].rstrip('.')}"


@contextmanager
def within(seconds: float) -> Iterator[None]:
    """End the process, even in the middle of an operator. It counts processor time, so a busy machine does no harm."""
    if sys.platform == "win32":  # which has only the wall clock
        timer = threading.Timer(10 * seconds, os._exit, [OUT_OF_TIME])
        timer.start()
        yield
        timer.cancel()
    else:
        signal.setitimer(signal.ITIMER_PROF, seconds)
        yield
        signal.setitimer(signal.ITIMER_PROF, 0)


def confine(most_bytes: int) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a server that is stopping still has requests to finish
    with suppress(OSError):  # when the machine runs short of memory, Linux ends this process before the server
        Path("/proc/self/oom_score_adj").write_text("1000")
    if sys.platform != "win32":
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
    for output in (1, 2):  # the log is not a stranger's to write in
        os.dup2(os.open(os.devnull, os.O_WRONLY), output)
    restrict(AS=most_bytes, CORE=0, NOFILE=0)  # with no new descriptors, it can open no file and no socket


class Runner:
    """Its first call loads a file, and gives the ports. Each later one gives scores."""

    def __init__(self, most_bytes: int, inspecting: bool) -> None:
        self._most_bytes, self._inspecting, self._session = most_bytes, inspecting, None
        if inspecting:
            import_module("onnx")  # while files can still be opened
        confine(most_bytes)

    def __call__(self, seconds: float, *request: Any) -> object:
        with within(seconds):
            try:
                return self._scores(*request) if self._session else self._load(*request)
            except Exception as error:
                fault = fault_of(error, self._most_bytes)
        raise InvalidModel(f"The model {fault}.")

    def _load(self, file: bytes) -> list[Any]:
        if self._inspecting:
            inspect(file)
        self._session = load(file)
        return signature(self._session)

    def _scores(self, feeds: Any, source: str, output: str, rows: int) -> bytes:
        return b"".join(scores(self._session, feed, source, output, rows) for feed in feeds)
