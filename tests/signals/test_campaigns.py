import pytest
from msgspec.structs import replace

from benchmarks.fortnight import START, Fortnight, Scenario
from benchmarks.scoring import detect, score
from stream_stance.events import Stance
from stream_stance.signals import copies
from stream_stance.signals.alerts import AlertKind, Sign
from stream_stance.signals.summary import explanation, headline
from stream_stance.times import DAY, HOUR
from tests.signals.scenes import READY, TEXT, Scene, mostly_against, strangers

CAMPAIGN = AlertKind.CAMPAIGN
JAPANESE = (
    "大臣は働く家族への約束をすべて破りました。今日こそ国会で説明責任を果たし、ただちに辞任すべきだと思います"
)


def edited(account):
    words = TEXT.split()
    words[account % len(words)] = f"other{account}"
    return f"@someone{account} {' '.join(words).upper()} #tag{account} https://example.org/{account}"


@pytest.mark.parametrize("text", [TEXT, edited, lambda account: f"{'本当に' * (account % 2)}{JAPANESE}"])
def test_copied_text_is_caught_in_minutes_and_misread_members_are_named(text):
    scene, group = Scene(), strangers(15)
    scene.say(group, 2, READY, over=1_200, text=text, stance=mostly_against)
    (case,) = scene.cases(CAMPAIGN)
    assert sorted(case.evidence.accounts) == group
    assert case.alert.leader == 2
    assert READY < case.alert.time <= READY + 1_200
    assert case.alert.resolved == case.alert.last + DAY
    assert (case.alert.finding.against, case.alert.finding.favor) == (12, 3)
    assert headline(case.alert, "L{}".format) == "Coordinated campaign against L2"
    assert "15 accounts posted near-copies of one text" in explanation(case.alert, str)


@pytest.mark.parametrize(("p_favor", "alerts"), [(0.2, 1), (0.5, 0), (None, 0)])
def test_copies_that_the_model_left_unclear_go_by_its_lean(p_favor, alerts):
    scene = Scene()
    scene.say(strangers(15), 2, READY, text=TEXT, stance=Stance.UNCLEAR)
    scene.quotes[-15:] = [replace(quote, p_favor=p_favor) for quote in scene.quotes[-15:]]
    assert len(scene.cases(CAMPAIGN)) == alerts


def test_several_texts_shared_out_make_one_alert():
    scene, group = Scene(), strangers(15)
    texts = [scene.words(14) for _ in range(3)]
    scene.say(group, 5, READY, text=lambda account: texts[account % 3])
    (case,) = scene.cases(CAMPAIGN)
    assert sorted(case.evidence.accounts) == group
    assert [occasion.accounts for occasion in case.alert.finding.occasions] == [5, 5, 5]


def test_one_text_spread_over_leaders_and_hours():
    scene = Scene()
    scene.say(strangers(9), 4, READY, over=4 * HOUR, text=TEXT)
    scene.say(strangers(5, 20_000), 5, READY, over=4 * HOUR, text=TEXT)
    (case,) = scene.cases(CAMPAIGN)
    assert (case.alert.leaders, case.alert.finding.named) == ((4, 5), 14)


def slogan(scene):
    scene.say(strangers(40), 2, READY, text="resign now you liar #out #resign #shame #now")


def fans(scene):
    scene.say(strangers(30), 2, READY, text=TEXT, stance=lambda n: Stance.FAVOR if n % 6 else Stance.AGAINST)


def echo(scene):
    scene.claims[77_777] = f"I have always said that {TEXT}, and I mean it"
    scene.say(strangers(30), 2, READY, claim=77_777, text=lambda _: f'"{TEXT}" {scene.words(3)}')


def one_account(scene):
    scene.say([10_000] * 60, 2, READY, text=TEXT)


def share_button(scene):
    for number, account in enumerate(strangers(200)):
        scene.say([account], number % 6, START + number * 1_800, text=TEXT)
    scene.say(strangers(120, 20_000), 2, READY, text=lambda n: scene.words() if n % 10 else TEXT)


def during_warm_up(scene):
    scene.say(strangers(30), 2, START + DAY, text=TEXT)


def first_answerers(scene):
    for time in range(START, START + 6 * DAY, 7 * HOUR):
        scene.say([account for account in strangers(25) if scene.random.random() < 0.8], 7, time, over=240)


def crowds_from_one_community(scene):
    for strike in range(4):
        scene.say(scene.random.sample(strangers(500), 130), strike, READY + strike * 8 * HOUR, over=1_800)


def debate_night(scene):
    for post in range(16):
        scene.say(scene.random.sample(strangers(60), 25), post % 2, READY + post * 700, over=500)


def friends_who_recur(scene):
    for strike in range(4):
        scene.say(strangers(20), 3, READY + strike * 8 * HOUR, stance=Stance.FAVOR)


@pytest.mark.parametrize(
    "plant",
    [
        slogan, fans, echo, one_account, share_button, during_warm_up, first_answerers,
        crowds_from_one_community, debate_night, friends_who_recur,
    ],
)  # fmt: skip
def test_nobody_is_accused_of(plant):
    plant(scene := Scene())
    assert scene.cases(CAMPAIGN) == []


@pytest.mark.parametrize("leaders", [(3, 3, 3), (1, 4, 2)])
def test_a_small_group_that_never_copies_is_caught_by_its_third_strike(leaders):
    scene, group = Scene(), [*range(8), *strangers(7)]
    for strike, leader in enumerate(leaders):
        present = [account for place, account in enumerate(group) if place % 5 != strike]
        scene.say([*present, 20_000 + strike], leader, READY + strike * 9 * HOUR, stance=mostly_against)
    (case,) = scene.cases(CAMPAIGN)
    assert set(case.evidence.accounts) <= set(group)
    assert len(case.evidence.accounts) >= 14
    assert case.alert.time <= READY + 18 * HOUR + 600
    assert set(case.alert.leaders) == set(leaders)
    assert [(met.sign, met.leader) for met in case.alert.finding.occasions] == [
        (Sign.MEETING, n) for n in leaders
    ]
    assert scene.cases(AlertKind.SURGE) == []


def test_strikes_an_hour_apart():
    scene = Scene()
    for strike in range(3):
        scene.say(strangers(20), strike, READY + strike * HOUR)
    (case,) = scene.cases(CAMPAIGN)
    assert sorted(case.evidence.accounts) == strangers(20)


def test_a_group_that_returns_fires_again_under_the_same_id():
    scene = Scene()
    scene.say(strangers(15), 2, READY - DAY, text=TEXT)
    (first,) = scene.cases(CAMPAIGN)
    scene.say(strangers(18), 3, READY + DAY, text=TEXT)
    (case,) = scene.cases(CAMPAIGN)
    assert not first.alert.firing
    assert case.alert.firing
    assert (case.alert.id, case.alert.time) == (first.alert.id, first.alert.time)
    assert case.alert.fired > READY + DAY
    assert sorted(case.evidence.accounts) == strangers(18)


def test_two_groups_in_one_pane_get_two_ids():
    scene = Scene()
    scene.say(strangers(15), 2, READY, over=200, text=TEXT)
    scene.say(strangers(15, 20_000), 3, READY, over=200, text=scene.words(15))
    assert [case.alert.id for case in sorted(scene.cases(CAMPAIGN), key=lambda case: case.alert.leader)] == [
        "campaign-20260306T1205-2",
        "campaign-20260306T1205-3",
    ]


def test_the_budget_sets_the_sensitivity():
    scene = Scene()
    scene.say(strangers(6), 2, READY, text=TEXT)
    assert len(scene.cases(CAMPAIGN)) == 1
    assert scene.cases(CAMPAIGN, false_campaigns=1e-6) == []


def test_comparisons_grow_no_faster_than_a_viral_post(monkeypatch):
    resembles, calls = copies._resembles, []
    monkeypatch.setattr(copies, "_resembles", lambda *pair: calls.append(0) or resembles(*pair))
    counts = []
    for size in (1_000, 4_000):
        scene, common = Scene(), TEXT.split()
        scene.say(
            strangers(size),
            2,
            READY,
            over=HOUR,
            text=lambda _, s=scene, c=common: " ".join(s.random.sample(c, 9)),
        )
        calls.clear()
        scene.cases(CAMPAIGN, until=READY + 2 * HOUR)
        counts.append(len(calls))
    assert 0 < counts[1] < 5 * counts[0]


def test_an_eventful_fortnight():
    world = Fortnight(Scenario(), seed=500)
    tally = score(world, detect(world))
    assert tally["caught"] >= 9
    assert tally["right"] >= max(19 * tally["wrong"], 9 * tally["missed"])
    assert tally["false campaigns"] <= 1
    assert tally["false surges"] <= 2
    assert tally["surges caught"] == tally["pile_ons"]
