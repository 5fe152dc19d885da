"""The command as users run it."""

import csv
import fcntl
import gzip
import json
import random
import re
import signal
import subprocess
import time
from collections import Counter, defaultdict
from contextlib import contextmanager
from functools import partial
from urllib.request import urlopen

import pytest

from stream_stance.events import Stance
from stream_stance.settings.store import StoreSettings
from stream_stance.store import open_store
from stream_stance.store.status import read_counts
from tests.builders import post, quote, repost, weights, write_events
from tests.conftest import COMMAND

LEADERS = [f"{side}{number}" for side in "lr" for number in range(6)]


def debate(size, seed=0):
    """Two camps who repost their own side and quote the other."""
    rng = random.Random(seed)
    for number in range(size):
        fan = rng.randrange(400)
        own, other = (LEADERS[:6], LEADERS[6:]) if fan % 2 else (LEADERS[6:], LEADERS[:6])
        if number % 10:
            yield repost(str(number), f"fan{fan}", rng.choice(own), rng.randrange(500_000))
        else:
            yield quote(
                str(number), f"fan{fan}", rng.choice(other), at=rng.randrange(500_000), stance=Stance.AGAINST
            )


def tally(events):
    counts = defaultdict(lambda: [0, 0, 0, 0])
    for event in events:
        counts[event.author, event.ref_author][2 if hasattr(event, "stance") else 0] += 1
    return {pair: tuple(row) for pair, row in counts.items()}


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def stored(tmp_path):
    with open_store(StoreSettings(state=tmp_path / ".stream-stance")) as store:
        return weights(store), read_counts(store)


def server_is_gone(tmp_path):
    with (tmp_path / ".stream-stance" / "server.lock").open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


@contextmanager
def started(tmp_path, *arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    hang_up = partial(signal.signal, signal.SIGHUP, signal.SIG_DFL)  # even if the tests run under nohup
    command = [*COMMAND, *map(str, arguments)]
    with subprocess.Popen(command, cwd=tmp_path, text=True, preexec_fn=hang_up, **pipes) as process:
        try:
            yield process
        finally:
            process.terminate()


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


@pytest.fixture
def roster(tmp_path):
    path = tmp_path / "roster.csv"
    path.write_text("id\n" + "\n".join(LEADERS))
    return path


def test_an_archive_with_no_roster_gives_weights_and_communities(tmp_path, cli):
    events = list(debate(3_000))
    path = write_events(tmp_path / "events.jsonl", events)
    path.write_bytes(path.read_bytes() + b"{broken\n")
    summary = cli("monitor", path, "--once").stdout
    assert re.search(r"Records read +3,001", summary)
    assert "line 3001" in summary
    assert server_is_gone(tmp_path)

    rows = lines(cli("show", "weights", "--json", "--identify"))
    shown = {
        (r["follower"], r["leader"]): (r["reposts"], r["favor"], r["against"], r["unclear"]) for r in rows
    }
    assert shown == tally(events)
    assert "fan" not in cli("show", "weights", "--json").stdout
    rows = [row for row in lines(cli("show", "communities", "--json")) if row["network"] == "repost"]
    assert len({(row["leader"][0], row["community"]) for row in rows}) == 2
    assert len({row["community"] for row in rows}) == 2
    [rejected] = lines(cli("show", "rejected", "--json", "--identify"))
    assert (rejected["line"], rejected["reason"], rejected["raw"]) == (3_001, "not_json", "{broken")


def test_importing_again_or_reversed_changes_nothing(tmp_path, cli, roster):
    events = list(debate(2_000))
    forwards = write_events(tmp_path / "forwards.jsonl", events)
    cli("monitor", forwards, "--leaders", roster, "--once")
    cli("monitor", forwards, write_events(tmp_path / "backwards.jsonl", events[::-1]), "--once")
    found, counts = stored(tmp_path)
    assert found == tally(events)
    assert (counts.applied, counts.duplicate) == (2_000, 2_000)


def test_a_new_leader_picks_up_its_events_from_a_file_already_read(tmp_path, cli, roster):
    events = list(debate(500))
    path = write_events(tmp_path / "events.jsonl", events)
    (tmp_path / "few.csv").write_text("id\nr5\n")
    cli("monitor", path, "--leaders", "few.csv", "--once")
    cli("monitor", path, "--leaders", roster, "--once")
    assert stored(tmp_path)[0] == tally(events)


def test_after_kill_9_the_same_command_ends_as_a_clean_run(tmp_path, cli, roster):
    events = list(debate(250_000))
    arguments = "monitor", write_events(tmp_path / "events.jsonl", events), "--leaders", roster, "--once"
    with open_store(StoreSettings(state=tmp_path / ".stream-stance"), create=True) as store:
        for mark in (1, 40_000):
            with started(tmp_path, *arguments) as process:
                wait_for(lambda mark=mark: read_counts(store).read >= mark)
                process.kill()
        assert read_counts(store).read < len(events)
    cli(*arguments)
    found, counts = stored(tmp_path)
    assert found == tally(events)
    assert (counts.read, counts.applied) == (len(events), len(events))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_standard_input_is_counted_as_it_comes_and_a_signal_stops_cleanly(tmp_path, cli, roster, stop):
    events = [post("p", "l0", "We must cut taxes."), quote("q", "fan", "l0", "Well said!", ref_text=None)]
    with started(tmp_path, "monitor", "-", "--leaders", roster, "--port", 0) as process:
        address = re.search(r"http://127\.0\.0\.1:\d+", process.stderr.readline())[0]
        process.stdin.write(write_events(tmp_path / "events.jsonl", events).read_text())
        process.stdin.flush()
        wait_for(lambda: b"stance_last_pass_age_seconds" in urlopen(f"{address}/metrics").read())
        metrics = urlopen(f"{address}/metrics").read().decode()
        assert 'stance_events_total{outcome="applied"} 2.0' in metrics
        assert "stance_batch_duration_seconds_count" in metrics
        assert "in use" in cli("monitor", "events.jsonl", "--once", check=False).stderr
        process.send_signal(stop)
        assert process.wait(60) == 0
        assert "Traceback" not in process.stderr.read()
    assert server_is_gone(tmp_path)
    assert stored(tmp_path)[1].awaiting_claim == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.jsonl"], "missing.jsonl: no such file"),
        (["events.jsonl", "--leaders", "missing.csv"], "missing.csv: No such file"),
        (["events.jsonl", "--leaders", "empty.csv"], "lists no leaders"),
        (["events.jsonl", "--model", "."], "model"),
        (["events.jsonl", "--redis", "unix://nothing/here"], "cannot be reached"),
        (["-"], "needs a roster"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, cli, arguments, message):
    write_events(tmp_path / "events.jsonl", debate(10))
    (tmp_path / "empty.csv").write_text("id,name\n")
    result = cli("monitor", *arguments, "--once", check=False, input="")
    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    assert message in line


def test_congress_matches_an_independent_count_and_its_parties(cli, shared_data):
    events, roster = shared_data / "congress/events.jsonl.gz", shared_data / "congress/parties.csv"
    cli("monitor", events, "--leaders", roster, "--once")
    with roster.open(encoding="utf-8") as file:
        party = {row["id"]: row["party"] for row in csv.DictReader(file)}
    with gzip.open(events) as file:
        expected = Counter(
            (event["author"], event["ref_author"], event["type"])
            for event in map(json.loads, file)
            if event.get("ref_author") in party and event["ref_author"] != event["author"]
        )
    found = Counter()
    for row in lines(cli("show", "weights", "--json", "--identify")):
        found[row["follower"], row["leader"], "repost"] = row["reposts"]
        found[row["follower"], row["leader"], "quote"] = row["favor"] + row["against"] + row["unclear"]
    assert +found == expected

    communities = defaultdict(Counter)
    for row in lines(cli("show", "communities", "--json")):
        if row["network"] == "repost" and row["community"] is not None:
            communities[row["community"]][party[row["leader"]]] += 1
    placed = sum(parties.total() for parties in communities.values())
    assert placed > 500
    assert sum(max(parties.values()) for parties in communities.values()) / placed >= 0.93
