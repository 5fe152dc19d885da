"""The stored partitions of the leaders: the one on display, every recorded one, and what changed between."""

from collections.abc import Iterable
from typing import Any, TypeVar

from msgspec import Struct, msgpack

from stream_stance.network import listing
from stream_stance.network.partition import Change, Partitions
from stream_stance.settings.network import NetworkSettings
from stream_stance.store.connection import Store
from stream_stance.store.keys import PREFIX
from stream_stance.store.leaders import known_leaders

T = TypeVar("T")

_SHOWN = PREFIX + "partitions:shown"  # MessagePack, as are the values below
_SETTINGS = PREFIX + "partitions:settings"  # with which those were found
_PASSES = PREFIX + "partitions:passes"  # hash: time -> Partitions
_TIMES = PREFIX + "partitions:times"  # sorted set: the times of those
_CHANGES = PREFIX + "partitions:changes"  # sorted set: each pass's changes, by time
_CHECKPOINT = PREFIX + "partitions:checkpoint"


def show_partitions(transaction: Any, partitions: Partitions, settings: NetworkSettings) -> None:
    transaction.mset({_SHOWN: msgpack.encode(partitions), _SETTINGS: msgpack.encode(settings)})


def record_pass(transaction: Any, partitions: Partitions, changes: Iterable[Change]) -> None:
    time = partitions.time
    transaction.hset(_PASSES, time, msgpack.encode(partitions)).zadd(_TIMES, {time: time})
    if changes := list(changes):
        transaction.zadd(_CHANGES, {msgpack.encode(changes): time})


def put_checkpoint(transaction: Any, checkpoint: Struct) -> None:
    transaction.set(_CHECKPOINT, msgpack.encode(checkpoint))


def read_checkpoint(store: Store, kind: type[T]) -> T | None:
    """What the tracker needs, besides the last recorded pass, to carry on."""
    return _decode(store.redis.get(_CHECKPOINT), kind)


def read_partitions(store: Store, at: float | None = None) -> Partitions | None:
    """The partitions on display, or with `at` the last that were recorded by that time."""
    if at is None:
        return _decode(store.redis.get(_SHOWN), Partitions)
    times = store.redis.zrevrangebyscore(_TIMES, at, "-inf", 0, 1)
    return _decode(store.redis.hget(_PASSES, times[0]), Partitions) if times else None


def read_network_settings(store: Store) -> NetworkSettings:
    """The settings with which the partitions on display were found."""
    return _decode(store.redis.get(_SETTINGS), NetworkSettings) or NetworkSettings()


def pass_times(store: Store, start: float = 0, end: float = float("inf")) -> list[int]:
    """The times of the recorded passes, start <= time <= end."""
    return [int(time) for time in store.redis.zrangebyscore(_TIMES, start, end)]


def read_changes(store: Store, start: float = 0, end: float = float("inf")) -> list[Change]:
    """Births, ends, splits, merges and moves, in order, start <= time <= end."""
    passes = store.redis.zrangebyscore(_CHANGES, start, end)
    return [change for changes in passes for change in msgpack.decode(changes, type=list[Change])]


def list_communities(store: Store, at: float | None = None) -> list[listing.Row]:
    """A row for each leader in each network of `read_partitions`."""
    if not (found := read_partitions(store, at)):
        return []
    leaders = known_leaders(store)
    return [*listing.rows(found.repost, leaders), *listing.rows(found.stance, leaders)]


def _decode(data: bytes | None, kind: type[T]) -> T | None:
    return None if data is None else msgpack.decode(data, type=kind)
