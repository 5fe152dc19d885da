from bisect import bisect_left

import pytest
from msgspec import msgpack
from msgspec.structs import replace

from benchmarks.fortnight import START, Fortnight, Scenario
from stream_stance.errors import StanceError
from stream_stance.settings.base import Duration
from stream_stance.settings.signals import SignalSettings
from stream_stance.signals.alerts import AlertKind, Case
from stream_stance.signals.detectors import Detectors
from stream_stance.signals.history import History, memory_start
from stream_stance.times import DAY, HOUR, PANE

SHORT = SignalSettings(detector_memory=Duration(4 * DAY))
CROWDED = SignalSettings(detector_quotes=2_000)


@pytest.fixture(scope="module")
def world():
    return Fortnight(
        Scenario(days=9, quotes_a_day=400, leaders=8, followers=2_000, campaigns=5, pile_ons=2), 3
    )


def run(world, quotes, settings, step, restart_every=None):
    def texts(posts):
        return {post: world.claims[post] for post in posts}

    def cut(start, end):
        return quotes[bisect_left(times, start) : bisect_left(times, end)]

    times, stored, detectors = [quote.time for quote in quotes], {}, Detectors(settings, texts)
    for number, start in enumerate(range(START, world.end, step), 1):
        until = min(start + step, world.end)
        detectors.advance(cut(start, until), until, world.gaps)
        stored |= {case.alert.id: msgpack.encode(case) for case in detectors.take_changes()}
        if restart_every and number % restart_every == 0:
            cases = [msgpack.decode(case, type=Case) for case in stored.values()]
            since = memory_start(until, settings)
            detectors = Detectors(settings, texts, [case for case in cases if case.alert.last >= since])
            detectors.recall(cut(since, until))
    return [msgpack.decode(stored[name], type=Case) for name in sorted(stored)]


@pytest.mark.parametrize("settings", [SHORT, CROWDED])
def test_batches_and_restarts_change_nothing(world, settings):
    at_once = run(world, world.judged(), settings, 9 * DAY)
    assert {case.alert.kind for case in at_once} == {AlertKind.SURGE, AlertKind.CAMPAIGN}
    assert run(world, world.judged(), settings, PANE, restart_every=337) == at_once


def test_other_follower_hashes_change_nothing(world):
    quotes = world.judged()
    hashed = [replace(quote, follower=(quote.follower * 0x9E3779B97F4A7C15 + 7) % 2**64) for quote in quotes]
    first, second = (run(world, each, SHORT, DAY) for each in (quotes, hashed))
    assert [case.alert for case in first] == [case.alert for case in second]


@pytest.mark.parametrize("settings", [SHORT, CROWDED])
def test_memory_is_bounded_and_leaves_no_trace(world, settings):
    history = History(settings)
    for quote in world.judged():
        history.add(quote)
        history.expire(quote.time)
        assert len(history.quotes) <= settings.detector_quotes
        assert history.quotes[0].time > quote.time - settings.detector_memory - HOUR
    history.expire(world.end + 15 * DAY)
    assert not any(
        [history.quotes, history.by_follower, history.by_leader, history.against, *history.posts.values()]
    )


@pytest.mark.parametrize(
    "wrong", [{"bucket": Duration(90)}, {"warm_up": Duration(HOUR)}, {"detector_memory": Duration(DAY)}]
)
def test_impossible_settings_are_refused(wrong):
    with pytest.raises(StanceError, match="must be"):
        SignalSettings(**wrong)
