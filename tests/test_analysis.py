"""The detectors and the series behind the real pipeline, store and community tracker."""

import json
from itertools import groupby

import pytest

from benchmarks.fortnight import START, Fortnight, Scenario
from stream_stance.analysis import Analysis
from stream_stance.errors import Conflict
from stream_stance.settings.analysis import AnalysisSettings
from stream_stance.signals.alerts import AlertKind
from stream_stance.store import alerts, keys
from stream_stance.store.erasure import erase_marked, mark_forgotten
from stream_stance.store.series import read_series
from stream_stance.store.weights import follower_names
from stream_stance.times import DAY, HOUR, PANE
from tests.builders import feed, pipeline_for, quote, write_events

STORY = Scenario(
    days=7, quotes_a_day=700, leaders=10, followers=800, communities=2, campaigns=1, pile_ons=1, traps=False,
    favor=(0.7, 0.45), shift=(4.5, 0.92, 0.15),
)  # fmt: skip
LEADERS = [f"leader{number}" for number in range(STORY.leaders)]


@pytest.fixture(scope="module")
def world():
    return Fortnight(STORY, seed=500)


@pytest.fixture(scope="module")
def events(world):
    return world.events()


def replay(store, events):
    feed(pipeline_for(store, LEADERS), *events)
    (analysis := Analysis(store, AnalysisSettings())).finish()
    return analysis


def named(store, alert):
    return set(follower_names(store, alerts.read_evidence(store, alert.id).accounts, identify=True).values())


def results(store):
    found = alerts.read_alerts(store)
    return found, [named(store, alert) for alert in found], read_series(store), alerts.read_readiness(store)


def test_live_with_restarts_equals_an_archive_in_another_store(new_store, events):
    end = replay(store := new_store(), events).end()
    expected = results(store)
    assert {alert.kind for alert in expected[0]} == set(AlertKind)
    pipeline, step = pipeline_for(store := new_store(), LEADERS), 23 * PANE
    analysis = Analysis(store, AnalysisSettings())
    for number, batch in groupby(events, key=lambda event: int(event.time.timestamp()) // step):
        feed(pipeline, *batch)
        if number % 11 == 0:
            analysis = Analysis(store, AnalysisSettings())
            analysis.refresh()
        analysis.advance(min((number + 1) * step, end))
    assert results(store) == expected


def test_an_erased_account_leaves_the_evidence_and_does_not_return(store, world, events):
    (campaign,) = world.campaigns
    _, start, end = campaign.strikes[0]
    feed(pipeline_for(store, LEADERS), *events)
    (analysis := Analysis(store, AnalysisSettings())).advance((start + end) // 2 + PANE)
    (alert,) = (alert for alert in alerts.read_alerts(store) if alert.kind is AlertKind.CAMPAIGN)
    erased = min(named(store, alert))
    mark_forgotten(store, [store.account_hash(erased)])
    erase_marked(store)
    with pytest.raises(Conflict):
        analysis.advance(end + HOUR)
    Analysis(store, AnalysisSettings()).advance(end + HOUR)
    assert named(store, alert) == {f"f{account}" for account in campaign.accounts} - {erased}
    assert keys.to_number(store.account_hash(erased)) not in alerts.read_evidence(store, alert.id).accounts


def test_years_of_silence_store_nothing(store):
    feed(pipeline_for(store), quote("a", "x", "ada"), quote("b", "y", "ada", at=1_800 * DAY))
    steps = []
    Analysis(store, AnalysisSettings()).advance(START, steps.append)
    assert (len(steps), len(read_series(store))) == (2, 2)
    assert alerts.read_readiness(store).campaigns == 0


def test_the_commands(cli, redis_url, tmp_path, world, events):
    (tmp_path / "roster.csv").write_text("\n".join(["id", *LEADERS]))
    write_events(tmp_path / "events.jsonl", events)
    cli("monitor", "events.jsonl", "--leaders", "roster.csv", "--redis", redis_url, "--once")

    def show(*arguments):
        return [
            json.loads(line)
            for line in cli("show", *arguments, "--redis", redis_url, "--json").stdout.splitlines()
        ]

    by_kind = {alert["kind"]: alert for alert in show("alerts", "--identify")}
    (campaign,) = world.campaigns
    assert set(by_kind["coordinated_campaign"]["accounts"]) == {
        f"f{account}" for account in campaign.accounts
    }
    assert by_kind["coordinated_campaign"]["leader"] == f"leader{campaign.strikes[0][0]}"
    assert by_kind["hostile_surge"]["accounts"] == []
    shift = by_kind["polarization_shift"]
    assert (shift["leader"], shift["finding"]["direction"]) == (None, "up")
    assert "2026-03-06T12" < shift["time"] <= "2026-03-07T12:00:00Z"
    assert all(name.startswith("u-") for alert in show("alerts") for name in alert["accounts"])

    last = show("polarization", "--last", "1d")
    assert len(last) == 8
    for measure in ("gap", "separation", "repost_modularity"):
        assert 0 < last[-2][measure]["value"] < last[-2][measure]["high"]
    assert "Polarization rose" in cli("show", "alerts", "--redis", redis_url).stdout
    assert "2026-03-08" in cli("show", "polarization", "--redis", redis_url).stdout
