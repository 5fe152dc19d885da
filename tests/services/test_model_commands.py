import json

from stream_stance.formats.pairs import write_pairs
from tests.offline.checkpoints import easy_pairs, tiny_checkpoint


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_classify_prints_each_row_again_in_order(cli, tmp_path):
    (tmp_path / "pairs.csv").write_text(
        "id,claim,text\n"
        "1,We must act on climate now.,Exactly! Thank you for saying it\n"
        "2,We must act on climate now.,https://t.co/x\n"
        "3,We must act on climate now.,You are wrong and this is a lie [red]\x1b[2J\n"
    )
    rows = lines(cli("classify", "pairs.csv", "--json"))
    assert [(row["id"], row["stance"]) for row in rows] == [
        ("1", "favor"),
        ("2", "unclear"),
        ("3", "against"),
    ]
    assert rows[0]["p_favor"] > rows[1]["p_favor"] == 0.5 > rows[2]["p_favor"]
    shown = cli("classify", "pairs.csv").stdout
    assert "[red]" in shown and "\x1b" not in shown


def test_train_export_evaluate(cli, tmp_path):
    write_pairs(tmp_path / "train.jsonl", easy_pairs(600))
    write_pairs(tmp_path / "test.jsonl", easy_pairs(112, seed=1))
    tiny_checkpoint(tmp_path / "base")
    trained = cli(
        "train",
        "train.jsonl",
        "--base",
        "base",
        "--learning-rate",
        "0.004",
        "--epochs",
        "8",
        "--training-batch",
        "16",
    )
    assert "step 1 of 272" in trained.stderr
    (exported,) = lines(cli("export", "checkpoint", "--pairs", "train.jsonl", "--json"))
    overall, *leaders = lines(cli("evaluate", "test.jsonl", "--model", "model", "--by", "leader", "--json"))
    assert overall["model"] == exported["id"]
    assert overall["macro_f1"]["value"] > 0.9
    assert [(row["value"], row["pairs"]) for row in leaders] == [(f"leader{n}", 16) for n in range(7)]
    assert "leader6" in cli("evaluate", "test.jsonl", "--model", "model", "--by", "leader").stdout


def test_bad_input_is_one_line(cli, tmp_path):
    (tmp_path / "pairs.csv").write_text("claim,text,label\na,b,pro\n")
    for arguments, message in [
        (["train", "pairs.csv"], "line 2: unknown label 'pro'"),
        (["export", "checkpoint", "--labels", "pro,con"], "Unknown label 'pro'"),
        (["classify", "pairs.csv", "--model", "."], "not a model folder"),
    ]:
        result = cli(*arguments, check=False)
        assert result.returncode == 1 and message in result.stderr and result.stderr.count("\n") == 1
