"""Reads the all-time weights, follower by follower, and turns followers' hashes into names."""

import re
from collections.abc import Collection, Iterator
from itertools import islice

import numpy as np
from msgspec import Struct

from stream_stance.store import keys
from stream_stance.store.connection import Store
from stream_stance.store.keys import Kind, to_bytes, to_number
from stream_stance.store.leaders import leader_ids
from stream_stance.store.log import hours_between, read_log


class Edge(Struct, frozen=True, gc=False):
    """How often one follower reposted and quoted one leader."""

    follower: str
    leader: str
    reposts: int
    favor: int
    against: int
    unclear: int


def pseudonym(follower: int) -> str:
    """A name that is stable within one state and means nothing outside it."""
    return f"u-{follower:016x}"


def parse_pseudonym(name: str) -> int | None:
    return int(name[2:], 16) if re.fullmatch("u-[0-9a-f]{16}", name) else None


def has_weights(store: Store, account: bytes) -> bool:
    return bool(store.redis.exists(keys.WEIGHTS.encode() + account))


def follower_names(store: Store, followers: Collection[int], *, identify: bool) -> dict[int, str]:
    """Pseudonyms, or with `identify` the real ids of those whom the store still knows."""
    if not identify:
        return {follower: pseudonym(follower) for follower in followers}
    with store.redis.pipeline(transaction=False) as pipe:
        for follower in followers:
            pipe.hget(keys.WEIGHTS.encode() + to_bytes(follower), "id")
        names = zip(followers, pipe.execute(), strict=True)
    return {follower: name.decode() if name else pseudonym(follower) for follower, name in names}


def read_edges(store: Store, *, identify: bool = False) -> Iterator[Edge]:
    """Every follower-leader pair with a count, a follower at a time, in no set order."""
    leaders = leader_ids(store)
    # A scan may return a key twice.
    found = iter(dict.fromkeys(store.redis.scan_iter(keys.WEIGHTS + "*", count=10_000)))
    while chunk := list(islice(found, 2_000)):
        with store.redis.pipeline(transaction=False) as pipe:
            for key in chunk:
                pipe.hgetall(key)
            hashes = pipe.execute()
        for key, fields in zip(chunk, hashes, strict=True):
            name = fields.pop(b"id", b"")
            follower = name.decode() if identify else pseudonym(to_number(key[-8:]))
            rows: dict[int, list[int]] = {}
            for (low, high, kind), count in fields.items():
                rows.setdefault(high << 8 | low, [0, 0, 0, 0])[kind] = int(count)
            for leader, counts in rows.items():
                if leader in leaders:
                    yield Edge(follower, leaders[leader], *counts)


def edges_between(store: Store, start: int, end: int, *, identify: bool = False) -> Iterator[Edge]:
    """The same, counting only the hours that overlap start <= time < end."""
    leaders = leader_ids(store)
    hours = read_log(store, dict.fromkeys(hours_between(store, start, end), 0))
    records = np.concatenate([np.empty(0, keys.LOG_RECORD), *(records for records, _ in hours.values())])
    records = records[records["kind"] < Kind.POST]
    followers, rows = np.unique(records["follower"], return_inverse=True)
    pairs, cells = np.unique(rows << 16 | records["leader"], return_inverse=True)
    counts = (
        np.bincount(cells * 4 + records["kind"], records["sign"], 4 * len(pairs)).astype(int).reshape(-1, 4)
    )
    names = list(follower_names(store, followers.tolist(), identify=identify).values())
    for pair, row in zip(pairs.tolist(), counts, strict=True):
        if row.any() and (leader := leaders.get(pair & 0xFFFF)):
            yield Edge(names[pair >> 16], leader, *row.tolist())
