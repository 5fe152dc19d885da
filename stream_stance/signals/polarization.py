"""The affective gap and the favor matrix, with intervals that allow for clustering.

Quotes of one post share its subject and the model's mistakes about it, and quotes by one follower share
that follower's temper. So each variance is a leave-one-cluster-out jackknife, by post and by follower,
combined as V(post) + V(follower) - V(quote), and never less than any of the three.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress
from math import fsum, sqrt
from typing import NamedTuple

from scipy.special import stdtrit

from stream_stance.events import Stance
from stream_stance.observations import JudgedQuote
from stream_stance.signals.series import Cell, Damped, Estimate, Favor, Measures

MIN_QUOTES = 5  # in each arm, for a gap
_DAMPING = 0.1  # the correlation within a post or follower for which the damped weights are best


class Labels(NamedTuple):
    """The community of each leader and follower who has one."""

    leaders: Mapping[int, int]
    followers: Mapping[int, int]


class _Vote(NamedTuple):
    claim: int
    follower: int
    favor: bool


def measure_with_sums(quotes: Iterable[JudgedQuote], labels: Labels) -> tuple[Measures, Damped, Damped]:
    """The measures, and the damped sums within and across communities, on which shifts are tested.

    Unclear quotes appear in the cells only.
    """
    counts: dict[tuple[int, int | None], list[int]] = defaultdict(lambda: [0, 0, 0])
    blocks: dict[tuple[int, int], list[_Vote]] = defaultdict(list)
    for quote in quotes:
        source, target = labels.followers.get(quote.follower), labels.leaders.get(quote.leader)
        column = 0 if quote.stance is Stance.FAVOR else 1 if quote.stance is Stance.AGAINST else 2
        counts[quote.leader, source][column] += 1
        if column < 2 and source is not None and target is not None:
            blocks[source, target].append(_Vote(quote.claim, quote.follower, column == 0))
    own = [vote for (source, target), votes in blocks.items() if source == target for vote in votes]
    other = [vote for (source, target), votes in blocks.items() if source != target for vote in votes]
    matrix = []
    for (source, target), votes in sorted(blocks.items()):
        favor = sum(vote.favor for vote in votes)
        matrix.append(Favor(source, target, favor, len(votes) - favor, _share(votes)))
    measures = Measures(
        gap=_gap(own, other) if min(len(own), len(other)) >= MIN_QUOTES else None,
        own=_share(own) if own else None,
        other=_share(other) if other else None,
        matrix=tuple(matrix),
        cells=make_cells(
            ((leader, labels.leaders.get(leader), source), n) for (leader, source), n in counts.items()
        ),
    )
    return measures, _damped(own), _damped(other)


def cell_shares(measures: Measures) -> Iterator[tuple[Cell, Estimate | None]]:
    """Each leader's share in favor by community, taken to be as clustered as its block of the matrix is."""
    widening: dict[tuple[int | None, int | None], float] = {
        (block.source, block.target): block.share.error**2
        / _independent_variance(block.share.value, block.favor + block.against)
        for block in measures.matrix
    }
    widest = max(widening.values(), default=1.0)
    for cell in measures.cells:
        if count := cell.favor + cell.against:
            share = cell.favor / count
            factor = min(widening.get((cell.community, cell.leader_community), widest), count)
            yield cell, _wilson(share, count, factor * _independent_variance(share, count), 1e6)
        else:
            yield cell, None


def make_cells(
    counts: Iterable[tuple[tuple[int, int | None, int | None], Sequence[int]]],
) -> tuple[Cell, ...]:
    ordered = sorted(counts, key=lambda item: [-1 if part is None else part for part in item[0]])
    return tuple(Cell(*place, *numbers) for place, numbers in ordered)


def estimate(value: float, error: float, lowest: float, highest: float, freedom: float = 1e6) -> Estimate:
    """A symmetric interval from Student's t, cut to the range that the measure can take."""
    reach = float(stdtrit(freedom, 0.975)) * error
    return Estimate(value, max(value - reach, lowest), min(value + reach, highest), error)


def _gap(own: Sequence[_Vote], other: Sequence[_Vote]) -> Estimate:
    (within, across), variance, freedom = _jackknife(own, other)
    return estimate(within - across, sqrt(variance), -1, 1, freedom)


def _share(votes: Sequence[_Vote]) -> Estimate:
    (share, _), variance, freedom = _jackknife(votes, ())
    return _wilson(share, len(votes), variance, freedom)


def _wilson(share: float, count: int, variance: float, freedom: float) -> Estimate:
    """Wilson's interval, at the number of independent quotes that would give this variance."""
    smooth = _smoothed(share, count)
    pull = float(stdtrit(freedom, 0.975)) ** 2 * variance / (smooth * (1 - smooth))
    centre = (share + pull / 2) / (1 + pull)
    reach = sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    low, high = max(centre - reach, 0), min(centre + reach, 1)
    return Estimate(share, min(low, share), max(high, share), sqrt(variance))


def _independent_variance(share: float, count: int) -> float:
    return (smooth := _smoothed(share, count)) * (1 - smooth) / count


def _smoothed(share: float, count: int) -> float:
    return (share * count + 1) / (count + 2)


def _jackknife(first: Sequence[_Vote], second: Sequence[_Vote]) -> tuple[list[float], float, float]:
    """Each arm's share, and the variance of their difference with its degrees of freedom."""
    shares, independent, freedom = [0.0, 0.0], 0.0, 1e6
    moves: tuple[dict[int, float], dict[int, float]] = ({}, {})
    for arm, votes in enumerate((first, second)):
        if not votes:
            continue
        count = len(votes)
        claims, followers, favor = zip(*votes, strict=True)
        shares[arm] = share = sum(favor) / count
        independent += _independent_variance(share, count)
        for moved, clusters in zip(moves, (claims, followers), strict=True):
            sizes = Counter(clusters)
            if len(sizes) == 1:
                continue  # nothing is left to compare with: the interval is then about this one cluster
            in_favor = Counter(compress(clusters, favor))
            for cluster, size in sizes.items():
                move = (in_favor.get(cluster, 0) - share * size) / (count - size)
                moved[cluster] = moved.get(cluster, 0.0) + (-move if arm else move)
            freedom = min(freedom, 2 + count**2 / sum(size * size for size in sizes.values()))
    by_post, by_follower = (fsum(move * move for move in moved.values()) for moved in moves)
    return shares, max(by_post + by_follower - independent, by_post, by_follower, independent), freedom


def _damped(votes: Sequence[_Vote]) -> Damped:
    posts, followers = Counter(vote.claim for vote in votes), Counter(vote.follower for vote in votes)
    weights = [1 / (1 + _DAMPING * (posts[vote.claim] + followers[vote.follower] - 2)) for vote in votes]
    return Damped(
        fsum(compress(weights, (vote.favor for vote in votes))),
        fsum(weights),
        fsum(weight * weight for weight in weights),
    )
