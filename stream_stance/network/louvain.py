"""Finds the partition of a graph with the highest modularity, with as little of python-louvain as will do."""

import numpy as np
from community import best_partition
from networkx import Graph
from scipy.sparse import csr_array, triu
from scipy.sparse.csgraph import connected_components

from stream_stance.network.matrices import NONE, Floats, Labels, membership, renumber, row_numbers

_GROUPS = 16  # in a random start
_CORES = 48  # python-louvain's time grows with the square of this
_ROUNDS = 6
_WORTH_CHANGING = 1.005  # a warm start stands unless its modularity is beaten by this factor
_TINY = 1e-10


def modularity(graph: csr_array, labels: Labels) -> float:
    """Newman's Q. A leader without a community counts as one of its own; a graph without edges scores 0."""
    total = graph.data.sum()
    if not total:
        return 0.0
    labels = _alone_if_none(labels)
    inside = graph.data @ (np.repeat(labels, np.diff(graph.indptr)) == labels[graph.indices])
    return float(inside / total - np.square(np.bincount(labels, graph.sum(axis=1)) / total).sum())


def modularity_error(graph: csr_array, labels: Labels) -> float | None:
    """The jackknife standard error of Q, leaving out one leader at a time. None if one holds every edge."""
    labels, degrees = _alone_if_none(labels), graph.sum(axis=1)
    links, totals = graph @ membership(labels), np.bincount(labels, degrees)
    own, rest = links[np.arange(len(labels)), labels], degrees.sum() - 2 * degrees
    if rest.min() <= _TINY * degrees.sum():
        return None
    lost = links + membership(labels).multiply(degrees[:, None])
    squares = totals @ totals - 2 * (lost @ totals) + lost.power(2).sum(axis=1)
    scores = ((own.sum() - 2 * own) / rest - squares / rest**2)[degrees > 0]
    return float(np.sqrt((len(scores) - 1) * scores.var()))


def best_of_runs(graph: csr_array, seed: int, runs: int, repeats: int) -> Labels:
    """The best of up to `runs` seeded python-louvain runs.

    It ends early once `repeats` runs have reached the best, or five times as many have failed to beat it.
    """
    upper = triu(graph, format="coo")
    weights = np.where(upper.row == upper.col, upper.data / 2, upper.data)  # networkx counts a loop twice
    network = Graph()
    network.add_nodes_from(range(graph.shape[0]))
    network.add_weighted_edges_from(
        zip(upper.row.tolist(), upper.col.tolist(), weights.tolist(), strict=True)
    )
    best, highest, reached, since = np.arange(graph.shape[0]), -np.inf, 0, 0
    for run in range(runs):
        found = best_partition(network, random_state=seed + run)
        labels = np.array([found[node] for node in network])
        score = modularity(graph, labels)
        if score > highest + _TINY:
            best, highest, reached, since = labels, score, 0, run
        reached += score > highest - _TINY
        if reached >= repeats or run - since >= 5 * repeats:
            break
    return best


def search(graph: csr_array, seed: int, start: Labels | None = None) -> Labels:
    """Louvain on core groups (Ovelgönne and Geyer-Schulz's ensemble scheme). Isolated leaders get `NONE`.

    Quick climbs from random starts mostly agree. The groups that none of the best separates become single
    nodes, python-louvain partitions that small graph, and a last climb polishes the result leader by leader.
    This repeats while it helps. With a `start`, it makes fewer climbs, and prefers what grew from the start.
    """
    hill, random = Hill(graph), np.random.default_rng(seed)
    best, highest = hill.climb(start, random)
    warm, enough = best, highest * _WORTH_CHANGING
    for _ in range(_ROUNDS):
        climbs = [hill.climb(None, random) for _ in range(5 if start is None else 2)]
        ranked = sorted([(best, highest), *climbs], key=lambda climb: -climb[1])
        cores = _cores(graph, [labels for labels, _ in ranked])
        members = membership(cores)
        merged = best_of_runs(members.T @ (graph @ members), seed, *((10, 3) if start is None else (1, 1)))
        found, score = max(ranked[0], hill.climb(merged[cores], random), key=lambda climb: climb[1])
        if score <= (highest if start is None else max(highest, enough)) + _TINY:
            break
        best, highest = found, score
    return connected_parts(graph, warm if start is not None and highest <= enough else best)


def bisect(graph: csr_array, labels: Labels) -> Labels:
    """Merges communities, the closest first, until two are left. Isolated leaders join the largest."""
    labels = renumber(np.where(labels == NONE, np.bincount(labels.clip(0)).argmax(), labels))
    members = membership(labels)
    between = (members.T @ graph @ members).toarray()
    degrees = between.sum(axis=1)
    gains = between - np.outer(degrees, degrees) / (degrees.sum() or 1)
    np.fill_diagonal(gains, -np.inf)
    for _ in range(len(gains) - 2):
        kept, gone = np.unravel_index(gains.argmax(), gains.shape)
        labels[labels == gone] = kept
        gains[kept] = gains[:, kept] = gains[kept] + gains[gone]
        gains[gone] = gains[:, gone] = -np.inf
    return renumber(labels)


def connected_parts(graph: csr_array, labels: Labels) -> Labels:
    """Splits each community into its connected parts, which never lowers Q. Isolated leaders get `NONE`."""
    return renumber(np.where(np.diff(graph.indptr) > 0, _parts(graph, labels), NONE))


class Hill:
    """Louvain's first phase, moving many leaders at once. The graph has no loops."""

    def __init__(self, graph: csr_array) -> None:
        self._rows, self._columns = row_numbers(graph), graph.indices.astype(np.intp)
        self._weights = graph.data / (graph.data.sum() or 1)
        self._degrees = np.bincount(self._rows, self._weights, graph.shape[0])
        self._nodes = np.arange(graph.shape[0])

    def climb(self, start: Labels | None, random: np.random.Generator) -> tuple[Labels, float]:
        """A partition that no single move improves, and its modularity. With no `start`, begins anywhere."""
        if start is None:
            start = random.permutation(len(self._nodes)) % _GROUPS
        labels = np.unique(start, return_inverse=True)[1]
        gains, score = self._gains(labels)
        share = 0.7
        while True:
            targets = gains.argmax(axis=1)
            movers = np.flatnonzero(gains[self._nodes, targets] > gains[self._nodes, labels] + _TINY)
            if not len(movers):
                return labels, score
            movers = random.permutation(movers)[: int(np.ceil(len(movers) * share))]
            tried = labels.copy()
            tried[movers] = targets[movers]
            tried = (np.cumsum(np.bincount(tried) > 0) - 1)[tried]
            new_gains, new_score = self._gains(tried)
            # Moves made together can undo each other. A single one cannot, so fewer are tried until Q rises.
            if new_score > score + _TINY:
                labels, gains, score, share = tried, new_gains, new_score, min(0.9, share * 1.3)
            else:
                share /= 2

    def _gains(self, labels: Labels) -> tuple[Floats, float]:
        """What each leader adds to Q/2 in each community, the last of them empty; and Q."""
        width = labels.max() + 2
        cells = self._rows * width + labels[self._columns]
        links = np.bincount(cells, self._weights, len(labels) * width).reshape(-1, width)
        totals = np.bincount(labels, self._degrees, width)
        gains = links - self._degrees[:, None] * totals
        gains[self._nodes, labels] += self._degrees**2
        return gains, float(links[self._nodes, labels].sum() - totals @ totals)


def _cores(graph: csr_array, ranked: list[Labels]) -> Labels:
    cores = ranked[0]
    for place, labels in enumerate(ranked[1:]):
        finer = renumber(cores * len(labels) + labels)
        if place and finer.max() >= _CORES:
            break
        cores = finer
    return _parts(graph, cores)


def _parts(graph: csr_array, labels: Labels) -> Labels:
    inside = graph.copy()
    inside.data[np.repeat(labels, np.diff(graph.indptr)) != labels[graph.indices]] = 0
    inside.eliminate_zeros()
    parts: Labels = connected_components(inside, connection="strong")[1].astype(np.int64)
    return parts


def _alone_if_none(labels: Labels) -> Labels:
    return renumber(np.where(labels == NONE, labels.max(initial=0) + 1 + np.arange(len(labels)), labels))
