"""Which community each follower belonged to at a recorded partition pass."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stance_services.results.snapshot import Snapshot
from stream_stance.network.bipartite import follower_labels
from stream_stance.observations import JudgedQuote
from stream_stance.signals.polarization import Labels
from stream_stance.store.partitions import read_partitions
from stream_stance.store.window import read_weights


class Audiences(NamedTuple):
    """From the reposts of start <= time < end. `followers` are sorted."""

    start: int
    end: int
    leaders: dict[int, int]
    followers: NDArray[np.uint64]
    communities: NDArray[np.int64]

    def labels(self, quotes: Sequence[JudgedQuote]) -> Labels:
        wanted = np.unique(np.array([quote.follower for quote in quotes], np.uint64))
        found, places, _ = np.intersect1d(self.followers, wanted, assume_unique=True, return_indices=True)
        return Labels(self.leaders, dict(zip(found.tolist(), self.communities[places].tolist(), strict=True)))


def audiences_at(snapshot: Snapshot, time: int) -> Audiences:
    """The window is read once for each pass."""
    if not (partitions := read_partitions(snapshot.store, time)):
        return Audiences(time, time, {}, np.empty(0, np.uint64), np.empty(0, np.int64))

    def vote() -> Audiences:
        weights = read_weights(snapshot.store, partitions.start, partitions.time)
        labels = follower_labels(weights.reposts, partitions.repost.labels())
        placed = labels >= 0
        leaders = partitions.repost.by_leader()
        return Audiences(
            partitions.start, partitions.time, leaders, weights.followers[placed], labels[placed]
        )

    return snapshot.keep(("audiences", partitions.time), vote)
