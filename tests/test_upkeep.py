from stream_stance.events import Batch
from stream_stance.store import keys
from stream_stance.store.progress import Progress, publishing
from stream_stance.store.quotes import read_quotes
from stream_stance.store.status import read_counts
from stream_stance.times import DAY, HOUR
from stream_stance.upkeep import Upkeep
from tests.builders import START, delete, feed, pipeline_for, post, quote, repost, weights


def analysed_until(store, seconds):
    with publishing(store, Progress(), Progress(START + seconds, 0.0, 1)):
        pass


OLD = [post("p", "ada"), repost("1", "old", "ada"), quote("2", "old", "ada"), delete("never-seen")]
NEW = [repost("3", "new", "ada", at=9 * DAY), quote("4", "new", "ada", at=9 * DAY, ref_id="later")]


def test_retention_removes_the_old_and_a_replay_doubles_nothing(store):
    pipeline = pipeline_for(store)
    feed(pipeline, *OLD, *NEW)
    analysed_until(store, 10 * DAY)
    Upkeep(store, 2 * DAY).run()
    for _ in range(2):
        assert weights(store) == {("new", "ada"): (1, 1, 0, 0)}
        assert [q.id for q in read_quotes(store, 0, 1 << 32)] == ["4"]
        assert store.redis.hlen(keys.CLAIMS) == 1
        assert sum(map(store.redis.hlen, store.redis.keys(keys.LEDGER + "*"))) == 2
        feed(pipeline, *OLD, *NEW)
    assert read_counts(store).rejected_by_reason == {"expired": 8}


def test_nothing_goes_without_a_retention_or_before_it_is_analysed(store):
    feed(pipeline_for(store), *OLD, *NEW)
    Upkeep(store, HOUR).run()
    analysed_until(store, 999 * DAY)
    Upkeep(store, None).run()
    feed(pipeline_for(store), repost("never-seen", "late", "ada"))
    assert {follower for follower, _ in weights(store)} == {"old", "new"}


def test_a_live_delete_that_matches_nothing_expires_after_72_hours(store):
    pipeline = pipeline_for(store)
    pipeline.process(Batch(events=[delete("matched"), delete("unmatched")], firehose=True))
    analysed_until(store, 999 * DAY)
    Upkeep(store, None, lambda: START + 71 * HOUR).run()
    feed(pipeline, repost("matched", "fan", "ada"))
    Upkeep(store, None, lambda: START + 73 * HOUR).run()
    feed(pipeline, repost("matched", "fan", "ada"), repost("unmatched", "fan", "bo"))
    assert weights(store) == {("fan", "bo"): (1, 0, 0, 0)}
