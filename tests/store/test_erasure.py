import msgspec
from hypothesis import given
from hypothesis import strategies as st

from stream_stance.events import Account, Batch, Rejected
from stream_stance.settings.store import StoreSettings
from stream_stance.store import keys, open_store
from stream_stance.store.erasure import erase_marked, identify_account, mark_forgotten
from stream_stance.store.leaders import leader_ids, load_roster
from stream_stance.store.log import hours_between, read_log
from stream_stance.store.status import read_counts, read_rejected
from stream_stance.store.weights import read_edges
from tests.builders import feed, moment, pipeline_for, post, quote, repost, weights
from tests.test_pipeline import count_by_hand, histories


def forget(store, name):
    mark_forgotten(store, [identify_account(store, name)[0]])
    return erase_marked(store)


def everything(store):
    """Every key, field and value."""
    readers = {b"hash": "hgetall", b"set": "smembers", b"string": "get"}
    found = []
    for key in store.redis.scan_iter():
        kind = store.redis.type(key)
        if kind in readers:
            found.append((key, getattr(store.redis, readers[kind])(key)))
        else:
            found.append((key, (store.redis.lrange if kind == b"list" else store.redis.zrange)(key, 0, -1)))
    return msgspec.msgpack.encode(found)


@given(histories(), st.sampled_from(["fan", "ada"]))
def test_forgetting_equals_never_having_seen_and_a_replay_brings_nothing_back(new_store, events, name):
    store = new_store()
    pipeline = pipeline_for(store)
    feed(pipeline, *events)
    forget(store, name)
    expected = {pair: row for pair, row in count_by_hand(events).items() if name not in pair}
    assert weights(store) == expected
    feed(pipeline, *events)
    assert weights(store) == expected
    assert sum(read_counts(store).quotes.values()) == sum(sum(row[1:]) for row in expected.values())
    for records, _ in read_log(store, dict.fromkeys(hours_between(store, 0, 1 << 32), 0)).values():
        assert keys.to_number(store.account_hash(name)) not in records["follower"].tolist()


def test_nothing_of_a_follower_is_left_in_memory_or_on_disk(tmp_path, cli):
    broken = Rejected("file", 1, "not_json", "detail", '{"author": "secret-fan", "text": "secret words')
    events = [repost("1", "secret-fan", "ada"), quote("2", "secret-fan", "ada", "no secret", ref_text=None)]
    batch = Batch(events=[*events, repost("3", "other-fan", "ada")], rejected=[broken])
    with open_store(StoreSettings(state=tmp_path / "state"), create=True) as store:
        store.redis.config_set("rdbcompression", "no")
        pipeline = pipeline_for(store)
        pipeline.process(batch)
        assert b"secret" in everything(store)

        assert "Erased 2 events" in cli("forget", "@Secret-Fan", "--state", "state").stdout
        on_disk = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
        assert b"other-fan" in on_disk
        assert b"secret" not in on_disk

        pipeline.process(batch)
        assert b"secret" not in everything(store)
        assert [record.raw for record in read_rejected(store)] == [""]
        assert read_counts(store).rejected_by_reason["erased"] == 2


def test_a_forgotten_leader_leaves_the_roster_and_cannot_be_put_back(store):
    feed(pipeline_for(store, ["secret-leader", "bo"]), post("p", "secret-leader", "secret claim"))
    forget(store, "secret-leader")
    pipeline_for(store, ["secret-leader", "bo", "cy"])
    assert b"secret" not in everything(store)
    assert leader_ids(store) == {1: "bo", 2: "cy"}
    assert set(load_roster(store).leaders) == {1, 2}


def test_a_pseudonym_is_enough(store):
    feed(pipeline_for(store), repost("1", "fan", "ada"))
    assert forget(store, next(read_edges(store)).follower) == 1
    assert weights(store) == {}


def test_an_account_deleted_at_its_source_is_erased_in_any_order(store):
    gone = Account(author="fan", time=moment(), status="deleted")
    feed(pipeline_for(store), repost("1", "fan", "ada"))
    feed(pipeline_for(store), gone, quote("2", "fan", "ada"), repost("3", "foe", "ada"))
    erase_marked(store)
    assert weights(store) == {("foe", "ada"): (1, 0, 0, 0)}


def test_strangers_on_a_whole_networks_feed_are_not_remembered(store):
    events = [Account(author="stranger", time=moment(), status=status) for status in ("deleted", "suspended")]
    pipeline_for(store).process(Batch(events=events, firehose=True))
    assert store.redis.exists(keys.FORGOTTEN, keys.STANDING) == 0
    assert read_counts(store).not_about_leader == 2


def test_a_leader_s_texts_go_however_events_spelt_the_leader(store):
    feed(
        pipeline_for(store),
        post("p", "ADA", "first"),
        quote("q", "fan", "@Ada", ref_id="o", ref_text="other"),
    )
    assert b"first" in everything(store)
    forget(store, "ada")
    assert not store.redis.exists(keys.CLAIMS)


def test_rejected_records_go_whatever_characters_the_id_has(store):
    raws = ['{"author": "Anna Rossi@example.org"}', "repost;Anna Rossi@example.org;soon", "Anna Rossi"]
    rejected = [Rejected("file", line, "invalid", "", raw) for line, raw in enumerate(raws)]
    pipeline_for(store).process(Batch(rejected=rejected))
    forget(store, "Anna Rossi@example.org")
    assert [record.raw for record in read_rejected(store)] == ["Anna Rossi"]
