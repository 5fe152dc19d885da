import json
import shutil
from contextlib import nullcontext
from dataclasses import replace

import msgspec
import pytest

from stance_offline.study.results import leader_only
from stance_offline.study.run import Plan, study
from stance_offline.study.steps import opened
from stance_offline.weak.tally import take_tally
from stream_stance.errors import StanceError
from stream_stance.events import Stance
from stream_stance.formats.pairs import Pair, read_pairs
from stream_stance.settings.training import TrainingSettings
from tests.builders import repost, write_events
from tests.offline.camps import LEADERS, debate, write_roster
from tests.offline.checkpoints import tiny_checkpoint

QUICK = {"folds": 2, "epochs": 6, "training_batch": 16, "learning_rate": 3e-3, "layers": 1}


def never(*_):
    raise AssertionError("a finished step ran again")


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    base = tiny_checkpoint(tmp_path_factory.mktemp("base"))
    return Plan(training=TrainingSettings(base=str(base), **QUICK), precision="fp32")


@pytest.fixture(scope="module")
def finished(tmp_path_factory, plan):
    """A study that was interrupted in its second fold, and then taken up."""
    root = tmp_path_factory.mktemp("finished")
    arguments = [write_events(root / "events.jsonl", debate())], LEADERS, plan, root / "study"

    def interrupt(step):
        if step.fold == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        study(*arguments, progress=lambda: nullcontext(interrupt))
    steps = []
    return root, study(*arguments, count=never, progress=lambda: nullcontext(steps.append)), steps


@pytest.fixture
def again(finished, plan, tmp_path):
    """Runs on a copy of that study. By default, counting or training anything fails the test."""
    shutil.copytree(finished[0], tmp_path, dirs_exist_ok=True)

    def run(plan=plan, count=never, on_step=never):
        arguments = [tmp_path / "events.jsonl"], LEADERS, plan, tmp_path / "study"
        return study(*arguments, count=count, progress=lambda: nullcontext(on_step))

    return run


def test_the_planted_stances_and_camps_are_found(finished):
    root, results, steps = finished
    assert steps[0].fold == 2
    assert [split.name for split in results.splits] == ["random folds", "split by leader"]
    assert all(split.accuracy > 0.8 and split.leader_only < 0.6 for split in results.splits)
    assert results.extra.accuracy.value > 0.9 and results.news.accuracy.value > 0.9
    assert [table.kind for table in results.networks.comparison] == ["all", "political", "news"]
    overall = results.networks.comparison[0]
    assert overall.agreement.ari == 1 and overall.shuffled.ari < 0.5

    held = read_pairs(root / "study/grouped-folds/held-out.jsonl")
    leaders = {pair.columns["leader"] for pair in held}
    pairs = read_pairs(root / "study/pairs/train.jsonl")
    assert held == [pair for pair in pairs if pair.columns["leader"] in leaders]


def test_the_report_stands_alone_and_names_no_follower(finished):
    folder = finished[0] / "study"
    html = (folder / "report.html").read_text()
    assert html.count('<img src="data:image/png;base64,') == 2 and "://" not in html
    assert all(f"Table {number}. " in html for number in (1, 2, 4, 5)) and "Nobody has checked" in html
    assert "&lt;b&gt;L0" in html and "<b>L0" not in html
    assert f"{finished[1].splits[1].accuracy:.1%}</b> accuracy against weak labels, split by leader" in html
    prose = "".join(line for line in html.splitlines() if "base64," not in line)
    assert not any(word in prose + (folder / "results.json").read_text() for word in ("fan7", "giusto"))
    assert folder.stat().st_mode & 0o777 == 0o700


def test_a_labelled_sample_adds_table_3_and_repeats_no_work(again, finished, tmp_path):
    sample = tmp_path / "study/pairs/sample.csv"
    sample.write_text(sample.read_text().replace(',""\n', ",favor\n"))
    results = again()
    assert results.check.agreement.value == 0.5
    assert msgspec.structs.replace(results, check=None) == finished[1]
    assert "Table 3. " in (tmp_path / "study/report.html").read_text()


def test_a_changed_archive_is_counted_again_and_the_same_pairs_are_not_retrained(again, finished, tmp_path):
    write_events(tmp_path / "events.jsonl", [*debate(), repost("new", "newcomer", "l0")])
    assert again(count=take_tally).counts.reposts == finished[1].counts.reposts + 1


def test_a_model_is_discarded_only_on_request(again, finished, plan, tmp_path):
    changed = replace(plan, training=msgspec.structs.replace(plan.training, epochs=1, learning_rate=1e-9))
    with pytest.raises(StanceError, match="Add --redo"):
        again(changed)
    assert (tmp_path / "study/report.html").exists()
    results = again(replace(changed, redo=True), on_step=lambda step: None)
    assert results.model.id != finished[1].model.id and results.splits[0].accuracy < 0.7
    assert results.networks.stances != finished[1].networks.stances
    assert "No comparison" in (tmp_path / "study/report.html").read_text()


def test_mistakes_show_before_the_archive_is_counted(finished, plan, tmp_path):
    def run(out, **training):
        changed = replace(plan, training=msgspec.structs.replace(plan.training, **training))
        study([finished[0] / "events.jsonl"], LEADERS, changed, out, count=never)

    with pytest.raises(StanceError, match="Cannot load the model"):
        run(tmp_path / "study", base=str(tmp_path))
    with pytest.raises(StanceError, match="--split-by leader"):
        run(tmp_path / "study", split_by="colour")
    with pytest.raises(StanceError, match="is not a study"):
        run(tmp_path)
    with opened(tmp_path / "study"), pytest.raises(StanceError, match="Another process"):
        run(tmp_path / "study")


def test_the_command_takes_up_the_same_study(again, finished, plan, cli, tmp_path):
    flags = [part for name, value in QUICK.items() for part in (f"--{name.replace('_', '-')}", value)]
    roster = write_roster(tmp_path / "roster.csv")
    output = cli(
        "study", "events.jsonl", "--leaders", roster, "--base", plan.training.base, "--precision=fp32", *flags
    ).stdout
    assert "split by leader" in output and "With stances shuffled" in output
    assert json.loads((tmp_path / "study/results.json").read_text())["model"]["id"] == finished[1].model.id


def test_knowing_the_leader_helps_only_where_it_is_on_both_sides():
    pairs = [Pair("c", "t", side, {"leader": side}) for side in (Stance.FAVOR, Stance.AGAINST) for _ in "ab"]
    assert leader_only(pairs, [[0, 2], [1, 3]]) == 1
    assert leader_only(pairs, [[0, 1], [2, 3]]) == 0.5
