import json
import random
import subprocess
import time
from collections import Counter
from functools import partial

import pytest

from stance_services.bluesky.jetstream import subscription
from stance_services.bluesky.sieve import Sieve
from stance_services.bluesky.source import BlueskySource
from stream_stance.errors import StanceError, Unavailable
from stream_stance.roster import Leader
from stream_stance.settings.base import Duration
from stream_stance.settings.bluesky import BlueskySettings
from stream_stance.store import keys
from stream_stance.store.erasure import erase_marked, mark_forgotten
from stream_stance.store.log import read_gaps
from stream_stance.store.status import read_counts
from stream_stance.store.writer import read_position
from stream_stance.times import DAY, HOUR
from tests.bluesky.network import POSTS, REPOSTS, Network, commit, frame, posted, reposted, standing
from tests.builders import pipeline_for, weights
from tests.conftest import COMMAND

ADA, BO, FAN = "did:plc:ada", "did:plc:bo", "did:plc:fan"
CLAIM = f"at://{ADA}/{POSTS}/old"


@pytest.fixture
def network():
    network = Network()
    network.handles = {ADA: "ada.test", BO: "bo.test"}
    network.earlier = [posted(time.time() - 3 * DAY, ADA, "old", "We must cut taxes.")]
    yield network
    network.close()


def source_for(network, path="", clock=time.time, **settings):
    settings = {"backfill": Duration(0), "jetstream_silence": Duration(1)} | settings
    servers = (f"ws://{network.host}{path}",)
    return BlueskySource(
        BlueskySettings(jetstream=servers, bluesky_api=f"http://{network.host}", **settings), 120, True, clock
    )


def run(store, source, batches=None):
    pipeline = pipeline_for(store, [ADA, BO])
    watermarks = []
    for number, batch in enumerate(source.batches(pipeline.roster, partial(read_position, store)), 1):
        pipeline.process(batch)
        watermarks += [batch.watermark] if batch.watermark else []
        if number == batches:
            break
    return watermarks


def left_off_at(store, network, when):
    run(store, source_for(network, clock=lambda: when), batches=1)


@pytest.mark.parametrize("path", ["", "/subscribe"], ids=["v2", "v1"])
def test_only_what_concerns_leaders_is_kept_and_claims_are_fetched(store, network, path):
    now = time.time()
    network.timeline = [
        reposted(now - 9, FAN, "1", CLAIM),
        reposted(now - 8, FAN, "2", f"at://did:plc:stranger/{POSTS}/1"),
        posted(now - 7, FAN, "3", "no way", quoting=CLAIM, created=now + 999 * DAY),
        posted(now - 6, FAN, "4", "yes", quoting=f"at://{BO}/{POSTS}/gone"),
        posted(now - 5, FAN, "5", "yes", quoting=f"at://{BO}/app.bsky.graph.list/1"),
        reposted(now - 4, "did:plc:left", "6", CLAIM),
        standing(now - 3, "did:plc:left", "deleted"),
        reposted(now - 2, FAN, "7", f"at://{BO}/{POSTS}/1"),
        commit(now - 1, FAN, REPOSTS, "7"),
    ]
    run(store, source_for(network, path))
    erase_marked(store)
    assert weights(store) == {(FAN, ADA): (1, 0, 1, 0), (FAN, BO): (0, 0, 0, 1)}
    assert [sorted(query["uris"]) for _, query in network.calls] == [[CLAIM, f"at://{BO}/{POSTS}/gone"]]


def test_weights_are_exact_through_drops_stalls_repeats_disorder_429s_and_kills(
    tmp_path, store, redis_url, network, cli
):
    rng, start = random.Random(0), time.time() - HOUR
    network.earlier += [
        posted(start - DAY, did, str(n), f"Claim {n}") for did in (ADA, BO) for n in range(30)
    ]
    expected = Counter()
    for number in range(1_500):
        when, fan, leader = (
            start + number * 2.3,
            f"did:plc:{rng.randrange(40)}",
            rng.choice([ADA, BO, "did:plc:x"]),
        )
        uri, quotes = f"at://{leader}/{POSTS}/{rng.randrange(30)}", rng.random() < 0.05
        network.timeline += [
            posted(when, fan, str(number), "Bravo!", uri) if quotes else reposted(when, fan, str(number), uri)
        ]
        if rng.random() < 0.1:
            network.timeline += [
                commit(when + rng.uniform(0, 100), fan, POSTS if quotes else REPOSTS, str(number))
            ]
        elif leader != "did:plc:x":
            expected[fan, leader, quotes] += 1
    network.timeline.sort(key=lambda one: one[0])
    network.unruly = True
    left_off_at(store, network, start)
    (tmp_path / "roster.csv").write_text("id\n@Ada.test\nbo.test\n")
    arguments = [
        "monitor",
        "bluesky",
        "--leaders",
        "roster.csv",
        "--redis",
        redis_url,
        "--once",
        "--backfill",
        "0s",
    ]
    arguments += ["--jetstream", f"ws://{network.host}", "--jetstream", f"ws://{network.host}/subscribe"]
    arguments += ["--bluesky-api", f"http://{network.host}"]

    for faults in (["429", ("drop", 300), ("stall", 250)], [("error", 300), ("drop", 0), ("stall", 250)]):
        network.faults, network.api_faults = faults, [429]
        network.stalled.clear()
        with subprocess.Popen([*COMMAND, *arguments], cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
            stalled = network.stalled.wait(120)
            process.kill()
        assert stalled
    assert 0 < read_counts(store).reposts < expected.total() / 2
    network.faults = [("stall", 200), "429", ("drop", 300)]
    cli(*arguments, "--jetstream-silence", "1s")

    found = Counter()
    for (fan, leader), (reposts, *quotes) in weights(store).items():
        found[fan, leader, False], found[fan, leader, True] = reposts, sum(quotes)
    assert +found == expected
    assert read_counts(store).awaiting_claim == 0
    assert read_gaps(store) == []
    assert network.cursors == sorted(network.cursors)


def test_claims_that_could_not_be_fetched_are_fetched_after_a_restart(store, network):
    network.timeline = [posted(time.time() - 5, FAN, "1", "no", quoting=CLAIM)]
    network.api_faults = [503] * 99
    run(store, source_for(network))
    assert weights(store) == {(FAN, ADA): (0, 0, 0, 1)}
    network.timeline, network.api_faults = [], []
    run(store, source_for(network))
    assert weights(store) == {(FAN, ADA): (0, 0, 1, 0)}


@pytest.mark.parametrize("path", ["", "/subscribe"], ids=["v2", "v1"])
def test_what_can_no_longer_be_replayed_is_a_gap(store, network, path):
    now = int(time.time())
    left_off_at(store, network, now - 3 * DAY)
    network.timeline = [reposted(when, FAN, str(when), CLAIM) for when in (now - 2 * DAY, now - 100)]
    network.floor = now - 36 * HOUR
    watermarks = run(store, source_for(network, path))
    assert read_gaps(store) == [(now - 3 * DAY, now - 100)]
    assert watermarks[-1] >= now - 120


def test_a_backfill_and_the_live_stream_count_each_event_once(store, network):
    now = time.time()
    network.earlier += [reposted(now - DAY, f"did:plc:{number}", "1", CLAIM) for number in range(150)]
    network.earlier[:0] = [
        posted(now - 30 * DAY, ADA, "older", "Hello"),
        reposted(now, FAN, "0", CLAIM + "er"),
    ]
    network.timeline = [reposted(now - 5, FAN, "1", CLAIM), posted(now - 4, FAN, "2", "no", quoting=CLAIM)]
    source = source_for(network, backfill=Duration(7 * DAY))
    run(store, source, batches=2)
    assert weights(store)[FAN, ADA] == (1, 0, 1, 0)
    run(store, source)
    assert weights(store) == {(FAN, ADA): (1, 0, 1, 0)} | {
        (f"did:plc:{n}", ADA): (1, 0, 0, 0) for n in range(150)
    }
    assert [query["actor"] for method, query in network.calls if method == "getAuthorFeed"] == [[ADA], [BO]]
    [(start, end)] = read_gaps(store)
    assert end - start == 7 * DAY


def test_handles_and_lists_become_dids(network, caplog):
    members = [f"did:plc:{number:03}" for number in range(130)]
    network.lists[f"at://{BO}/app.bsky.graph.list/mps"] = [ADA, *members]
    source = source_for(network, bluesky_list="https://bsky.app/profile/bo.test/lists/mps")
    leaders = source.leaders(
        [Leader("@ADA.test", entity="Blue"), Leader("not a handle"), Leader("gone.test")]
    )
    assert leaders[0] == Leader(ADA, "Ada", "Blue", handle="ada.test")
    assert [leader.id for leader in leaders[1:]] == ["not a handle", "gone.test", *members]
    assert "'gone.test'" in caplog.text
    with pytest.raises(StanceError, match="whole handles"):
        source_for(network).leaders([Leader("ada")])


def test_a_single_run_gives_up_when_no_server_answers(store, network):
    network.faults = ["429"] * 3
    with pytest.raises(Unavailable, match="answered 429"):
        run(store, source_for(network))


def sift(*happenings, now=1_800_000_000):
    sieve = Sieve([ADA], now - 10)
    return sieve.sift([json.dumps(frame(one, 2)).encode() for one in happenings], now), sieve


def test_a_resynced_accounts_history_is_not_taken_for_news():
    now = 1_800_000_000
    old, new = reposted(now, FAN, "1", CLAIM, created=now - DAY), reposted(now, FAN, "2", CLAIM)
    batch, _ = sift((now, FAN, "sync", {"did": FAN}), old, new)
    assert [event.id for event in batch.events] == [f"at://{FAN}/{REPOSTS}/2"]


def test_a_far_future_frame_does_not_move_the_cursor():
    batch, sieve = sift(reposted(1_900_000_000, FAN, "1", CLAIM))
    assert (len(batch.events), sieve.reached) == (1, 1_800_000_000 - 10)


def test_a_malformed_record_is_kept_only_if_it_concerns_a_leader():
    batch, _ = sift(*(commit(1_800_000_000, did, POSTS, "1", {"text": 5}) for did in (FAN, ADA)))
    assert (batch.ignored, [ADA in record.raw for record in batch.rejected]) == (1, [True])


def test_a_forgotten_leader_is_not_named_by_its_backfill(store, network):
    run(store, source_for(network), batches=2)
    assert ADA in str(store.redis.hkeys(keys.POSITIONS))
    mark_forgotten(store, [store.account_hash(ADA)])
    erase_marked(store)
    assert ADA not in str(store.redis.hkeys(keys.POSITIONS))
    assert BO in str(store.redis.hkeys(keys.POSITIONS))


@pytest.mark.parametrize("address", ["localhost", "ws://[", "ws://localhost:port", "ws://"])
def test_a_malformed_address_is_refused(address):
    with pytest.raises(StanceError, match="wss://HOST"):
        subscription(address, 0)
