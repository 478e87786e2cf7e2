"""gRPC: Numerant and MLServer get the same messages of the Open Inference Protocol, and run the shipped digits28 file.

The load comes from h2load, which Debian has in nghttp2-client.
"""

import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import grpc
import numpy as np
from tritonclient.grpc import service_pb2

from benchmarks import rig
from numerant.registry.session import Session

METHOD = "/inference.GRPCInferenceService/ModelInfer"
CONNECTIONS, BATCH, BATCH_CONNECTIONS = 32, 256, 4
ROUNDS, SECONDS = 3, 2
FRAME_BYTES = 5  # before each message: whether it is compressed, and its length
OURS, PEER, PEER_BATCHING = "Numerant", "MLServer", "MLServer, batching"


@dataclass
class Target:
    server: rig.Running
    port: int
    bare: Session

    def rate(self, stacks: Iterator[np.ndarray]) -> float:
        """Images a second. Each connection sends its own part of the next stack again and again."""
        stack = next(stacks)
        return self._load(stack)[0] * stack.shape[1]

    def latency(self, stacks: Iterator[np.ndarray]) -> float:
        return self._load(next(stacks))[1]

    def _load(self, stack: np.ndarray) -> tuple[float, float]:
        """Calls a second, and the median call in microseconds."""
        with self.server.resumed(), tempfile.TemporaryDirectory() as name:
            folder, sizes = Path(name), [self._checked(images) for images in stack]
            for number, message in enumerate(map(message_for, stack)):
                (folder / f"{number}.body").write_bytes(len(message).to_bytes(FRAME_BYTES) + message)
            loaders = [self._start(folder / str(number)) for number in range(len(stack))]
            reports = [loader.communicate()[0] for loader in loaders]
            logs = [np.loadtxt(path, usecols=(0, 2), ndmin=2) for path in folder.glob("*.log")]  # start, length
        for report, size in zip(reports, sizes, strict=True):
            done, received = (int(re.search(each, report)[1]) for each in (r"(\d+) succeeded", r"\((\d+)\) data"))
            if not done or received < done * (FRAME_BYTES + size):  # h2load reads no gRPC status, but errors are empty
                sys.exit(f"Calls to port {self.port} failed:\n{report}")
        # The loaders start one after another, so only the time when all were at work counts.
        began, ended = max(log[0, 0] for log in logs), min(log[-1, 0] for log in logs)
        starts, lengths = np.concatenate(logs).T
        counted = (began <= starts) & (starts < ended)
        return 1e6 * counted.sum() / (ended - began), float(np.median(lengths[counted]))

    def _start(self, path: Path) -> subprocess.Popen:
        options = [f"--duration={SECONDS}", "--warm-up-time=200ms", f"--data={path}.body", f"--log-file={path}.log"]
        headers = ["-H", "content-type: application/grpc", "-H", "te: trailers"]
        command = [*rig.LOAD_CORE, "h2load", *options, *headers, f"http://127.0.0.1:{self.port}{METHOD}"]
        return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)

    def _checked(self, images: np.ndarray) -> int:
        """The size of the reply."""
        with grpc.insecure_channel(f"127.0.0.1:{self.port}") as channel:
            reply = channel.unary_unary(METHOD)(message_for(images), wait_for_ready=True, timeout=30)
        digits = np.frombuffer(service_pb2.ModelInferResponse.FromString(reply).raw_output_contents[0], "<i8")
        if digits.tolist() != self.bare(images).argmax(axis=1).tolist():
            sys.exit(f"Port {self.port} does not answer as the bare model does.")
        return len(reply)


def message_for(images: np.ndarray) -> bytes:
    """Packed bytes, as tritonclient sends them."""
    return service_pb2.ModelInferRequest(
        model_name="digits28",
        inputs=[{"name": "pixels", "datatype": "UINT8", "shape": [len(images), 784]}],
        outputs=[{"name": "digit"}, {"name": "confidence"}],
        raw_input_contents=[images.tobytes()],
    ).SerializeToString()


def started(title: str, home: Path, port: int):
    if title == OURS:
        return rig.ours(home, "--grpc-port", str(port))
    return rig.running(
        [*rig.SERVER_CORE, rig.peer_python("mlserver"), "servers.py", "mlserver"],
        lambda http: http.get("/v2/models/digits28/ready"),
        MODEL=str(rig.ONNX),
        MODEL_NAME="digits28",
        GRPC_PORT=str(port),
        BATCH=str(CONNECTIONS if title == PEER_BATCHING else 1),
        SCRATCH=str(home),
    )


def run(home: Path) -> None:
    if not shutil.which("h2load"):
        sys.exit("This needs h2load, which Debian has in nghttp2-client.")
    images, bare, measures = rig.mnist_test()[0], Session(rig.ONNX.read_bytes()), {}

    def stacks(connections: int, batch: int) -> Iterator[np.ndarray]:
        """New images for each round, and the same ones for each server."""
        return iter(images[: ROUNDS * connections * batch].reshape(ROUNDS, connections, batch, 28, 28))

    with ExitStack() as servers:
        for title in (OURS, PEER, PEER_BATCHING):
            with socket.create_server(("127.0.0.1", 0)) as probe:
                port = probe.getsockname()[1]
            target = Target(servers.enter_context(started(title, home, port)), port, bare)
            time.sleep(3 if title == OURS else 0)  # until its worker has started
            target.server.pause()
            measures[title, "rate"] = partial(target.rate, stacks(CONNECTIONS, 1))
            if title != PEER_BATCHING:  # a lone call gains nothing by waiting, and a batch is one already
                measures[title, "p50"] = partial(target.latency, stacks(1, 1))
                measures[title, "batches"] = partial(target.rate, stacks(BATCH_CONNECTIONS, BATCH))
        runs = rig.interleaved(ROUNDS, measures)

    def cell(title: str, column: str) -> str:
        if (title, column) not in runs:
            return ""
        ratio = (runs[OURS, column].median / runs[title, column].median) ** (-1 if column == "p50" else 1)
        return f"{runs[title, column]:,.0f}" + ("" if title == OURS else f" ({ratio:.2f}x)")

    rig.table(
        "gRPC server", f"Calls/s, {CONNECTIONS} connections", "p50, µs, 1 connection", f"Images/s, batches of {BATCH}"
    )
    for title in (OURS, PEER, PEER_BATCHING):
        rig.row(title, *(cell(title, column) for column in ("rate", "p50", "batches")))
