"""Which community each leader and follower belonged to at one partition pass."""

from collections.abc import Sequence

import numpy as np

from stream_stance.network.bipartite import follower_labels
from stream_stance.network.matrices import NONE
from stream_stance.network.partition import Partition
from stream_stance.observations import JudgedQuote, Weights
from stream_stance.signals.polarization import Labels


class Membership:
    """Followers are placed by their reposts in `weights`, the window from which `partition` was found."""

    def __init__(self, partition: Partition, weights: Weights) -> None:
        self._leaders = partition.by_leader()
        labels = follower_labels(weights.reposts, partition.labels())
        self._followers, self._labels = weights.followers[labels != NONE], labels[labels != NONE]

    def of(self, followers: Sequence[int]) -> dict[int, int]:
        """The community of each of them that has one."""
        if not len(self._followers):
            return {}
        wanted = np.array(followers, np.uint64)
        places = np.searchsorted(self._followers, wanted).clip(max=len(self._followers) - 1)
        known = self._followers[places] == wanted
        return dict(zip(wanted[known].tolist(), self._labels[places[known]].tolist(), strict=True))

    def labels(self, quotes: Sequence[JudgedQuote]) -> Labels:
        return Labels(self._leaders, self.of([quote.follower for quote in quotes]))
