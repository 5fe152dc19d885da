import pytest
from msgspec.structs import replace

from benchmarks.fortnight import START
from stream_stance.events import Stance
from stream_stance.signals.alerts import AlertKind
from stream_stance.signals.summary import explanation
from stream_stance.times import DAY, HOUR
from tests.signals.scenes import READY, Scene, mostly_against, strangers

SURGE = AlertKind.SURGE


def test_a_pile_on_is_one_surge_and_no_campaign():
    scene = Scene()
    scene.say(strangers(400), 2, READY, over=2 * HOUR, stance=mostly_against, claim=77_777)
    (case,) = scene.cases(SURGE)
    alert = case.alert
    assert alert.leader == 2
    assert READY < alert.time <= READY + HOUR // 2
    assert alert.resolved == alert.last + 3 * HOUR
    assert alert.claims[0] == (77_777, 333)
    assert 333 <= alert.finding.against < 360
    assert alert.finding.expected < 20
    assert alert.finding.usual_share < 0.55 < 0.75 < alert.finding.share
    assert case.evidence.accounts == ()
    assert 150 <= len(case.evidence.quotes) <= 300
    assert f"{alert.finding.against} accounts quoted against" in explanation(alert, str)
    assert scene.cases(AlertKind.CAMPAIGN) == []


def test_a_surge_does_not_become_the_norm():
    scene = Scene()
    scene.say(strangers(1_000), 5, READY - DAY, over=6 * HOUR, stance=mostly_against)
    scene.say(strangers(80, 20_000), 5, READY + DAY, over=HOUR, stance=mostly_against)
    assert len(scene.cases(SURGE)) == 2


def viral(scene):
    scene.say(
        strangers(900), 2, READY, over=HOUR, stance=lambda n: Stance.AGAINST if n % 5 < 2 else Stance.FAVOR
    )


def one_account(scene):
    scene.say([10_000] * 300, 2, READY, over=HOUR)


def new_leader(scene):
    scene.say(strangers(900), 9, READY, over=DAY, stance=mostly_against)


def always_disliked(scene):
    for post in range(20):
        scene.say(
            strangers(15, 20_000 + 20 * post), 9, START + post * 5 * HOUR, over=HOUR, stance=mostly_against
        )
    scene.say(strangers(400), 9, READY, over=HOUR, stance=mostly_against)


def new_model(scene):
    scene.quotes = [replace(q, model="new") if q.time > READY - DAY else q for q in scene.quotes]
    scene.say(strangers(300), 2, READY, over=HOUR, model="new")


def stray_old_date(scene):
    scene.quotes = [quote for quote in scene.quotes if quote.time > READY - DAY]
    scene.say([1], 2, READY - 10 * DAY, stance=Stance.FAVOR)
    scene.say(strangers(300), 2, READY, over=HOUR)


@pytest.mark.parametrize(
    "plant", [viral, one_account, new_leader, always_disliked, new_model, stray_old_date]
)
def test_no_surge_in(plant):
    plant(scene := Scene())
    assert scene.cases(SURGE) == []


def test_gaps_do_not_lower_what_is_expected():
    gaps = [(time, time + 3 * HOUR) for time in range(START, READY - 5 * HOUR, 5 * HOUR)]
    whole, holed = Scene(), Scene()
    holed.quotes = [q for q in holed.quotes if not any(start <= q.time < end for start, end in gaps)]
    for scene in (whole, holed):
        scene.say(strangers(300), 0, READY, over=HOUR, stance=mostly_against)

    def hourly(cases):
        surge = cases[0].alert.finding
        return surge.expected * HOUR / (surge.end - surge.start)

    usual = hourly(whole.cases(SURGE))
    assert hourly(holed.cases(SURGE, gaps)) == pytest.approx(usual, rel=0.3)
    assert hourly(holed.cases(SURGE)) < 0.7 * usual
