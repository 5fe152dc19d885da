"""Alerts in plain words, with what analysts have made of them."""

from datetime import datetime

from msgspec import Struct

from stance_services.results.period import Period
from stance_services.results.snapshot import LeaderRef, NotFound, Snapshot
from stream_stance.signals.alerts import Alert, AlertKind
from stream_stance.signals.summary import explanation, headline
from stream_stance.store.alerts import Judgment, muted_until, read_alert, read_alerts
from stream_stance.times import moment


class Notice(Struct, frozen=True):
    """`time` is the first firing. What was observed runs from `start` to `last`."""

    id: str
    kind: AlertKind
    leaders: list[LeaderRef]
    headline: str
    explanation: str
    time: datetime
    start: datetime
    last: datetime
    resolved: datetime | None
    verdict: Judgment | None
    note: str
    muted_until: datetime | None


class Muting(Struct, frozen=True):
    """Silences the alerts that match each of `alert`, `leader` and `kind` that is not null."""

    id: str
    until: datetime
    alert: str | None
    leader: LeaderRef | None
    kind: AlertKind | None
    note: str


def read_notices(
    snapshot: Snapshot, period: Period, leader: int | None = None, kind: AlertKind | None = None
) -> list[Notice]:
    """The alerts whose episode touches the period, the latest first."""
    if period.start == period.end:
        return []
    return [
        describe_alert(snapshot, alert)
        for alert in reversed(read_alerts(snapshot.store, period.start, period.end))
        if kind in (None, alert.kind) and (leader is None or leader in alert.leaders)
    ]


def find_alert(snapshot: Snapshot, alert_id: str) -> Alert:
    if alert := read_alert(snapshot.store, alert_id):
        return alert
    raise NotFound(f"There is no alert {alert_id[:80]!r}. `stream-stance show alerts` lists them.")


def describe_alert(snapshot: Snapshot, alert: Alert) -> Notice:
    verdict, muted = snapshot.verdicts.get(alert.id), muted_until(alert, snapshot.mutes)
    return Notice(
        id=alert.id,
        kind=alert.kind,
        leaders=[snapshot.leader(number) for number in alert.leaders],
        headline=headline(alert, snapshot.name),
        explanation=explanation(alert, snapshot.name),
        time=moment(alert.time),
        start=moment(alert.start),
        last=moment(alert.last),
        resolved=None if alert.resolved is None else moment(alert.resolved),
        verdict=verdict.judgment if verdict else None,
        note=verdict.note if verdict else "",
        muted_until=None if muted is None else moment(int(muted)),
    )


def read_mutings(snapshot: Snapshot) -> list[Muting]:
    return [
        Muting(
            mute.id,
            moment(int(mute.until)),
            mute.alert,
            None if mute.leader is None else snapshot.leader(mute.leader),
            mute.kind,
            mute.note,
        )
        for mute in snapshot.mutes
    ]
