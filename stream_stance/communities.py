"""Keeps the repost and stance partitions of the leaders up to date as event time passes."""

from typing import Any

import community
import networkx as nx
from scipy.sparse import csr_array, triu

from stream_stance.settings.communities import CommunitySettings
from stream_stance.store import Store
from stream_stance.store.leaders import load_roster
from stream_stance.store.partitions import Partitions, put_partitions
from stream_stance.store.window import Window

_CHANGE_PER_PASS = 0.1


class CommunityTracker:
    def __init__(self, store: Store, settings: CommunitySettings) -> None:
        self._store = store
        self._length = settings.window
        self._window = Window(store)
        self._changed = 0
        self._unpublished: Partitions | None = None

    def close_hour(self, end: int) -> None:
        """Run a pass if a tenth of the window has changed since the last."""
        self._changed += self._window.move(end - self._length, end)
        if self._changed > _CHANGE_PER_PASS * len(self._window):
            self.refresh(end)

    def refresh(self, end: int) -> None:
        """Run a pass over the window that ends at `end`."""
        self._window.move(end - self._length, end)
        weights, leaders = self._window.weights(), set(load_roster(self._store).leaders)
        networks = {"repost": weights.reposts, "stance": (weights.favor - weights.against).maximum(0)}
        self._unpublished = Partitions(
            end, {name: _louvain(links, leaders) for name, links in networks.items()}
        )
        self._changed = 0

    def publish(self, transaction: Any) -> None:
        if self._unpublished:
            put_partitions(transaction, self._unpublished)
        self._unpublished = None


def _louvain(links: csr_array, leaders: set[int]) -> dict[int, int]:
    """Communities of the projection on leaders, where a pair weighs the product of its links."""
    pairs = triu(links.T.astype(float) @ links.astype(float), k=1).tocoo()
    graph = nx.Graph()
    graph.add_weighted_edges_from(
        edge
        for edge in sorted(zip(pairs.row.tolist(), pairs.col.tolist(), pairs.data.tolist(), strict=True))
        if edge[0] in leaders and edge[1] in leaders
    )
    return dict(community.best_partition(graph, random_state=0))
