"""Follower-leader weights over a sliding stretch of event time, kept current by reading only what changed."""

from collections.abc import Iterator
from copy import copy
from itertools import islice
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from scipy.sparse import csr_array

from stream_stance.observations import Weights
from stream_stance.store.connection import Store
from stream_stance.store.keys import Kind
from stream_stance.store.leaders import leader_ids
from stream_stance.store.log import Records, hours_between, hours_changed, read_log, read_marks
from stream_stance.times import HOUR

END_OF_TIME = 1 << 32

_KINDS = Kind.REPOST, Kind.FAVOR, Kind.AGAINST
_HOURS_AT_ONCE = 256
_RECORDS_AT_ONCE = 3_000_000


class Read(NamedTuple):
    """How much of an hour's log is counted, and how many reposts and stances that comes to."""

    runs: int = 0
    records: int = 0
    events: int = 0


class Extent(Struct, frozen=True):
    """Exactly what a window holds. The log is only appended to, so this is enough to build it again."""

    first: int
    stop: int
    version: int
    epoch: int
    hours: dict[int, Read]


class Window:
    """Holds only the sums. An hour that leaves is read once more, and subtracted."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._clear()

    def _clear(self) -> None:
        self._first = self._stop = self._version = self._epoch = self._events = self._unmerged = 0
        self._hours: dict[int, Read] = {}
        self._pending: list[tuple[Records, int]] = []
        self._followers = np.empty(0, np.uint64)
        self._sums = [csr_array((0, 1), dtype=np.int32) for _ in _KINDS]

    def __len__(self) -> int:
        """Reposts, and quotes for or against."""
        return self._events

    def move(self, start: int, end: int) -> None:
        """Cover the hours that overlap start <= time < end, with everything now stored about them."""
        first, stop = max(start, 0) // HOUR, -(-end // HOUR)
        version, epoch = read_marks(self._store)
        if epoch != self._epoch or first >= self._stop or stop <= self._first:
            self._clear()
            self._first = self._stop = first
        wanted = {hour: 0 for hour in self._hours if not first <= hour < stop}
        if version != self._version and self._first < self._stop:
            changed = (hour for hour in hours_changed(self._store, self._version) if first <= hour < stop)
            wanted |= {hour: self._hours.get(hour, Read()).runs for hour in changed}
        for since, until in (first, self._first), (self._stop, stop):
            if since < until:
                wanted |= dict.fromkeys(hours_between(self._store, since * HOUR, until * HOUR), 0)
        for hour, records, runs in self._read(wanted):
            held = self._hours.pop(hour, Read())
            if first <= hour < stop:
                self._hours[hour] = Read(
                    runs, held.records + len(records), held.events + self._add(records, 1)
                )
            else:
                self._add(records[: held.records], -1)
        self._first, self._stop, self._version, self._epoch = first, stop, version, epoch

    def extent(self) -> Extent:
        return Extent(self._first, self._stop, self._version, self._epoch, dict(self._hours))

    def restore(self, extent: Extent) -> None:
        """Hold what a window once held, without what came since. After an erasure, those hours as now."""
        self._clear()
        if extent.epoch != read_marks(self._store)[1]:
            self.move(extent.first * HOUR, extent.stop * HOUR)
            return
        for hour, records, _ in self._read(dict.fromkeys(extent.hours, 0)):
            self._add(records[: extent.hours[hour].records], 1)
        self._first, self._stop, self._hours = extent.first, extent.stop, dict(extent.hours)
        self._version, self._epoch = extent.version, extent.epoch

    def fork(self) -> "Window":
        """A window that starts out the same and moves on its own."""
        other = copy(self)
        other._hours, other._pending = dict(self._hours), list(self._pending)
        return other

    def weights(self) -> Weights:
        """Followers are sorted. Later moves leave the result as it is."""
        self._merge()
        width = max(self._sums[0].shape[1], max(leader_ids(self._store), default=0) + 1)
        return Weights(self._followers, *(_reshaped(sums, sums.indptr, width) for sums in self._sums))

    def _read(self, wanted: dict[int, int]) -> Iterator[tuple[int, Records, int]]:
        hours = iter(wanted.items())
        while some := dict(islice(hours, _HOURS_AT_ONCE)):
            for hour, (records, runs) in read_log(self._store, some).items():
                yield hour, records, runs

    def _add(self, records: Records, sign: int) -> int:
        events = sign * int(records["sign"].sum(where=records["kind"] <= Kind.AGAINST))
        self._pending.append((records, sign))
        self._events += events
        self._unmerged += len(records)
        if self._unmerged > max(_RECORDS_AT_ONCE, self._sums[0].nnz // 2):
            self._merge()
        return events

    def _merge(self) -> None:
        if not self._pending:
            return
        follower, leader, kind = (
            np.concatenate([records[name] for records, _ in self._pending])
            for name in ("follower", "leader", "kind")
        )
        change = np.concatenate([records["sign"] * sign for records, sign in self._pending], dtype=np.int32)
        self._pending, self._unmerged = [], 0
        counted = np.flatnonzero((kind <= Kind.AGAINST) & (change != 0))
        seen, rows = np.unique(follower[counted], return_inverse=True)
        leader, kind, change = leader[counted].astype(np.int32), kind[counted], change[counted]

        places = np.searchsorted(self._followers, seen)
        new = np.searchsorted(self._followers, seen, side="right") == places
        followers = np.insert(self._followers, places[new], seen[new])
        rows = (places + np.cumsum(new) - new).astype(np.int32)[rows]
        shape = len(followers), max(self._sums[0].shape[1], leader.max(initial=0) + 1)
        merged = []
        for sums, these in zip(self._sums, (kind == wanted for wanted in _KINDS), strict=True):
            grown = _reshaped(sums, np.insert(sums.indptr, places[new], sums.indptr[places[new]]), shape[1])
            merged.append(grown + csr_array((change[these], (rows[these], leader[these])), shape=shape))
        kept = np.append(sum(np.diff(sums.indptr) for sums in merged) > 0, True)
        self._followers = followers[kept[:-1]]
        self._sums = [_reshaped(sums, sums.indptr[kept], shape[1]) for sums in merged]


def read_weights(store: Store, start: int = 0, end: int = END_OF_TIME) -> Weights:
    """The weights of the hours that overlap start <= time < end; by default, of all time."""
    window = Window(store)
    window.move(start, end)
    return window.weights()


def _reshaped(matrix: csr_array, row_starts: NDArray[np.int32], width: int) -> csr_array:
    """The same values, with empty rows added or removed, and perhaps more columns."""
    return csr_array((matrix.data, matrix.indices, row_starts), shape=(len(row_starts) - 1, width))
