import json
import os
import re
import subprocess
from collections import Counter, defaultdict
from datetime import UTC, datetime
from urllib.request import urlopen

import pytest

from stance_services.demo import story
from stance_services.demo.cast import bloc, demo_leaders
from stance_services.demo.debate import Debate
from stance_services.demo.state import is_simulated, names_a_state
from stream_stance.errors import StanceError
from stream_stance.events import Quote
from stream_stance.roster import read_roster
from stream_stance.settings.loading import Sources
from stream_stance.settings.store import StoreSettings
from stream_stance.store.leaders import load_roster, save_roster
from stream_stance.store.status import read_counts
from stream_stance.times import DAY
from tests.builders import feed, pipeline_for, repost
from tests.conftest import COMMAND

FIRST_DAY = "2024-03-04"
START = int(datetime(2024, 3, 4, tzinfo=UTC).timestamp())


@pytest.fixture(scope="module")
def events():
    return Debate(0, START).between(START, START + story.DAYS * DAY)


def test_once_counts_the_whole_story_and_finds_the_blocs(cli, store, redis_url, events):
    assert "SIMULATED" in cli("demo", "--once", "--start", FIRST_DAY, "--redis", redis_url).stdout
    counts = read_counts(store)
    assert counts.read == counts.applied == len(events)
    quotes = sum(isinstance(event, Quote) for event in events)
    assert sum(counts.quotes.values()) == quotes
    assert min(counts.quotes["favor"], counts.quotes["against"]) > 0.1 * quotes
    assert is_simulated(store)

    blocs, found = {leader.id: bloc(leader) for leader in demo_leaders()}, defaultdict(set)
    for row in map(
        json.loads, cli("show", "communities", "--json", "--redis", redis_url).stdout.splitlines()
    ):
        if row["network"] == "repost":
            found[row["community"]].add(blocs[row["leader"]])
    assert sorted(map(sorted, found.values())) == sorted([name] for name in set(blocs.values()))

    cli("demo", "--once", "--redis", redis_url)
    assert read_counts(store) == counts


def test_it_serves_from_a_temporary_state_and_leaves_nothing(tmp_path):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        [*COMMAND, "demo", "--port", "0"], cwd=tmp_path, env=environment, stderr=subprocess.PIPE, text=True
    ) as demo:
        try:
            address = next(found[0] for line in demo.stderr if (found := re.search(r"http://\S+", line)))
            with urlopen(address, timeout=60) as response:
                assert response.status == 200
            assert len(list(tmp_path.glob("stance-demo-*"))) == 1
        finally:
            demo.terminate()
        assert "Traceback" not in demo.stderr.read()
    assert demo.returncode == 0
    assert not [*tmp_path.glob("stance-demo-*"), *tmp_path.glob(".stream-stance")]


def test_real_data_is_left_alone(store):
    feed(pipeline_for(store), repost("1", "someone", "ada"))
    with pytest.raises(StanceError, match="holds real data"):
        save_roster(store, demo_leaders())
    assert not is_simulated(store)
    assert [leader.id for leader in load_roster(store).leaders.values()] == ["ada", "bo"]


def test_the_default_folder_is_used_only_if_named():
    assert not names_a_state(Sources({}).load(StoreSettings, {}))
    assert names_a_state(Sources({}).load(StoreSettings, {"state": ".stream-stance"}))


def test_print_writes_the_events_and_the_roster(cli, tmp_path, events):
    result = cli("demo", "--print", "--once", "--start", FIRST_DAY, "--roster", "leaders.csv")
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert [row["id"] for row in rows] == [event.id for event in events]
    assert Counter(row["type"] for row in rows).keys() == {"post", "repost", "quote"}
    assert not any("stance" in row for row in rows)
    assert read_roster(tmp_path / "leaders.csv") == demo_leaders()
    assert "SIMULATED" in result.stderr


def test_another_roster_is_not_overwritten(cli, tmp_path):
    (tmp_path / "leaders.csv").write_text("id\nada\n")
    result = cli("demo", "--print", "--once", "--roster", "leaders.csv", check=False)
    assert result.returncode == 1
    assert "would overwrite" in result.stderr
    assert (tmp_path / "leaders.csv").read_text() == "id\nada\n"
