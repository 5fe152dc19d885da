"""Reads the counters that account for every record, and the records that were rejected."""

from collections.abc import Mapping
from typing import Self

import msgspec
from msgspec import Struct

from stream_stance.events import Rejected, Stance
from stream_stance.store import keys
from stream_stance.store.connection import Store


class Counts(Struct, frozen=True):
    """`read` is the sum of the four outcomes. The rest is what counts now, after deletes and erasure.

    A record that holds many events, such as a page of an API's reply, is counted once for each.
    """

    read: int
    applied: int
    duplicate: int
    not_about_leader: int
    rejected: int
    rejected_by_reason: dict[str, int]
    posts: int
    reposts: int
    quotes: dict[str, int]
    awaiting_claim: int  # these are among the unclear

    @classmethod
    def of(cls, counters: Mapping[str, int]) -> Self:
        """From the stored counters, or from the changes that a write returned."""
        reasons = {
            name.removeprefix("rejected:"): count
            for name, count in sorted(counters.items())
            if name.startswith("rejected:")
        }
        applied, duplicate, ignored = (counters.get(name, 0) for name in ("applied", "duplicate", "ignored"))
        rejected = sum(reasons.values())
        return cls(
            read=applied + duplicate + ignored + rejected,
            applied=applied,
            duplicate=duplicate,
            not_about_leader=ignored,
            rejected=rejected,
            rejected_by_reason=reasons,
            posts=counters.get("posts", 0),
            reposts=counters.get("reposts", 0),
            quotes={stance.value: counters.get(stance, 0) for stance in Stance},
            awaiting_claim=counters.get("waiting", 0),
        )


def read_counts(store: Store) -> Counts:
    return Counts.of({name.decode(): int(count) for name, count in store.redis.hgetall(keys.COUNTS).items()})


def read_rejected(store: Store, latest: int = 0) -> list[Rejected]:
    """All the kept records, or so many of the latest, by source and line."""
    records = [
        msgspec.json.decode(kept, type=Rejected) for kept in store.redis.zrange(keys.REJECTED, -latest, -1)
    ]
    return sorted(records, key=lambda record: (record.source, record.line))
