"""What any release has stored must open, whole, in every later one."""

import json
import tarfile
from pathlib import Path

import msgspec
import pytest

from stance_services import views
from stream_stance.classifier import Classifier, manifest
from stream_stance.engine import Engine
from stream_stance.settings.store import StoreSettings
from stream_stance.store import keys, open_store
from stream_stance.times import DAY
from tests.builders import START, KeywordJudge, post, repost, weights

HERE = Path(__file__).parent
TOPICS = ("status", "weights", "communities", "changes", "polarization", "alerts", "rejected", "leaders")


def shown(store):
    rows = {name: list(views.load(name).rows(store, views.Query(identify=True))) for name in TOPICS}
    rows["weights"].sort(key=lambda edge: (edge.follower, edge.leader))
    return json.loads(msgspec.json.encode(rows))


def unpack(name, folder):
    with tarfile.open(HERE / f"{name}.tar.xz") as tar:
        tar.extractall(folder, filter="data")
    return json.loads((folder / "expected.json").read_text())


def assert_holds(found, expected):
    """Later releases may show more fields, but nothing less or else."""
    if isinstance(expected, dict):
        for name, value in expected.items():
            assert_holds(found[name], value)
    elif isinstance(expected, list):
        for one, other in zip(found, expected, strict=True):
            assert_holds(one, other)
    else:
        assert found == (pytest.approx(expected) if isinstance(expected, float) else expected)


@pytest.mark.parametrize("version", range(1, keys.FORMAT + 1))
def test_a_state_opens_whole_and_carries_on(tmp_path, version):
    expected = unpack(f"state-{version}", tmp_path)
    assert all(expected[topic] for topic in TOPICS)
    with open_store(StoreSettings(state=tmp_path / "state"), create=True) as store:
        assert_holds(shown(store), expected)

        engine = Engine(store, KeywordJudge())
        later = engine.polarization()[-1].end + DAY - START
        replayed = [repost("deleted", "fan", "leader0", later), repost("new", "forgotten", "leader0", later)]
        engine.add([*replayed, post("late", "leader0", at=later), repost("waiting", "fan", "leader0", later)])
        engine.analyse()
        assert weights(store)["fan", "leader0"] == (0, 0, 1, 0)
        assert ("forgotten", "leader0") not in weights(store)
        assert [alert.id for alert in engine.alerts()] == [alert["id"] for alert in expected["alerts"]]


@pytest.mark.parametrize("version", range(1, manifest.FORMAT + 1))
def test_a_model_folder_gives_the_same_answers(tmp_path, version):
    for name, answers in unpack(f"model-{version}", tmp_path).items():
        judgments = Classifier(tmp_path / name).judge([tuple(pair) for pair, _ in answers])
        assert [one.stance for one in judgments] == [answer["stance"] for _, answer in answers]
        assert [one.p_favor for one in judgments] == pytest.approx(
            [a["p_favor"] for _, a in answers], abs=0.02
        )
