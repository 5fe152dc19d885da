import numpy as np
import pytest
from scipy.sparse import csr_array

from benchmarks.audiences import ari, as_batches
from stance_offline.communities import Findings
from stream_stance.communities import CommunityTracker
from stream_stance.errors import StanceError
from stream_stance.roster import names_of
from stream_stance.settings.base import Duration
from stream_stance.settings.communities import CommunitySettings
from stream_stance.settings.network import NetworkSettings
from stream_stance.signals.membership import Membership
from stream_stance.store.keys import to_number
from stream_stance.store.leaders import known_leaders
from stream_stance.store.partitions import pass_times, read_changes, read_partitions
from stream_stance.store.progress import invalidate
from stream_stance.times import HOUR
from tests.builders import START, feed, pipeline_for, repost

LEADERS = [str(number) for number in range(12)]
TWO, THREE = np.arange(12) // 6, np.array([0] * 6 + [1] * 3 + [2] * 3)


def stream(pipeline, blocs, first, stop):
    """Each hour, each of 60 followers, out of 300, reposts some leaders of its own bloc."""
    for hour in range(first, stop):
        random = np.random.default_rng(hour)
        home = blocs[np.where(np.arange(300) % 12 == 0, 1, np.arange(300) % 12)]
        chance = np.where(home[:, None] == blocs, 0.5, 0.01) * (random.random((300, 1)) < 0.2)
        weights = csr_array(random.random(chance.shape) < chance).astype(int)
        for batch in as_batches(weights, hour * HOUR, (hour + 1) * HOUR, hour, f"{hour}-"):
            pipeline.process(batch)


def tracker(store, **settings):
    return CommunityTracker(
        store, CommunitySettings(window=Duration(20 * HOUR), **settings), NetworkSettings()
    )


def places(running, followers):
    return Membership(running.recorded.repost, running.weights).of(followers) if running.recorded else {}


def leader_places(running):
    return running.recorded.repost.labels()


def publish(store, running):
    with store.redis.pipeline() as transaction:
        running.publish(transaction)
        transaction.execute()


def close(store, running, first, stop):
    for hour in range(first, stop):
        running.close_hour(START + (hour + 1) * HOUR)
    publish(store, running)
    return running


def saved(tmp_path, blocs):
    path = tmp_path / "given.jsonl"
    path.write_text(
        "".join(f'{{"leader": "{n}", "community": {bloc + 5}}}\n' for n, bloc in enumerate(blocs))
    )
    return path


def test_a_side_change_a_split_and_a_merge_are_recorded_and_the_past_can_be_shown(store):
    pipeline, turned = pipeline_for(store, LEADERS), np.array([1, *TWO[1:]])
    for first, blocs in (0, TWO), (25, turned), (55, np.array([1, *THREE[1:]])), (85, turned):
        stream(pipeline, blocs, first, first + (30 if first else 25))
    close(store, tracker(store), 0, 115)
    happened = read_changes(store)
    assert [change.kind for change in happened] == ["birth", "birth", "move", "split", "merge"]
    move = happened[2]
    assert move.leader == 0 and move.describe(names_of(known_leaders(store))).startswith("0 moved from")
    assert ari(read_partitions(store, move.time - 1).repost.labels(), TWO) == 1
    assert ari(read_partitions(store, move.time).repost.labels(), turned) == 1
    steady = pass_times(store, START + 25 * HOUR)
    assert 2 <= np.mean(np.diff(steady)) / HOUR <= 3  # a tenth of the window each


def test_restarts_and_refreshes_change_nothing_even_with_late_events(new_store):
    def run(restart):
        store = new_store()
        pipeline, seen = pipeline_for(store, LEADERS), []
        followers = [to_number(store.account_hash(f"f{n}")) for n in range(310)]
        running = tracker(store)
        for hour in range(32):
            stream(pipeline, TWO if hour < 8 else THREE, hour, hour + 1)
            feed(
                pipeline,
                repost(f"late{hour}", f"f{300 + hour % 10}", str(hour % 12), at=max(0, hour - 5) * HOUR),
            )
            if restart:
                running = tracker(store)
                running.refresh(START + hour * HOUR + 300)
            seen.append([*map(places(running, followers).get, followers)])
            close(store, running, hour, hour + 1)
        return seen, [read_partitions(store, time) for time in pass_times(store)], read_changes(store)

    assert run(restart=False) == run(restart=True)


def test_followers_are_labelled_by_their_reposts(store):
    stream(pipeline_for(store, LEADERS), TWO, 0, 20)
    running = tracker(store)
    followers = [to_number(store.account_hash(name)) for name in ("f1", "f7", "stranger")]
    close(store, running, 0, 20)
    one, seven = leader_places(running)[[1, 7]]
    assert {one, seven} == {0, 1}
    assert places(running, followers) == {followers[0]: one, followers[1]: seven}
    invalidate(store)
    assert places(tracker(store), followers) == places(running, followers)


def test_a_cold_live_pass_is_the_offline_result(store):
    stream(pipeline_for(store, LEADERS), THREE, 0, 10)
    running = tracker(store)
    running.refresh(START + 10 * HOUR)
    publish(store, running)
    assert read_partitions(store).repost == Findings.of(store, NetworkSettings()).partitions.repost
    assert ari(read_partitions(store).repost.labels(), THREE) == 1 and not pass_times(store)


def test_editing_the_roster_keeps_ids_and_history(store):
    stream(pipeline_for(store, LEADERS[:11]), TWO, 0, 10)
    before = close(store, tracker(store), 0, 10).recorded
    stream(pipeline_for(store, LEADERS[1:][::-1]), TWO, 10, 20)
    after = close(store, tracker(store), 10, 20).recorded.repost.by_leader()
    expected = before.repost.by_leader()
    assert after == {leader: expected[min(leader, 10)] for leader in range(1, 12)}
    assert read_partitions(store, before.time) == before and names_of(known_leaders(store))[0] == "0"


@pytest.mark.parametrize("fixed", [False, True])
def test_a_file_starts_the_partition_or_fixes_it(store, tmp_path, fixed):
    pipeline, wrong = pipeline_for(store, LEADERS), np.array([1, *TWO[1:]])
    options = {"communities": saved(tmp_path, wrong), "fix_communities": fixed}
    feed(pipeline, *(repost(f"thin{hour}", "f1", "1", at=hour * HOUR) for hour in range(6)))
    assert leader_places(close(store, tracker(store, **options), 0, 6)).tolist() == (wrong + 5).tolist()
    stream(pipeline, TWO, 6, 26)
    labels = leader_places(close(store, tracker(store, **options), 6, 26))
    assert labels.tolist() == ((wrong if fixed else TWO) + 5).tolist()
    stream(pipeline, TWO, 26, 40)
    assert leader_places(close(store, tracker(store), 26, 40)).tolist() == (TWO + 5).tolist()


def test_a_csv_may_name_its_communities_in_words(store, tmp_path):
    feed(pipeline_for(store, LEADERS), repost("1", "f", "1"))
    (path := tmp_path / "parties.csv").write_text(
        "leader,community\n0,Reds\n1,Blues\n2,Reds\n3,\nunknown,Reds\n"
    )
    running = close(store, tracker(store, communities=path, fix_communities=True), 0, 1)
    assert running.recorded.repost.by_leader() == {0: 1, 1: 0, 2: 1}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"leader": "0", "community": 1}\nnonsense', "line 2"),
        (b"\xff\xfe", "line 1"),
        (b'{"leader": "0", "community": null}', "no leader in a community"),
        (b'{"leader": "someone", "community": 1}', "is on the roster"),
    ],
)
def test_a_useless_file_is_refused(store, tmp_path, content, message):
    pipeline_for(store, LEADERS)
    (path := tmp_path / "given.jsonl").write_bytes(content)
    with pytest.raises(StanceError, match=message):
        tracker(store, communities=path)


def test_a_group_that_rests_on_one_follower_is_shown_as_weak_but_makes_no_history(store):
    pipeline = pipeline_for(store, [*LEADERS, "x", "y"])
    stream(pipeline, TWO, 0, 5)
    feed(pipeline, repost("1", "fan", "x"), repost("2", "fan", "y"))
    running = close(store, tracker(store), 0, 5)
    running.refresh(START + 5 * HOUR)
    publish(store, running)
    assert len(read_changes(store)) == len(running.recorded.repost.communities) == 2
    assert [(m.community, m.weak) for m in read_partitions(store).repost.members[12:]] == [(2, True)] * 2
