"""What is usual for each leader, going by the stances of one model."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from math import fsum
from typing import NamedTuple

import numpy as np

from stream_stance.signals.history import AGAINST, BLOCK, Seen
from stream_stance.times import HOUR

Span = tuple[int, int]

_SAME_FOLLOWER, _SAME_POST = 0.3, 0.04  # how alike two stances are taken to be, when weighing them
_FEWEST_HOURS = 6
_BUSY_POST = 8
_KNOWN = 20  # quotes, for a leader's share to say how much leaders differ
# Correlations: the least, that assumed while there is little to go by, and the most.
_BETWEEN_POSTS = (0.015, 0.04, 0.15)
_BETWEEN_LEADERS = (0.025, 0.125, 0.25)


class Share(NamedTuple):
    against: float
    weight: float  # the number of independent quotes that it is worth


class Past:
    """A leader's earlier quotes, weighed so that no regular critic or viral post counts for much."""

    def __init__(self, quotes: Sequence[Seen]) -> None:
        self._regulars = regulars = Counter(quote.follower for quote in quotes)
        posts = Counter(quote.claim for quote in quotes)
        self.against, self.weight, _ = _weighed(
            (quote, _SAME_FOLLOWER * (regulars[quote.follower] - 1) + _SAME_POST * (posts[quote.claim] - 1))
            for quote in quotes
        )

    def share_of(self, present: Iterable[Seen]) -> Share:
        """The share against in new quotes, where the regulars count for as little."""
        against, weight, squares = _weighed(
            (quote, _SAME_FOLLOWER * self._regulars.get(quote.follower, 0)) for quote in present
        )
        return Share(against / weight, weight**2 / squares)


class Norms:
    """Tallies of [favor, against], of each account's first side taken on a leader in an hour."""

    def __init__(self) -> None:
        self._hours: dict[int, list[int]] = {}
        self._by_leader: dict[int, dict[int, list[int]]] = defaultdict(dict)
        self._leaders: dict[int, list[int]] = {}
        self._posts: dict[int, dict[int, list[int]]] = defaultdict(dict)
        self._busy: set[tuple[int, int]] = set()

    def count(self, quote: Seen, step: int) -> None:
        """Add (1) or remove (-1) a quote."""
        leader, side, hour = quote.leader, quote.stance == AGAINST, quote.time // HOUR
        _tally(self._hours, hour, side, step)
        _tally(self._by_leader[leader], hour, side, step)
        _tally(self._leaders, leader, side, step)
        size = _tally(self._posts[leader], quote.claim, side, step)
        if size == _BUSY_POST:
            self._busy.add((leader, quote.claim))
        elif size == _BUSY_POST - 1:
            self._busy.discard((leader, quote.claim))

    def blocks(self) -> set[int]:
        return {hour * HOUR // BLOCK for hour in self._hours}

    def watched_hours(self, before: int, gaps: Sequence[Span]) -> list[int]:
        """The hours that end by `before`, outside gaps in collection and long silences."""
        first, each = min(self._hours, default=0), BLOCK // HOUR
        hours = (block * each + offset for block in sorted(self.blocks()) for offset in range(each))
        return outside([hour for hour in hours if first <= hour < before // HOUR], gaps)

    def hourly(self, leader: int, hours: Sequence[int]) -> float | None:
        """Accounts against, in those of `hours` since the leader was first quoted. Bursts are cut down."""
        tallies = self._by_leader[leader]
        first = min(tallies, default=0)
        hours = [hour for hour in hours if hour >= first]
        counts = np.array([tallies[hour][1] for hour in hours if hour in tallies])
        if len(hours) < _FEWEST_HOURS or not len(counts):
            return None
        mean = float(counts.max())
        for _ in range(4):
            mean = float(np.minimum(counts, max(6 * mean, 3)).sum() + 0.5) / len(hours)
        return mean

    def usual_share(self, past: Past) -> Share:
        """A quiet leader's share leans on the other leaders', the more so the more alike those are."""
        shares = [(tally[1] / sum(tally), sum(tally)) for tally in self._leaders.values()]
        typical = (fsum(share * min(size, _KNOWN) for share, size in shares) + 0.5) / (
            sum(min(size, _KNOWN) for _, size in shares) + 1
        )
        scale = typical * (1 - typical)
        excess = [(share - typical) ** 2 / scale - 1 / size for share, size in shares if size >= _KNOWN]
        prior = 1 / _correlation(excess, _BETWEEN_LEADERS)
        return Share((past.against + prior * typical) / (past.weight + prior), past.weight + prior)

    def daily_cycle(self, hours: Sequence[int], hour: int) -> float:
        """How busy the stream usually is around this hour of the day, against its mean."""
        by_clock: dict[int, list[int]] = defaultdict(list)
        for each in hours:
            by_clock[each % 24].append(sum(self._hours.get(each, ())))
        typical = {clock: sorted(sizes)[len(sizes) // 2] + 1 for clock, sizes in by_clock.items()}
        mean = sum(typical.values()) / len(typical)
        return max(typical.get((hour - back) % 24, mean) for back in (0, 1)) / mean

    def elsewhere(self, leader: int, hours: Sequence[int], start: int, now: int) -> float:
        """How busy the other leaders are now against their mean, less the busiest, who may be viral."""
        current = range(start // HOUR, (now - 1) // HOUR + 1)
        others = sorted(
            (sum(sum(self._by_leader[other].get(hour, ())) for hour in current), sum(total))
            for other, total in self._leaders.items()
            if other != leader
        )[:-1]
        usual = sum(total for _, total in others) / len(hours) * (now - current[0] * HOUR) / HOUR
        return sum(count for count, _ in others) / (usual + 5)

    def scatter(self, alerted: Collection[int]) -> float:
        """The correlation of stances under one post: how far a post's share strays from its leader's norm."""
        posts: dict[int, list[tuple[float, int]]] = defaultdict(list)
        for leader, claim in self._busy:
            if claim not in alerted:
                favor, against = self._posts[leader][claim]
                posts[leader].append((against / (favor + against), favor + against))
        excess = []
        for found in (found for found in posts.values() if len(found) >= 3):
            usual = (fsum(share for share, _ in found) + 0.1) / (len(found) + 0.2)
            scale = usual * (1 - usual) * (1 - 1 / len(found))
            excess += [(share - usual) ** 2 / scale - 1 / size for share, size in found]
        return _correlation(excess, _BETWEEN_POSTS)

    def bursts(self, leader: int, size: int, hours: int, alerted: Collection[int]) -> int:
        """How many posts drew `size` accounts or more, and were about as far above their leader's traffic."""

        def lift(leader: int, size: int) -> float:
            return size * hours / max(sum(self._leaders[leader]) - size, _BUSY_POST)

        least = max(lift(leader, size) / 4, 6)
        sizes = (
            (other, sum(self._posts[other][claim])) for other, claim in self._busy if claim not in alerted
        )
        return sum(drew >= size and lift(other, drew) >= least for other, drew in sizes)


def outside(hours: Sequence[int], spans: Sequence[Span]) -> list[int]:
    """The hours, which are in order, that touch none of the spans."""
    if not hours:
        return []
    touched: set[int] = set()
    for start, end in spans:
        touched.update(range(max(start // HOUR, hours[0]), min((end - 1) // HOUR, hours[-1]) + 1))
    return [hour for hour in hours if hour not in touched]


def _correlation(excess: Sequence[float], bounds: tuple[float, float, float]) -> float:
    """From squared residuals, each less its sampling variance.

    A square exceeds its variance 32% of the time, so that quantile estimates it despite the odd pile-on.
    """
    least, assumed, most = bounds
    if len(excess) < 20:
        return assumed
    return min(max(sorted(excess)[int(0.68 * len(excess))], least), most)


def _weighed(quotes: Iterable[tuple[Seen, float]]) -> tuple[float, float, float]:
    """From each quote's likeness to others: the weight against, the whole weight, and its sum of squares."""
    weights = [(1 / (1 + likeness), quote.stance == AGAINST) for quote, likeness in quotes]
    return (
        fsum(w for w, against in weights if against),
        fsum(w for w, _ in weights),
        fsum(w * w for w, _ in weights),
    )


def _tally(tallies: dict[int, list[int]], key: int, side: bool, step: int) -> int:
    if (tally := tallies.get(key)) is None:
        tally = tallies[key] = [0, 0]
    tally[side] += step
    if not (size := tally[0] + tally[1]):
        del tallies[key]
    return size
