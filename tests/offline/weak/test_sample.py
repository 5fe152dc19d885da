import csv

import pytest

from stance_offline.weak.sample import check, read_sample, write_sample
from stream_stance.errors import StanceError
from stream_stance.events import Stance
from stream_stance.formats.pairs import Pair

PAIRS = [
    Pair(f"=claim({n})", f'-{side}, "{n}"', side, {"leader": "ada"})
    for side in (Stance.FAVOR, Stance.AGAINST)
    for n in range(20)
]


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def fill(path, labels):
    """As a spreadsheet in Italy saves it: sorted, with semicolons."""
    ordered = sorted(rows(path), key=lambda row: row["text"])
    lines = [f"{row['id']};{label}" for row, label in zip(ordered, labels, strict=True)]
    path.write_text("\r\n".join(["id;label", *lines]))


@pytest.fixture
def sample(tmp_path):
    write_sample(tmp_path / "sample.csv", PAIRS, 12, seed=0)
    return tmp_path / "sample.csv"


def test_the_sample_is_blind_balanced_private_and_inert(sample):
    drawn = rows(sample)
    sides = ["favor" in row["text"] for row in drawn]
    assert sum(sides) == 6 and sides not in (sorted(sides), sorted(sides, reverse=True))
    assert all(list(row) == ["id", "claim", "text", "label"] and not row["label"] for row in drawn)
    assert all(row["claim"].startswith("'=") and row["text"].startswith("'-") for row in drawn)
    assert sample.stat().st_mode & 0o777 == 0o600


def test_the_score_counts_a_neutral_pair_as_an_error(sample):
    fill(sample, ["against"] * 4 + ["Favor ", "neutral"] + ["favor"] * 5 + [""])
    result = check(read_sample(sample), PAIRS)
    assert result.pairs == 11
    assert [list(row.values()) for row in result.counts.values()] == [[5, 1], [0, 4], [0, 1]]
    assert result.f1 == pytest.approx({"favor": 10 / 11, "against": 8 / 10})
    assert result.agreement.value == pytest.approx(0.9)
    assert check(read_sample(sample), [Pair("other", "pairs", Stance.FAVOR)]) is None


def test_only_an_untouched_sample_is_drawn_again(sample):
    write_sample(sample, PAIRS, 4, seed=0)
    fill(sample, ["favor", "", "", ""])
    before = sample.read_bytes()
    write_sample(sample, PAIRS, 12, seed=1)
    assert sample.read_bytes() == before


def test_an_unknown_label_is_named(sample):
    fill(sample, ["favor", "pro", *[""] * 10])
    with pytest.raises(StanceError, match="line 3: unknown label 'pro'"):
        read_sample(sample)
