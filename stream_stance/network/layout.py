"""A map of the leaders that holds still: a disc for each community, and a seat in it for each leader.

Seats follow a sunflower's spiral. A new community is seated with its best-known leaders in the middle and
each subcommunity in a wedge. After that a leader keeps its seat, and a newcomer takes the innermost free one.
"""

import numpy as np
from scipy.sparse import csr_array

from stream_stance.network.matrices import NONE, Floats, Labels, row_numbers

_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_LEAST_FILLED = 0.6
_EDGES_EACH = 3


def assign_seats(community: Labels, subcommunity: Labels, audience: Labels, held: Labels) -> Labels:
    """`held` is the seat of each leader who has stayed in its community, and `NONE` for the others."""
    seats = np.zeros(len(community), np.int64)
    by_fame = np.argsort(-audience, kind="stable")
    for label in np.unique(community[community != NONE]):
        members = by_fame[community[by_fame] == label]
        seats[members], new = held[members], members[held[members] == NONE]
        if len(new) < len(members) and len(members) >= _LEAST_FILLED * (held[members].max() + 1):
            seats[new] = np.setdiff1d(np.arange(len(members)), held[members])[: len(new)]
            continue
        around = np.argsort(np.arange(len(members)) * _GOLDEN_ANGLE % (2 * np.pi))
        wedge = np.sort(subcommunity[members])
        seats[members[np.argsort(subcommunity[members], kind="stable")]] = around[np.lexsort((around, wedge))]
    return seats


def positions(community: Labels, seats: Labels) -> Floats:
    """(x, y) within the unit circle. The discs stand in a ring by id, and leaders without one on the rim."""
    points = np.exp(1j * _GOLDEN_ANGLE * np.arange(len(community)))
    placed = community != NONE
    if placed.any():
        disc = np.unique(community[placed], return_inverse=True)[1]
        radii = np.zeros(disc.max() + 1)
        np.maximum.at(radii, disc, np.ceil(np.sqrt(seats[placed] + 1)) + 0.5)
        bearings = np.exp(2j * np.pi * (np.cumsum(radii) - radii / 2 - radii[0] / 2) / radii.sum())
        apart = np.abs(bearings[:, None] - bearings) + np.diag(np.full(len(radii), np.inf))
        ring = 1.15 * ((radii[:, None] + radii) / apart).max()
        inside = np.sqrt(seats[placed] + 0.5) * np.exp(1j * _GOLDEN_ANGLE * seats[placed])
        points[placed] = (inside - ring * bearings[disc]) * 0.95 / (ring + radii.max())
    return np.round(np.column_stack([points.real, points.imag]), 4)


def strongest_edges(graph: csr_array) -> tuple[tuple[int, int, float], ...]:
    """Each leader's few heaviest edges, each listed once, with the heaviest of all scaled to 1."""
    rows, left = row_numbers(graph), graph.data.copy()
    linked = np.flatnonzero(np.diff(graph.indptr))
    edges: dict[tuple[int, ...], float] = {}
    for _ in range(_EDGES_EACH if graph.nnz else 0):
        heaviest = np.repeat(np.maximum.reduceat(left, graph.indptr[linked]), np.diff(graph.indptr)[linked])
        found = np.flatnonzero((left == heaviest) & (left > 0))
        found = found[np.unique(rows[found], return_index=True)[1]]
        ends = np.sort([rows[found], graph.indices[found]], axis=0).tolist()
        edges.update(zip(zip(*ends, strict=True), (left[found] / graph.data.max()).tolist(), strict=True))
        left[found] = 0
    return tuple((a, b, float(f"{weight:.3g}")) for (a, b), weight in sorted(edges.items()))
