"""The polarization series: one `Bucket` for each stretch of time that had a quote."""

from collections.abc import Iterable
from typing import Any

from msgspec import msgpack

from stream_stance.signals.series import Bucket
from stream_stance.store.connection import Store
from stream_stance.store.keys import PREFIX

SERIES = PREFIX + "series"  # sorted set: Bucket, by its time

_BUCKET = msgpack.Decoder(Bucket)


def read_series(store: Store, start: float = 0, end: float = float("inf")) -> list[Bucket]:
    """The buckets that begin in start <= time < end, in order."""
    return [_BUCKET.decode(stored) for stored in store.redis.zrangebyscore(SERIES, start, f"({end}")]


def latest_buckets(store: Store, count: int = 1) -> list[Bucket]:
    """The last `count` buckets, in order."""
    return [_BUCKET.decode(stored) for stored in store.redis.zrange(SERIES, -count, -1)]


def queue_buckets(transaction: Any, buckets: Iterable[Bucket]) -> None:
    """Add these writes to the caller's transaction. A bucket replaces any that began at the same time."""
    for bucket in buckets:
        transaction.zremrangebyscore(SERIES, bucket.time, bucket.time)
        transaction.zadd(SERIES, {msgpack.encode(bucket): bucket.time})
