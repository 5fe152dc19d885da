"""The pages. Each is rendered whole on the server; `static/page.js` fetches it again as the store changes."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse

from stance_services.results.alerts import find_alert, read_mutings, read_notices
from stance_services.results.audit import read_audit
from stance_services.results.communities import read_map
from stance_services.results.evidence import Disclosure, read_dossier
from stance_services.results.health import read_health
from stance_services.results.leaders import read_profile, read_standings
from stance_services.results.period import usual_length
from stance_services.results.polarization import read_polarization
from stance_services.results.snapshot import Snapshot
from stance_services.web.api import Kind, Net, Skip, describe
from stance_services.web.asking import Choice, Chosen, answer, download, look
from stance_services.web.rendering import render
from stance_services.web.report import alert_report, period_report

router = APIRouter(include_in_schema=False)

Page = Annotated[int, Query(ge=1, le=100_000)]


@router.get("/")
def overview(request: Request, chosen: Chosen, network: Net = "repost") -> Response:
    def gather(now: Snapshot) -> dict[str, Any]:
        period = chosen.period(now)
        return {
            "polarization": read_polarization(now, period),
            "notices": read_notices(now, period),
            "map": read_map(now, period.end, network),
        }

    return _page(request, "overview", gather, chosen)


@router.get("/leaders")
def leaders(request: Request, chosen: Chosen) -> Response:
    return _page(
        request, "leaders", lambda now: {"standings": read_standings(now, chosen.period(now))}, chosen
    )


@router.get("/leaders/{name:path}")
def leader(request: Request, name: str, chosen: Chosen) -> Response:
    def gather(now: Snapshot) -> dict[str, Any]:
        number, period = now.find_leader(name), chosen.period(now)
        return {
            "profile": read_profile(now, number, period),
            "notices": read_notices(now, period, number),
            "mutes": [mute for mute in read_mutings(now) if mute.leader == now.leader(number)],
        }

    return _page(request, "leader", gather, chosen)


@router.get("/alerts")
def alerts(request: Request, chosen: Chosen, kind: Kind = None, page: Page = 1) -> Response:
    def gather(now: Snapshot) -> dict[str, Any]:
        notices = read_notices(now, chosen.period(now), kind=kind)
        return {"notices": notices, "mutes": read_mutings(now), "kind": kind, "page": page}

    return _page(request, "alerts", gather, chosen)


@router.get("/alerts/{alert}")
def alert(request: Request, alert: str) -> Response:
    def gather(now: Snapshot) -> dict[str, Any]:
        found = find_alert(now, alert)
        covering = {mute.id for mute in now.mutes if mute.covers(found)}
        mutes = [muting for muting in read_mutings(now) if muting.id in covering]
        return {"dossier": read_dossier(now, found, Disclosure.ANALYST), "mutes": mutes}

    return _page(request, "alert", gather)


@router.get("/audit")
def audit(request: Request, skip: Skip = 0) -> Response:
    return _page(request, "audit", lambda now: {"audit": read_audit(now, skip), "skip": skip})


@router.get("/api")
def api(request: Request) -> Response:
    return _page(request, "api", lambda now: {"document": describe()})


@router.get("/report")
def report(request: Request, chosen: Chosen) -> Response:
    now = look(request)
    return download("report.html", HTMLResponse(period_report(now, chosen.period(now)).html))


@router.get("/alerts/{alert}/report")
def report_on_alert(request: Request, alert: str) -> Response:
    now = look(request)
    found = find_alert(now, alert)
    return download(f"{found.id}.html", HTMLResponse(alert_report(now, found).html))


def _page(
    request: Request, name: str, gather: Callable[[Snapshot], dict[str, Any]], chosen: Choice | None = None
) -> Response:
    def make(now: Snapshot) -> bytes:
        return render(
            f"{name}.html",
            section=name,
            health=read_health(now),
            stamp=now.stamp,
            usual_length=usual_length(now),
            choice=asdict(chosen) if chosen else {},
            has_token=bool(request.app.state.token),
            **gather(now),
        ).encode()

    return answer(request, "text/html", make)
