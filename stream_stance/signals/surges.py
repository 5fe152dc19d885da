"""Finds hostile surges: far more accounts against a leader than usual, and a higher share of them.

Volume only makes a candidate, since viral posts are common. The test is on the share, against a beta
distribution as wide as the shares of this stream's posts really are. Each model has norms of its own.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import log10

from scipy.special import betaincc

from stream_stance.settings.signals import SignalSettings
from stream_stance.signals.alerts import AlertKind, Case, Evidence, Surge
from stream_stance.signals.cases import Cases
from stream_stance.signals.history import AGAINST, BLOCK, FORTNIGHT, History, Seen, between, count_between
from stream_stance.signals.norms import Norms, Past, Span, outside
from stream_stance.times import HOUR

WIDTHS = (HOUR // 2, HOUR, 3 * HOUR)
MAX_CITED = 300
_LIFT = 3
_QUIETEST = 0.5  # of the mean: the least traffic that is ever expected
_MIN_RISE = 0.12
# The nth largest burst gets 1/n of a share of the budget, and is looked at in many panes and widths.
_SHARES_OF_BUDGET = 15
_BASELINE_QUOTES = 5_000


@dataclass
class _Baseline:
    """One leader's norm for one hour. `watched` hours had data; `calm` ones also had no surge against it."""

    history: History
    norms: Norms
    model: str
    leader: int
    hour: int
    watched: Sequence[int]
    calm: Sequence[int]

    @cached_property
    def hourly(self) -> float | None:
        return self.norms.hourly(self.leader, self.calm)

    @cached_property
    def cycle(self) -> float:
        return max(self.norms.daily_cycle(self.watched, self.hour), _QUIETEST)

    @cached_property
    def past(self) -> Past:
        calm = set(self.calm)
        quotes = between(self.history.by_leader[self.leader], 0, (self.calm[-1] + 1) * HOUR)
        sample = quotes[:: len(quotes) // _BASELINE_QUOTES + 1]
        return Past([q for q in sample if q.counted and q.model == self.model and q.time // HOUR in calm])


class Surges:
    def __init__(self, history: History, cases: Cases, settings: SignalSettings) -> None:
        self._history = history
        self._cases = cases
        self._settings = settings
        self._norms: dict[str, Norms] = defaultdict(Norms)
        self._hour = -1
        self._cached: dict[tuple[str, int], _Baseline] = {}  # within the hour

    def add(self, quote: Seen) -> None:
        if quote.counted:
            self._norms[quote.model].count(quote, 1)

    def expire(self, old: Iterable[Seen]) -> None:
        for quote in old:
            self._cached.clear()
            if quote.counted:
                self._norms[quote.model].count(quote, -1)

    def readiness(self) -> float:
        """For the model that judged the latest quote."""
        model = next((quote.model for quote in reversed(self._history.quotes) if quote.counted), None)
        return 0.0 if model is None else self._readiness(model)

    def _readiness(self, model: str) -> float:
        return min((len(self._norms[model].blocks()) - 1) * BLOCK / self._history.warm_up, 1.0)

    def test(self, fresh: Sequence[Seen], now: int, gaps: Sequence[Span]) -> None:
        targets = dict.fromkeys((quote.model, quote.leader) for quote in fresh if quote.stance == AGAINST)
        for model, leader in targets:
            if (
                count_between(self._history.against[leader], now - WIDTHS[-1], now)
                >= self._settings.min_surge
            ):
                self._test(model, leader, now, gaps)

    def _test(self, model: str, leader: int, now: int, gaps: Sequence[Span]) -> None:
        baseline = self._baseline(model, leader, now, gaps)
        found = [surge for width in WIDTHS if (surge := self._measure(baseline, now - width, now))]
        if found and self._readiness(model) == 1:
            self._record(model, leader, max(found, key=_excess), now)

    def _baseline(self, model: str, leader: int, now: int, gaps: Sequence[Span]) -> _Baseline:
        if now // HOUR != self._hour:
            self._hour = now // HOUR
            self._cached.clear()
        if (model, leader) not in self._cached:
            norms = self._norms[model]
            hours = norms.watched_hours(now - WIDTHS[-1], gaps)
            surges = [(case.alert.start, case.alert.last) for case in self._cases_of(leader)]
            calm = outside(hours, surges)
            self._cached[model, leader] = _Baseline(
                self._history, norms, model, leader, self._hour, hours, calm
            )
        return self._cached[model, leader]

    def _measure(self, baseline: _Baseline, start: int, now: int) -> Surge | None:
        history, norms, leader, least = (
            self._history,
            baseline.norms,
            baseline.leader,
            self._settings.min_surge,
        )
        at_most = count_between(history.against[leader], start, now)
        if at_most < least or baseline.hourly is None:
            return None
        usual = baseline.hourly * (now - start) / HOUR
        if at_most < _LIFT * usual * _QUIETEST or at_most < _LIFT * usual * baseline.cycle:
            return None
        quotes = between(history.by_leader[leader], start, now)
        sides = {q.follower: q for q in quotes if q.counted and q.model == baseline.model}.values()
        if (against := sum(quote.stance == AGAINST for quote in sides)) < least:
            return None
        share, norm, current = (
            against / len(sides),
            norms.usual_share(baseline.past),
            baseline.past.share_of(sides),
        )
        if min(share, current.against) - norm.against < min(_MIN_RISE, (1 - norm.against) / 2):
            return None
        expected = usual * max(baseline.cycle, norms.elsewhere(leader, baseline.watched, start, now))
        if against < _LIFT * expected:
            return None
        hours = len(baseline.watched)
        alerted = {
            claim
            for kind in (AlertKind.SURGE, AlertKind.CAMPAIGN)
            for case in self._cases.of_kind(kind)
            for claim, count in case.alert.claims
            if 5 * count >= case.alert.claims[0][1]
        }
        alerted.add(Counter(quote.claim for quote in sides).most_common(1)[0][0])
        # The variance of a share is usual * (1 - usual) times this.
        spread = min(norms.scatter(alerted) + 1 / current.weight + 1 / norm.weight, 0.5)
        size = 1 / spread - 1
        seen = max(current.against - 0.5 / current.weight, 0)
        chance = float(betaincc(norm.against * size, (1 - norm.against) * size, seen))
        rank = 1 + norms.bursts(leader, len(sides), hours, alerted) * FORTNIGHT / HOUR / hours
        if chance * rank * _SHARES_OF_BUDGET > self._settings.false_surges:
            return None
        return Surge(start, now, against, expected, share, norm.against, log10(max(chance, 1e-300)))

    def _cases_of(self, leader: int) -> list[Case]:
        return [case for case in self._cases.of_kind(AlertKind.SURGE) if case.alert.leader == leader]

    def _record(self, model: str, leader: int, surge: Surge, now: int) -> None:
        case = next(
            (case for case in self._cases_of(leader) if case.alert.firing and case.alert.model == model), None
        )
        start = min(surge.start, case.alert.start) if case else surge.start
        if case and isinstance(peak := case.alert.finding, Surge):
            surge = max(peak, surge, key=_excess)
        quotes = between(self._history.against[leader], start, now)
        sample = tuple(quote.cite() for quote in quotes[:: len(quotes) // MAX_CITED + 1])
        self._cases.record(
            case, surge, Evidence((), sample), now=now, start=start, last=now, model=model, attacks=quotes
        )
        self._cached.pop((model, leader), None)


def _excess(surge: Surge) -> float:
    return surge.against - _LIFT * surge.expected
