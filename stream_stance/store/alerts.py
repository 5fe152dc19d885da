"""Alerts, their evidence, and what analysts add to them: verdicts and mutes.

Analysis alone writes alerts. Verdicts and mutes are kept apart, so neither side overwrites the other.
"""

from collections.abc import Callable, Collection, Iterable
from enum import StrEnum
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, msgpack

from stream_stance.errors import StanceError
from stream_stance.signals.alerts import Alert, AlertKind, Case, Evidence, Readiness
from stream_stance.store.connection import Store
from stream_stance.store.keys import PREFIX

ALERTS = PREFIX + "alerts"  # hash: id -> Alert
LAST_SEEN = PREFIX + "alerts:last"  # sorted set: id, by Alert.last
FIRING = PREFIX + "alerts:firing"  # set: id
EVIDENCE = PREFIX + "alerts:evidence"  # hash: id -> Evidence
VERDICTS = PREFIX + "alerts:verdicts"  # hash: id -> Verdict
MUTES = PREFIX + "alerts:mutes"  # hash: Mute.id -> Mute
READINESS = PREFIX + "alerts:readiness"  # Readiness

MAX_NOTE = 2_000
Note = Annotated[str, Meta(max_length=MAX_NOTE)]


class Judgment(StrEnum):
    CONFIRMED = "confirmed"
    FALSE_ALARM = "false_alarm"
    UNSURE = "unsure"


class Verdict(Struct, frozen=True):
    """`time` is the wall clock's."""

    judgment: Judgment
    time: int
    note: Note = ""


class Mute(Struct, frozen=True, kw_only=True):
    """Silences the alerts that match all that is given, until the wall clock reaches `until`."""

    until: int
    alert: str | None = None
    leader: int | None = None
    kind: AlertKind | None = None
    note: Note = ""

    @property
    def id(self) -> str:
        """The same for the same target, so muting again only moves the expiry."""
        return ".".join("any" if part is None else str(part) for part in (self.kind, self.leader, self.alert))

    def covers(self, alert: Alert) -> bool:
        return (
            self.alert in (None, alert.id)
            and self.kind in (None, alert.kind)
            and self.leader in (None, alert.leader)
        )


def read_alerts(store: Store, start: float = 0, end: float = float("inf")) -> list[Alert]:
    """The alerts whose episode touches start <= time < end, by time of first firing."""
    alerts = _alerts(store, store.redis.zrangebyscore(LAST_SEEN, start, "+inf"))
    return [alert for alert in alerts if alert.start < end]


def read_firing(store: Store) -> list[Alert]:
    return _alerts(store, store.redis.smembers(FIRING))


def read_alert(store: Store, alert_id: str) -> Alert | None:
    return next(iter(_alerts(store, [alert_id])), None)


def read_evidence(store: Store, alert_id: str) -> Evidence:
    """Empty for a shift, and once retention has dropped it."""
    stored = store.redis.hget(EVIDENCE, alert_id)
    return msgpack.decode(stored, type=Evidence) if stored else Evidence()


def read_readiness(store: Store) -> Readiness:
    stored = store.redis.get(READINESS)
    return msgpack.decode(stored, type=Readiness) if stored else Readiness()


def queue_cases(transaction: Any, cases: Iterable[Case], readiness: Readiness) -> None:
    """Add these writes to the caller's transaction."""
    for case in cases:
        alert = case.alert
        transaction.hset(ALERTS, alert.id, msgpack.encode(alert))
        transaction.zadd(LAST_SEEN, {alert.id: alert.last})
        (transaction.sadd if alert.firing else transaction.srem)(FIRING, alert.id)
        if case.evidence != Evidence():
            transaction.hset(EVIDENCE, alert.id, msgpack.encode(case.evidence))
    transaction.set(READINESS, msgpack.encode(readiness))


def erase(store: Store, followers: Collection[int]) -> None:
    """Remove these followers from all evidence. The alerts and their counts stay."""
    erased = set(followers)
    _rewrite(
        store,
        lambda evidence: Evidence(
            tuple(account for account in evidence.accounts if account not in erased),
            tuple(quote for quote in evidence.quotes if quote.follower not in erased),
        ),
    )


def drop_evidence(store: Store, before: int) -> None:
    """Remove the quotes older than `before` from all evidence, and the accounts left without one."""

    def recent(evidence: Evidence) -> Evidence:
        quotes = tuple(quote for quote in evidence.quotes if quote.time >= before)
        cited = {quote.follower for quote in quotes}
        return Evidence(tuple(account for account in evidence.accounts if account in cited), quotes)

    _rewrite(store, recent)


def read_verdicts(store: Store) -> dict[str, Verdict]:
    return {
        alert_id.decode(): msgpack.decode(stored, type=Verdict)
        for alert_id, stored in store.redis.hgetall(VERDICTS).items()
    }


def set_verdict(store: Store, alert_id: str, verdict: Verdict | None) -> None:
    """None withdraws the verdict."""
    _require(store, alert_id)
    if verdict is None:
        store.redis.hdel(VERDICTS, alert_id)
    else:
        store.redis.hset(VERDICTS, alert_id, _checked(verdict))


def read_mutes(store: Store, now: float) -> list[Mute]:
    """The mutes in force, soonest to expire first."""
    mutes = (msgpack.decode(stored, type=Mute) for stored in store.redis.hvals(MUTES))
    return sorted((mute for mute in mutes if mute.until > now), key=lambda mute: (mute.until, mute.id))


def add_mute(store: Store, mute: Mute) -> None:
    """Muted alerts are still raised and stored. Only their notifications stop."""
    if mute.alert is not None:
        _require(store, mute.alert)
    store.redis.hset(MUTES, mute.id, _checked(mute))


def remove_mute(store: Store, mute_id: str) -> bool:
    return bool(store.redis.hdel(MUTES, mute_id))


def muted_until(alert: Alert, mutes: Iterable[Mute]) -> int | None:
    return max((mute.until for mute in mutes if mute.covers(alert)), default=None)


def _alerts(store: Store, ids: Collection[bytes | str]) -> list[Alert]:
    stored = store.redis.hmget(ALERTS, list(ids)) if ids else []
    alerts = (msgpack.decode(value, type=Alert) for value in stored if value)
    return sorted(alerts, key=lambda alert: (alert.time, alert.id))


def _require(store: Store, alert_id: str) -> None:
    if not store.redis.hexists(ALERTS, alert_id):
        raise StanceError(f"There is no alert {alert_id!r}. `stream-stance show alerts` lists them.")


def _checked(remark: Verdict | Mute) -> bytes:
    """Refuse now what could not be read back."""
    try:
        msgpack.decode(stored := msgpack.encode(remark), type=type(remark))
    except (msgspec.ValidationError, OverflowError, UnicodeEncodeError) as error:
        raise StanceError(f"This {type(remark).__name__.lower()} cannot be kept: {error}") from None
    return stored


def _rewrite(store: Store, change: Callable[[Evidence], Evidence]) -> None:
    def rewrite(transaction: Any) -> None:
        stored = dict(transaction.hscan_iter(EVIDENCE))
        transaction.multi()
        for alert_id, value in stored.items():
            evidence = msgpack.decode(value, type=Evidence)
            if (changed := change(evidence)) == Evidence():
                transaction.hdel(EVIDENCE, alert_id)
            elif changed != evidence:
                transaction.hset(EVIDENCE, alert_id, msgpack.encode(changed))

    store.redis.transaction(rewrite, EVIDENCE)
