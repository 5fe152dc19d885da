"""The same events give the same results in either way of running."""

import json
import random
import signal
from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace
from typer.testing import CliRunner

from stance_services.cli import application
from stance_services.demo import story
from stance_services.demo.debate import Debate
from stance_services.demo.run import write_roster
from stream_stance.events import Delete, Post, Quote, Stance
from stream_stance.store.progress import read_progress
from stream_stance.times import DAY, PANE
from tests.builders import write_events
from tests.cluster.rig import KEYWORD_COMMAND, until

pytestmark = pytest.mark.cluster

START = int(datetime(2024, 3, 4, tzinfo=UTC).timestamp())
VIEWS = ("weights", "communities", "alerts", "changes", "polarization")


@pytest.fixture(scope="module")
def events():
    """The demo's story. Each quote opens with a keyword, and leaves its claim to be found in a post."""
    debate = Debate(0, START)
    words = {Stance.FAVOR: "yes", Stance.AGAINST: "no"}
    return [
        replace(event, text=f"{words.get(debate.meant(event), 'hm')} {event.text}", ref_text=None)
        if isinstance(event, Quote)
        else event
        for event in debate.between(START, START + story.DAYS * DAY)
    ]


def monitor(rig, *arguments, **options):
    process = rig.start(
        *KEYWORD_COMMAND, "monitor", *arguments, "--once", "--redis", f"{rig.url}/1", **options
    )
    assert process.wait(600) == 0, process.said


def analysed_to_the_end_of(rig, events):
    last = int(max(event.time for event in events if not isinstance(event, Delete)).timestamp())
    until(lambda: (read_progress(rig.store).until or 0) >= last - last % PANE + PANE, seconds=300)


def assert_same_results(rig):
    def show(view, database):
        arguments = ["show", view, "--json", "--identify", "--redis", f"{rig.url}/{database}"]
        shown = CliRunner().invoke(application(), arguments, catch_exceptions=False)
        return [json.loads(line) for line in shown.stdout.splitlines()]

    expected = {view: show(view, 1) for view in (*VIEWS, "status")}
    assert {alert["kind"] for alert in expected["alerts"]} >= {"hostile_surge", "coordinated_campaign"}
    assert len({row["community"] for row in expected["communities"]}) > 2
    assert sorted(map(str, show("weights", 0))) == sorted(map(str, expected["weights"]))
    until(lambda: show("communities", 0) == expected["communities"], pause=1)  # the display follows shortly
    for view in VIEWS[2:]:
        assert show(view, 0) == expected[view]
    (status,) = show("status", 0)
    for name in ("read", "applied", "duplicate", "not_about_leader", "rejected", "quotes"):
        assert status[name] == expected["status"][0][name]


def test_archives_in_any_order_sent_in_two_runs(rig, events):
    write_roster(rig.folder / "demo.csv")
    rng, cut = random.Random(0), datetime.fromtimestamp(START + 3 * DAY, UTC)
    early = [event for event in events if event.time < cut]
    posts = [event for event in early if isinstance(event, Post)]
    early += [Delete(id=post.id, author=post.author, time=cut - timedelta(hours=1)) for post in posts[::5]]
    late = [event for event in events if event.time >= cut]
    rng.shuffle(late)
    rig.worker(roles="events quotes analysis")
    rig.worker(roles="events quotes")
    for name, part, roster in (("early", early, ("--leaders", "demo.csv")), ("late", late, ())):
        with write_events(rig.folder / name, part).open("a") as file:
            file.write('not json\n{"data":[],"meta":{"result_count":0}}\n')
        rig.run("ingest", name, *roster)
        monitor(rig, name, *roster)
        analysed_to_the_end_of(rig, part)
    assert_same_results(rig)


def test_a_live_stream_with_a_lagging_role_and_two_analysts(rig, events):
    write_roster(rig.folder / "demo.csv")
    with write_events(rig.folder / "stream", events).open("rb") as stream:
        rig.run("ingest", "-", "--leaders", "demo.csv", stdin=stream)
    first = rig.worker("--stall", "1h", roles="events analysis")
    rig.settle(rig.topics.events)
    until(lambda: read_progress(rig.store).revision)  # it has looked, and refreshed the display
    assert read_progress(rig.store).until is None

    # Its analysis process runs on while the lease lapses, so two of them race through the same panes.
    first.send_signal(signal.SIGSTOP)
    second = rig.worker(roles="analysis")
    until(lambda: second.samples("stance_analysis_lease_held") == [1])
    rig.worker(roles="quotes")
    with (rig.folder / "stream").open("rb") as stream:
        monitor(rig, "-", "--leaders", "demo.csv", stdin=stream)
    analysed_to_the_end_of(rig, events)
    first.send_signal(signal.SIGCONT)
    until(lambda: first.samples("stance_analysis_lease_held") == [0])
    assert_same_results(rig)
    second.stop()
    until(lambda: first.samples("stance_analysis_lease_held") == [1])
