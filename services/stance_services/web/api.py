"""The JSON API. Its description is generated from these routes and the types that they return."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import msgspec
from fastapi import APIRouter, Depends, Path, Query, Request, Response
from fastapi.openapi.utils import get_openapi
from msgspec import Struct

from stance_services.results import tables
from stance_services.results.alerts import Muting, Notice, find_alert, read_mutings, read_notices
from stance_services.results.audit import Audit, give_label, labelled_pairs, read_audit, withdraw_label
from stance_services.results.communities import CommunityMap, read_map
from stance_services.results.evidence import Disclosure, Dossier, read_dossier
from stance_services.results.health import Health, read_health
from stance_services.results.leaders import Profile, Standings, read_profile, read_standings
from stance_services.results.polarization import Polarization, read_polarization
from stance_services.results.snapshot import NotFound, Snapshot
from stance_services.web.asking import Chosen, answer, download, look
from stream_stance.errors import StanceError
from stream_stance.events import Stance
from stream_stance.network.partition import Network
from stream_stance.settings.base import Duration
from stream_stance.signals.alerts import AlertKind
from stream_stance.store import alerts
from stream_stance.times import DAY

T = TypeVar("T")

router = APIRouter(prefix="/api")

Skip = Annotated[int, Query(ge=0, le=1_000, description="How many questions to pass over.")]
Kind = Annotated[AlertKind | None, Query(description="Only alerts of this kind.")]
Net = Annotated[Network, Query(description="Communities by who is reposted, or by who is favored.")]

_LONGEST_MUTE = 365 * DAY
_SCHEMAS: dict[str, Any] = {}


class NewVerdict(Struct, frozen=True, forbid_unknown_fields=True):
    judgment: alerts.Judgment
    note: alerts.Note = ""


class NewMute(Struct, frozen=True, forbid_unknown_fields=True):
    """`duration` is like 6h or 7d, at most a year. The rest narrows it; a `leader` is an id or a handle."""

    duration: str
    alert: str | None = None
    leader: str | None = None
    kind: AlertKind | None = None
    note: alerts.Note = ""


class NewLabel(Struct, frozen=True, forbid_unknown_fields=True):
    label: Stance


def describe() -> dict[str, Any]:
    """The OpenAPI document."""
    document = get_openapi(title="stream-stance", version="1", routes=router.routes)
    for operation in (one for path in document["paths"].values() for one in path.values()):
        operation["responses"].pop("422", None)
        operation["responses"]["default"] = {"description": 'A refusal: {"error": "why"}.'}
    components = document.setdefault("components", {})
    own = {name: one for name, one in components.get("schemas", {}).items() if "ValidationError" not in name}
    components["schemas"] = own | _SCHEMAS
    components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    return document | {"security": [{"token": []}, {}]}


def _content(kind: Any) -> dict[str, Any]:
    (schema,), parts = msgspec.json.schema_components([kind], ref_template="#/components/schemas/{name}")
    _SCHEMAS.update(parts)
    return {"content": {"application/json": {"schema": schema}}}


def _gives(kind: Any) -> dict[str, Any]:
    return {"responses": {200: _content(kind)}}


def _takes(kind: Any) -> dict[str, Any]:
    return {"status_code": 204, "openapi_extra": {"requestBody": _content(kind) | {"required": True}}}


def _body(kind: type[T]) -> Any:
    async def decode(request: Request) -> T:
        # No form on another site can send this type.
        if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
            raise StanceError("Send JSON, with the header `Content-Type: application/json`.")
        try:
            return msgspec.json.decode(await request.body(), type=kind)
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            raise StanceError(f"This request cannot be read: {error}.") from None

    return Depends(decode)


def _json(request: Request, read: Callable[[Snapshot], object]) -> Response:
    return answer(request, "application/json", lambda snapshot: msgspec.json.encode(read(snapshot)))


@router.get("/openapi.json", include_in_schema=False)
def openapi(request: Request) -> Response:
    return _json(request, lambda snapshot: describe())


@router.get("/status", **_gives(Health))
def status(request: Request) -> Response:
    """Whether data is flowing, what became of each record, and what is still warming up."""
    return _json(request, read_health)


@router.get("/polarization", **_gives(Polarization))
def polarization(request: Request, chosen: Chosen) -> Response:
    """Each measure over time with its interval, the favor matrix, and who draws opposition."""
    return _json(request, lambda now: read_polarization(now, chosen.period(now)))


@router.get("/polarization.csv", response_class=Response)
def polarization_csv(request: Request, chosen: Chosen) -> Response:
    """The same series for a spreadsheet."""
    made = answer(
        request, "text/csv", lambda now: tables.series_csv(read_polarization(now, chosen.period(now)))
    )
    return download("series.csv", made)


@router.get("/communities", **_gives(CommunityMap))
def communities(request: Request, chosen: Chosen, network: Net = "repost") -> Response:
    """The communities as they stood at the end of the period."""
    return _json(request, lambda now: read_map(now, chosen.period(now).end, network))


@router.get("/leaders", **_gives(Standings))
def leaders(request: Request, chosen: Chosen) -> Response:
    """Every leader's community and quotes by stance."""
    return _json(request, lambda now: read_standings(now, chosen.period(now)))


@router.get("/leaders.csv", response_class=Response)
def leaders_csv(request: Request, chosen: Chosen) -> Response:
    """The same for a spreadsheet."""
    made = answer(
        request, "text/csv", lambda now: tables.leaders_csv(read_standings(now, chosen.period(now)))
    )
    return download("leaders.csv", made)


@router.get("/leaders/{leader:path}", **_gives(Profile))
def leader(
    request: Request, leader: Annotated[str, Path(description="An id or a handle.")], chosen: Chosen
) -> Response:
    """One leader's quotes over time, favor by community, and most quoted posts."""
    return _json(request, lambda now: read_profile(now, now.find_leader(leader), chosen.period(now)))


@router.get("/alerts", **_gives(list[Notice]))
def list_alerts(request: Request, chosen: Chosen, kind: Kind = None) -> Response:
    """The alerts that touch the period, the latest first. A word does not narrow them."""
    return _json(request, lambda now: read_notices(now, chosen.period(now), kind=kind))


@router.get("/alerts/{alert}", **_gives(Dossier))
def alert(request: Request, alert: str) -> Response:
    """An alert's evidence. Accounts are pseudonyms; sample quotes come with their words and links."""
    return _json(request, lambda now: read_dossier(now, find_alert(now, alert), Disclosure.ANALYST))


@router.put("/alerts/{alert}/verdict", **_takes(NewVerdict))
def give_verdict(request: Request, alert: str, given: Annotated[NewVerdict, _body(NewVerdict)]) -> None:
    """Record what an analyst makes of an alert."""
    now = look(request)
    verdict = alerts.Verdict(given.judgment, int(request.app.state.results.clock()), given.note)
    alerts.set_verdict(now.store, find_alert(now, alert).id, verdict)


@router.delete("/alerts/{alert}/verdict", status_code=204)
def withdraw_verdict(request: Request, alert: str) -> None:
    """Withdraw the verdict."""
    now = look(request)
    alerts.set_verdict(now.store, find_alert(now, alert).id, None)


@router.get("/mutes", **_gives(list[Muting]))
def mutes(request: Request) -> Response:
    """The mutes in force."""
    return _json(request, read_mutings)


@router.post("/mutes", **_takes(NewMute))
def mute(request: Request, given: Annotated[NewMute, _body(NewMute)]) -> None:
    """Stop notifications for a while. Alerts are still raised and recorded."""
    now = look(request)
    try:
        duration = Duration.parse(given.duration)
    except (ValueError, OverflowError) as error:
        raise StanceError(f"{error}.") from None
    if not 0 < duration <= _LONGEST_MUTE:
        raise StanceError("A mute lasts from 1s to 365d.")
    until = int(request.app.state.results.clock()) + duration
    number = None if given.leader is None else now.find_leader(given.leader)
    alerts.add_mute(
        now.store,
        alerts.Mute(until=until, alert=given.alert, leader=number, kind=given.kind, note=given.note),
    )


@router.delete("/mutes/{mute}", status_code=204)
def unmute(request: Request, mute: str) -> None:
    """End a mute early."""
    if not alerts.remove_mute(look(request).store, mute):
        raise NotFound("There is no such mute.")


@router.get("/audit", **_gives(Audit))
def audit(request: Request, skip: Skip = 0) -> Response:
    """The model's error and unclear share in each community, and the next quote to label."""
    return _json(request, lambda now: read_audit(now, skip))


@router.put("/audit/labels/{quote}", **_takes(NewLabel))
def label(request: Request, quote: str, given: Annotated[NewLabel, _body(NewLabel)]) -> None:
    """Label a quote that the audit has offered."""
    give_label(look(request), quote, given.label, request.app.state.results.clock())


@router.delete("/audit/labels/{quote}", status_code=204)
def unlabel(request: Request, quote: str) -> None:
    """Withdraw a label."""
    withdraw_label(look(request), quote)


@router.get("/audit/labels.jsonl", response_class=Response)
def labels(request: Request) -> Response:
    """The labelled pairs, as `train` and `evaluate` read them. They hold followers' words."""
    lines = msgspec.json.Encoder().encode_lines([pair.row() for pair in labelled_pairs(look(request))])
    return download("labels.jsonl", Response(lines, media_type="application/x-ndjson"))
