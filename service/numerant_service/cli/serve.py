"""`numerant serve` and `numerant worker`."""

import threading
from typing import Annotated

import typer


def serve(
    host: Annotated[str, typer.Option(help="Anything but loopback needs the API key for writes.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="Web processes. Use one for each core that serves.")] = 1,
    worker: Annotated[bool, typer.Option(help="Also run a worker.")] = True,
    grpc_port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Also serve the Open Inference Protocol over gRPC.")
    ] = None,
) -> None:
    """Run the service: the API, the web page and a worker."""
    from numerant_service.http import server

    server.serve(host, port, workers, with_worker=worker, grpc_port=grpc_port)


def worker() -> None:
    """Run jobs from the queues: training, and reading stacks."""
    from numerant.settings import load_settings
    from numerant_service.jobs.worker import work

    work(load_settings(), threading.Event())
