"""Feeds the detectors and the polarization series from the store, and publishes what they find."""

from collections.abc import Sequence
from typing import Any

from stream_stance.communities import CommunityTracker
from stream_stance.network.partition import Partitions
from stream_stance.observations import JudgedQuote, Weights
from stream_stance.settings.signals import SignalSettings
from stream_stance.signals.alerts import Case
from stream_stance.signals.buckets import score_bucket
from stream_stance.signals.detectors import Detectors
from stream_stance.signals.history import memory_start
from stream_stance.signals.membership import Membership
from stream_stance.signals.polarization import Labels
from stream_stance.signals.series import Bucket, Structure
from stream_stance.signals.shifts import REACH
from stream_stance.signals.structure import measure_structure
from stream_stance.store import Store
from stream_stance.store.alerts import queue_cases, read_alerts, read_evidence, read_firing
from stream_stance.store.log import hours_between
from stream_stance.store.partitions import read_partitions
from stream_stance.store.quotes import read_claims, read_quotes
from stream_stance.store.series import queue_buckets, read_series
from stream_stance.store.window import read_weights
from stream_stance.times import HOUR


class _Pass:
    """One recorded partition, kept for as long as a bucket is scored against it."""

    def __init__(self, partitions: Partitions, weights: Weights) -> None:
        self.time = partitions.time
        self.structure = measure_structure(partitions, weights.reposts)
        self.membership = Membership(partitions.repost, weights)


class SignalTracker:
    """Carries on from `until`. Its memory is read back from the stored quotes, alerts and series."""

    def __init__(
        self, store: Store, settings: SignalSettings, communities: CommunityTracker, until: int
    ) -> None:
        self._store = store
        self._settings = settings
        self._communities = communities
        self._until = until
        self._gaps: Sequence[tuple[int, int]] = ()
        self._pass: _Pass | None = None
        self._start = self._end = 0  # of the open bucket, or both the end of the last one
        self._held: list[JudgedQuote] = []
        self._stale = False  # whether the open bucket has changed since it was stored
        self._closed: list[Bucket] = []

        since = memory_start(until, settings)
        alerts = {alert.id: alert for alert in read_alerts(store, since) + read_firing(store)}
        buckets = read_series(store, until - REACH)
        self._detectors = Detectors(
            settings,
            lambda claims: read_claims(store, claims, for_display=False),
            [Case(alert, read_evidence(store, alert.id)) for alert in alerts.values()],
            [bucket for bucket in buckets if bucket.end <= until],
        )
        for hour in hours_between(store, since, until):
            self._detectors.recall(read_quotes(store, hour * HOUR, min((hour + 1) * HOUR, until)))
        if buckets and buckets[-1].end > until:
            self._resume(buckets[-1].time, buckets[-1].end)
        else:
            self._start = self._end = buckets[-1].end if buckets else 0
            if (start := max(until - until % settings.bucket, self._end)) < until:
                self._resume(start, self._end_of(start))

    def advance(self, start: int, until: int, gaps: Sequence[tuple[int, int]]) -> None:
        """Analyse start <= time < until, within one hour. Nothing happened between the last call and `start`.

        Call it before the communities close that hour, so that no bucket meets a partition made from itself.
        """
        since = memory_start(start, self._settings)
        self._gaps = [(first, last) for first, last in gaps if first < until and last > since]
        self._pass_to(start)
        if start == until:
            return
        if self._end <= start:
            self._start = max(start - start % self._settings.bucket, self._end)
            self._end = self._end_of(self._start)
            recorded = self._communities.recorded
            if recorded and (self._pass is None or self._pass.time != recorded.time):
                self._pass = _Pass(recorded, self._communities.weights)
        quotes = read_quotes(self._store, start, until)
        self._held += quotes
        self._stale |= bool(quotes)
        self._detectors.advance(quotes, until, self._gaps)
        self._pass_to(until)

    def publish(self, transaction: Any) -> None:
        queue_buckets(transaction, self._closed + ([self._score()] if self._stale else []))
        queue_cases(transaction, self._detectors.take_changes(), self._detectors.readiness(self._until))
        self._closed, self._stale = [], False

    def _end_of(self, start: int) -> int:
        return start - start % self._settings.bucket + self._settings.bucket

    def _resume(self, start: int, end: int) -> None:
        self._start, self._end = start, end
        self._held = read_quotes(self._store, start, self._until)
        if partitions := read_partitions(self._store, start):
            self._pass = _Pass(partitions, read_weights(self._store, partitions.start, partitions.time))

    def _pass_to(self, now: int) -> None:
        if self._held and self._end <= now:
            self._closed.append(bucket := self._score())
            self._held, self._stale = [], False
            self._detectors.advance((), bucket.end)
            self._detectors.close(bucket)
        self._detectors.advance((), now)
        self._until = now

    def _score(self) -> Bucket:
        labels = self._pass.membership.labels(self._held) if self._pass else Labels({}, {})
        structure = self._pass.structure if self._pass else Structure()
        return score_bucket(self._start, self._end, self._held, labels, structure, self._gaps)
