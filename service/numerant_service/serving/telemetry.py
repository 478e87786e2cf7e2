"""Prometheus metrics. With several web processes, each writes to files that any of them can sum."""

import os
from collections.abc import Iterable, Mapping
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, disable_created_metrics, multiprocess
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.exposition import choose_encoder
from prometheus_client.registry import Collector

disable_created_metrics()  # type: ignore[no-untyped-call]
_OWN = CollectorRegistry()
_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 5, 30)
_REQUESTS = Counter("numerant_requests", "Requests answered.", ["route", "status"], registry=_OWN)
_LATENCY = Histogram("numerant_request_seconds", "Time to answer.", ["route"], buckets=_SECONDS, registry=_OWN)
_ANSWERS = Counter("numerant_predictions", "Images answered.", ["model", "digit", "status"], registry=_OWN)
BATCH_SIZE = Histogram(
    "numerant_batch_size", "Images answered together.", buckets=(1, 2, 4, 8, 16, 32, 128, 1024), registry=_OWN
)


def count_request(route: str, status: int, seconds: float) -> None:
    requests, latency = _request_series(route, status)
    requests.inc()
    latency.observe(seconds)


@cache
def answers(model: str, digit: int | None, status: str) -> Counter:
    """Looking up a series by its labels costs more than counting does, hence the cache."""
    return _ANSWERS.labels(model, "none" if digit is None else digit, status)


def scrape(accept: str, live: Mapping[str, str], jobs: Mapping[str, int]) -> tuple[bytes, str]:
    """The exposition text and its media type."""

    class Snapshot(Collector):
        def collect(self) -> Iterable[Metric]:
            yield from (multiprocess.MultiProcessCollector(None) if _shared() else _OWN).collect()  # type: ignore[no-untyped-call]
            versions = GaugeMetricFamily("numerant_live_version", "The live versions.", labels=["model", "version"])
            for name, version in live.items():
                versions.add_metric([name, version], 1)
            counts = GaugeMetricFamily("numerant_jobs", "Training jobs.", labels=["status"])
            for status, count in jobs.items():
                counts.add_metric([status], count)
            yield from (versions, counts)

    encode, media_type = choose_encoder(accept)
    return encode(Snapshot()), media_type


@cache
def _request_series(route: str, status: int) -> tuple[Counter, Histogram]:
    return _REQUESTS.labels(route, status), _LATENCY.labels(route)


def _shared() -> bool:
    return "PROMETHEUS_MULTIPROC_DIR" in os.environ
