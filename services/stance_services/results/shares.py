"""Intervals for shares that are known only as counts."""

from collections.abc import Sequence
from math import fsum, sqrt

from scipy.special import stdtrit

from stream_stance.signals.series import Estimate


def share_of(parts: Sequence[tuple[int, int]]) -> Estimate | None:
    """Wilson's 95% interval for the share of hits, from (hits, trials) in one or more stretches of time.

    Quotes of one post are alike, so stretches differ by more than chance. Their scatter, where it is larger,
    sets the number of independent trials.
    """
    parts = [part for part in parts if part[1]]
    if not parts:
        return None
    hits, trials = map(sum, zip(*parts, strict=True))
    share, size, reach = hits / trials, float(trials), 1.96
    if len(parts) > 1:
        scatter = fsum(((hit - share * count) / (trials - count)) ** 2 for hit, count in parts)
        if (scatter := scatter * (1 - 1 / len(parts))) > share * (1 - share) / trials:
            size, reach = share * (1 - share) / scatter, float(stdtrit(len(parts) + 1, 0.975))
    pull = reach**2 / size
    centre, half = (
        (share + pull / 2) / (1 + pull),
        sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull),
    )
    low, high = min(max(centre - half, 0), share), max(min(centre + half, 1), share)
    return Estimate(share, low, high, sqrt(share * (1 - share) / size))
