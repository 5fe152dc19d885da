"""Runs the three detectors over closed panes, in event time."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from stream_stance.observations import JudgedQuote
from stream_stance.settings.signals import SignalSettings
from stream_stance.signals.alerts import Case, Readiness
from stream_stance.signals.campaigns import Campaigns
from stream_stance.signals.cases import Cases
from stream_stance.signals.copies import ClaimTexts
from stream_stance.signals.history import History, Seen
from stream_stance.signals.norms import Span
from stream_stance.signals.series import Bucket
from stream_stance.signals.shifts import Shifts
from stream_stance.signals.surges import Surges
from stream_stance.times import PANE


class Detectors:
    """Give it all quotes once, sorted by time and key, in whole panes. How they are batched changes nothing.

    To carry on after a stop at time t: pass the stored cases last seen since `memory_start(t)` and the closed
    buckets of the last `shifts.REACH`, then `recall` the quotes since `memory_start(t)`.
    """

    def __init__(
        self,
        settings: SignalSettings,
        claim_texts: ClaimTexts,
        cases: Iterable[Case] = (),
        buckets: Iterable[Bucket] = (),
    ) -> None:
        self._history = History(settings)
        self._cases = Cases(settings, cases)
        self._campaigns = Campaigns(self._history, self._cases, settings, claim_texts)
        self._surges = Surges(self._history, self._cases, settings)
        self._shifts = Shifts(self._cases, settings, buckets)

    def recall(self, quotes: Iterable[JudgedQuote]) -> None:
        """Remember quotes that were tested before."""
        for pane, batch in groupby(quotes, key=_pane):
            self._remember(batch, (pane + 1) * PANE)

    def advance(self, quotes: Iterable[JudgedQuote], until: int, gaps: Sequence[Span] = ()) -> None:
        """Test the panes up to `until`. `gaps` are those in collection, as far back as memory goes."""
        for pane, batch in groupby(quotes, key=_pane):
            now = (pane + 1) * PANE
            self._cases.pass_time(now)
            fresh = self._remember(batch, now)
            self._campaigns.test(fresh, now)
            self._surges.test(fresh, now, gaps)
        self._cases.pass_time(until)

    def close(self, bucket: Bucket) -> None:
        """Test a bucket, once `advance` has reached its end."""
        self._shifts.test(bucket)

    def take_changes(self) -> list[Case]:
        """The cases opened, updated or resolved since the last call."""
        return self._cases.take_changes()

    def readiness(self, now: int) -> Readiness:
        return Readiness(now, self._surges.readiness(), self._campaigns.readiness(), self._shifts.readiness())

    def _remember(self, quotes: Iterable[JudgedQuote], now: int) -> list[Seen]:
        fresh = []
        for quote in quotes:
            fresh.append(seen := self._history.add(quote))
            self._campaigns.add(seen, quote.text)
            self._surges.add(seen)
        old = self._history.expire(now)
        self._campaigns.expire(now, old)
        self._surges.expire(old)
        return fresh


def _pane(quote: JudgedQuote) -> int:
    return quote.time // PANE
