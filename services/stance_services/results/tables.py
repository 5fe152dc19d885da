"""Results as CSV files that a spreadsheet opens without running anything."""

import csv
import io
from collections.abc import Iterable, Sequence
from datetime import datetime

from msgspec.structs import astuple

from stance_services.results.alerts import Notice
from stance_services.results.evidence import Dossier
from stance_services.results.leaders import Standings
from stance_services.results.polarization import Polarization
from stream_stance.formats.cells import guard_text
from stream_stance.signals.series import Estimate
from stream_stance.times import rfc3339

_SIDES = ("favor", "against", "unclear")
_MEASURES = (
    "gap", "corrected", "own", "other", "separation", "repost_modularity", "stance_modularity", "agreement",
)  # fmt: skip


def series_csv(polarization: Polarization) -> bytes:
    measures = [name + part for name in _MEASURES for part in ("", "_low", "_high")]
    rows = (
        (
            *(point.start, point.end, point.model, *astuple(point.quotes), point.borrowed),
            *(part for name in _MEASURES for part in _interval(getattr(point, name))),
        )
        for point in polarization.points
    )
    return _csv(["start", "end", "model", *_SIDES, "correction_borrowed", *measures], rows)


def matrix_csv(polarization: Polarization) -> bytes:
    names = {community.id: community.name for community in polarization.communities}
    header = [
        "followers_community",
        "followers_name",
        "leaders_community",
        "leaders_name",
        "favor",
        "against",
    ]
    rows = (
        (
            one.source,
            names[one.source],
            one.target,
            names[one.target],
            one.favor,
            one.against,
            *_interval(one.share),
        )
        for one in polarization.matrix
    )
    return _csv([*header, "share", "share_low", "share_high"], rows)


def leaders_csv(standings: Standings) -> bytes:
    rows = (
        (
            one.leader.id,
            one.leader.name,
            one.entity,
            one.kind,
            one.community.id,
            one.audience,
            *astuple(one.quotes),
        )
        for one in standings.leaders
    )
    return _csv(["id", "name", "entity", "kind", "community", "audience", *_SIDES], rows)


def alerts_csv(notices: Iterable[Notice]) -> bytes:
    header = ["id", "kind", "time", "start", "last", "resolved", "verdict", "headline", "explanation"]
    return _csv(header, ([getattr(notice, name) for name in header] for notice in notices))


def dossier_files(dossier: Dossier) -> dict[str, bytes]:
    if dossier.shift:
        polarization = dossier.shift.polarization
        return {"series.csv": series_csv(polarization), "matrix.csv": matrix_csv(polarization)}
    files = {
        "timeline.csv": _csv(
            ["start", "end", *_SIDES, *(f"named_{side}" for side in _SIDES)],
            ((bar.start, bar.end, *astuple(bar.quotes), *astuple(bar.named)) for bar in dossier.timeline),
        )
    }
    if dossier.occasions:
        files["occasions.csv"] = _csv(
            ["occasion", "start", "end", "leader", "sign", "accounts", "expected", "others"],
            (
                (number, met.start, met.end, met.leader.name, *astuple(tie), met.others)
                for number, met in enumerate(dossier.occasions, 1)
                for tie in met.ties
            ),
        )
        files["accounts.csv"] = _csv(
            ["account", "occasion"],
            ((account.name, place + 1) for account in dossier.accounts for place in account.occasions),
        )
    return files


def _interval(estimate: Estimate | None) -> tuple[float | None, ...]:
    return (estimate.value, estimate.low, estimate.high) if estimate else (None, None, None)


def _csv(header: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    """Text is quoted, so that no choice of separator can start a new cell inside it."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(header)
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode("utf-8-sig")


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return rfc3339(value.timestamp())
    if isinstance(value, float):
        return round(value, 5)
    return guard_text(str(value)) if isinstance(value, str) else value
