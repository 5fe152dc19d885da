"""What the two searches for coordination have in common."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import log
from typing import NamedTuple

from stream_stance.signals.alerts import Occasion, Sign
from stream_stance.signals.history import AGAINST, FAVOR, History, Seen, count_between


class Sighting(NamedTuple):
    """The quotes of the named accounts on one occasion, in order of time."""

    occasion: Occasion
    quotes: Sequence[Seen]


class Finding(NamedTuple):
    """`surprise` is minus the natural logarithm of the chance of what was seen, or of a bound on it."""

    sightings: Sequence[Sighting]
    surprise: float


def sighting(history: History, sign: Sign, quotes: Sequence[Seen], expected: float) -> Sighting:
    leader, theirs = Counter(quote.leader for quote in quotes).most_common(1)[0]
    start, end = quotes[0].time, quotes[-1].time + 1
    others = count_between(history.by_leader[leader], start, end) - theirs
    accounts = len({quote.follower for quote in quotes})
    return Sighting(Occasion(sign, leader, start, end, accounts, expected, others), quotes)


def is_hostile(quotes: Iterable[Seen], least: int) -> bool:
    """Whether a group is against as a whole. Single quotes are too often misread to decide anything."""
    # One voice for each account and post, so that nobody decides it by repetition.
    stances = Counter({(quote.follower, quote.claim): quote.lean for quote in quotes}.values())
    return stances[AGAINST] >= max(least, stances[FAVOR] * 1.5, stances.total() / 4)


def poisson_surprise(count: float, expected: float) -> float:
    """Chernoff's bound on a Poisson tail, as minus its logarithm.

    >>> round(poisson_surprise(6, 0.1), 1), poisson_surprise(3, 5)
    (18.7, 0.0)
    """
    return count * log(count / expected) - count + expected if count > expected else 0.0
