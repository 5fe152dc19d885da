"""How far analysis has got, and the one way in which it publishes results."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import redis
from msgspec import Struct

from stream_stance.errors import Conflict
from stream_stance.store.connection import Store
from stream_stance.store.keys import META, PREFIX

_PROGRESS = PREFIX + "progress"  # hash: the fields of Progress


class Progress(Struct, frozen=True):
    until: int | None = None  # event time before which everything has been analysed
    published: float | None = None  # by the wall clock
    revision: int = 0  # how many times results have been published


def read_progress(store: Store) -> Progress:
    return _parse(store.redis.hmget(_PROGRESS, "until", "published", "revision"))


@contextmanager
def publishing(store: Store, before: Progress, after: Progress) -> Iterator[Any]:
    """Yields a Redis transaction, which takes effect with `after` only if the store is still at `before`.

    So of two analysts that race, one raises `Conflict` and has published nothing.
    """
    conflict = Conflict("Another process has changed the results meanwhile.")
    with store.redis.pipeline() as transaction:
        transaction.watch(_PROGRESS)
        if int(transaction.hget(_PROGRESS, "revision") or 0) != before.revision:
            raise conflict
        transaction.multi()
        yield transaction
        fields = {name: getattr(after, name) for name in after.__struct_fields__}
        transaction.hset(
            _PROGRESS, mapping={name: value for name, value in fields.items() if value is not None}
        )
        try:
            transaction.execute()
        except redis.WatchError:
            raise conflict from None


def invalidate(store: Store) -> None:
    """Data was removed: whoever holds a copy must read again, and may not publish from the old one."""
    with store.redis.pipeline() as transaction:
        transaction.hincrby(META, "epoch").hincrby(_PROGRESS, "revision").execute()


def _parse(values: list[bytes | None]) -> Progress:
    until, published, revision = values
    return Progress(
        int(until) if until else None, float(published) if published else None, int(revision or 0)
    )
