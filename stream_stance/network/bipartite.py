"""What is read straight off the follower-leader weights."""

from collections.abc import Collection

import numpy as np
from scipy.sparse import csr_array

from stream_stance.network.matrices import (
    NONE,
    Labels,
    content_order,
    graph_of,
    membership,
    positive,
    project,
    renumber,
    resized,
    row_numbers,
    with_values,
)
from stream_stance.observations import Weights
from stream_stance.settings.network import StanceWeight


def only_leaders(weights: Weights, leaders: Collection[int]) -> Weights:
    """The same with every other column emptied."""
    kept = np.isin(np.arange(weights.reposts.shape[1]), list(leaders))
    if kept.all():
        return weights
    matrices = weights.reposts, weights.favor, weights.against
    return Weights(weights.followers, *(positive(with_values(m, m.data * kept[m.indices])) for m in matrices))


def stance_links(favor: csr_array, against: csr_array, weight: StanceWeight) -> csr_array:
    """The paper gives two weights: max(favor - against, 0), and favor / (favor + against)."""
    if weight == "net":
        return positive(favor - against)
    quotes = favor + against
    return positive(favor.multiply(with_values(quotes, 1 / quotes.data)).tocsr())


def follower_labels(reposts: csr_array, leader_labels: Labels) -> Labels:
    """Each follower's community, by one vote weighted by its reposts. A tie, or no vote, gives `NONE`."""
    leader_labels = resized(leader_labels, reposts.shape[1])
    ids = np.unique(leader_labels[leader_labels != NONE])
    votes = reposts @ membership(renumber(leader_labels))
    voters, counts = np.flatnonzero(np.diff(votes.indptr)), np.diff(votes.indptr)
    labels = np.full(reposts.shape[0], NONE)
    if len(voters):
        top = votes.data == np.repeat(np.maximum.reduceat(votes.data, votes.indptr[voters]), counts[voters])
        rows = row_numbers(votes)[top]
        labels[rows] = ids[votes.indices[top]]
        labels[np.bincount(rows, minlength=len(labels)) > 1] = NONE
    return labels


def signed_graph(weights: Weights) -> csr_array:
    """For each pair of leaders: followers with the same net stance to both, less those with opposite ones."""
    signs = (weights.favor - weights.against).sign().astype(float)
    pairs = project(signs, signs)
    return graph_of(pairs, pairs.data)


def shuffle_stances(weights: Weights, seed: int) -> Weights:
    """Who quotes whom stays, and the favor and against labels are dealt out among those quotes anew."""
    quotes = positive(weights.favor + weights.against)
    order = content_order(quotes, np.flatnonzero(np.diff(quotes.indptr)))
    cells = with_values(quotes, np.arange(quotes.nnz))[order].data
    favor = np.zeros(quotes.nnz, quotes.dtype)
    favor[cells] = np.random.default_rng(seed).multivariate_hypergeometric(
        quotes.data[cells], int(weights.favor.sum())
    )
    dealt = (positive(with_values(quotes, counts)) for counts in (favor, quotes.data - favor))
    return Weights(weights.followers, weights.reposts, *dealt)
