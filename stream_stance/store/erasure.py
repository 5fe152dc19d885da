"""Removes accounts from the store for good.

Marking an account is one step, after which every write refuses it. The removal itself takes many steps, each
of which can be repeated, and stays queued until all are done: whoever comes next finishes it.
"""

from collections.abc import Callable, Collection
from itertools import islice

import msgspec
import numpy as np
from numpy.typing import NDArray

from stream_stance.events import Rejected
from stream_stance.store import alerts, audit, keys
from stream_stance.store.connection import Store
from stream_stance.store.embedded import compact
from stream_stance.store.keys import to_bytes, to_number
from stream_stance.store.leaders import leader_ids, load_roster, retire_leaders
from stream_stance.store.log import Records, hours_between
from stream_stance.store.progress import invalidate
from stream_stance.store.weights import has_weights, parse_pseudonym
from stream_stance.store.writer import write
from stream_stance.store.writes import Writes, words

_HOURS_AT_ONCE = 48
_IDS_AT_ONCE = 10_000


def identify_account(store: Store, name: str) -> tuple[bytes, bool]:
    """The hash of the account meant by an id, a pseudonym or a leader's handle, and whether it is known."""
    if (number := load_roster(store).find(name)) is not None:
        return store.account_hash(leader_ids(store)[number]), True
    candidates = [
        store.account_hash(id) for id in (name, name.removeprefix("@"), name.removeprefix("@").lower())
    ]
    if (follower := parse_pseudonym(name)) is not None:
        candidates.insert(0, to_bytes(follower))
    known = [account for account in candidates if has_weights(store, account)]
    return (known or candidates)[0], bool(known)


def mark_forgotten(store: Store, accounts: Collection[bytes]) -> None:
    """Refuse these hashed accounts from now on, and queue their removal."""
    with store.redis.pipeline() as transaction:
        transaction.sadd(keys.FORGOTTEN, *accounts).sadd(keys.ERASING, *accounts).execute()


def erase_marked(store: Store) -> int:
    """Finish every queued removal, on disk too if the server is ours. Returns how many events went."""
    if not (accounts := store.redis.smembers(keys.ERASING)):
        return 0
    numbers = [number for number, name in leader_ids(store).items() if store.account_hash(name) in accounts]
    if numbers:
        store.redis.sadd(keys.RETIRED, *numbers)
        drop_claims(store, lambda author, time: to_bytes(author) in accounts)
        _erase_positions(store, accounts)
    followers = [to_number(account) for account in accounts]
    erased = _erase_events(store, followers, numbers)
    _erase_rejected(store, accounts)
    audit.drop_orphans(store)
    store.redis.hdel(keys.STANDING, *accounts)
    invalidate(store)
    alerts.erase(store, followers)
    retire_leaders(store, numbers)
    if store.folder:
        compact(store.redis)
    store.redis.srem(keys.ERASING, *accounts)
    return erased


def erase_ids(store: Store, ids: Collection[int], *, only_unseen: bool = False) -> None:
    """Undo these events and drop their ledger entries, leaving the log to the caller."""
    remaining = iter(ids)
    while chunk := list(islice(remaining, _IDS_AT_ONCE)):
        writes = Writes(store)
        for hashed_id in chunk:
            writes.erase(to_bytes(hashed_id), only_unseen=only_unseen)
        write(store, writes)


def drop_claims(store: Store, unwanted: Callable[[int, int], bool]) -> None:
    """Remove the leaders' texts for which `unwanted(author, time)` holds."""
    stored = store.redis.hscan_iter(keys.CLAIMS, count=5_000)
    doomed = (claim for claim, value in stored if unwanted(*keys.CLAIM_HEAD.unpack_from(value)))
    while chunk := list(islice(doomed, _IDS_AT_ONCE)):
        store.redis.hdel(keys.CLAIMS, *chunk)


def _erase_events(store: Store, followers: list[int], leaders: list[int]) -> int:
    """Runs are replaced in place, so that a writer who is appending meanwhile loses nothing."""
    wanted, erased = np.array(followers, np.uint64), 0

    def theirs(records: Records) -> NDArray[np.bool_]:
        return np.isin(records["follower"], wanted) | np.isin(records["leader"], leaders)

    hours = hours_between(store, 0, float("inf"))
    for first in range(0, len(hours), _HOURS_AT_ONCE):
        names = [f"{keys.LOG}{hour}" for hour in hours[first : first + _HOURS_AT_ONCE]]
        with store.redis.pipeline(transaction=False) as pipe:
            for name in names:
                pipe.lrange(name, 0, -1)
            runs = [
                (name, *run)
                for name, log in zip(names, pipe.execute(), strict=True)
                for run in enumerate(log)
            ]
            records = np.frombuffer(b"".join(run for _, _, run in runs), keys.LOG_RECORD)
            found = theirs(records)
            erase_ids(store, np.unique(records["id"][found]).tolist())
            erased += int(records["sign"][found].sum())
            ends = np.cumsum([len(run) // keys.LOG_RECORD.itemsize for _, _, run in runs])
            for which in np.unique(np.searchsorted(ends, np.flatnonzero(found), side="right")):
                name, index, run = runs[which]
                kept = np.frombuffer(run, keys.LOG_RECORD)
                pipe.lset(name, index, kept[~theirs(kept)].tobytes())
            pipe.execute()
    return erased


def _erase_positions(store: Store, accounts: Collection[bytes]) -> None:
    """A leader's backfill is a source of its own, named after the leader."""
    for source in store.redis.hkeys(keys.POSITIONS):
        if store.account_hash(source.decode().rpartition(" ")[2]) in accounts:
            store.redis.hdel(keys.POSITIONS, source)


def _erase_rejected(store: Store, accounts: Collection[bytes]) -> None:
    for stored, _ in store.redis.zscan_iter(keys.REJECTED, count=1_000):
        raw = msgspec.json.decode(stored, type=Rejected).raw
        if any(store.account_hash(word) in accounts for word in words(raw)):
            store.redis.zrem(keys.REJECTED, stored)
