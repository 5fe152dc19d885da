"""The API's figures against independent counts, and what analysts can change through it."""

import csv
import io
from datetime import datetime, timedelta

import pytest

from stance_services.results.period import choose_period
from stance_services.results.polarization import read_polarization
from stance_services.results.snapshot import Results
from stream_stance.signals.pooling import pool
from stream_stance.store.alerts import read_evidence, read_verdicts
from stream_stance.store.series import read_series
from stream_stance.store.weights import pseudonym
from stream_stance.times import DAY
from tests.builders import delete, feed, pipeline_for
from tests.services.web.week import FORMULA, SPOKEN, alert_of, quotes, sides, world

when = datetime.fromisoformat


def test_the_whole_period_adds_up(site, unchanging):
    found, stored = site.get("/api/polarization").json(), pool(read_series(unchanging)).measures
    assert found["whole"]["quotes"] == sides(quotes())
    assert found["whole"]["gap"]["value"] == pytest.approx(stored.gap.value)
    assert [(cell["favor"], cell["against"]) for cell in found["matrix"]] == [
        (cell.favor, cell.against) for cell in stored.matrix
    ]
    for point in found["points"]:
        assert point["quotes"] == sides(
            q for q in quotes() if when(point["start"]) <= q.time < when(point["end"])
        )
    assert found["recent"]["gap"]["low"] > found["whole"]["gap"]["value"]  # it was made to rise


def test_a_period_includes_its_last_date(site):
    found = site.get("/api/polarization?since=2026-03-03&until=2026-03-04").json()
    assert (found["start"], found["end"]) == ("2026-03-03T00:00:00Z", "2026-03-05T00:00:00Z")
    assert found["whole"]["quotes"] == sides(q for q in quotes() if q.time.day in (3, 4))


@pytest.mark.parametrize(("days_later", "first_day"), [(0, 8), (30, 2)])
def test_the_last_day_leads_only_while_it_is_news(unchanging, days_later, first_day):
    now = Results(unchanging, lambda: world().end + days_later * DAY).now()
    found = read_polarization(now, choose_period(now, until="2026-03-08"))
    counted = [q for q in quotes() if q.time >= found.opposed_since]
    assert first_day - 1 <= found.opposed_since.day <= first_day
    assert found.opposed[0].quotes.against == max(
        sides(q for q in counted if q.ref_author == f"leader{n}")["against"] for n in range(10)
    )


@pytest.mark.parametrize("query", ["since=1999-01-01&until=1999-02-01", "since=2999-01-01", "word=nowhere"])
def test_a_period_without_quotes_is_empty(site, query):
    assert site.get(f"/api/polarization?{query}").json()["points"] == []
    for page in ("/", "/leaders", "/leaders/leader0", "/alerts"):
        assert site.get(f"{page}?{query}").status_code == 200


@pytest.mark.parametrize("word", ["sanita", "#SANITÀ"])
def test_a_word_narrows_the_figures_to_its_posts(site, word):
    about = [q for q in quotes() if "#Sanità" in q.ref_text]
    assert site.get("/api/polarization", params={"word": word}).json()["whole"]["quotes"] == sides(about)
    profile = site.get("/api/leaders/leader1", params={"word": word}).json()
    assert profile["standing"]["quotes"] == sides(q for q in about if q.ref_author == "leader1")
    assert {"#Sanità" in post["text"] for post in profile["posts"]} == {True}


def test_a_search_stops_at_its_limit_and_says_so(unchanging, serve, monkeypatch):
    monkeypatch.setattr("stance_services.results.series.SEARCH_LIMIT", 1_000)
    site = serve(unchanging)
    found = site.get("/api/polarization?word=sanita").json()
    searched = [q for q in quotes() if q.time >= when(found["start"])]
    assert found["cut_short"]
    assert 1_000 <= len(searched) < 1_300
    assert found["whole"]["quotes"] == sides(q for q in searched if "#Sanità" in q.ref_text)
    assert "Search before that" in site.get("/?word=sanita").text


def test_leaders_and_their_communities(site):
    standings = site.get("/api/leaders").json()["leaders"]
    assert {row["leader"]["id"]: row["quotes"] for row in standings} == {
        f"leader{n}": sides(q for q in quotes() if q.ref_author == f"leader{n}") for n in range(10)
    }
    seats = site.get("/api/communities").json()["seats"]
    assert len({(seat["community"], int(seat["leader"]["id"][-1]) % 2) for seat in seats}) == 2
    profile = site.get("/api/leaders/@LEADER0").json()
    shares = {one["community"]["id"]: one["share"] for one in profile["receptions"]}
    own = profile["standing"]["community"]["id"]
    (other,) = shares.keys() - {own, None}
    assert shares[own]["value"] > shares[other]["high"]


def test_a_campaign_comes_with_its_evidence(site, unchanging):
    found = site.get(f"/api/alerts/{alert_of(unchanging, 'campaign').id}").json()
    planted = {f"citizen{number}" for number in world().campaigns[0].accounts}
    pseudonyms = {pseudonym(int.from_bytes(unchanging.account_hash(name), "little")) for name in planted}
    named = {account["name"] for account in found["accounts"]}
    assert named <= pseudonyms
    assert len(named) >= 0.9 * len(planted)
    leaders = {leader["id"] for leader in found["alert"]["leaders"]}
    charted = [
        q for q in quotes() if q.ref_author in leaders and when(found["start"]) <= q.time < when(found["end"])
    ]
    assert sum(bar["quotes"]["against"] for bar in found["timeline"]) == sides(charted)["against"]
    assert len(found["occasions"]) == len(
        world().campaigns[0].strikes
    )  # copying and meeting at once count once
    sample = found["occasions"][0]["samples"][0]
    assert SPOKEN in sample["text"]
    assert sample["link"].startswith("https://bsky.app/profile/did:plc:citizen")


def test_a_deleted_quote_leaves_the_evidence_at_once(week, serve):
    site, alert = serve(week), alert_of(week, "surge")
    sample = site.get(f"/api/alerts/{alert.id}").json()["samples"][0]
    assert read_evidence(week, alert.id).quotes
    (gone,) = (q for q in quotes() if q.id.endswith("/" + sample["link"].rpartition("/")[2]))
    feed(pipeline_for(week, [f"leader{n}" for n in range(10)]), delete(gone.id, gone.author))
    assert sample not in site.get(f"/api/alerts/{alert.id}").json()["samples"]


def test_verdicts_and_mutes(week, serve):
    site, alert = serve(week), alert_of(week, "surge")
    address = f"/api/alerts/{alert.id}"
    assert (
        site.put(f"{address}/verdict", json={"judgment": "false_alarm", "note": "A debate"}).status_code
        == 204
    )
    assert (
        site.post("/api/mutes", json={"duration": "2h", "leader": f"leader{alert.leader}"}).status_code == 204
    )
    notice = site.get(address).json()["alert"]
    assert (notice["verdict"], notice["note"]) == ("false_alarm", "A debate")
    left = when(notice["muted_until"]) - datetime.now().astimezone()
    assert timedelta(hours=1) < left <= timedelta(hours=2)
    (mute,) = site.get("/api/mutes").json()
    assert site.delete(f"/api/mutes/{mute['id']}").status_code == 204
    assert site.delete(f"{address}/verdict").status_code == 204
    assert site.get(address).json()["alert"]["muted_until"] is None
    assert not read_verdicts(week)


@pytest.mark.parametrize(
    ("method", "address", "body", "status", "says"),
    [
        ("GET", "/api/polarization?last=soon", None, 400, "not a duration"),
        ("GET", f"/api/polarization?last={'9' * 400}d", None, 400, ""),
        ("GET", "/api/polarization?since=yesterday", None, 400, "not a time"),
        ("GET", "/api/polarization?since=2026-03-05&until=2026-03-03", None, 400, "must end after"),
        ("GET", f"/api/polarization?word={'a' * 81}", None, 400, "at most 80"),
        ("GET", "/api/communities?network=replies", None, 400, "network"),
        ("GET", "/api/leaders/nobody", None, 404, "no leader"),
        ("GET", "/api/alerts/none", None, 404, "no alert"),
        ("PUT", "/api/alerts/none/verdict", {"judgment": "unsure"}, 404, "no alert"),
        ("PUT", "/api/alerts/none/verdict", {"judgment": "bot"}, 400, "judgment"),
        ("POST", "/api/mutes", {"duration": "400d"}, 400, "365d"),
        ("POST", "/api/mutes", {"duration": "1d", "leeder": "leader0"}, 400, "leeder"),
        ("POST", "/api/mutes", {"duration": "1d", "note": "x" * 40_000}, 413, "at most"),
        ("PUT", f"/api/audit/labels/9999999999-{'0' * 16}", {"label": "favor"}, 404, "no quote"),
        ("PUT", f"/api/audit/labels/5-{'0' * 16}", {"label": "favor"}, 404, "gone"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_requests_are_told_why(site, method, address, body, status, says):
    response = site.request(method, address, json=body)
    assert response.status_code == status
    assert says in response.json()["error"]


def test_a_formula_stays_text(site):
    rows = list(csv.DictReader(io.StringIO(site.get("/api/leaders.csv").content.decode("utf-8-sig"))))
    assert {row["name"].partition(" ")[0] for row in rows} == {f"'{FORMULA}"}


def test_an_unchanged_store_is_not_sent_twice(week, serve, monkeypatch):
    monkeypatch.setattr("stance_services.results.snapshot._AGE_SECONDS", 10**12)
    site = serve(week)
    known = {"If-None-Match": site.get("/").headers["ETag"]}
    assert site.get("/", headers=known).status_code == 304
    site.post("/api/mutes", json={"duration": "1h"})
    assert site.get("/", headers=known).status_code == 200


def test_every_route_is_described(site, pytestconfig):
    response, manual = site.get("/api/openapi.json"), (pytestconfig.rootpath / "docs/web.md").read_text()
    document = response.json()
    referred = {part.partition('"')[0] for part in response.text.split("#/components/schemas/")[1:]}
    assert {"Polarization", "Dossier", "NewMute"} <= referred <= document["components"]["schemas"].keys()
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            assert operation["description"]
            assert f"`{method.upper()} {path}`" in manual
