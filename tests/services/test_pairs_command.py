import json

from stream_stance.formats.pairs import read_pairs
from tests.builders import write_events
from tests.offline.camps import debate, write_roster


def test_from_an_archive_to_a_scored_sample(cli, tmp_path):
    events = write_events(tmp_path / "events.jsonl", debate())
    roster = write_roster(tmp_path / "roster.csv", entities=False)
    result = cli("pairs", "-", "--leaders", roster, "--sample-size", 10, "--json", input=events.read_text())
    assert "no `entity` column" in result.stderr and json.loads(result.stdout)["loyal"] == 120

    files = [tmp_path / "pairs" / f"{name}.jsonl" for name in ("train", "extra", "news")]
    train, extra, news = map(read_pairs, files)
    assert len(train + extra + news) == 600
    assert all((pair.label == "favor") == ("giusto" in pair.text) for pair in train + extra + news)
    assert {pair.columns["leader"] for pair in news} == {"l5", "l11"}
    assert not {pair.columns["leader"] for pair in train + extra} & {"l5", "l11"}
    assert all(file.stat().st_mode & 0o777 == 0o600 and "fan" not in file.read_text() for file in files)

    sample = tmp_path / "pairs/sample.csv"
    assert "no labels yet" in cli("pairs", "--score", sample, check=False).stderr
    sample.write_text(sample.read_text().replace(',""\n', ",favor\n"))
    assert "0.500" in cli("pairs", "--score", sample).stdout


def test_a_refusal_leaves_nothing_behind(cli, tmp_path):
    events = write_events(tmp_path / "events.jsonl", debate())
    result = cli("pairs", events, "--min-reposts", 99, check=False)
    assert result.returncode and "No follower has 99 political reposts" in result.stderr
    assert not (tmp_path / "pairs").exists()
