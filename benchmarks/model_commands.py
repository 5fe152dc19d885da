"""The commands that use or make a model, start-up included, on few and on many pairs.

The baselines are the least that a script could do: load the bundled model, or import the trainer's libraries.
"""

import argparse
import sys
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from benchmarks.commands import compare, seconds
from benchmarks.scale import COMMAND
from stance_offline.bundled import CORPUS
from stance_offline.corpus import read_written
from stream_stance.formats.pairs import write_pairs

LOAD = "from stream_stance.classifier import Classifier; Classifier()"
QUICK = "--base bundled --epochs 1 --frozen-layers 8"
ARCHIVE = "../events.jsonl --leaders ../roster.csv --loyalty 0.6 --max-pairs {size}"
RUNS = {
    "baseline: load the model": [sys.executable, "-c", LOAD],
    "baseline: import torch and BERT": [sys.executable, "-c", "from transformers import BertModel"],
    **{
        line.split()[0]: [COMMAND, *line.split()]
        for line in (
            "classify pairs.jsonl --json",
            "evaluate pairs.jsonl",
            f"pairs {ARCHIVE} --out weak",
            f"train pairs.jsonl {QUICK} --out checkpoint",
            "export checkpoint --precision fp32 --out model",
        )
    },
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, nargs="+", default=[200, 2_000])
    sizes = parser.parse_args().pairs
    written = [pair for path in sorted(CORPUS.glob("written/*.txt")) for pair in read_written(path)]
    with TemporaryDirectory() as name:
        scratch = Path(name)
        seconds(["sh", "-c", '"$0" demo --print --once --roster roster.csv > events.jsonl', COMMAND], scratch)
        folders = {size: scratch / str(size) for size in sizes}
        for size, folder in folders.items():
            folder.mkdir()
            write_pairs(folder / "pairs.jsonl", Random(size).sample(written, size))
        compare(RUNS, folders)
        study = f"study {ARCHIVE} {QUICK} --folds 2 --precision fp32 --out study"
        once = {"demo --once": [COMMAND, "demo", "--once"], "study": [COMMAND, *study.split()]}
        compare(once, {sizes[0]: folders[sizes[0]]})


if __name__ == "__main__":
    main()
