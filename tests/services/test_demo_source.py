from itertools import islice

import pytest

from stance_services.demo import story
from stance_services.demo.source import DemoSource
from stream_stance.errors import StanceError
from stream_stance.events import Gap
from stream_stance.roster import Roster
from stream_stance.times import DAY, HOUR

MIDNIGHT = 20_000 * DAY
START = MIDNIGHT - story.DAYS * DAY
STORY_BATCHES = story.DAYS * 24


class Clock:
    def __init__(self, now=MIDNIGHT + 10 * HOUR):
        self.now = now

    def __call__(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


def batches(clock, place="", **options):
    return DemoSource(clock=clock, sleep=clock.sleep, **options).batches(Roster({}), lambda source: place)


def test_the_story_is_paced_and_then_keeps_to_the_wall_clock():
    clock = Clock()
    began, watermark, place, live = clock.now, START, "", 0
    for number, batch in enumerate(islice(batches(clock), STORY_BATCHES + 600)):
        assert all(watermark <= event.time.timestamp() < batch.watermark for event in batch.events)
        assert watermark < batch.watermark <= clock.now
        assert batch.positions[0].before == place
        watermark, place = batch.watermark, batch.positions[0].after
        if number == STORY_BATCHES:
            assert clock.now - began == pytest.approx(story.PLAY_SECONDS, abs=0.1)
        live += len(batch.events) * (watermark > began + story.PLAY_SECONDS + 1)
    assert watermark == int(clock.now)
    assert 0 < live < 600


def test_once_ends_with_the_story_and_never_waits():
    clock, told = Clock(), []
    assert [batch.watermark for batch in batches(clock, once=True, narrate=told.append)][-1] == MIDNIGHT
    assert clock.now == Clock().now
    assert len(told) == 5


def test_it_resumes_from_a_position_even_on_another_day():
    whole = list(islice(batches(Clock(), seed=3), 40))
    resumed = batches(Clock(MIDNIGHT + 5 * DAY), whole[29].positions[0].after)
    assert list(islice(resumed, 10)) == whole[30:]


@pytest.mark.parametrize("other", [{"seed": 4}, {"start": START - DAY}])
def test_it_will_not_resume_another_debate(other):
    place = next(batches(Clock(), seed=3)).positions[0].after
    with pytest.raises(StanceError, match="--seed 3 --start 2024-09-26"):
        next(batches(Clock(), place, **other))


def test_a_long_absence_becomes_a_gap():
    clock = Clock(MIDNIGHT + 400 * DAY)
    gap, following = islice(batches(clock, f"0 {START} {MIDNIGHT}"), 2)
    assert [(type(event), event.time.timestamp()) for event in gap.events] == [(Gap, MIDNIGHT)]
    assert gap.events[0].until.timestamp() == gap.watermark == MIDNIGHT + 400 * DAY
    assert following.watermark == clock.now


def test_a_story_that_would_pass_the_present_is_refused():
    with pytest.raises(StanceError, match="to 2024-09-26"):
        batches(Clock(), start=START + DAY)
