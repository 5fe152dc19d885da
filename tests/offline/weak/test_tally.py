import pytest

from stance_offline.weak.selection import Selection
from stance_offline.weak.tally import take_tally
from stream_stance.errors import StanceError
from stream_stance.events import Account
from stream_stance.roster import Leader
from stream_stance.settings.inputs import InputSettings
from stream_stance.settings.study import SelectionSettings
from tests.builders import delete, moment, post, quote, repost, write_events


@pytest.fixture
def count(tmp_path):
    """Reposts by leader, and the (claim, text) of each quote."""

    def run(events, **settings):
        path = write_events(tmp_path / "events.jsonl", events)
        archive = Selection([path], InputSettings(), SelectionSettings(**settings))
        tally = take_tally(archive, [Leader("ada"), Leader("bo")])
        reposts = {
            leader.id.lower(): tally.reposts.sum(axis=0)[number] for number, leader in tally.leaders.items()
        }
        return reposts, sorted(map(tally.texts, tally.answers))

    return run


def test_only_readable_quotes_of_accounts_that_still_stand_are_kept(count):
    events = [
        quote("late", "f", "ada", "@g well said https://a.example/b", ref_id="p1", ref_text=None),
        post("p1", "ada", "came\nlater"),
        quote("bare", "f", "ada", "https://a.example/b"),
        quote("orphan", "f", "ada", ref_id="p2", ref_text=None),
        quote("withdrawn", "f", "ada"),
        delete("withdrawn"),
        quote("q1", "gone", "ada"),
        repost("r1", "gone", "ada"),
        Account(author="gone", time=moment(9), status="deleted"),
        quote("q2", "hidden", "ada"),
        Account(author="hidden", time=moment(9), status="protected"),
        repost("r2", "bo", "ada"),
    ]
    assert count(events) == ({"ada": 1, "bo": 0}, [("came later", "well said")])


def test_reposts_between_leaders_can_be_dropped_while_their_quotes_stay(count):
    events = [repost("r1", "BO", "ada"), repost("r2", "f", "ada"), quote("q", "bo", "ada")]
    assert count(events, leader_reposts=False) == ({"ada": 1, "bo": 0}, [("a claim", "yes")])


def test_a_post_is_selected_by_its_reposts_or_by_its_quotes(count):
    events = [
        *(repost(f"a{n}", f"f{n}", "ada", ref_id="reposted") for n in range(3)),
        quote("q0", "f", "ada", "kept", ref_id="reposted"),
        *(repost(f"b{n}", f"f{n}", "bo", ref_id="short") for n in (0, 1, 1, 2)),
        delete("b2"),
        quote("q1", "f", "bo", "first try", ref_id="short"),
        quote("q2", "f", "bo", "edited", ref_id="short", replaces="q1"),
        quote("retort", "bo", "ada", "a retort", ref_id="obscure"),
        *(quote(f"c{n}", f"f{n}", "bo", f"ha {n}", ref_id="retort", ref_text=None) for n in range(2)),
        repost("d", "f", "bo", ref_id="retort"),
    ]
    reposts, quotes = count(events, min_post_reposts=3, min_post_quotes=2)
    assert reposts == {"ada": 3, "bo": 1}
    assert quotes == [("a claim", "kept"), ("a retort", "ha 0"), ("a retort", "ha 1")]
    with pytest.raises(StanceError, match="Lower --min-post-reposts"):
        count(events, min_post_reposts=4)
