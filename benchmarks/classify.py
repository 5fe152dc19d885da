"""Pairs classified a second, on real tweets, beside the paper's set-up, OpenVINO and stock optimum.

Needs STANCE_DATA, the folder of the public corpora, or --pairs. Building the models takes a few minutes;
--models keeps them for the next run. Our models start every timing with an empty claim cache.
"""

import argparse
import os
import time
from collections.abc import Callable
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import onnx

from benchmarks import classify_peers as peers
from benchmarks.classify_peers import Run, Texts
from stance_offline.export.folder import describe
from stance_offline.export.graph import input_ranges, trace
from stance_offline.export.quantize import quantize
from stance_offline.training.checkpoints import load_base
from stance_offline.training.recipe import Recipe
from stream_stance.classifier import Classifier
from stream_stance.classifier.cores import usable_cores
from stream_stance.classifier.manifest import GRAPH
from stream_stance.formats.pairs import Pair, read_pairs
from stream_stance.text import clean, has_words

PAIRS = 256
PAPER_PAIRS = 8
PAPER = "12 x 768, the paper's set-up"
OPENVINO = "12 x 768, OpenVINO int8"
OPTIMUM = "12 x 384, optimum int8"
LARGE = "12 x 768, ours"
BUNDLED = "bundled model"


def workloads(real: list[Pair], seed: int = 0) -> dict[str, Texts]:
    """The same texts under more or fewer claims. In the heavy tail, the n-th claim draws 1/n as many."""
    random = Random(seed)
    claims = random.sample(sorted({clean(pair.claim) for pair in real if has_words(pair.claim)}), PAIRS)
    texts = random.sample(sorted({clean(pair.text) for pair in real if has_words(pair.text)}), PAIRS)
    # Every eighth claim by length, so that the few are as long on average as the many.
    few = sorted(claims, key=len)[4::8]
    heavy = random.choices(claims, [1 / rank for rank in range(1, PAIRS + 1)], k=PAIRS)
    mixes = {"1 a claim": claims, "8 a claim": few * 8, "heavy tail": heavy}
    return {name: list(zip(chosen, texts, strict=True)) for name, chosen in mixes.items()}


def large_with_cache(folder: Path, sample: Texts) -> Path:
    """The fastest int8 that `export` writes, less its check: an untrained head has no labels to keep."""
    if not folder.exists():
        learner = load_base(Recipe(base=peers.LARGE), peers.SIDES, [])
        ranges = input_ranges(learner, [Pair(*pair) for pair in sample])
        onnx.save(quantize(trace(learner, folder / GRAPH), ranges), folder / GRAPH)
        describe(learner, "large", folder)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=Path, help="real pairs; the default is SRQ, from STANCE_DATA")
    parser.add_argument("--models", type=Path, help="a folder that keeps the built models")
    parser.add_argument("--threads", type=int, default=usable_cores())
    arguments = parser.parse_args()
    if not arguments.pairs and "STANCE_DATA" not in os.environ:
        parser.error("set STANCE_DATA, or give --pairs")
    real = read_pairs(
        arguments.pairs or Path(os.environ["STANCE_DATA"], "evaluate/srq.jsonl"), labelled=False
    )
    mixes, threads = workloads(real), arguments.threads
    sample = [(f"So {claim}", text) for claim, text in workloads(real, seed=1)["1 a claim"][:16]]

    # On one thread processor time is wall time, less whatever else the machine is doing.
    clock = time.process_time if threads == 1 else time.perf_counter

    def rate(make: Callable[[], Run], pairs: Texts, warm_up: Texts, repeats: int) -> float:
        best = 0.0
        for _ in range(repeats):
            run = make()
            run(warm_up)
            began = clock()
            run(pairs)
            best = max(best, len(pairs) / (clock() - began))
        return best

    def stock(variants: dict[str, Run]) -> list[float]:
        """The faster batch size at 8 a claim, on every mix."""
        rates = {run: rate(lambda run=run: run, mixes["8 a claim"], sample, 1) for run in variants.values()}
        best = max(rates, key=rates.get)
        return [
            max(rate(lambda: best, pairs, sample, 1), rates[best] * (name == "8 a claim"))
            for name, pairs in mixes.items()
        ]

    def ours(folder: Path | None) -> list[float]:
        return [rate(lambda: Classifier(folder, threads).judge, pairs, sample, 2) for pairs in mixes.values()]

    with TemporaryDirectory() as scratch:
        models = arguments.models or Path(scratch)
        paper = peers.paper(threads)
        rates = {
            # Padded to 256 tokens, every pair costs the same.
            PAPER: [rate(lambda: paper, sample[:PAPER_PAIRS], sample[:1], 2)] * len(mixes),
            OPENVINO: stock(peers.openvino_int8(models, sample, threads)),
            OPTIMUM: stock(peers.optimum_int8(models, threads)),
            LARGE: ours(large_with_cache(models / "ours", sample)),
            BUNDLED: ours(None),
        }

    print(f"{f'pairs/s on {threads} threads':52}" + "".join(f"{name:>12}" for name in mixes))
    for name, row in rates.items():
        print(f"{name:52}" + "".join(f"{value:12.1f}" for value in row))
    for fast, slow in ((BUNDLED, PAPER), (BUNDLED, OPENVINO), (BUNDLED, OPTIMUM), (LARGE, OPENVINO)):
        ratios = "".join(f"{a / b:11.1f}x" for a, b in zip(rates[fast], rates[slow], strict=True))
        print(f"{f'{fast} / {slow}':52}{ratios}")


if __name__ == "__main__":
    main()
