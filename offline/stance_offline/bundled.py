"""Retrain the bundled model, from a checkout: `python -m stance_offline.bundled PUBLIC_DATA WORK`.

PUBLIC_DATA is the folder of public corpora that the model card lists. WORK keeps the checkpoint, so that
an interrupted run carries on.
"""

import argparse
import logging
from collections.abc import Sequence
from pathlib import Path
from random import Random

from msgspec.structs import replace
from rich.console import Console

from stance_offline import corpus
from stance_offline.export.folder import export
from stance_offline.training.camps import Camps
from stance_offline.training.checkpoints import load_checkpoint
from stance_offline.training.progress import showing_progress
from stance_offline.training.recipe import Recipe
from stance_offline.training.run import train
from stream_stance.classifier import BUNDLED
from stream_stance.formats.pairs import Pair, read_pairs

CORPUS = Path(__file__).parents[1] / "corpus"

FIRST = Recipe(
    base="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    held_out=0.01,
    epochs=1,
    learning_rate=2e-4,
    layer_decay=0.9,
    head_rate=4.0,
    layers=10,
    context_layers=0,
    frozen_layers=1,
    vocabulary=60_000,
    noise=0.6,
    dropout=False,
)
_ORDINARY_FILES = "imrt"  # by the letter after the language; offline/corpus/README.md explains them
_HARD_SHARE = 0.1
_CAMPS_SHARE = 0.5
_REDDIT_PAIRS = 700


def training_pairs(public: Path, seed: int) -> list[Pair]:
    """All the ordinary traffic and the real quotes, with a draw of the hard cases and the reactions."""
    random = Random(seed)
    written = [pair for path in sorted(CORPUS.glob("written/*.txt")) for pair in corpus.read_written(path)]
    hard = {claim for claim in dict.fromkeys(pair.claim for pair in written) if random.random() < _HARD_SHARE}
    return [
        *(pair for pair in written if pair.columns["source"][3] in _ORDINARY_FILES or pair.claim in hard),
        *corpus.read_reactions(CORPUS / "reactions.txt", written, random),
        *corpus.read_congress(CORPUS / "congress-labels.csv", public / "congress/events.jsonl.gz"),
    ]


def all_camps() -> list[Camps]:
    subjects = (one for path in sorted(CORPUS.glob("camps/*.txt")) for one in corpus.read_camps(path))
    return [subject for subject in subjects if min(map(len, subject)) >= 2]


def average(shares: dict[Path, float], out: Path) -> None:
    """A weighted mean of runs from one starting point. It carries over to real posts better than any of them.

    The leanings, which only camps teach, are the first run's. So are the frozen and trimmed embeddings.
    """
    learner = load_checkpoint(next(iter(shares)))
    runs = [(load_checkpoint(path).model.state_dict(), share) for path, share in shares.items()]
    names = [name for name in runs[0][0] if not name.startswith(("bert.embeddings.", "lean."))]
    learner.model.load_state_dict(
        {name: sum(run[name] * share for run, share in runs) for name in names}, strict=False
    )
    learner.save(out)


def retrain(public: Path, work: Path) -> Path:
    """The checkpoint. A run with the camps reads the claim; runs without them read the wording better."""

    def run(name: str, pairs: list[Pair], recipe: Recipe, camps: Sequence[Camps] = ()) -> Path:
        with showing_progress(Console(stderr=True)) as on_step:
            train(pairs, recipe, work / name, camps=camps, on_step=on_step)
        return work / name

    whole = replace(FIRST, vocabulary=None)
    sided = run("camps", training_pairs(public, 0), replace(FIRST, epochs=2), all_camps())
    plain = [run(f"plain-{n}", training_pairs(public, n), whole if n else FIRST) for n in range(3)]
    average({sided: _CAMPS_SHARE} | dict.fromkeys(plain, (1 - _CAMPS_SHARE) / len(plain)), work / "final")
    return work / "final"


def calibration_pairs(public: Path) -> list[Pair]:
    """Real posts that set the temperature, the bias and the threshold. They are never trained on."""
    quotes = [pair for pair in read_pairs(public / "evaluate/srq.jsonl") if pair.columns["kind"] == "quote"]
    reddit = Random(0).sample(read_pairs(public / "evaluate/debagreement.jsonl"), _REDDIT_PAIRS)
    return quotes + read_pairs(public / "evaluate/conref_it.jsonl") + reddit


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("public_data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--out", type=Path, default=BUNDLED, help="the model folder to write")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("stance_offline").setLevel(logging.INFO)
    calibration = calibration_pairs(arguments.public_data)
    checkpoint = retrain(arguments.public_data, arguments.work)
    source = "SRQ quotes, Italian referendum pairs and DEBAGREEMENT"
    print(export(checkpoint, arguments.out, pairs=calibration, source=source, name="minilm"))


if __name__ == "__main__":
    main()
