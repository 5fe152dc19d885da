import pytest
from msgspec.structs import replace

from stream_stance.errors import StanceError
from stream_stance.signals.alerts import Alert, AlertKind, Campaign, Case, Cited, Evidence, Readiness
from stream_stance.store import alerts
from stream_stance.store.alerts import Judgment, Mute, Verdict

BIG = 2**64 - 1
ALERT = Alert(
    id="a", kind=AlertKind.CAMPAIGN, leader=1, leaders=(1,), time=300, fired=300, start=100, last=200,
    finding=Campaign(2, 2, 0, (), -9.0), model="given", settings={},
)  # fmt: skip
EVIDENCE = Evidence((7, BIG), (Cited(100, 1, 7, 1, 5, -1), Cited(200, BIG, BIG, 1, 5, -1)))


def put(store, alert):
    with store.redis.pipeline() as transaction:
        alerts.queue_cases(transaction, [Case(alert, EVIDENCE)], Readiness())
        transaction.execute()


@pytest.fixture(autouse=True)
def one_alert(store):
    put(store, ALERT)


def test_an_update_replaces_the_alert_and_keeps_its_verdict(store):
    assert alerts.read_firing(store) == [ALERT]
    alerts.set_verdict(store, "a", verdict := Verdict(Judgment.CONFIRMED, 5, "seen elsewhere too"))
    put(store, resolved := replace(ALERT, resolved=900))
    assert (alerts.read_alerts(store), alerts.read_firing(store)) == ([resolved], [])
    assert alerts.read_verdicts(store) == {"a": verdict}
    alerts.set_verdict(store, "a", None)
    assert alerts.read_verdicts(store) == {}


@pytest.mark.parametrize(("start", "end", "found"), [(0, 100, 0), (0, 101, 1), (200, 999, 1), (201, 999, 0)])
def test_reading_a_period(store, start, end, found):
    assert len(alerts.read_alerts(store, start, end)) == found


def test_erasure_and_retention_take_evidence_and_leave_the_alert(store):
    alerts.erase(store, [BIG])
    assert alerts.read_evidence(store, "a") == Evidence((7,), EVIDENCE.quotes[:1])
    put(store, ALERT)
    alerts.drop_evidence(store, 150)
    assert alerts.read_evidence(store, "a") == Evidence((BIG,), EVIDENCE.quotes[1:])
    alerts.drop_evidence(store, 999)
    assert not store.redis.exists(alerts.EVIDENCE)
    assert alerts.read_alert(store, "a") == ALERT


@pytest.mark.parametrize(
    ("target", "until"),
    [
        ({"alert": "a"}, 50),
        ({"leader": 1}, 50),
        ({"leader": 0}, None),
        ({"leader": 1, "kind": AlertKind.SURGE}, None),
    ],
)
def test_a_mute_covers_its_target_until_it_expires(store, target, until):
    alerts.add_mute(store, Mute(until=99, **target))
    alerts.add_mute(store, mute := Mute(until=50, **target))
    assert alerts.muted_until(ALERT, alerts.read_mutes(store, 49)) == until
    assert alerts.read_mutes(store, 50) == []
    assert alerts.remove_mute(store, mute.id)
    assert alerts.read_mutes(store, 0) == []


def test_bad_remarks_are_refused(store):
    with pytest.raises(StanceError, match="no alert 'b'"):
        alerts.set_verdict(store, "b", Verdict(Judgment.UNSURE, 0))
    with pytest.raises(StanceError, match="no alert 'b'"):
        alerts.add_mute(store, Mute(until=9, alert="b"))
    with pytest.raises(StanceError, match="length <= 2000"):
        alerts.set_verdict(store, "a", Verdict(Judgment.UNSURE, 0, "x" * 2_001))
