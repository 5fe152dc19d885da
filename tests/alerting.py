"""Puts a ready-made alert in a store."""

from stream_stance.signals.alerts import Alert, AlertKind, Case, Readiness, Surge
from stream_stance.store.alerts import queue_cases
from stream_stance.store.progress import Progress, publishing, read_progress


def surge(time, leader=0):
    return Alert(
        id=f"surge-{time}-{leader}",
        kind=AlertKind.SURGE,
        leader=leader,
        leaders=(leader,),
        time=time,
        fired=time,
        start=time - 600,
        last=time,
        finding=Surge(time - 600, time, 90, 4.0, 0.9, 0.3, -12.0),
        model="given",
        settings={},
    )


def publish(store, *alerts, until):
    before = read_progress(store)
    with publishing(store, before, Progress(until, until, before.revision + 1)) as transaction:
        queue_cases(transaction, map(Case, alerts), Readiness())
