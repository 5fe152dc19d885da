import pytest

from stream_stance.discovery import pick_leaders
from stream_stance.errors import StanceError
from stream_stance.events import Batch
from tests.builders import post, quote, repost


def test_leaders_are_ranked_by_audience_not_by_volume():
    loud = [repost(f"l{n}", "one fan", "loud") for n in range(50)]
    wide = [repost(f"w{n}", f"fan {n}", "wide") for n in range(3)]
    rest = [repost("v", "vain", "vain"), quote("q", "fan 1", "quoted"), repost("s", "fan 1", "small")]
    batches = [Batch(events=loud + rest), Batch(events=wide), Batch(events=loud)]
    assert [leader.id for leader in pick_leaders(batches)] == ["wide", "loud", "small", "quoted"]
    assert [leader.id for leader in pick_leaders(batches, most=1)] == ["wide"]


def test_posts_alone_name_no_leader():
    with pytest.raises(StanceError, match="no reposts or quotes"):
        pick_leaders([Batch(events=[post("1", "ada")])])
