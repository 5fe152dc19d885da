"""Ages out follower-level data. Series, partitions and alerts are aggregates, and stay."""

import numpy as np

from stream_stance.store import alerts, audit, keys
from stream_stance.store.connection import Store
from stream_stance.store.erasure import drop_claims, erase_ids
from stream_stance.store.log import hours_between, read_log
from stream_stance.store.progress import invalidate
from stream_stance.store.weights import has_weights
from stream_stance.times import HOUR

FLEETING_SECONDS = 72 * HOUR


def age_out(store: Store, cutoff: int) -> None:
    """Drop all that happened before `cutoff`, a whole hour, and refuse it from now on."""
    if cutoff <= int(store.redis.hget(keys.META, "aged") or 0):
        return
    cutoff = max(cutoff, int(store.redis.hget(keys.META, "cutoff") or 0))
    store.redis.hset(keys.META, "cutoff", cutoff)
    for hour in hours_between(store, 0, cutoff):
        erase_ids(store, np.unique(read_log(store, {hour: 0})[hour][0]["id"]).tolist())
        with store.redis.pipeline() as transaction:
            transaction.delete(f"{keys.LOG}{hour}").zrem(keys.HOURS, hour).zrem(keys.CHANGES, hour).execute()
    _drop_tombstones(store, keys.TOMBSTONES, cutoff)
    drop_claims(store, lambda author, time: time < cutoff)
    for account, standing in store.redis.hscan_iter(keys.STANDING, count=5_000):
        since, hidden = keys.STANDING_VALUE.unpack(standing)
        if since < cutoff and not (hidden and has_weights(store, account)):
            store.redis.hdel(keys.STANDING, account)
    invalidate(store)
    alerts.drop_evidence(store, cutoff)
    audit.drop_orphans(store)
    store.redis.hset(keys.META, "aged", cutoff)


def drop_rejected(store: Store, before: float) -> None:
    """Rejected records have no event time, so they go by when they arrived."""
    store.redis.zremrangebyscore(keys.REJECTED, "-inf", before)


def expire_fleeting(store: Store, now: float) -> None:
    """Forget the deletes from a whole network's feed that have matched nothing in 72 hours."""
    _drop_tombstones(store, keys.FLEETING, now - FLEETING_SECONDS)


def _drop_tombstones(store: Store, shelf: str, before: float) -> None:
    while runs := store.redis.zrangebyscore(shelf, "-inf", f"({before}", 0, 500):
        erase_ids(store, np.frombuffer(b"".join(runs), "<u8").tolist(), only_unseen=True)
        store.redis.zrem(shelf, *runs)
