"""The folder of labelled pairs. It holds followers' words, so only its owner may read it."""

from pathlib import Path

import msgspec

from stance_offline.weak.rule import WeakLabels
from stream_stance.formats.pairs import Pair, read_pairs, write_pairs

TRAIN, EXTRA, NEWS = "train.jsonl", "extra.jsonl", "news.jsonl"
SAMPLE = "sample.csv"


def private_file(path: Path) -> Path:
    """`path`, now a file that nobody else can read. A folder made for it is private too."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.touch(0o600)
    path.chmod(0o600)
    return path


def save_labels(labels: WeakLabels, folder: Path) -> None:
    for name, pairs in (TRAIN, labels.train), (EXTRA, labels.extra), (NEWS, labels.news):
        write_pairs(private_file(folder / name), pairs)
    (folder / "summary.json").write_bytes(msgspec.json.format(msgspec.json.encode(labels.funnel)))


def read_political(folder: Path) -> list[Pair]:
    """The training set and the extra test set, which may be empty."""
    return read_pairs(folder / TRAIN) + (
        read_pairs(folder / EXTRA) if (folder / EXTRA).stat().st_size else []
    )
