import pytest

from stream_stance.engine import Engine
from stream_stance.errors import StanceError
from stream_stance.events import Stance
from tests.builders import KeywordJudge, quote, write_events
from tests.services.test_monitor import LEADERS, debate


def test_files_and_events_give_typed_results(store, tmp_path):
    engine = Engine(store, KeywordJudge())
    assert engine.read(write_events(tmp_path / "events.jsonl", debate(3_000))).applied == 3_000
    added = engine.add(quote(f"q{number}", "new", "l0", "yes") for number in range(2_500))
    assert added.quotes[Stance.FAVOR] == 2_500
    engine.analyse()

    assert sorted(leader.id for leader in engine.leaders().values()) == LEADERS
    sides = {(row.leader[0], row.community) for row in engine.communities() if row.network == "repost"}
    assert len(sides) == len({community for _, community in sides}) == 2
    series = engine.polarization()
    scored = sum(cell.favor + cell.against for bucket in series for cell in bucket.measures.cells)
    assert (
        scored + sum(bucket.set_aside for bucket in series) == sum(engine.status().quotes.values()) == 2_800
    )
    assert engine.alerts() == []


def test_events_alone_need_a_roster(store):
    with pytest.raises(StanceError, match="roster"):
        Engine(store, KeywordJudge()).add([quote("1", "fan", "ada")])
