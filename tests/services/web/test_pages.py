"""What the pages say in each state. `test_browser.py` checks how they behave."""

from datetime import UTC, datetime

from msgspec.structs import replace

from benchmarks.fortnight import START
from stance_services.demo.cast import demo_leaders
from stream_stance.analysis import Analysis
from stream_stance.events import Gap
from stream_stance.settings.analysis import AnalysisSettings
from stream_stance.store.erasure import erase_marked, mark_forgotten
from stream_stance.store.leaders import save_roster
from stream_stance.store.series import queue_buckets, read_series
from stream_stance.times import DAY
from tests.builders import feed, pipeline_for, quote
from tests.services.web.week import MARKUP, SPOKEN, alert_of, every_page, quotes, sides

PAGES = ("/", "/?word=tax", "/leaders", "/alerts", "/audit", "/api")


def test_markup_is_escaped_and_only_evidence_and_audit_show_followers(site, unchanging):
    for address in every_page(unchanging):
        page = site.get(address).raise_for_status().text
        assert "<img" not in page
        assert "replies are not monitored" in page
        assert (SPOKEN in page) == address.startswith(("/audit", "/alerts/surge", "/alerts/campaign"))
    assert "<img" not in site.get("/", params={"word": MARKUP}).text
    assert "<img" not in site.get("/leaders/<img>", headers={"Accept": "text/html"}).text


def test_from_nothing_to_warming_up(store, serve):
    site = serve(store)

    def overview(*more):
        for address in (*PAGES, *more):
            site.get(address).raise_for_status()
        return site.get("/").text

    assert "Nothing has arrived yet" in overview()
    feed(pipeline_for(store, ["a/b?c", "bo"]), quote("1", "fan", "a/b?c", "no"))
    assert "Reading the data" in overview("/leaders/bo")
    Analysis(store, AnalysisSettings()).finish()
    page = overview("/leaders/a%2Fb%3Fc", "/leaders/bo", "/report")
    assert 'href="/leaders/a%2Fb%3Fc"' in page
    assert "Still warming up" in page
    assert "Too few quotes to say" in page
    assert "Simulated" not in page


def test_simulated_data_is_marked(store, serve):
    save_roster(store, demo_leaders())
    site = serve(store)
    assert all("Simulated data" in site.get(address).text for address in PAGES)


def test_a_new_model_and_a_gap_are_pointed_out(week, serve):
    changed = START + 5 * DAY
    queue_buckets(week.redis, [replace(bucket, model="new") for bucket in read_series(week, changed)])
    start, end = (datetime(2026, 3, 3, hour, tzinfo=UTC) for hour in (2, 5))
    feed(pipeline_for(week, [f"leader{n}" for n in range(10)]), Gap(time=start, until=end))
    site = serve(week)
    page = site.get("/").text
    assert "The model changed on 7 Mar 2026, 00:00" in page
    assert "3 Mar 2026, 02:00 to 05:00" in page
    whole = site.get("/api/polarization").json()["whole"]
    assert whole["quotes"] == sides(q for q in quotes() if q.time.timestamp() >= changed)


def test_a_forgotten_leader_leaves_no_name_on_any_page(week, serve):
    site, number = serve(week), alert_of(week, "campaign").leader
    pages = [address for address in every_page(week) if not address.startswith("/leaders/")]
    assert f"&gt; {number}<" in "".join(site.get(address).text for address in pages)
    mark_forgotten(week, [week.account_hash(f"leader{number}")])
    erase_marked(week)
    for address in pages:
        page = site.get(address).raise_for_status().text
        assert f"leader{number}" not in page
        assert f"&gt; {number}" not in page
    assert site.get(f"/leaders/leader{number}").status_code == 404
