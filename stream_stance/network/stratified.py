"""The default method: audiences shared beyond chance, and a held-out test of whether they form communities.

Any graph can be cut into groups with a fair modularity. So the followers are dealt into two halves, and
groups found in one half must also keep the other half's audiences apart. Only then are all followers used to
find the communities. The same is repeated inside each community.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import add

import numpy as np
from scipy.sparse import coo_array, csr_array

from stream_stance.network.louvain import Hill, bisect, search
from stream_stance.network.matrices import (
    Floats,
    Labels,
    Mask,
    column_groups,
    graph_of,
    membership,
    project,
    renumber,
    with_values,
)
from stream_stance.network.strata import STRATUM, Chance, degree_tally, follower_weight

FEWEST_LEADERS = 4
_FEWEST_FOLLOWERS = 6
COMMUNITIES_Z = 2.7
_SUBCOMMUNITIES_Z = 3.0
_MOST_CUTS = 6
_WORTH_A_CUT = 0.09  # separation of the two parts, among all followers
_CLEAR_MARGIN = 2.0  # standard deviations
_ONE_STRATUM = 1 << 62


@dataclass(frozen=True)
class Evidence:
    """How groups found in half of the followers fared in the other half, averaged over both ways round.

    `z` is the excess of audience shared within groups, in standard deviations. `separation` is
    1 - observed/expected audience shared between groups: 0 by chance, 1 if nobody crosses.
    """

    z: float
    separation: float

    def reaches(self, bar: "Evidence") -> bool:
        return self.z >= bar.z and self.separation >= bar.separation


_DISJOINT = Evidence(z=3.0, separation=0.8)


@dataclass(frozen=True)
class _Sample:
    """Some followers, the weight that they give each pair of leaders, and what chance would give."""

    tally: csr_array
    shared: coo_array
    stratum: int = STRATUM

    @classmethod
    def of(cls, links: csr_array) -> "_Sample":
        degrees = np.diff(links.indptr)
        weighted = with_values(links, np.repeat(follower_weight(degrees), degrees))
        return cls(degree_tally(links), project(links, weighted))

    def __add__(self, other: "_Sample") -> "_Sample":
        return _Sample(self.tally + other.tally, (self.shared + other.shared).tocoo(), self.stratum)

    @cached_property
    def chance(self) -> Chance:
        return Chance.fit(self.tally, self.stratum)

    def graph(self) -> csr_array:
        """Shared weight beyond chance, plus one standard deviation.

        Modularity removes that even background, and without it the evidence that lies below chance
        would be cut off. A trace of every shared follower remains, so that no linked leader is left isolated.
        """
        mean, variance = self.chance.at(self.shared)
        excess = self.shared.data - mean + np.sqrt(variance)
        return graph_of(self.shared, np.maximum(excess, 1e-3 * self.shared.data))

    def test(self, labels: Labels) -> tuple[float, float]:
        shared = self.shared
        mean, variance = self.chance.inside(labels)
        excess = shared.data @ (labels[shared.row] == labels[shared.col]) - mean
        return excess / np.sqrt(variance + 1e-3), excess / max(shared.data.sum() - mean, 1e-3)


class Audiences:
    """Followers' links to some leaders, as ones, in blocks of rows. Their order decides the halves."""

    def __init__(self, blocks: Sequence[csr_array], seed: int) -> None:
        self._blocks, self._seed, self._leaders = blocks, seed, blocks[0].shape[1]
        self._halves: list[_Sample] = []

    def bar(self, z: float) -> Evidence:
        """With enough followers the least flaw in the null model is significant, so size must count too.

        The flaw grows where a few leaders hold most links: in simulation it is a third of H^2, where H is the
        sum of the leaders' squared shares.
        """
        links = sum((half.chance.mass @ half.chance.p for half in self._halves), np.zeros(self._leaders))
        return Evidence(z, 0.004 + float(links @ links / (links.sum() ** 2 or 1)) ** 2)

    def examine(self) -> Evidence:
        """The held-out test, after a quick look for groups. Call it first."""
        linking = [np.flatnonzero(np.diff(block.indptr) >= 2) for block in self._blocks]
        if self._leaders < FEWEST_LEADERS or sum(map(len, linking)) < _FEWEST_FOLLOWERS:
            return Evidence(0.0, 0.0)
        random, dealt = np.random.default_rng(self._seed), 0
        for block, rows in zip(self._blocks, linking, strict=True):
            side, dealt = (dealt + random.permutation(len(rows))) % 2, dealt + len(rows)
            new = [_Sample.of(block[rows[side == half]]) for half in (0, 1)]
            self._halves = list(map(add, self._halves, new)) if self._halves else new
        return self._cross_test(self._climb)

    def examine_closely(self) -> Evidence:
        """The same after a full search, which faint communities need."""
        if not self._halves:
            return Evidence(0.0, 0.0)
        return self._cross_test(lambda graph: search(graph, self._seed).clip(0))

    def disjoint(self) -> Evidence | None:
        """Strata hide communities that differ wholly in how active their followers are. Audiences that hardly
        overlap are communities all the same, so this looks again without strata, and keeps that if so."""
        if not self._halves:
            return None
        self._halves = [replace(half, stratum=_ONE_STRATUM) for half in self._halves]
        evidence = self._cross_test(self._climb)
        return evidence if evidence.reaches(_DISJOINT) else None

    @cached_property
    def graph(self) -> csr_array:
        return self._whole.graph()

    @property
    def shared(self) -> csr_array:
        return graph_of(self._whole.shared, self._whole.shared.data)

    def doubtful(self, labels: Labels) -> Mask:
        """Leaders whose excess audience in their own community is not clearly above that in every other."""
        mean, variance = self._whole.chance.towards(labels)
        excess = self._towards(labels) - mean
        own = np.arange(len(labels)), np.maximum(labels, 0)
        noise = np.sqrt(np.maximum(variance + variance[own][:, None], 1e-9))
        margins = np.where(excess > 0, (excess[own][:, None] - excess) / noise, np.inf)
        margins[own] = excess[own] / np.sqrt(np.maximum(variance[own], 1e-9))
        result: Mask = margins.min(axis=1) < _CLEAR_MARGIN
        return result

    def subdivide(self, labels: Labels, start: Labels | None, cuts: int = _MOST_CUTS) -> Labels:
        """Cuts each community in two, and each part again, for as long as the test finds structure in it."""
        finer = labels.copy()
        for pieces in zip(*(column_groups(b, labels, FEWEST_LEADERS) for b in self._blocks), strict=True):
            members, inner = pieces[0][0], Audiences([links for _, links in pieces], self._seed)
            if not inner.examine().reaches(inner.bar(_SUBCOMMUNITIES_Z)):
                continue
            before = None if start is None else start[members]
            parts = inner._settle(bisect(inner.graph, search(inner.graph, self._seed, before)))
            if not parts.max() or inner._whole.test(parts)[1] < _WORTH_A_CUT:
                continue
            if cuts > 1:
                parts = inner.subdivide(parts, before, cuts - 1)
            finer[members] = finer.max() + 1 + parts
        return renumber(finer)

    def _settle(self, labels: Labels) -> Labels:
        """Gives each leader the part whose audience its own resembles most (a degree-corrected block model).

        Modularity favours parts of equal weight, so it pads a small faction with members of a large one.
        """
        for _ in range(10):
            members = membership(labels)
            observed, expected = self._towards(labels), self._whole.chance.towards(labels)[0].clip(0)
            affinity = (members.T @ observed + 1) / (members.T @ expected + 1)
            likelihood = observed @ np.log(affinity).T - expected @ affinity.T + np.log(members.sum(axis=0))
            before, labels = labels, renumber(likelihood.argmax(axis=1))
            if (labels == before).all():
                break
        return labels

    def _towards(self, labels: Labels) -> Floats:
        """Leaders by communities: the weight that they share."""
        shared, members = self._whole.shared, membership(labels)
        result: Floats = (shared @ members + shared.T @ members).toarray()
        return result

    @cached_property
    def _whole(self) -> _Sample:
        return self._halves[0] + self._halves[1]

    def _climb(self, graph: csr_array) -> Labels:
        return Hill(graph).climb(None, np.random.default_rng(self._seed))[0]

    def _cross_test(self, find: Callable[[csr_array], Labels]) -> Evidence:
        scores = [held_out.test(find(seen.graph())) for seen, held_out in (self._halves, self._halves[::-1])]
        return Evidence(*np.mean(scores, axis=0).tolist())
