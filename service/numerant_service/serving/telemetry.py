"""Prometheus metrics. With several web processes, each writes to files that any of them can sum."""

import os
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

from prometheus_client import CollectorRegistry, Counter, Histogram, disable_created_metrics, multiprocess
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.exposition import choose_encoder
from prometheus_client.registry import Collector

from numerant.errors import NumerantError
from numerant.registry.model import Model
from numerant.registry.traffic import Canary

disable_created_metrics()  # type: ignore[no-untyped-call]
_OWN = CollectorRegistry()
_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 5, 30)
_CONFIDENCES = (0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999)
_REQUESTS = Counter("numerant_requests", "Requests answered.", ["route", "status"], registry=_OWN)
_LATENCY = Histogram("numerant_request_seconds", "Time to answer.", ["route"], buckets=_SECONDS, registry=_OWN)
_BATCH_SIZE = Histogram(
    "numerant_batch_size", "Images answered together.", buckets=(1, 2, 4, 8, 16, 32, 128, 1024), registry=_OWN
)
SHADOW_COPIES = Counter(
    "numerant_shadow_copies", "What became of a shadow's copies.", ["model", "version", "outcome"], registry=_OWN
)
# A scrape folds these two into a counter and a histogram. A real Histogram would cost every answer more, and cannot
# take a batch's answers together.
_KIND_OF_ANSWER = ("model", "version", "digit", "status", "bucket")
_ANSWERS = Counter("answers", "", _KIND_OF_ANSWER, registry=_OWN)
_CONFIDENCE_SUMS = Counter("confidence_sums", "", _KIND_OF_ANSWER, registry=_OWN)


class State(NamedTuple):
    """What is looked up for each scrape, and not counted as it happens."""

    live: Mapping[str, str]
    canaries: Mapping[str, Canary]
    jobs: Mapping[str, int]
    stacks: Mapping[str, int]


def count_request(route: str, status: int, seconds: float) -> None:
    requests, latency = _request_series(route, status)
    requests.inc()
    latency.observe(seconds)


def count_batch(model: Model, given: list[Any]) -> None:
    """For answers that shared inference calls."""
    _BATCH_SIZE.observe(len(given))
    count_answers(model, given)


def count_answers(model: Model, given: Iterable[Any]) -> None:
    """Each is an answer, or the error that stands for one."""
    alike: dict[tuple[int | None, str, int], list[float]] = defaultdict(list)
    for each in given:
        if isinstance(each, NumerantError):
            alike[None, "invalid", 0].append(0)
        else:
            confidence = each.confidence
            alike[getattr(each, "digit", None), each.status, bisect_left(_CONFIDENCES, confidence)].append(confidence)
    for kind, confidences in alike.items():
        answers, sums = _answer_series(model.name, model.version, *kind)
        answers.inc(len(confidences))
        sums.inc(sum(confidences))


def scrape(accept: str, state: State) -> tuple[bytes, str]:
    """The exposition text and its media type."""

    class Snapshot(Collector):
        def collect(self) -> Iterable[Metric]:
            source = multiprocess.MultiProcessCollector(None) if _shared() else _OWN  # type: ignore[no-untyped-call]
            families = {family.name: family for family in source.collect()}
            yield from _folded(_by_kind(families.pop("answers", None)), _by_kind(families.pop("confidence_sums", None)))
            yield from families.values()
            yield from _gauges(state)

    encode, media_type = choose_encoder(accept)
    return encode(Snapshot()), media_type


@cache
def _request_series(route: str, status: int) -> tuple[Counter, Histogram]:
    """Looking up a series by its labels costs more than counting does, hence the cache."""
    return _REQUESTS.labels(route, status), _LATENCY.labels(route)


@cache
def _answer_series(model: str, version: str, digit: int | None, status: str, bucket: int) -> tuple[Counter, Counter]:
    labels = (model, version, "none" if digit is None else digit, status, bucket)
    return _ANSWERS.labels(*labels), _CONFIDENCE_SUMS.labels(*labels)


def _by_kind(family: Metric | None) -> dict[tuple[str, ...], float]:
    samples = family.samples if family else ()
    return {tuple(sample.labels[label] for label in _KIND_OF_ANSWER): sample.value for sample in samples}


def _folded(answers: Mapping[tuple[str, ...], float], sums: Mapping[tuple[str, ...], float]) -> Iterator[Metric]:
    mix: dict[tuple[str, ...], float] = defaultdict(float)
    totals: dict[tuple[str, ...], float] = defaultdict(float)
    buckets: dict[tuple[str, ...], list[float]] = defaultdict(lambda: [0.0] * (len(_CONFIDENCES) + 1))
    for kind, count in answers.items():
        model, version, digit, status, bucket = kind
        mix[model, version, digit, status] += count
        if status in ("ok", "uncertain"):  # the others have no reading to be confident of
            buckets[model, version][int(bucket)] += count
            totals[model, version] += sums.get(kind, 0)

    predictions = CounterMetricFamily("numerant_predictions", "Images answered.", labels=_KIND_OF_ANSWER[:-1])
    for labels, count in mix.items():
        predictions.add_metric(labels, count)
    confidence = HistogramMetricFamily(
        "numerant_confidence", "Of the answers that are ok or uncertain.", labels=["model", "version"]
    )
    bounds = [*map(str, _CONFIDENCES), "+Inf"]
    for labels, counts in buckets.items():
        confidence.add_metric(labels, list(zip(bounds, accumulate(counts), strict=True)), totals[labels])
    yield from (predictions, confidence)


def _gauges(state: State) -> Iterator[Metric]:
    def gauge(name: str, meaning: str, labels: list[str], values: Iterable[tuple[Any, ...]]) -> Metric:
        family = GaugeMetricFamily(f"numerant_{name}", meaning, labels=labels)
        for *named, value in values:
            family.add_metric(named, value)
        return family

    versions = ["model", "version"]
    yield gauge("live_version", "The live versions.", versions, [(*each, 1) for each in state.live.items()])
    shares = [(name, canary.version, canary.share) for name, canary in state.canaries.items()]
    yield gauge("canary_share", "The share of requests that each canary is given.", versions, shares)
    yield gauge("jobs", "Training jobs.", ["status"], state.jobs.items())
    yield gauge("stacks", "Stacks that are waiting or being read.", ["status"], state.stacks.items())


def _shared() -> bool:
    return "PROMETHEUS_MULTIPROC_DIR" in os.environ
