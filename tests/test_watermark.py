from stream_stance.times import DAY
from stream_stance.watermark import EventClock
from tests.builders import START, repost


def at(*times):
    return [repost("1", "fan", "ada", time) for time in times]


def test_one_wild_date_does_not_move_the_clock_but_a_real_jump_does():
    clock = EventClock(60, lambda: START + 100 * DAY)
    assert clock.observe(at(*range(20))) == START + 19 - 60
    assert clock.observe(at(50 * DAY, 20)) == START + 20 - 60
    assert clock.observe(at(*range(5 * DAY, 5 * DAY + 20))) == START + 5 * DAY + 19 - 60


def test_the_future_is_never_believed():
    assert EventClock(0, lambda: START).observe(at(*range(DAY, DAY + 50))) is None
