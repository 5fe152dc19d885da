"""Notifications that are owed. They hold an alert's id and no words, which are written when they are sent."""

from collections.abc import Iterable

import msgspec
from msgspec import Struct

from stream_stance.signals.alerts import Alert
from stream_stance.store.connection import Store
from stream_stance.store.keys import PREFIX

_OUTBOX = PREFIX + "outbox"  # sorted set: Notice, by when it is next to be tried
_ANNOUNCED = PREFIX + "outbox:announced"  # hash: alert's id -> what was last queued about it
_OPEN = PREFIX + "outbox:open"  # set: ids of the alerts announced as firing


class Notice(Struct, frozen=True, array_like=True):
    """`service` is a keyed hash of an address, since addresses hold secrets."""

    queued: int
    service: str
    alert: str
    firing: bool


def announce(store: Store, alert: Alert, services: Iterable[str], now: float) -> None:
    """Queue a notice for each service, unless one was queued for this state of the alert before."""
    state = f"{alert.fired} {alert.firing}".encode()
    if store.redis.hget(_ANNOUNCED, alert.id) != state:
        notices = {
            msgspec.json.encode(Notice(int(now), service, alert.id, alert.firing)): now
            for service in services
        }
        with store.redis.pipeline() as transaction:
            transaction.hset(_ANNOUNCED, alert.id, state).zadd(_OUTBOX, notices)
            (transaction.sadd if alert.firing else transaction.srem)(_OPEN, alert.id).execute()


def open_announcements(store: Store) -> list[str]:
    return sorted(alert_id.decode() for alert_id in store.redis.smembers(_OPEN))


def pending(store: Store) -> list[tuple[Notice, float]]:
    """Each notice and when it is due, oldest first."""
    stored = store.redis.zrange(_OUTBOX, 0, -1, withscores=True)
    notices = [(msgspec.json.decode(notice, type=Notice), due) for notice, due in stored]
    return sorted(notices, key=lambda pair: pair[0].queued)


def count_pending(store: Store) -> int:
    return int(store.redis.zcard(_OUTBOX))


def postpone(store: Store, notice: Notice, due: float) -> None:
    store.redis.zadd(_OUTBOX, {msgspec.json.encode(notice): due}, xx=True)


def settle(store: Store, notice: Notice) -> None:
    store.redis.zrem(_OUTBOX, msgspec.json.encode(notice))
