"""Prometheus metrics. No label takes its value from a request, so their number is bounded."""

from __future__ import annotations

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(name, meaning, labels, "asppolicy", registry=registry)

        def gauge(name: str, meaning: str, *labels: str) -> Gauge:
            return Gauge(name, meaning, labels, "asppolicy", registry=registry)

        self.errors = counter("errors", "Requests that were answered with an error.", "status")
        self.reloads = counter("reloads", "Attempts to reload a policy.", "policy", "outcome")
        self.workers_lost = counter("workers_lost", "Workers that died or were killed.", "cause")
        self.stale = gauge("policy_stale", "1 if the files on disk could not be put in service.", "policy")
        self.digests = gauge("policy_info", "The version in service.", "policy", "digest")
        self.workers = gauge("workers", "Worker processes.")
        self.under_way = gauge("queries_under_way", "Queries that run or wait.")
        self.log_failing = gauge("log_failing", "1 if the last write to the decision log failed.")
        self._decisions = counter("decisions", "Queries that were answered.", "policy", "method", "outcome")
        self._seconds = Histogram(
            "query_seconds",
            "From a query's arrival to its answer.",
            ["policy", "method"],
            "asppolicy",
            registry=registry,
            buckets=_BUCKETS,
        )
        self._series: dict[tuple[str, str, str], tuple[Counter, Histogram]] = {}

    def decided(self, policy: str, method: str, outcome: str, seconds: float) -> None:
        key = policy, method, outcome
        if key not in self._series:  # `labels` is slow
            self._series[key] = self._decisions.labels(*key), self._seconds.labels(policy, method)
        count, times = self._series[key]
        count.inc()
        times.observe(seconds)
