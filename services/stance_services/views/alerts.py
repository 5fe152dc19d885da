"""Alerts, oldest first. With `--at`, those that had fired by then, as they stand now."""

import time
from collections.abc import Iterator

from msgspec.structs import asdict
from rich.console import Group, RenderableType

from stance_services.terminal import table
from stance_services.views import Query
from stream_stance.signals.alerts import Alert, Campaign, Shift, Surge
from stream_stance.signals.summary import explanation, headline
from stream_stance.store import Store
from stream_stance.store.alerts import (
    muted_until,
    read_alerts,
    read_evidence,
    read_mutes,
    read_readiness,
    read_verdicts,
)
from stream_stance.store.leaders import leader_ids, leader_namer
from stream_stance.store.weights import follower_names
from stream_stance.times import rfc3339


def rows(store: Store, query: Query) -> Iterator[dict[str, object]]:
    ids, name = leader_ids(store), leader_namer(store)
    verdicts, mutes = read_verdicts(store), read_mutes(store, time.time())
    for alert in _chosen(store, query):
        accounts = follower_names(store, read_evidence(store, alert.id).accounts, identify=query.identify)
        verdict, muted = verdicts.get(alert.id), muted_until(alert, mutes)
        yield {
            "id": alert.id,
            "kind": alert.kind,
            "leader": None if alert.leader is None else ids.get(alert.leader),
            "time": rfc3339(alert.time),
            "accounts": sorted(accounts.values()),
            "leaders": [ids[leader] for leader in alert.leaders if leader in ids],
            "state": "firing" if alert.firing else "resolved",
            "start": rfc3339(alert.start),
            "last": rfc3339(alert.last),
            "resolved": None if alert.resolved is None else rfc3339(alert.resolved),
            "headline": headline(alert, name),
            "explanation": explanation(alert, name),
            "finding": _finding(alert.finding, ids),
            "model": alert.model,
            "verdict": verdict and verdict.judgment,
            "note": verdict and verdict.note,
            "muted_until": None if muted is None else rfc3339(muted),
        }


def render(store: Store, query: Query) -> RenderableType:
    lines = [
        (
            row["id"],
            ", ".join(
                str(part) for part in (row["state"], row["verdict"], row["muted_until"] and "muted") if part
            ),
            f"{row['headline']}. {row['explanation']}",
        )
        for row in rows(store, query)
    ]
    parts: list[RenderableType] = [table(["alert", "state", "what"], lines) if lines else "No alerts."]
    ready = read_readiness(store)
    progress = {"surges": ready.surges, "campaigns": ready.campaigns, "polarization shifts": ready.shifts}
    if waiting := [f"{what} ({share:.0%})" for what, share in progress.items() if share < 1]:
        parts.append(f"Still warming up: {', '.join(waiting)}.")
    return Group(*parts)


def _chosen(store: Store, query: Query) -> list[Alert]:
    end = read_readiness(store).time if query.at is None else query.at
    start = 0 if query.last is None else end - query.last
    return [alert for alert in read_alerts(store, start) if query.at is None or alert.time <= end]


def _finding(finding: Surge | Campaign | Shift, ids: dict[int, str]) -> dict[str, object]:
    """With times as dates and leaders by id."""
    match finding:
        case Surge():
            return asdict(finding) | {"start": rfc3339(finding.start), "end": rfc3339(finding.end)}
        case Campaign():
            occasions = [
                asdict(met)
                | {"leader": ids.get(met.leader), "start": rfc3339(met.start), "end": rfc3339(met.end)}
                for met in sorted(finding.occasions, key=lambda met: met.start)
            ]
            return asdict(finding) | {"occasions": occasions}
        case Shift():
            return asdict(finding) | {
                "direction": "up" if finding.rising else "down",
                "since": rfc3339(finding.since),
                "communities": [
                    {"community": part.number, "change": part.change} for part in finding.communities
                ],
                "leaders": [
                    {"leader": ids.get(part.number), "change": part.change} for part in finding.leaders
                ],
            }
