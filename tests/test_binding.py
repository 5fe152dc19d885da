from itertools import permutations

import pytest
from msgspec.structs import replace

from stream_stance.archive import Archive
from stream_stance.errors import StanceError
from stream_stance.pipeline import Pipeline
from stream_stance.roster import Leader
from stream_stance.store.erasure import erase_marked, identify_account, mark_forgotten
from stream_stance.store.leaders import leader_ids, load_roster, save_roster, unseen_leaders
from tests.builders import feed, pipeline_for, post, quote, repost, weights, write_events


def shared(id, account, handle=None, at=0):
    return replace(repost(id, "fan", account, at), ref_handle=handle)


def reposts(store):
    return {leader: counts[0] for (_, leader), counts in weights(store).items()}


def run(store, names, *files):
    list(pipeline_for(store, names).process_archive(Archive(files)))


def test_a_rename_and_a_stolen_handle_in_any_order_of_files(new_store, tmp_path):
    events = [
        shared("a", "1"),
        shared("b", "1", "Ada"),
        shared("c", "1", "Ada_MP", 9),
        shared("d", "2", "ada", 9),
    ]
    files = [write_events(tmp_path / event.id, [event]) for event in events]
    for order in permutations(files):
        store = new_store()
        run(store, ["@ADA"], *order)
        assert reposts(store) == {"1": 3}
        assert load_roster(store).leaders == {0: Leader("1", handle="Ada")}


def test_an_earlier_import_is_read_again_once_the_handle_is_known(store, tmp_path):
    bare = write_events(tmp_path / "bare", [shared("a", "1")])
    run(store, ["ada"], bare)
    run(store, ["ada"], bare, write_events(tmp_path / "named", [shared("b", "1", "Ada")]))
    assert reposts(store) == {"1": 2}


def test_a_quote_of_a_deleted_post_finds_a_leader_listed_by_id(store, tmp_path):
    orphan = quote("q", "fan", "@Ada", ref_id="gone", ref_text=None, ref_handle="Ada")
    run(
        store,
        ["1"],
        write_events(tmp_path / "a", [orphan]),
        write_events(tmp_path / "b", [post("p", "1", handle="Ada")]),
    )
    assert weights(store) == {("fan", "1"): (0, 0, 0, 1)}


def test_workers_share_what_one_of_them_learns(store):
    first, second = pipeline_for(store, ["Ada"]), Pipeline(store, load_roster(store), None)
    feed(second, shared("x", "9"))
    feed(first, shared("a", "1", "ada"))
    feed(second, shared("b", "1", "renamed"), shared("c", "1"), shared("d", "2", "Ada"))
    assert reposts(store) == {"1": 3}


@pytest.mark.parametrize("before", ["ada", "1"])
@pytest.mark.parametrize("after", ["@ADA", "1", "renamed"])
def test_respelling_an_entry_keeps_its_history(store, before, after):
    feed(pipeline_for(store, [before]), shared("a", "1", "Ada"))
    feed(pipeline_for(store, [after]), shared("b", "1", "renamed"))
    assert reposts(store) == {"1": 2}
    assert leader_ids(store) == {0: "1"}
    assert list(load_roster(store).leaders) == [0]


def test_an_entry_resolved_elsewhere_keeps_its_number(store):
    save_roster(store, [Leader("bo"), Leader("Ada.example")])
    assert list(save_roster(store, [Leader("did:plc:a", handle="ada.example")]).leaders) == [1]
    assert list(save_roster(store, [Leader("did:plc:other", handle="ada.example")]).leaders) == [2]


def test_outputs_spell_an_id_as_the_events_do(store):
    feed(pipeline_for(store, ["@JoeBiden"]), shared("a", "joebiden"))
    feed(pipeline_for(store, ["JOEBIDEN"]), shared("b", "JoeBiden"))
    assert reposts(store) == {"joebiden": 2}


def test_an_account_listed_twice_is_one_leader(store, caplog):
    feed(pipeline_for(store, ["ada", "1"]), shared("a", "1", "Ada"))
    assert (reposts(store), leader_ids(store)) == ({"1": 1}, {1: "1"})
    assert "twice" in caplog.text


@pytest.mark.parametrize("name", ["1", "@ada", "renamed"])
def test_a_forgotten_leader_stays_out_under_any_name(store, name):
    feed(pipeline_for(store, ["Ada", "bo"]), shared("a", "1", "Ada"))
    mark_forgotten(store, [identify_account(store, "@ada")[0]])
    erase_marked(store)
    feed(pipeline_for(store, [name, "bo"]), shared("a", "1", "Ada"), shared("b", "1", "renamed"))
    assert (reposts(store), list(leader_ids(store).values())) == ({}, ["bo"])
    assert not store.redis.hvals("stance:leaders:seen")


def test_entries_that_never_appear(store):
    feed(pipeline_for(store, ["ada", "bo", "cy", "typo"]), repost("a", "cy", "ada"), post("p", "bo"))
    assert unseen_leaders(store) == [Leader("typo")]


@pytest.mark.parametrize("order", [1, -1])
def test_simulated_and_real_leaders_do_not_share_a_state(store, order):
    first, second = [Leader("a"), Leader("b", extra={"simulated": "yes"})][::order]
    save_roster(store, [first])
    with pytest.raises(StanceError, match="Name a new state"):
        save_roster(store, [second])
    assert load_roster(store).leaders == {0: first}
