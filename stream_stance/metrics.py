"""Prometheus metrics. Results are read from the store at each scrape, so any process can serve them."""

import time
from collections.abc import Callable, Iterator

from prometheus_client import Histogram
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from stream_stance.store import Store
from stream_stance.store.progress import read_progress
from stream_stance.store.status import read_counts

BATCH_SECONDS = Histogram(
    "stance_batch_duration_seconds",
    "Time to clean, classify and store one batch.",
    buckets=(0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30),
)


class StoreCollector(Collector):
    def __init__(self, store: Store, clock: Callable[[], float] = time.time) -> None:
        self._store = store
        self._clock = clock

    def collect(self) -> Iterator[Metric]:
        counts = read_counts(self._store)
        events = CounterMetricFamily("stance_events", "Records read, by outcome.", labels=["outcome"])
        for outcome in ("applied", "duplicate", "not_about_leader", "rejected"):
            events.add_metric([outcome], getattr(counts, outcome))
        yield events

        quotes = GaugeMetricFamily("stance_quotes", "Quotes that count now, by stance.", labels=["stance"])
        for stance, count in counts.quotes.items():
            quotes.add_metric([stance], count)
        yield quotes

        if (passed := read_progress(self._store).published) is not None:
            yield GaugeMetricFamily(
                "stance_last_pass_timestamp_seconds", "When analysis last published its results.", passed
            )
            yield GaugeMetricFamily(
                "stance_last_pass_age_seconds", "Time since analysis last published.", self._clock() - passed
            )
