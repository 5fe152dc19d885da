"""A model's scores on the public test sets, as the model card's table. Needs STANCE_DATA."""

import argparse
import os
from pathlib import Path

from stance_offline.bundled import CORPUS, calibration_pairs
from stance_offline.corpus import read_written
from stance_offline.evaluation import evaluate
from stream_stance.classifier import Classifier
from stream_stance.events import Stance
from stream_stance.formats.pairs import Pair, read_pairs


def held_out_sets(public: Path) -> dict[str, list[Pair]]:
    def read(name: str) -> list[Pair]:
        return read_pairs(public / f"evaluate/{name}.jsonl")

    calibrated_on = {(pair.claim, pair.text) for pair in calibration_pairs(public)}
    return {
        "SRQ quotes": [pair for pair in read("srq") if pair.columns["kind"] == "quote"],
        "DEBAGREEMENT": [
            pair for pair in read("debagreement") if (pair.claim, pair.text) not in calibrated_on
        ],
        "Italian": read("conref_it"),
        "SRQ replies": [pair for pair in read("srq") if pair.columns["kind"] == "reply"],
        "x-stance": read("xstance"),
        "Contrast set": list(read_written(CORPUS / "contrast.txt")),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--first", type=int, help="only so many of the sets")
    arguments = parser.parse_args()
    if "STANCE_DATA" not in os.environ:
        parser.error("set STANCE_DATA to the folder of the public corpora")
    classifier = Classifier(arguments.model)
    print(classifier.id)
    print(
        "| Set | Pairs | Macro-F1 | Accuracy | Decided | Accuracy then | Neutral left unclear "
        "| Calibration error |"
    )
    print("|---" * 8 + "|")
    for name, pairs in list(held_out_sets(Path(os.environ["STANCE_DATA"])).items())[: arguments.first]:
        scores = evaluate(classifier, pairs)
        neutral = scores.confusion[Stance.UNCLEAR]
        left = f"{neutral[Stance.UNCLEAR] / sum(neutral.values()):.0%}" if any(neutral.values()) else ""
        print(
            f"| {name} | {scores.sided:,} | {scores.macro_f1} | {scores.accuracy.value:.3f} "
            f"| {scores.decided.value:.0%} | {scores.decided_accuracy.value:.3f} | {left} "
            f"| {scores.calibration_error:.2f} |",
            flush=True,
        )
    if name == "Contrast set":
        print(f"Right under both claims: {scores.couples_right:.0%} of {scores.couples} couples")


if __name__ == "__main__":
    main()
