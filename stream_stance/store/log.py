"""Reads the hourly log: every change to a weight, filed under its event's hour.

An hour's list is only appended to, so a reader that remembers how many runs it has read needs only the rest.
Erasure and retention rewrite lists, and raise the epoch: a reader that sees a new epoch starts again.
"""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from stream_stance.store import keys
from stream_stance.store.connection import Store
from stream_stance.times import DAY, HOUR

Records = NDArray[np.void]  # of keys.LOG_RECORD

_STRAY_EVENTS = 100


def read_marks(store: Store) -> tuple[int, int]:
    """(version, epoch). The version rises with every write."""
    version, epoch = store.redis.hmget(keys.META, "version", "epoch")
    return int(version or 0), int(epoch or 0)


def hours_between(store: Store, start: float, end: float, limit: int = -1) -> list[int]:
    """The hours with events that overlap start <= time < end, in order. `end` may be infinite."""
    stop = end if end == float("inf") else -(-end // HOUR) * HOUR
    return [int(hour) for hour in store.redis.zrangebyscore(keys.HOURS, start, f"({stop}", 0, limit)]


def hours_changed(store: Store, since: int) -> list[int]:
    """The hours that a write after version `since` has touched."""
    return sorted(int(hour) for hour in store.redis.zrangebyscore(keys.CHANGES, f"({since}", "+inf"))


def read_log(store: Store, read: Mapping[int, int]) -> dict[int, tuple[Records, int]]:
    """Given how many runs of each hour have been read: its further records, and the new number of runs."""
    with store.redis.pipeline(transaction=False) as pipe:
        for hour, runs in read.items():
            pipe.lrange(f"{keys.LOG}{hour}", runs, -1)
        return {
            hour: (np.frombuffer(b"".join(new), keys.LOG_RECORD), runs + len(new))
            for (hour, runs), new in zip(read.items(), pipe.execute(), strict=True)
        }


def read_gaps(store: Store, start: int = 0, end: float = float("inf")) -> list[tuple[int, int]]:
    """The (start, end) of each gap in collection that overlaps the range."""
    gaps = [tuple(map(int, gap.split())) for gap in store.redis.zrangebyscore(keys.GAPS, f"({start}", "+inf")]
    return sorted((first, last) for first, last in gaps if first < end)


def first_time(store: Store) -> int | None:
    """The start of the first hour with an event."""
    return next((hour * HOUR for hour in hours_between(store, 0, float("inf"), limit=1)), None)


def last_time(store: Store, now: float) -> int | None:
    """The time of the latest event, passing over stray dates, which must not move the clock.

    Stray are the last few events if a week of silence precedes them and a hundred times as many came before,
    and any that lie in the future after a day of silence.
    """
    total = int(store.redis.hget(keys.COUNTS, "applied") or 0)
    end, events, later = None, 0, None
    for hour, latest in _hours_backwards(store):
        if later is not None and (
            (later > now and later - latest > DAY) or (later - latest > 7 * DAY and events * 100 < total)
        ):
            end = None
        end, later = end or latest, hour * HOUR
        if later <= now:
            events += len(read_log(store, {hour: 0})[hour][0])
            if events > _STRAY_EVENTS:
                break
    return end


def _hours_backwards(store: Store) -> Iterator[tuple[int, int]]:
    offset = 0
    while page := store.redis.zrevrange(keys.HOURS, offset, offset + 99, withscores=True):
        yield from ((int(hour), int(latest)) for hour, latest in page)
        offset += len(page)
