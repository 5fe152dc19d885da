import redis

from stream_stance.metrics import MOST_ALERTS, StoreCollector
from stream_stance.store.alerts import Mute, add_mute
from stream_stance.times import DAY
from tests.alerting import publish, surge
from tests.builders import START, feed, pipeline_for, quote, repost


def scrape(store, now=START):
    metrics = StoreCollector(store, lambda: now).collect()
    return {(one.name, *one.labels.values()): one.value for metric in metrics for one in metric.samples}


def active(samples):
    return [key[1:] for key in samples if key[0] == "stance_alert_active"]


def test_counts_start_at_zero_and_follow_the_store(store):
    assert scrape(store)["stance_events_total", "applied"] == 0
    feed(
        pipeline_for(store), repost("1", "fan", "ada"), repost("2", "fan", "x"), quote("3", "fan", "bo", "no")
    )
    samples = scrape(store)
    assert samples["stance_events_total", "applied"] == 2
    assert samples["stance_events_total", "not_about_leader"] == 1
    assert (samples["stance_quotes", "against"], samples["stance_quotes", "favor"]) == (1, 0)


def test_only_present_unmuted_alerts_are_active(store):
    pipeline_for(store)
    publish(store, surge(START, leader=0), surge(START, leader=1), until=START)
    add_mute(store, Mute(until=START + 60, leader=0))
    assert active(scrape(store)) == [(f"surge-{START}-1", "hostile_surge", "bo")]
    later = scrape(store, START + DAY)
    assert (active(later), later["stance_alerts_firing", "hostile_surge"]) == ([], 2)


def test_a_flood_of_alerts_is_a_bounded_number_of_series(store):
    publish(store, *(surge(START, leader) for leader in range(500)), until=START)
    assert len(active(scrape(store))) == MOST_ALERTS


def test_a_scrape_says_when_redis_is_down(store, tmp_path):
    store.redis = redis.Redis(unix_socket_path=str(tmp_path / "none"), retry=None)
    assert scrape(store) == {("stance_store_up",): 0}
