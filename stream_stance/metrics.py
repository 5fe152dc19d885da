"""The results as Prometheus metrics, read from the store at each scrape so that any process can serve them.

Every label has a bounded set of values, and none is a follower or a post's text.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from heapq import nlargest

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from stream_stance.errors import Unavailable
from stream_stance.news import current_alerts
from stream_stance.signals.alerts import AlertKind, Campaign
from stream_stance.signals.correction import correct
from stream_stance.signals.pooling import pool
from stream_stance.signals.series import Measures
from stream_stance.store import Store
from stream_stance.store.alerts import read_firing, read_readiness
from stream_stance.store.audit import audit_counts
from stream_stance.store.connection import reaching
from stream_stance.store.leaders import leader_namer
from stream_stance.store.log import read_gaps
from stream_stance.store.models import read_models
from stream_stance.store.outbox import count_pending
from stream_stance.store.progress import read_progress
from stream_stance.store.series import read_series
from stream_stance.store.status import read_counts
from stream_stance.times import DAY

MOST_ALERTS = 50
MOST_COMMUNITIES = 8
MOST_LEADERS = 10

_KEPT_SECONDS = 10  # the day's measures change slowly


@dataclass(frozen=True)
class Family:
    """A name that ends in `_total` is a counter; the rest are gauges."""

    name: str
    help: str
    labels: tuple[str, ...] = ()


Sample = tuple[Family, float, *tuple[str, ...]]

FAMILIES: list[Family] = []


def _family(name: str, help: str, *labels: str) -> Family:
    FAMILIES.append(Family(f"stance_{name}", help, labels))
    return FAMILIES[-1]


_UP = _family("store_up", "1 if Redis answered this scrape. If not, the other results are absent.")
_MEMORY = _family("store_memory_bytes", "Memory that Redis uses.")
_MEMORY_LIMIT = _family("store_memory_limit_bytes", "Redis's maxmemory; 0 for none.")
_EVENTS = _family("events_total", "Records read, by outcome.", "outcome")
_REJECTED = _family("rejected_records_total", "Records rejected, by reason.", "reason")
_QUOTES = _family("quotes", "Quotes that count now, by stance.", "stance")
_AWAITING = _family("quotes_awaiting_claim", "Quotes that are unclear because their claim is unknown.")
_PASSED = _family("last_pass_timestamp_seconds", "When analysis last published its results.")
_PASS_AGE = _family("last_pass_age_seconds", "Time since analysis last published its results.")
_UNTIL = _family("analysed_until_timestamp_seconds", "The event time that analysis has reached.")
_UNCOLLECTED = _family("uncollected_seconds", "Gaps in collection within the last analysed day.")
_READY = _family("detector_readiness_ratio", "How far a detector's warm-up has come.", "detector")
_MODEL = _family("model_info", "The model whose stances the latest measures count.", "model")
_GAP = _family("affective_gap", "The raw affective gap over the last analysed day.")
_GAP_LOW = _family("affective_gap_low", "The lower end of its 95% interval.")
_GAP_HIGH = _family("affective_gap_high", "The upper end of its 95% interval.")
_CORRECTED = _family("affective_gap_corrected", "The same gap, corrected for model error.")
_SEPARATION = _family("audience_separation", "How little the communities' audiences overlap.")
_MODULARITY = _family("modularity", "Modularity of the leaders' partition.", "network")
_AGREEMENT = _family("partition_agreement", "Agreement of the repost and stance partitions.")
_FAVOR = _family(
    "favor_ratio",
    f"Share in favor among one community's quotes of another's leaders (the {MOST_COMMUNITIES} busiest).",
    "followers",
    "leaders",
)
_AGAINST = _family(
    "leader_against_quotes",
    f"Against-quotes in the last analysed day (the {MOST_LEADERS} most opposed leaders).",
    "leader",
)
_FIRING = _family("alerts_firing", "Alerts firing at the analysed time, muted or not.", "kind")
_ACTIVE = _family(
    "alert_active",
    f"1 for each alert that is firing at the present and is not muted (the latest {MOST_ALERTS}).",
    "id",
    "kind",
    "leader",
)
_NAMED = _family("campaign_accounts", "Accounts named in each active campaign.", "id", "leader")
_PENDING = _family("notifications_pending", "Notifications not yet delivered.")


class StoreCollector(Collector):
    """A scrape reads counters and one day's aggregates, whatever the size of the state."""

    def __init__(self, store: Store, clock: Callable[[], float] = time.time) -> None:
        self._store = store
        self._clock = clock
        self._measures: tuple[float, list[Sample]] = (0.0, [])

    def describe(self) -> list[Metric]:
        return [_metric(family) for family in FAMILIES]

    def collect(self) -> Iterator[Metric]:
        now = self._clock()
        try:
            with reaching(self._store.where):
                samples = [
                    (_UP, 1),
                    *_health(self._store, now),
                    *_alerts(self._store, now),
                    *self._recent(now),
                ]
        except Unavailable:
            samples = [(_UP, 0)]
        metrics: dict[Family, CounterMetricFamily | GaugeMetricFamily] = {}
        for family, value, *labels in samples:
            if family not in metrics:
                metrics[family] = _metric(family)
            metrics[family].add_metric(labels, value)
        yield from metrics.values()

    def _recent(self, now: float) -> list[Sample]:
        if now - self._measures[0] > _KEPT_SECONDS or not self._measures[1]:
            self._measures = now, list(_measures(self._store))
        return self._measures[1]


def _metric(family: Family) -> CounterMetricFamily | GaugeMetricFamily:
    kind = CounterMetricFamily if family.name.endswith("_total") else GaugeMetricFamily
    return kind(family.name, family.help, labels=family.labels)


def _health(store: Store, now: float) -> Iterator[Sample]:
    counts, progress, memory = read_counts(store), read_progress(store), store.redis.info("memory")
    yield _MEMORY, memory["used_memory"]
    yield _MEMORY_LIMIT, memory.get("maxmemory", 0)
    for outcome in ("applied", "duplicate", "not_about_leader", "rejected"):
        yield _EVENTS, getattr(counts, outcome), outcome
    for reason, count in ({"invalid": 0, "not_json": 0} | counts.rejected_by_reason).items():
        yield _REJECTED, count, reason
    yield from ((_QUOTES, count, stance) for stance, count in counts.quotes.items())
    yield _AWAITING, counts.awaiting_claim
    yield _PENDING, count_pending(store)
    if progress.published is not None:
        yield _PASSED, progress.published
        yield _PASS_AGE, now - progress.published
    if (until := progress.until) is not None:
        yield _UNTIL, until
        gaps = read_gaps(store, until - DAY, until)
        yield _UNCOLLECTED, sum(min(end, until) - max(start, until - DAY) for start, end in gaps)


def _alerts(store: Store, now: float) -> Iterator[Sample]:
    readiness = read_readiness(store)
    yield from ((_READY, getattr(readiness, name), name) for name in ("surges", "campaigns", "shifts"))
    firing = Counter(alert.kind for alert in read_firing(store))
    yield from ((_FIRING, firing[kind], kind.value) for kind in AlertKind)
    if active := [alert for alert in current_alerts(store, now) if alert.firing]:
        name = leader_namer(store)
        for alert in nlargest(MOST_ALERTS, active, key=lambda alert: alert.fired):
            leader = "" if alert.leader is None else name(alert.leader)
            yield _ACTIVE, 1, alert.id, alert.kind.value, leader
            if isinstance(alert.finding, Campaign):
                yield _NAMED, alert.finding.named, alert.id, leader


def _measures(store: Store) -> Iterator[Sample]:
    if not (buckets := read_series(store, (read_progress(store).until or 0) - DAY)):
        return
    day = pool([bucket for bucket in buckets if bucket.model == buckets[-1].model])
    yield _MODEL, 1, day.model
    if gap := day.measures.gap:
        yield from ((_GAP, gap.value), (_GAP_LOW, gap.low), (_GAP_HIGH, gap.high))
    if corrected := correct(day.measures, read_models(store).get(day.model), audit_counts(store, day.model)):
        yield _CORRECTED, corrected.gap.value
    structure = day.structure
    for family, estimate in ((_SEPARATION, structure.separation), (_AGREEMENT, structure.agreement)):
        if estimate:
            yield family, estimate.value
    for network, estimate in (
        ("repost", structure.repost_modularity),
        ("stance", structure.stance_modularity),
    ):
        if estimate:
            yield _MODULARITY, estimate.value, network
    yield from _favor(day.measures)
    name = leader_namer(store)
    against: Counter[str] = Counter()
    for cell in day.measures.cells:
        against[name(cell.leader)] += cell.against
    yield from ((_AGAINST, count, leader) for leader, count in against.most_common(MOST_LEADERS))


def _favor(measures: Measures) -> Iterator[Sample]:
    quoted: Counter[int] = Counter()
    for block in measures.matrix:
        quoted[block.target] += block.favor + block.against
    busiest = dict(quoted.most_common(MOST_COMMUNITIES))
    for block in measures.matrix:
        if block.source in busiest and block.target in busiest:
            yield _FAVOR, block.share.value, str(block.source), str(block.target)
