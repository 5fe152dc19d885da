"""Measures of the networks themselves, taken once for each partition pass."""

from collections import Counter
from math import fsum, sqrt

import numpy as np
from scipy.sparse import csr_array

from stream_stance.network.comparison import agreement
from stream_stance.network.matrices import NONE, Labels, membership, positive, renumber, resized, with_values
from stream_stance.network.partition import Partition, Partitions
from stream_stance.signals.polarization import estimate
from stream_stance.signals.series import Estimate, Structure

_MIN_FOLLOWERS = 10


def measure_structure(partitions: Partitions, reposts: csr_array) -> Structure:
    width = reposts.shape[1]
    repost, stance = (
        resized(partition.labels(), width) for partition in (partitions.repost, partitions.stance)
    )
    return Structure(
        separation=separation(reposts, repost),
        repost_modularity=_modularity(partitions.repost),
        stance_modularity=_modularity(partitions.stance),
        agreement=agreement_with_error(repost, stance),
    )


def separation(reposts: csr_array, labels: Labels) -> Estimate | None:
    """1 - observed/expected share of a follower's pairs of leaders that cross communities.

    It is 0 if followers pick leaders regardless of community and 1 if none ever crosses. The expectation is
    taken among followers of as many leaders, and the error is over followers, who all count the same.
    """
    placed = np.flatnonzero(labels != NONE)
    links = positive(reposts[:, placed])
    links = links[np.flatnonzero(np.diff(links.indptr) >= 2)]
    if links.shape[0] < _MIN_FOLLOWERS or len(np.unique(labels[placed])) < 2:
        return None
    links = with_values(links, np.ones(links.nnz))
    members, degrees = membership(renumber(labels[placed])), np.diff(links.indptr).astype(float)
    observed = (degrees**2 - _squares(links @ members)) / (degrees * (degrees - 1))
    stratum = np.unique(degrees, return_inverse=True)[1]
    pooled = membership(stratum).T @ links
    pairs = pooled.sum(axis=1) ** 2
    expected = ((pairs - _squares(pooled @ members)) / (pairs - _squares(pooled)))[stratum]
    # Exact sums, because the order of the followers differs from one store to the next.
    if not (total := fsum(expected.tolist())):
        return None
    ratio = fsum(observed.tolist()) / total
    error = sqrt(fsum(((observed - ratio * expected) ** 2).tolist()) + 1) / total
    return estimate(1 - ratio, error, -np.inf, 1)


def agreement_with_error(first: Labels, second: Labels) -> Estimate | None:
    """The adjusted Rand index. Its error is a jackknife over leaders, and at least one leader's worth."""
    if (whole := agreement(first, second)) is None:
        return None
    places = {(int(first[n]), int(second[n])): n for n in np.flatnonzero((first != NONE) & (second != NONE))}
    sizes = Counter(zip(first.tolist(), second.tolist(), strict=True))
    squares = 0.0
    for place, leader in places.items():
        without = first.copy()
        without[leader] = NONE
        if rest := agreement(without, second):
            squares += sizes[place] * (rest.ari - whole.ari) ** 2
    return estimate(whole.ari, max(sqrt(squares), 1 / whole.leaders), -1, 1)


def _modularity(partition: Partition) -> Estimate | None:
    if partition.modularity is None or partition.modularity_error is None:
        return None
    return estimate(partition.modularity, partition.modularity_error, -0.5, 1)


def _squares(matrix: csr_array) -> np.typing.NDArray[np.float64]:
    return np.asarray(matrix.multiply(matrix).sum(axis=1))
