"""Retrain the bundled model, from a checkout: `python -m stance_offline.bundled PUBLIC_DATA WORK`.

PUBLIC_DATA is the folder of public corpora that the model card lists. WORK keeps the checkpoint, so that
an interrupted run carries on.
"""

import argparse
import logging
from pathlib import Path
from random import Random

from msgspec.structs import replace
from rich.console import Console

from stance_offline import corpus
from stance_offline.export.folder import export
from stance_offline.training.checkpoints import load_checkpoint
from stance_offline.training.progress import showing_progress
from stance_offline.training.recipe import Recipe
from stance_offline.training.run import train
from stream_stance.classifier import BUNDLED
from stream_stance.formats.pairs import Pair, read_pairs, write_pairs

CORPUS = Path(__file__).parents[1] / "corpus"

FIRST = Recipe(
    base="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    held_out=0.01,
    epochs=1,
    learning_rate=3e-4,
    layer_decay=0.9,
    head_rate=3.0,
    layers=10,
    context_layers=2,
    frozen_layers=1,
    vocabulary=60_000,
    noise=0.6,
)
_ORDINARY_FILES = "imrt"  # by the letter after the language; offline/corpus/README.md explains them
_REST_SHARE = 0.2
_REDDIT_PAIRS = 700


def stages(public: Path) -> list[list[Pair]]:
    """Each run's pairs. The first has everything; the others ordinary traffic and a fifth of the rest."""
    random = Random(0)
    written = [pair for path in sorted(CORPUS.glob("written/*.txt")) for pair in corpus.read_written(path)]
    ordinary = [pair for pair in written if pair.columns["source"][3] in _ORDINARY_FILES]
    rest = [pair for pair in written if pair.columns["source"][3] not in _ORDINARY_FILES]
    rest += corpus.read_congress(CORPUS / "congress-labels.csv", public / "congress/events.jsonl.gz")

    def drawn() -> list[Pair]:
        reactions = corpus.read_reactions(CORPUS / "reactions.txt", written, random)
        return [*corpus.read_camps(CORPUS / "camps.txt", random), *reactions]

    def mostly_ordinary() -> list[Pair]:
        kept = {
            claim for claim in dict.fromkeys(pair.claim for pair in rest) if random.random() < _REST_SHARE
        }
        return ordinary + drawn() + [pair for pair in rest if pair.claim in kept]

    return [ordinary + drawn() + rest, *(mostly_ordinary() for _ in range(3))]


def average(checkpoints: list[Path], out: Path) -> None:
    """The mean of runs from one starting point, which carries over to real posts better than any of them.

    Embeddings are frozen, so they are the first checkpoint's, whose vocabulary is the trimmed one.
    """
    learner = load_checkpoint(checkpoints[0])
    runs = [load_checkpoint(checkpoint).model.state_dict() for checkpoint in checkpoints]
    trained = [name for name in runs[0] if ".embeddings." not in name]
    learner.model.load_state_dict(
        {name: sum(run[name] for run in runs) / len(runs) for name in trained}, strict=False
    )
    learner.save(out)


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
    work, calibration = arguments.work, calibration_pairs(arguments.public_data)
    afresh = replace(FIRST, vocabulary=None)
    second = replace(afresh, base=str(work / "first"), learning_rate=2e-4, seed=1)
    recipes = {"first": FIRST, "second": second, "third": afresh, "fourth": afresh}
    for (name, recipe), pairs in zip(recipes.items(), stages(arguments.public_data), strict=True):
        with showing_progress(Console(stderr=True)) as on_step:
            train(pairs, recipe, work / name, on_step=on_step)
        write_pairs(work / f"{name}.jsonl", pairs)
    average([work / "second", work / "third", work / "fourth"], work / "average")
    source = "SRQ quotes, Italian referendum pairs and DEBAGREEMENT"
    print(export(work / "average", arguments.out, pairs=calibration, source=source, name="minilm"))


if __name__ == "__main__":
    main()
