import json

import networkx as nx
import numpy as np
import pytest

from benchmarks.audiences import ari
from tests.builders import delete, quote, repost, write_events

NAMES = [f"<L{n}> $x^$ \x1b[31m" for n in range(12)]


@pytest.fixture
def archive(tmp_path):
    """Two blocs that quote everyone, for their own side and against the other; and a bridge, deleted."""
    random, events = np.random.default_rng(0), []
    for follower, leader in np.ndindex(240, 12):
        own, at = follower % 2 == leader // 6, int(random.integers(40_000))
        if random.random() < (0.5 if own else 0.02):
            events.append(repost(f"r{follower}-{leader}", f"f{follower}", f"l{leader}", at))
        if random.random() < 0.4:
            stance = "favor" if own else "against"
            events.append(quote(f"q{follower}-{leader}", f"f{follower}", f"l{leader}", at=at, stance=stance))
    events += [repost("bridge", "f0", "lonely"), delete("bridge")]
    write_events(tmp_path / "events.jsonl", events + events[:50])
    rows = [f"l{n},{NAMES[n]},{'news,questionable' if n % 3 == 0 else 'political,'}" for n in range(12)]
    (tmp_path / "roster.csv").write_text("\n".join(["id,name,kind,reliability", *rows, "lonely,,,"]))
    return "events.jsonl", "--leaders", "roster.csv"


def placed(output, network="repost"):
    rows = [json.loads(line) for line in output.splitlines()]
    return {row["leader"]: row["community"] for row in rows if row["network"] == network}


def is_right(communities):
    labels = np.array([communities[f"l{n}"] for n in range(12)])
    return ari(labels, np.arange(12) // 6) == 1 and communities["lonely"] is None


def test_everything_that_the_command_saves(cli, archive, tmp_path):
    table = cli("communities", *archive, "--stance", "--out", "out").stdout
    assert "Repost network: 2 communities" in table and "questionable" in table and "\x1b" not in table
    assert "ARI 1.00" in table and "With stances shuffled: ARI 0.00" in table
    out = tmp_path / "out"
    assert all(
        is_right(placed((out / "communities.jsonl").read_text(), name)) for name in ("repost", "stance")
    )
    summary = json.loads((out / "summary.json").read_text())
    assert [table["kind"] for table in summary["comparison"]] == ["all", "political", "news"]
    assert [c["sources"] for c in summary["networks"][0]["communities"]] == [{"questionable": 2}] * 2
    for read, suffix in (nx.read_gexf, "gexf"), (nx.read_graphml, "graphml"):
        signed = read(out / f"signed.{suffix}")
        assert signed["l0"]["l1"]["balance"] > 0 > signed["l0"]["l6"]["balance"]
        assert signed.nodes["l0"]["label"].startswith("<L0> $x^$")
        assert not read(out / f"stance.{suffix}").has_edge("l0", "l6")
        assert read(out / f"repost.{suffix}").degree("lonely") == 0
    for figure in "networks.png", "contingency.png":
        assert (out / figure).read_bytes().startswith(b"\x89PNG")


def test_saved_output_fixes_the_monitors_partition(cli, archive, tmp_path, redis_url):
    output = cli("communities", "-", *archive[1:], "--json", input=(tmp_path / archive[0]).read_text()).stdout
    assert is_right(placed(output)) and not placed(output, "stance")
    (tmp_path / "saved.jsonl").write_text(output.replace('"community":0', '"community":7'))
    where = "--redis", redis_url
    cli("monitor", *archive, *where, "--once", "--communities", "saved.jsonl", "--fix-communities")
    shown = cli("show", "communities", *where, "--json").stdout
    assert is_right(placed(shown)) and set(placed(shown).values()) == {1, 7, None}
    assert is_right(placed(shown, "stance"))
    assert "formed" in cli("show", "changes", *where).stdout
    assert (
        json.loads(cli("show", "comparison", *where, "--json").stdout.splitlines()[0])["agreement"]["ari"]
        == 1
    )


def test_a_period_without_reposts_gets_a_plain_answer(cli, archive):
    result = cli("communities", *archive, "--method", "biwcm", "--until", "2019-01-01", "--out", "out")
    assert "not enough data" in result.stdout
