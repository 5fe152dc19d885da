"""One network's communities, by either method. The live analysis and the offline commands both come here."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array, vstack

from stream_stance.network.bipartite import stance_links
from stream_stance.network.biwcm import validated_graph
from stream_stance.network.louvain import Hill, best_of_runs, connected_parts, modularity, search
from stream_stance.network.matrices import (
    NONE,
    Labels,
    Mask,
    content_order,
    positive,
    renumber,
    resized,
    row_blocks,
    with_values,
)
from stream_stance.network.partition import Verdict
from stream_stance.network.stratified import COMMUNITIES_Z, FEWEST_LEADERS, Audiences, Evidence
from stream_stance.observations import Weights
from stream_stance.roster import check_size
from stream_stance.settings.network import NetworkSettings

_WELL_SUPPORTED = 5  # followers shared with other leaders
_ENOUGH_FOLLOWERS = 50  # to take finding nothing for an answer
_MOST_LINKS = 1_000  # a follower of more leaders says little, and would add half a million pairs
_LOUVAIN_EDGES = 250_000  # in one python-louvain run, which takes seconds at this size
_LOUVAIN_WORK = 70_000_000  # edges times runs: 1,000 runs on the paper's 367 leaders


@dataclass(frozen=True)
class Detection:
    """Each array has a value for each column of the input. Without structure, every label is `NONE`.

    Subcommunities are numbered across communities, and a community that does not divide is its own one.
    `weak` marks a leader whose place rests on few followers, or is a close call. `audience` counts followers.
    `graph` is what was partitioned, and `evidence` the default method's held-out test. Modularity is reported
    on `shared`, the projection before chance is taken off: on `graph` even faint blocs would score high.
    """

    verdict: Verdict
    community: Labels
    subcommunity: Labels
    weak: Mask
    audience: Labels
    graph: csr_array
    shared: csr_array
    evidence: Evidence | None = None

    @classmethod
    def nothing(cls, leaders: int) -> "Detection":
        none, zeros = np.full(leaders, NONE), np.zeros(leaders, np.int64)
        empty = csr_array((leaders, leaders))
        return cls(Verdict.NOT_ENOUGH_DATA, none, none, zeros > 0, zeros, empty, empty)

    @property
    def modularity(self) -> float | None:
        return modularity(self.shared, self.community) if self.verdict is Verdict.STRUCTURE else None


def detect(
    weights: csr_array,
    settings: NetworkSettings,
    start: tuple[Labels, Labels] | None = None,
    *,
    continuous: bool = False,
) -> Detection:
    """Communities of the columns of a followers by leaders matrix. The order of its rows makes no difference.

    `start` is an earlier result's communities and subcommunities. `continuous` says that the weights are not
    counts. Raises StanceError past the limit on leaders.
    """
    weights = positive(weights)
    degrees = np.diff(weights.indptr)
    most = _MOST_LINKS if settings.method == "stratified" else weights.shape[1]
    audience, shared = _audiences(weights, most)
    check_size(np.flatnonzero(audience))
    linking = (degrees >= 2) & (degrees <= most)
    active = np.flatnonzero(audience if settings.method == "biwcm" else shared)
    before = start and (resized(start[0], len(audience))[active], resized(start[1], len(audience))[active])
    if before and (before[0] == NONE).all():
        before = None

    if not shared.any():
        found = Detection.nothing(len(active))
    elif settings.method == "biwcm":
        counts = _compact(with_values(weights, weights.data.astype(float)), degrees >= 1, active)
        found = _by_biwcm(vstack(counts, format="csr"), settings, before[0] if before else None, continuous)
    else:
        links = _compact(with_values(weights, np.ones(weights.nnz, bool)), linking, active)
        found = _by_strata(links, settings.network_seed, *(before or (None, None)))
    if found.community.max(initial=NONE) >= 1:
        return _spread(found, active, audience, shared < _WELL_SUPPORTED)
    enough = linking.sum() >= _ENOUGH_FOLLOWERS and np.sum(shared >= _WELL_SUPPORTED) >= FEWEST_LEADERS
    verdict = Verdict.NO_STRUCTURE if enough else Verdict.NOT_ENOUGH_DATA
    return replace(
        Detection.nothing(len(audience)), verdict=verdict, audience=audience, evidence=found.evidence
    )


def detect_stance(
    weights: Weights, settings: NetworkSettings, start: tuple[Labels, Labels] | None = None
) -> Detection:
    links = stance_links(weights.favor, weights.against, settings.stance_weight)
    return detect(links, settings, start, continuous=settings.stance_weight == "fraction")


def _audiences(weights: csr_array, most: int) -> tuple[Labels, Labels]:
    """Each leader's followers, and those of them that have 2 to `most` leaders."""
    audience, shared = np.zeros((2, weights.shape[1]), np.int64)
    for block in row_blocks(weights):
        degrees = np.diff(block.indptr)
        audience += np.bincount(block.indices, minlength=len(audience))
        linking = np.repeat((degrees >= 2) & (degrees <= most), degrees)
        shared += np.bincount(block.indices[linking], minlength=len(audience))
    return audience, shared


def _compact(matrix: csr_array, rows: Mask, columns: Labels) -> list[csr_array]:
    """Blocks of these rows, in an order given by their content, and of the columns that hold their values."""
    if len(columns) < matrix.shape[1]:
        places = np.zeros(matrix.shape[1], matrix.indices.dtype)
        places[columns] = np.arange(len(columns))
        matrix = csr_array((matrix.data, places[matrix.indices], matrix.indptr), (len(rows), len(columns)))
    return list(row_blocks(matrix, content_order(matrix, np.flatnonzero(rows))))


def _by_strata(
    links: list[csr_array], seed: int, start: Labels | None, finer_start: Labels | None
) -> Detection:
    audiences, nothing = Audiences(links, seed), Detection.nothing(links[0].shape[1])
    evidence = audiences.examine()
    if not evidence.reaches(audiences.bar(COMMUNITIES_Z)):
        evidence = audiences.examine_closely()
    if not evidence.reaches(audiences.bar(COMMUNITIES_Z)):
        if not (apart := audiences.disjoint()):
            return replace(nothing, evidence=evidence)
        evidence = apart
    labels = search(audiences.graph, seed, start)
    finer, weak = audiences.subdivide(labels, finer_start), audiences.doubtful(labels)
    return replace(
        nothing,
        community=labels,
        subcommunity=finer,
        weak=weak,
        graph=audiences.graph,
        shared=audiences.shared,
        evidence=evidence,
    )


def _by_biwcm(
    weights: csr_array, settings: NetworkSettings, start: Labels | None, continuous: bool
) -> Detection:
    graph = validated_graph(weights, settings.false_discovery_rate, continuous=continuous)
    edges, seed, nothing = graph.nnz // 2, settings.network_seed, Detection.nothing(weights.shape[1])
    if not edges:
        return nothing
    if start is not None or edges > _LOUVAIN_EDGES:
        labels = search(graph, seed, start)
    else:
        runs = min(settings.louvain_runs, _LOUVAIN_WORK // edges)
        labels = best_of_runs(graph, seed, runs, settings.louvain_repeats)
        labels = connected_parts(graph, Hill(graph).climb(labels, np.random.default_rng(seed))[0])
    return replace(nothing, community=labels, subcommunity=labels, graph=graph, shared=graph)


def _spread(found: Detection, active: Labels, audience: Labels, thin: Mask) -> Detection:
    """From the columns that took part back to all of them."""
    community, subcommunity, weak = np.full(len(thin), NONE), np.full(len(thin), NONE), thin.copy()
    community[active], subcommunity[active] = found.community, renumber(found.subcommunity)
    weak[active] |= found.weak
    graph, shared = (
        csr_array((edges.data, (active[edges.row], active[edges.col])), shape=(len(thin), len(thin)))
        for edges in (found.graph.tocoo(), found.shared.tocoo())
    )
    weak &= community != NONE
    return Detection(
        Verdict.STRUCTURE, community, subcommunity, weak, audience, graph, shared, found.evidence
    )
