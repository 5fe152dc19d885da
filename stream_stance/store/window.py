"""Follower-leader weights over a sliding stretch of event time, kept current by reading only what changed."""

import numpy as np
from scipy.sparse import coo_array, csr_array

from stream_stance.observations import Weights
from stream_stance.store.connection import Store
from stream_stance.store.keys import LOG_RECORD, Kind
from stream_stance.store.leaders import leader_ids
from stream_stance.store.log import Records, hours_between, hours_changed, read_log, read_marks


class Window:
    """Holds the log of the hours that it covers."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._hours: dict[int, tuple[Records, int]] = {}
        self._version = 0
        self._epoch = 0

    def move(self, start: int, end: float) -> int:
        """Cover the hours that overlap start <= time < end. Returns how many records came in or left."""
        version, epoch = read_marks(self._store)
        if epoch != self._epoch:
            self._hours.clear()
        covered = hours_between(self._store, start, end)
        moved = sum(len(self._hours.pop(hour)[0]) for hour in self._hours.keys() - set(covered))
        changed = set(hours_changed(self._store, self._version))
        empty = np.empty(0, LOG_RECORD), 0
        stale = {
            hour: self._hours.get(hour, empty)[1]
            for hour in covered
            if hour in changed or hour not in self._hours
        }
        for hour, (records, runs) in read_log(self._store, stale).items():
            self._hours[hour] = np.concatenate([self._hours.get(hour, empty)[0], records]), runs
            moved += len(records)
        self._version, self._epoch = version, epoch
        return moved

    def __len__(self) -> int:
        return sum(len(records) for records, _ in self._hours.values())

    def weights(self) -> Weights:
        records = np.concatenate([np.empty(0, LOG_RECORD), *(records for records, _ in self._hours.values())])
        followers, rows = np.unique(records["follower"], return_inverse=True)
        shape = len(followers), max([*leader_ids(self._store), records["leader"].max(initial=0)]) + 1

        def matrix(kind: Kind) -> csr_array:
            these = records["kind"] == kind
            cells = rows[these], records["leader"][these]
            counts = coo_array((records["sign"][these].astype(np.int32), cells), shape=shape).tocsr()
            counts.eliminate_zeros()
            return counts

        return Weights(followers, matrix(Kind.REPOST), matrix(Kind.FAVOR), matrix(Kind.AGAINST))
